package mesh

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/status"
)

// pass is one reconciliation of one Mesh.
type pass struct {
	*observer
	world *mesh.World
	mesh  *meshv1.Mesh
}

func (p *pass) setUp(ctx context.Context) error {
	plan := mesh.Decide(p.mesh, p.world)
	if !plan.Findings.Refused() && !mesh.IsMirror(p.mesh) {
		if err := apply.SetFinalizer(ctx, p.Client, p.mesh, meshv1.Finalizer, true); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	failed := errors.Join(p.remove(ctx, plan.Remove), p.carryOut(ctx, plan.Stages))
	if apierrors.IsConflict(failed) {
		return failed // What was seen is out of date, and not worth reporting.
	}
	before := acceptance(p.mesh)
	if err := p.report(ctx, plan.Report); err != nil {
		return errors.Join(failed, err)
	}
	if acceptance(p.mesh) != before {
		status.Announce(p.Events, p.mesh, news(plan.Findings, before))
	}
	return failed
}

func (p *pass) tearDown(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.mesh, meshv1.Finalizer) {
		return nil
	}
	next, state := mesh.Teardown(p.mesh, p.world)
	if !slices.ContainsFunc(next, mesh.IsRemovable) {
		if err := p.confirm(ctx, p.world, p.mesh); err != nil {
			return err
		}
		next, state = mesh.Teardown(p.mesh, p.world)
	}
	// Whoever deletes the CRD is uninstalling Keelson, not asking for the end of every mesh.
	uninstalling, err := manager.CRDDeleting(ctx, p.Live, meshCRD)
	if err != nil {
		return fmt.Errorf("read the CRD: %w", err)
	}
	if len(next) == 0 || uninstalling {
		return client.IgnoreNotFound(apply.SetFinalizer(ctx, p.Client, p.mesh, meshv1.Finalizer, false))
	}
	failed := p.remove(ctx, next)
	if failed != nil && !apierrors.IsConflict(failed) {
		state.Message += ": " + failed.Error()
	}
	return errors.Join(failed, p.report(ctx, func(m *meshv1.Mesh, now metav1.Time) { mesh.Mark(m, now, meshv1.ConditionReady, state) }))
}

func (p *pass) report(ctx context.Context, mark func(*meshv1.Mesh, metav1.Time)) error {
	read := p.mesh.DeepCopy()
	mark(p.mesh, metav1.Now())
	return client.IgnoreNotFound(status.Write(ctx, p.Client, read, p.mesh))
}

func acceptance(m *meshv1.Mesh) string {
	if c := meta.FindStatusCondition(m.Status.Conditions, meshv1.ConditionAccepted); c != nil {
		return c.Message
	}
	return ""
}

// news returns the findings that the status did not have, so a restart repeats no Event.
func news(findings finding.List, reported string) finding.List {
	if findings.Refused() {
		findings = findings.Only(finding.Refusal)
	}
	return slices.DeleteFunc(findings, func(f finding.Finding) bool { return strings.Contains(reported, f.String()) })
}
