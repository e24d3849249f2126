package mesh

import (
	"context"
	"errors"
	"slices"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// errRestarting says that a namespace has just been allowed, so that only the controller's next run can see its ConfigMaps.
var errRestarting = errors.New("the controller is about to restart")

// observer fills a World from the caches. Its objects are the caches' own, and must not be changed.
type observer struct {
	survey
	apply.Applier
	// published and given are nil until the cluster can federate. They hold what control planes publish, and peers' ConfigMaps.
	published, given cache.Cache
	// operators holds a cache for each signature, where there is OLM to install a second operator with.
	operators []cache.Cache
}

// world returns what concerns every Mesh.
func (o *observer) world(ctx context.Context) (*mesh.World, error) {
	w := &mesh.World{Cluster: o.cluster, OpenShift: o.openShift, Served: o.served}
	var namespaces []*corev1.Namespace
	err := errors.Join(
		fill(ctx, o, &w.Meshes, &meshv1.Mesh{}), fill(ctx, o, &namespaces, &corev1.Namespace{}),
		fill(ctx, o, &w.Groups, &olmv1.OperatorGroup{}), fill(ctx, o, &w.Subscriptions, &olm.Subscription{}),
		fill(ctx, o, &w.InstallPlans, &olm.InstallPlan{}), fill(ctx, o, &w.CSVs, &olm.ClusterServiceVersion{}),
		fill(ctx, o, &w.SMCPs, &maistra.ServiceMeshControlPlane{}), fill(ctx, o, &w.Rolls, &maistra.ServiceMeshMemberRoll{}),
		fill(ctx, o, &w.Istios, &sail.Istio{}), fill(ctx, o, &w.CNIs, &sail.IstioCNI{}))
	w.Allowed, w.Namespaces = o.allowed(namespaces), make(map[string]*corev1.Namespace, len(namespaces))
	for _, namespace := range namespaces {
		w.Namespaces[namespace.Name] = namespace
	}
	return w, err
}

// focus adds what concerns one Mesh.
func (o *observer) focus(ctx context.Context, w *mesh.World, m *meshv1.Mesh) (err error) {
	for _, kind := range o.kinds() {
		owned, err := manager.List[mesh.Object](ctx, o.Client, o.Client.Scheme(), kind, client.MatchingFields{ownerIndex: client.ObjectKeyFromObject(m).String()})
		if err != nil {
			return err
		}
		w.Owned = append(w.Owned, owned...)
	}
	for _, view := range o.operators {
		deployments, err := manager.List(ctx, view, o.Client.Scheme(), deploymentMetadata())
		if err != nil {
			return err
		}
		w.Operators = append(w.Operators, deployments...)
	}
	plane := m.Spec.ControlPlane
	if o.published == nil || len(plane.Peers) == 0 || plane.Namespace == "" || !w.Allowed.Has(m.Namespace) {
		return nil
	}
	if !slices.Contains(o.certificateNamespaces, m.Namespace) {
		return errRestarting
	}
	scheme := o.Client.Scheme()
	roots, rootsErr := manager.List(ctx, o.published, scheme, &corev1.ConfigMap{}, client.InNamespace(plane.Namespace))
	given, givenErr := manager.List(ctx, o.given, scheme, &corev1.ConfigMap{}, client.InNamespace(m.Namespace))
	w.ConfigMaps = slices.Concat(roots, given)
	w.Ingresses, err = manager.List(ctx, o.published, scheme, &corev1.Service{}, client.InNamespace(plane.Namespace))
	return errors.Join(rootsErr, givenErr, err)
}

// confirm reads live what the end of a teardown depends on: the caches may not yet have an object that was just made.
func (o *observer) confirm(ctx context.Context, w *mesh.World, m *meshv1.Mesh) error {
	owner, invalid := labels.ValidatedSelectorFromSet(mesh.OwnerLabels(client.ObjectKeyFromObject(m)))
	if invalid != nil {
		return nil //nolint:nilerr // No object can have such a label.
	}
	w.Owned = nil
	for _, kind := range allKinds() {
		if mesh.IsRemovable(kind) {
			owned, err := manager.List[mesh.Object](ctx, o.Live, o.Client.Scheme(), kind, client.MatchingLabelsSelector{Selector: owner})
			if ignoreNoSuchKind(err) != nil {
				return err
			}
			w.Owned = append(w.Owned, owned...)
		}
	}
	if len(w.CNIs) == 0 || len(w.Istios) > 0 {
		return nil
	}
	var err error
	w.Istios, err = manager.List(ctx, o.Live, o.Client.Scheme(), &sail.Istio{})
	return ignoreNoSuchKind(err)
}

func ignoreNoSuchKind(err error) error {
	if manager.IsAbsent(err) {
		return nil
	}
	return err
}

// fill lists a kind, if it is served.
func fill[T client.Object](ctx context.Context, o *observer, objects *[]T, like T) (err error) {
	if o.serves(like) {
		*objects, err = manager.List(ctx, o.Client, o.Client.Scheme(), like)
	}
	return err
}
