package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

const (
	ownerIndex = "meshOwner"
	topicIndex = "meshTopic"
)

func setup(ctx context.Context, mgr ctrl.Manager, s survey) error {
	o := &observer{survey: s, Applier: apply.For(mgr)}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &meshv1.Mesh{}, topicIndex, interestsOf); err != nil {
		return fmt.Errorf("index Meshes: %w", err)
	}
	meshes := ctrl.NewControllerManagedBy(mgr).Named("mesh").For(&meshv1.Mesh{})
	mirrors := ctrl.NewControllerManagedBy(mgr).Named("mesh-discovery")
	for _, kind := range s.kinds() {
		if err := mgr.GetFieldIndexer().IndexField(ctx, kind, ownerIndex, ownerKey); err != nil {
			return fmt.Errorf("index %s: %w", mesh.KindOf(kind), err)
		}
		meshes.Watches(kind, wake(mgr, topicsOf))
		if shapesMirrors(kind) {
			mirrors.Watches(kind, manager.Always("mirrors"))
		}
	}
	if s.serves(&olm.Subscription{}) {
		for _, signature := range mesh.Signatures() {
			view, err := manager.View(mgr, bearing(signature))
			if err != nil {
				return err
			}
			o.operators = append(o.operators, view)
			meshes.WatchesRawSource(source.Kind[client.Object](view, deploymentMetadata(), wake(mgr, topicsOf), manager.OnChange(client.Object.GetUID)))
		}
	}
	if s.federates() {
		var publishedErr, givenErr error
		o.published, publishedErr = manager.View(mgr, published()...)
		o.given, givenErr = manager.View(mgr, manager.Cache{Object: &corev1.ConfigMap{}, Namespaces: s.certificateNamespaces, Transform: keepWhatIsRead})
		if err := errors.Join(publishedErr, givenErr); err != nil {
			return err
		}
		for _, kind := range published() {
			meshes.WatchesRawSource(source.Kind(o.published, kind.Object, wake(mgr, topicsOf)))
		}
		beside := func(object client.Object) []string { return []string{livesIn(object.GetNamespace())} }
		meshes.WatchesRawSource(source.Kind[client.Object](o.given, &corev1.ConfigMap{}, wake(mgr, beside)))
	}
	return errors.Join(meshes.Complete(&reconciler{o}), mirrors.Complete(&discovery{o}))
}

func ownerKey(object client.Object) []string {
	if owner := mesh.OwnerOf(object); owner.Name != "" {
		return []string{owner.String()}
	}
	return nil
}

func shapesMirrors(kind client.Object) bool {
	switch kind.(type) {
	case *meshv1.Mesh, *corev1.Namespace, *olm.Subscription, *olm.ClusterServiceVersion,
		*maistra.ServiceMeshControlPlane, *maistra.ServiceMeshMemberRoll, *sail.Istio:
		return true
	}
	return false
}

// A change wakes the Meshes that are interested in one of its topics.
const everyone = "everyone"

func uses(namespace string) string    { return "uses/" + namespace }
func livesIn(namespace string) string { return "in/" + namespace }
func names(name string) string        { return "names/" + name }

func interestsOf(m client.Object) []string {
	return append(topicsOf(m), everyone, livesIn(m.GetNamespace()))
}

func topicsOf(object client.Object) []string {
	topics := []string{names(mesh.OwnerOf(object).Name)}
	usesAll := func(namespaces ...string) {
		for _, namespace := range namespaces {
			topics = append(topics, uses(namespace))
		}
	}
	switch object := object.(type) {
	case *olm.Subscription, *olm.InstallPlan, *olm.ClusterServiceVersion, *olmv1.OperatorGroup, *metav1.PartialObjectMetadata, *sail.IstioCNI, *sail.Istio:
		return []string{everyone} // Operators are shared, and the IstioCNI depends on every Istio.
	case *meshv1.Mesh:
		plane := object.Spec.ControlPlane
		topics = []string{names(object.Name), names(cmp.Or(plane.Revision, object.Name)), uses(plane.Namespace)}
		usesAll(object.Spec.MeshMemberRoll...)
		for _, peer := range plane.Peers {
			topics = append(topics, names(peer.Name))
		}
	case *corev1.Namespace:
		return append(topics, uses(object.Name), livesIn(object.Name))
	case *maistra.ServiceMeshMemberRoll:
		usesAll(object.Namespace)
		usesAll(object.Spec.Members...)
		usesAll(object.Status.Members...)
	default:
		usesAll(object.GetNamespace())
	}
	return topics
}

func wake(mgr ctrl.Manager, topicsOf func(client.Object) []string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		return manager.Indexed(ctx, mgr, &meshv1.Mesh{}, topicIndex, topicsOf(object)...)
	})
}
