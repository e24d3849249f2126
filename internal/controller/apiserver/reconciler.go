package apiserver

import (
	"context"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/status"
)

type reconciler struct {
	apply.Applier
	release apiserver.Release
	// lastGood is the Deployment as it was last rolled out, or nil if that is not known.
	lastGood *appsv1.Deployment
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	in := &apiserver.Inputs{Chosen: r.release}
	if err := gather(ctx, r.Client, r.Client.Scheme(), in, sources()); err != nil || in.Operator == nil {
		return ctrl.Result{}, err
	}
	if r.lastGood == nil && in.Deployment != nil && health.IsAsLastWritten(in, in.Deployment) {
		r.lastGood = in.Deployment
	}
	p := &pass{writer: writer{r.Applier, in}, lastGood: r.lastGood, Pass: health.Pass{Steps: map[string]health.Outcome{}}}
	err := p.run(ctx)
	r.lastGood = p.lastGood
	// A conflict means that the pass saw an old state, which is not worth reporting.
	if apierrors.IsConflict(err) {
		return manager.Retry(err)
	}
	recheck, reportErr := p.report(ctx, time.Now())
	if err != nil || reportErr != nil {
		return manager.Retry(err, reportErr)
	}
	return ctrl.Result{RequeueAfter: recheck}, nil
}

// report writes each of the two statuses once, and only if it has changed.
func (p *pass) report(ctx context.Context, now time.Time) (time.Duration, error) {
	read := p.in.Operator.DeepCopy()
	recheck := health.Mark(p.in, p.Pass, now)
	if err := status.Write(ctx, p.Client, read, p.in.Operator); err != nil {
		return 0, fmt.Errorf("OpenShiftAPIServer: %w", err)
	}
	stored, _, err := apply.Apply(ctx, p.Applier, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: apiserver.Namespace}}, p.options())
	if err != nil {
		return 0, err
	}
	marked := stored.DeepCopy()
	recheck = health.Sooner(recheck, health.RollUp(&marked.Status, p.in, p.Pass, now))
	if err := status.Write(ctx, p.Client, stored, marked); err != nil {
		return 0, fmt.Errorf("ClusterOperator: %w", err)
	}
	return recheck, nil
}
