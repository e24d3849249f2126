package mesh

import (
	"context"
	"errors"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keelson-operator/keelson/internal/manager"
)

// recheck is for waits that end with a change to some other mesh, such as a rival's turning invalid. A pass reads only caches.
const recheck = 30 * time.Second

type reconciler struct {
	*observer
	snapshot *snapshot
}

// Reconcile implements reconcile.Reconciler. It never blocks: a wait is a state, and a watch ends it.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	w, wait, err := r.snapshot.get(ctx, request)
	if w == nil || w.Mesh(request.NamespacedName) == nil {
		return ctrl.Result{RequeueAfter: wait}, err
	}
	p := &pass{observer: r.observer, world: w, mesh: w.Mesh(request.NamespacedName).DeepCopy()}
	if err := r.focus(ctx, w, p.mesh); errors.Is(err, errRestarting) {
		return ctrl.Result{RequeueAfter: manager.Soon}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	if p.mesh.DeletionTimestamp != nil {
		err = p.tearDown(ctx)
	} else {
		err = p.setUp(ctx)
	}
	if err == nil && slices.ContainsFunc(p.mesh.Status.Conditions, func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue }) {
		return ctrl.Result{RequeueAfter: recheck}, nil
	}
	return manager.Retry(err)
}
