package topology

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/status"
	"github.com/keelson-operator/keelson/internal/topology/library"
)

// libraries says in each one's status whether the extension will serve it.
type libraries struct{ client client.Client }

func setupLibraries(_ context.Context, mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&topologyv1.PatchLibrary{}).Complete(reconcile.AsReconciler(mgr.GetClient(), libraries{mgr.GetClient()}))
}

// Reconcile implements reconcile.ObjectReconciler.
func (l libraries) Reconcile(ctx context.Context, read *topologyv1.PatchLibrary) (ctrl.Result, error) {
	ready := condition.New(topologyv1.ReadyCondition, true, topologyv1.ReasonValid, "")
	if _, found := library.Compile(ctx, read); found.Refused() {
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
