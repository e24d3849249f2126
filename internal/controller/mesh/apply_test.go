package mesh_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

const everyKind = "trustDomain: a.local, meshMemberRoll: [$app], operator: {namespace: $operators}, controlPlane: {namespace: $system, " + lean +
	", peers: [{name: far, addresses: [198.51.100.1], controlPlaneNamespace: far, rootCertConfigMap: root}]}"

// drifts holds a change to one of Keelson's fields, for each of the six kinds. An OperatorGroup has only labels.
var drifts = map[string]string{
	"Mesh":                    "{spec: {trustDomain: drifted}}",
	"OperatorGroup":           "{metadata: {labels: {app.kubernetes.io/managed-by: drifted}}}",
	"Subscription":            "{spec: {source: drifted}}",
	"ServiceMeshControlPlane": "{spec: {security: {trust: {domain: drifted}}}}",
	"ServiceMeshMemberRoll":   "{spec: {members: [drifted]}}",
	"ServiceMeshPeer":         "{spec: {remote: {addresses: [drifted]}}}",
}

func (h *harness) peerRoot() *corev1.ConfigMap {
	root := ref[corev1.ConfigMap](h, "$home", "root")
	root.Data = map[string]string{maistra.RootCertKey: servicemesh.NewRoot()}
	return root
}

func TestApplySaysChangedOnlyOfAWriteThatChangedSomething(t *testing.T) {
	h := prepare(t, "$operators", "$system")
	h.installCRDs()
	m := ref[meshv1.Mesh](h, "$home", "main")
	h.must(yaml.Unmarshal([]byte(h.x("{"+everyKind+"}")), &m.Spec))
	plan := mesh.Decide(m, &mesh.World{Preview: true, Meshes: []*meshv1.Mesh{m}, ConfigMaps: []*corev1.ConfigMap{h.peerRoot()}})

	var broken error
	var sent, kinds int
	recorder := events.NewFakeRecorder(1)
	applier := apply.Applier{Live: api, Events: recorder, Client: interceptor.NewClient(api, interceptor.Funcs{
		Apply: func(ctx context.Context, c client.WithWatch, object runtime.ApplyConfiguration, options ...client.ApplyOption) error {
			if sent++; broken != nil {
				return broken
			}
			return c.Apply(ctx, object, options...)
		},
	})}
	cancelled, cancel := context.WithCancel(h.Context())
	cancel()
	for _, want := range append(plan.Objects(), m) {
		kind := mesh.KindOf(want)
		if drifts[kind] == "" {
			continue
		}
		kinds++
		want.SetLabels(map[string]string{apply.ManagedByLabel: apply.ManagedByValue})
		try := func(ctx context.Context, failure error, result string) {
			t.Helper()
			broken, sent = failure, 0
			_, changed, err := apply.Apply(ctx, applier, want, apply.Options{Owns: func(client.Object) bool { return true }})
			event := "no Event"
			if len(recorder.Events) > 0 {
				event = strings.Join(strings.Fields(<-recorder.Events)[:2], " ")
			}
			got := fmt.Sprintf("%d sent, changed %v, failed %v, %s", sent, changed, err != nil, strings.Replace(event, kind, "Kind", 1))
			h.expect(got == result, "%s: got %q (%v), want %q", kind, got, err, result)
		}
		try(cancelled, nil, "0 sent, changed false, failed true, no Event")
		try(h.Context(), errors.New("no"), "1 sent, changed false, failed true, Warning KindCreateFailed")
		try(h.Context(), nil, "1 sent, changed true, failed false, Normal KindCreated")
		try(h.Context(), nil, "0 sent, changed false, failed false, no Event")
		stored, _ := want.DeepCopyObject().(client.Object)
		h.patch(stored, drifts[kind])
		try(h.Context(), errors.New("no"), "1 sent, changed false, failed true, Warning KindUpdateFailed")
		try(h.Context(), nil, "1 sent, changed true, failed false, Normal KindUpdated")
		try(h.Context(), nil, "0 sent, changed false, failed false, no Event")
	}
	h.expect(kinds == len(drifts), "only %d kinds were tried", kinds)
}

func TestDriftIsRestoredAndEveryWriteIsAnEventOnTheMesh(t *testing.T) {
	h := start(t, "$app", "$theirs")
	h.must(api.Create(h.Context(), h.peerRoot()))
	h.failWrites("servicemeshmemberrolls")
	m := h.mesh("main", everyKind)
	h.reach(m, members, mesh.ReasonWriteFailed)
	h.awaitEvent(m, corev1.EventTypeWarning, "ServiceMeshMemberRollCreateFailed")
	h.reach(m, peers, mesh.ReasonPeerNotConnected)
	h.Intercept(nil)
	h.reach(m, ready, mesh.ReasonReady)

	h.create("{apiVersion: maistra.io/v2, kind: ServiceMeshControlPlane, metadata: {namespace: $theirs, name: basic}, spec: {}}")
	mirror, smcp := ref[meshv1.Mesh](h, "$home", "$theirs-basic"), ref[maistra.ServiceMeshControlPlane](h, "$system", "main")
	h.patch(smcp, "{spec: {tracing: {sampling: 100}}}")
	for resource, object := range map[string]client.Object{
		"operatorgroups":           ref[olmv1.OperatorGroup](h, "$operators", "keelson"),
		"subscriptions":            ref[olm.Subscription](h, "$operators", "servicemeshoperator"),
		"servicemeshcontrolplanes": smcp,
		"servicemeshmemberrolls":   ref[maistra.ServiceMeshMemberRoll](h, "$system", "default"),
		"servicemeshpeers":         ref[maistra.ServiceMeshPeer](h, "$system", "far"),
		"meshes":                   mirror,
	} {
		kind, on := mesh.KindOf(object), m
		if object == mirror {
			on = mirror
		}
		h.awaitEvent(on, corev1.EventTypeNormal, kind+"Created")
		h.failWrites(resource)
		h.patch(object, drifts[kind])
		h.awaitEvent(on, corev1.EventTypeWarning, kind+"UpdateFailed")
		h.Intercept(nil)
		h.awaitEvent(on, corev1.EventTypeNormal, kind+"Updated")
		h.until(object, func() bool { return !strings.Contains(string(jsondoc.Encode(object)), "drifted") })
	}
	whole := &unstructured.Unstructured{}
	whole.SetGroupVersionKind(maistra.V2.WithKind("ServiceMeshControlPlane"))
	h.must(api.Get(h.Context(), client.ObjectKeyFromObject(smcp), whole))
	sampling, _, _ := unstructured.NestedInt64(whole.Object, "spec", "tracing", "sampling")
	h.expect(sampling == 100, "a field that Keelson's type lacks was erased")

	deleted := smcp.UID
	h.must(api.Delete(h.Context(), smcp))
	h.stepping(func() error {
		return errors.Join(h.read(smcp), cluster.Expect(smcp.UID != deleted, "it was not made again"))
	})
}
