package servicemesh

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/keelson-operator/keelson/internal/mesh/maistra"
)

// MaistraFinalizer holds a control plane or a roll until the operator has cleaned up.
const MaistraFinalizer = "maistra.io/istio-operator"

// StepMaistra answers control planes, rolls and peers.
func (s *StandIns) StepMaistra(ctx context.Context) error {
	return errors.Join(
		each(ctx, s, &maistra.ServiceMeshControlPlaneList{}, s.controlPlane),
		each(ctx, s, &maistra.ServiceMeshMemberRollList{}, s.roll),
		each(ctx, s, &maistra.ServiceMeshPeerList{}, s.peer))
}

// hold adds the finalizer, or lets a deleted object go.
func (s *StandIns) hold(ctx context.Context, object client.Object) (gone bool, err error) {
	before, _ := object.DeepCopyObject().(client.Object)
	change := controllerutil.AddFinalizer
	if gone = object.GetDeletionTimestamp() != nil; gone {
		change = controllerutil.RemoveFinalizer
	}
	if change(object, MaistraFinalizer) {
		err = s.Patch(ctx, object, client.MergeFrom(before))
	}
	return gone, err
}

func (s *StandIns) controlPlane(ctx context.Context, smcp *maistra.ServiceMeshControlPlane) error {
	if len(smcp.Finalizers) == 0 {
		if err := s.admit(ctx, smcp); err != nil {
			return err
		}
	}
	if gone, err := s.hold(ctx, smcp); gone || err != nil || smcp.Status.ObservedGeneration == smcp.Generation {
		return err
	}
	for name, gateway := range smcp.Spec.Gateways.AdditionalIngress {
		if err := s.expose(ctx, smcp.Namespace, name, gateway.Service); err != nil {
			return err
		}
	}
	ready := []string{"istio-discovery", "mesh-config", "telemetry-common"}
	return s.setStatus(ctx, smcp, func() {
		smcp.Status = maistra.ControlPlaneStatus{
			ObservedGeneration: smcp.Generation, Conditions: readyCondition("ComponentsReady", ""),
			Readiness: maistra.Readiness{Components: map[string][]string{"ready": ready, "unready": {""}, "pending": {}}},
		}
	})
}

// admit does what a first reconciliation does, and sets the defaults that the real webhook sets on creation.
func (s *StandIns) admit(ctx context.Context, smcp *maistra.ServiceMeshControlPlane) error {
	if err := s.List(ctx, &maistra.ServiceMeshPeerList{}, client.Limit(1)); meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		if err := s.Install(FederationCRDs); err != nil {
			return err
		}
	}
	tracing := ""
	if smcp.Spec.Tracing.Type == "" && smcp.Spec.Version == "v2.6" {
		tracing = `, "tracing": {"type": "None"}`
	}
	defaults := `{"metadata": {"finalizers": ["` + MaistraFinalizer + `"]}, "spec": {"gateways": {"openshiftRoute": {"enabled": false}}` + tracing + `}}`
	root := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: smcp.Namespace, Name: maistra.RootCertConfigMap},
		Data:       map[string]string{maistra.RootCertKey: NewRoot()},
	}
	return errors.Join(client.IgnoreAlreadyExists(s.Create(ctx, root)), s.Patch(ctx, smcp, client.RawPatch(types.MergePatchType, []byte(defaults))))
}

// expose makes a gateway's Service, and plays its load balancer with addresses that are reserved for documentation.
func (s *StandIns) expose(ctx context.Context, namespace, name string, spec maistra.GatewayService) error {
	service := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: spec.Metadata.Labels},
		Spec:       corev1.ServiceSpec{Type: spec.Type, Ports: spec.Ports},
	}
	if err := s.Create(ctx, service); err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	s.addresses++
	return s.setStatus(ctx, service, func() {
		service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: fmt.Sprintf("192.0.2.%d", s.addresses)}}
	})
}

// NewRoot returns a new self-signed certificate in PEM. Its key is thrown away.
func NewRoot() string {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	utilruntime.Must(err)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	utilruntime.Must(err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func (s *StandIns) roll(ctx context.Context, roll *maistra.ServiceMeshMemberRoll) error {
	if gone, err := s.hold(ctx, roll); gone || err != nil {
		return err
	}
	if roll.Status.ObservedGeneration == roll.Generation && meta.IsStatusConditionTrue(roll.Status.Conditions, "Ready") {
		return nil
	}
	conditions := readyCondition("Configured", "")
	for _, member := range roll.Spec.Members {
		if err := s.Get(ctx, client.ObjectKey{Name: member}, &corev1.Namespace{}); apierrors.IsNotFound(err) {
			conditions = readyCondition("ReconcileError", member+" is pending")
		} else if err != nil {
			return err
		}
	}
	return s.setStatus(ctx, roll, func() {
		roll.Status = maistra.RollStatus{ObservedGeneration: roll.Generation, Conditions: conditions, Members: roll.Spec.Members}
	})
}

func (s *StandIns) peer(ctx context.Context, peer *maistra.ServiceMeshPeer) error {
	var watch maistra.Watch
	if err := s.handshake(ctx, peer); err != nil {
		watch.LastDisconnectStatus = err.Error()
	} else {
		watch.Connected = true
	}
	return s.setStatus(ctx, peer, func() { peer.Status.DiscoveryStatus.Active = []maistra.PodDiscovery{{Pod: "istiod", Watch: watch}} })
}

// handshake compares a peer with the control plane that is really behind its address.
func (s *StandIns) handshake(ctx context.Context, peer *maistra.ServiceMeshPeer) error {
	var ingresses corev1.ServiceList
	if err := s.List(ctx, &ingresses, client.HasLabels{maistra.IngressForLabel}); err != nil {
		return err
	}
	i := slices.IndexFunc(ingresses.Items, func(service corev1.Service) bool {
		return slices.ContainsFunc(service.Status.LoadBalancer.Ingress, func(ingress corev1.LoadBalancerIngress) bool {
			return slices.Contains(peer.Spec.Remote.Addresses, ingress.IP)
		})
	})
	if i < 0 {
		return errors.New("503 Service Unavailable")
	}
	remote := ingresses.Items[i].Namespace
	var planes maistra.ServiceMeshControlPlaneList
	var root, trusted corev1.ConfigMap
	if err := errors.Join(s.List(ctx, &planes, client.InNamespace(remote)),
		s.Get(ctx, client.ObjectKey{Namespace: remote, Name: maistra.RootCertConfigMap}, &root),
		s.Get(ctx, client.ObjectKey{Namespace: peer.Namespace, Name: peer.Spec.Security.CertificateChain.Name}, &trusted)); err != nil {
		return err
	}
	if root.Data[maistra.RootCertKey] != trusted.Data[maistra.RootCertKey] {
		return errors.New("certificate signed by unknown authority")
	}
	for _, plane := range planes.Items {
		account, _ := strings.CutPrefix(peer.Spec.Security.ClientID, plane.Spec.Security.Trust.Domain+"/ns/"+remote+"/sa/")
		if _, known := plane.Spec.Gateways.AdditionalEgress[strings.TrimSuffix(account, "-service-account")]; known {
			return nil
		}
	}
	return errors.New("403 Forbidden")
}
