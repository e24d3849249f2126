package topology

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/status"
	"github.com/keelson-operator/keelson/internal/topology/library"
)

const maxConditionMessage = 32768

// libraries says in each one's status whether the extension will serve it.
type libraries struct{ client client.Client }

func setupLibraries(_ context.Context, mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).For(&topologyv1.PatchLibrary{}).Complete(reconcile.AsReconciler(mgr.GetClient(), libraries{mgr.GetClient()}))
}

// Reconcile implements reconcile.ObjectReconciler.
func (l libraries) Reconcile(ctx context.Context, read *topologyv1.PatchLibrary) (ctrl.Result, error) {
	ready := metav1.Condition{Type: topologyv1.ReadyCondition, Status: metav1.ConditionTrue, Reason: topologyv1.ReasonValid, ObservedGeneration: read.Generation}
	if _, found := library.Compile(ctx, read); found.Refused() {
		for i := range found {
			found[i].Object = ""
		}
		ready.Status, ready.Reason = metav1.ConditionFalse, string(found.Sorted()[0].Reason)
		ready.Message = finding.Shorten(found.String(), maxConditionMessage)
	}
	marked := read.DeepCopy()
	marked.Status.ObservedGeneration = read.Generation
	condition.Set(&marked.Status.Conditions, metav1.Now(), ready)
	return manager.Retry(status.Write(ctx, l.client, read, marked))
}
