package mesh

import (
	"context"
	"errors"
	"fmt"
	"time"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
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

const firstRetry = 50 * time.Millisecond

// watches sets up the reconciler of Meshes.
type watches struct {
	*builder.Builder
	*reconciler
	mgr ctrl.Manager
}

func setup(ctx context.Context, mgr ctrl.Manager, s survey) error {
	o := &observer{survey: s, Applier: apply.For(mgr)}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &meshv1.Mesh{}, topicIndex, interestsOf); err != nil {
		return fmt.Errorf("index Meshes: %w", err)
	}
	// With priorities, a Mesh that its own write has woken would overtake those that can share the snapshot.
	options := manager.Backoff(firstRetry)
	options.UsePriorityQueue = new(false)
	meshes := watches{ctrl.NewControllerManagedBy(mgr).Named("mesh").WithOptions(options), &reconciler{o, &snapshot{build: o.world}}, mgr}
	shared := ctrl.NewControllerManagedBy(mgr).Named("mesh-discovery").WithOptions(manager.Backoff(firstRetry))
	for _, kind := range s.kinds() {
		if err := mgr.GetFieldIndexer().IndexField(ctx, kind, ownerIndex, ownerKey); err != nil {
			return fmt.Errorf("index %s: %w", mesh.KindOf(kind), err)
		}
		meshes.Watches(kind, meshes.wake(topicsOf))
		if shapesCommons(kind) {
			shared.Watches(kind, manager.Coalesced())
		}
	}
	if err := errors.Join(meshes.watchOperators(), meshes.watchFederation()); err != nil {
		return err
	}
	return errors.Join(meshes.Complete(meshes.reconciler), shared.Complete(commons{o}))
}

func (w watches) watchOperators() error {
	if !w.serves(&olm.Subscription{}) {
		return nil
	}
	for _, signature := range mesh.Signatures() {
		view, err := w.view(topicsOf, bearing(signature))
		if err != nil {
			return err
		}
		w.operators = append(w.operators, view)
	}
	return nil
}

func (w watches) watchFederation() (err error) {
	if !w.federates() {
		return nil
	}
	if w.published, err = w.view(topicsOf, published()...); err != nil {
		return err
	}
	w.given, err = w.view(neighboursOf, manager.Cache{Object: &corev1.ConfigMap{}, Namespaces: w.certificateNamespaces, Transform: keepWhatIsRead})
	return err
}

// view returns a further cache, whose changes wake Meshes too.
func (w watches) view(topics func(client.Object) []string, kinds ...manager.Cache) (cache.Cache, error) {
	view, err := manager.View(w.mgr, kinds...)
	for _, kind := range kinds {
		w.WatchesRawSource(source.Kind(view, kind.Object, w.wake(topics)))
	}
	return view, err
}

func (w watches) wake(topics func(client.Object) []string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		requests := manager.Indexed(ctx, w.mgr, &meshv1.Mesh{}, topicIndex, topics(object)...)
		w.snapshot.expire(requests)
		return requests
	})
}

func ownerKey(object client.Object) []string {
	if owner := mesh.OwnerOf(object); owner.Name != "" {
		return []string{owner.String()}
	}
	return nil
}

func shapesCommons(kind client.Object) bool {
	switch kind.(type) {
	case *meshv1.Mesh, *corev1.Namespace, *olm.Subscription, *olm.ClusterServiceVersion,
		*maistra.ServiceMeshControlPlane, *maistra.ServiceMeshMemberRoll, *sail.Istio, *sail.IstioCNI:
		return true
	}
	return false
}
