package topology

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/status"
	"github.com/keelson-operator/keelson/internal/topology/library"
)

// libraries says in each one's status whether the extension will serve it.
type libraries struct {
	client client.Client
	// registered is false where there is no Cluster API to register with.
	registered bool
}

func setupLibraries(mgr ctrl.Manager, registered bool) error {
	watches := ctrl.NewControllerManagedBy(mgr).For(&topologyv1.PatchLibrary{})
	if registered {
		// An update is mapped both before and after, so a name that was freed is among these.
		watches.Watches(&runtimev1.ExtensionConfig{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, config client.Object) (pinned []ctrl.Request) {
			for name := range library.PinsOf(config) {
				pinned = append(pinned, ctrl.Request{NamespacedName: client.ObjectKey{Name: name}})
			}
			return pinned
		}))
	}
	return watches.Complete(reconcile.AsReconciler(mgr.GetClient(), libraries{mgr.GetClient(), registered}))
}

// Reconcile implements reconcile.ObjectReconciler.
func (l libraries) Reconcile(ctx context.Context, read *topologyv1.PatchLibrary) (ctrl.Result, error) {
	_, found := library.Compile(ctx, read)
	if l.registered {
		config, err := storedConfig(ctx, l.client)
		if err != nil {
			return ctrl.Result{}, err
		}
		found = append(found, library.PinsOf(config).Check(read)...)
	}
	ready := condition.New(topologyv1.ReadyCondition, true, topologyv1.ReasonValid, "")
	if found.Refused() {
		for i := range found {
			found[i].Object = ""
		}
		ready = condition.New(topologyv1.ReadyCondition, false, found.Reason(), found.String())
	}
	marked := read.DeepCopy()
	marked.Status.ObservedGeneration, ready.ObservedGeneration = read.Generation, read.Generation
	condition.Set(&marked.Status.Conditions, metav1.Now(), ready)
	return manager.Retry(status.Write(ctx, l.client, read, marked))
}
