package apiserver

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/finding"
)

// pass is one reconcile. Its steps run in the order that their results are needed.
type pass struct {
	writer
	health.Pass
	// held keeps the pods as they are, since a step that they depend on has failed.
	held     error
	lastGood *appsv1.Deployment
}

// run goes on after a step has failed, unless that is a conflict.
func (p *pass) run(ctx context.Context) error {
	if managed, found := apiserver.Management(p.in.Operator); !managed {
		p.Steps[health.WorkloadDegraded] = health.Outcome{Findings: found}
		return nil
	}
	var errs []error
	for _, step := range []struct {
		condition string
		run       func(context.Context) (finding.List, error)
	}{
		{health.ObservationDegraded, p.observeConfig},
		{health.StaticResourcesDegraded, p.staticResources},
		{health.ResourceSyncDegraded, p.writing(apiserver.Copies)},
		{health.AuditPolicyDegraded, p.writing(apiserver.AuditPolicy)},
		{health.RevisionDegraded, p.revision},
		{health.WorkloadDegraded, p.workload},
		{health.APIServicesDegraded, p.apiServices},
	} {
		found, err := step.run(ctx)
		if apierrors.IsConflict(err) {
			return err
		}
		p.Steps[step.condition], errs = health.Outcome{Findings: found, Err: err}, append(errs, err)
	}
	return errors.Join(errs...)
}

// holding passes on the error of a step that pods must not be rolled without.
func (p *pass) holding(err error) error {
	p.held = errors.Join(p.held, err)
	return err
}

func (p *pass) observeConfig(ctx context.Context) (finding.List, error) {
	observed, found := apiserver.Observe(p.in)
	if observed == nil {
		return found, nil
	}
	changed := p.in.Operator.DeepCopy()
	changed.Spec.ObservedConfig.Raw = observed
	if err := apply.Patch(ctx, p.Client, p.in.Operator, changed); err != nil {
		return found, p.holding(fmt.Errorf("write spec.observedConfig: %w", err))
	}
	p.in.Add(changed)
	return found, nil
}

func (p *pass) staticResources(ctx context.Context) (finding.List, error) {
	if err := p.write(ctx, apiserver.Foundation()...); err != nil {
		return nil, p.holding(err)
	}
	return nil, errors.Join(p.write(ctx, apiserver.Guards(p.in)...), p.delete(ctx, apiserver.ObsoleteGuards(p.in)))
}

// writing turns a decision into a step.
func (p *pass) writing(decide func(*apiserver.Inputs) ([]apiserver.Object, finding.List)) func(context.Context) (finding.List, error) {
	return func(ctx context.Context) (finding.List, error) {
		objects, found := decide(p.in)
		return found, p.write(ctx, objects...)
	}
}

func (p *pass) revision(ctx context.Context) (finding.List, error) {
	if apiserver.NextRevision(p.in) == nil {
		return nil, nil
	}
	// A revision cannot be taken back and rolls every pod, so a cache that may be behind does not decide it.
	if err := gather(ctx, p.Live, p.Client.Scheme(), p.in, revisionSources()); err != nil {
		return nil, p.holding(err)
	}
	next := apiserver.NextRevision(p.in)
	if next == nil {
		return nil, nil
	}
	err := p.write(ctx, next.Status(false))
	if err == nil {
		err = p.write(ctx, append(next.Copies(p.in), next.Status(true))...)
	}
	return nil, p.holding(err)
}

func (p *pass) workload(ctx context.Context) (found finding.List, err error) {
	workload := OpenShiftAPIServerWorkload{p.writer}
	fulfilled, unfulfilled := workload.PreconditionFulfilled()
	switch p.Unfulfilled = unfulfilled; {
	case !fulfilled, workload.WorkloadDeleted():
	case p.held != nil:
		found.At("").Refuse(health.SyncError, "the rollout is held: "+p.held.Error(), "")
	default:
		p.Synced, found, err = workload.Sync(ctx)
	}
	if p.Synced {
		p.lastGood = p.in.Deployment
		return found, nil
	}
	return found, errors.Join(err, p.restore(ctx))
}

// restore keeps the Deployment as it last was, for as long as no new one can be rolled out.
func (p *pass) restore(ctx context.Context) error {
	want := apiserver.Restored(p.lastGood, p.in.Deployment)
	if want == nil {
		return nil
	}
	if err := p.write(ctx, want); err != nil {
		return err
	}
	p.lastGood = p.in.Deployment
	return nil
}

// apiServices tries every group, since none depends on another.
func (p *pass) apiServices(ctx context.Context) (finding.List, error) {
	wanted, obsolete := apiserver.APIServices(p.in)
	err := p.delete(ctx, obsolete)
	for _, service := range wanted {
		err = errors.Join(err, p.write(ctx, service))
	}
	return nil, err
}
