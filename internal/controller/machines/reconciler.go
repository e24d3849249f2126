package machines

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/status"
)

const (
	// maxSteps ends a pass that would otherwise keep a worker for too long.
	maxSteps = 32
	// acknowledgeTime lets another controller answer a pause first. Racing it would cost one of the two a failed write.
	acknowledgeTime = 500 * time.Millisecond
	// clusterGrace gives the cluster controller time for its objects before every pair reports their absence.
	clusterGrace = 5 * time.Second
)

// reconciler takes the steps of a pair, Machines or sets, until none is left.
type reconciler struct {
	observe    observeFunc
	delegate   *machine.Delegate
	client     client.Client
	live       client.Reader
	events     events.EventRecorder
	stuckAfter time.Duration
	started    time.Time
	memory     memory
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	name, live := request.Name, false
	p, err := r.observe(ctx, name, live)
	if err != nil {
		return ctrl.Result{}, err
	}
	notes := r.memory.recall(name)
	defer func() { r.memory.keep(name, notes) }()

	var previous lifecycle.Step
	for range maxSteps {
		now := metav1.Now()
		decision, invalid := pair.Decide(p, notes.overdue(r.stuckAfter, now.Time), now)
		if decision.Live && !live {
			live = true
			if p, err = r.observe(ctx, name, live); err != nil {
				return ctrl.Result{}, err
			}
			continue
		}
		if left := time.Until(notes.yieldUntil); left > 0 && decision.RacesAcknowledgement() {
			return ctrl.Result{RequeueAfter: left}, nil
		}
		if decision.Verb == lifecycle.Report {
			return r.report(ctx, &decision, &notes, now.Time, invalid)
		}
		if err := r.take(ctx, p, &decision, previous, &notes); err != nil {
			return r.reportFailure(ctx, &decision, err)
		}
		previous = decision.Step
	}
	return ctrl.Result{RequeueAfter: manager.Soon}, nil
}

// take makes one write, unless the API server has just turned the same one down.
func (r *reconciler) take(ctx context.Context, p pair.Pair, decision *pair.Decision, previous lifecycle.Step, notes *notes) error {
	if earlier := notes.rejection; earlier.covers(decision) {
		return earlier.again()
	}
	if decision.Step == previous && decision.Before != nil && decision.After != nil {
		return notes.reject(decision, notKept(decision))
	}
	stored, gone, err := r.write(ctx, decision)
	if isRejection(decision, err) {
		return notes.reject(decision, err.Error())
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", decision.Verb, decision.Target, err)
	}
	if decision.Verb == lifecycle.Create || decision.Verb == lifecycle.Commit {
		notes.yieldUntil = time.Now().Add(acknowledgeTime)
	}
	log := ctrl.LoggerFrom(ctx)
	if decision.Verb != lifecycle.Announce && decision.Verb != lifecycle.Commit && decision.Verb != lifecycle.Delete {
		log = log.V(1)
	}
	log.Info("Took a step", "step", decision.Verb, "target", decision.Target, "authority", decision.To)
	p.Store(decision.Target, stored, gone)
	return nil
}

func (r *reconciler) report(ctx context.Context, decision *pair.Decision, notes *notes, decided time.Time, invalid error) (ctrl.Result, error) {
	if left := clusterGrace - time.Since(r.started); left > 0 && decision.LacksOnlyObjects() {
		return ctrl.Result{RequeueAfter: left}, nil
	}
	// A CAPI Machine with no twin has no condition to show what has been said.
	if decision.Before == nil && len(decision.Notices) > 0 && !notes.isNews(decision.Notices[0], r.started) {
		return ctrl.Result{}, nil
	}
	if err := r.writeReport(ctx, decision); err != nil {
		return manager.Retry(err)
	}
	if invalid != nil {
		return ctrl.Result{}, reconcile.TerminalError(invalid)
	}
	return ctrl.Result{RequeueAfter: notes.waitFor(decision.Blocker, r.stuckAfter, decided)}, nil
}

// reportFailure shows a failed write in the Synchronized condition. An overloaded API server is spared that.
func (r *reconciler) reportFailure(ctx context.Context, decision *pair.Decision, failure error) (ctrl.Result, error) {
	rejected, isRejected := errors.AsType[*rejection](failure)
	cause := "the API server failed to take a write; see Keelson's log"
	switch {
	case isRejected:
		cause = rejected.cause
	case !apierrors.IsInternalError(failure):
		return manager.Retry(failure)
	}
	failed := decision.Failed(cause, metav1.Now())
	if isRejected && rejected.repeated {
		failed.Notices = nil
	}
	if err := r.writeReport(ctx, &failed); err != nil || !isRejected {
		return manager.Retry(err, failure)
	}
	return ctrl.Result{RequeueAfter: max(time.Until(rejected.retryAt), time.Millisecond)}, nil
}

func (r *reconciler) writeReport(ctx context.Context, decision *pair.Decision) error {
	if decision.After != nil {
		if _, _, err := r.write(ctx, decision); err != nil {
			return err
		}
	}
	for _, notice := range decision.Notices {
		status.Warn(r.events, notice.Object, notice.Reason, notice.Message)
	}
	return nil
}
