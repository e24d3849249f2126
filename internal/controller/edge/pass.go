package edge

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/override"
)

// pass is one reconcile of one application.
type pass struct {
	*applications
	app *v1alpha1.EdgeApplication
	// actor has the rights that the application's objects are read live and written with.
	actor  client.Client
	memory *memory

	recorded map[override.ID]override.Ref
	// owned holds the application's cached objects, of the kinds in listed.
	owned  map[override.ID]stored
	listed map[schema.GroupVersionKind]error
	// unknown holds the fields of each manifest that the API server has just been found not to know.
	unknown map[int][]string

	outcome override.Outcome
	// failures are the findings that another try may cure.
	failures finding.List
	polls    bool
}

// run returns an error only if there is no outcome to report.
func (p *pass) run(ctx context.Context) error {
	rendering := override.Render(p.app, p.policy, clusterView{p, ctx})
	// The API server is the judge of which fields there are.
	found := slices.DeleteFunc(rendering.Findings, func(f finding.Finding) bool { return f.Reason == finding.UnknownField })
	p.outcome.Findings = append(p.outcome.Findings, found...)
	// A read that failed during the rendering counts too: the rendering may be wrong.
	frozen := p.outcome.Findings.Refused()
	for _, object := range rendering.Objects {
		p.outcome.Objects = append(p.outcome.Objects, object.Ref)
	}
	leftovers := p.leftovers(ctx)
	if frozen {
		p.observe(ctx, rendering.Objects, leftovers)
		return ctx.Err()
	}

	// The inventory comes first, so that a crash leaves no object that it does not lead to.
	inventory := slices.Clone(p.outcome.Objects)
	for _, leftover := range leftovers {
		inventory = append(inventory, leftover.Ref)
	}
	if err := p.annotate(ctx, p.app, override.InventoryAnnotation, override.Inventory(p.app, inventory)); err != nil {
		return err
	}
	for _, object := range rendering.Objects {
		if err := p.settle(ctx, object); err != nil {
			return err
		}
	}
	return p.prune(ctx, leftovers)
}

// observe lists what there is, and touches none of it.
func (p *pass) observe(ctx context.Context, rendered []override.Object, leftovers []stored) {
	for _, object := range rendered {
		if object.Content != nil {
			existing, _ := p.find(ctx, object.Ref) // What cannot be read is not known to be available.
			p.outcome.Available[object.ID] = p.owns(existing) && override.IsAvailable(existing)
		}
	}
	for _, leftover := range leftovers {
		p.outcome.Objects = append(p.outcome.Objects, leftover.Ref)
		p.outcome.Available[leftover.ID] = override.IsAvailable(leftover.object)
	}
}

func (p *pass) owns(object client.Object) bool { return object != nil && ownerOf(object) == p.app.UID }

func (p *pass) applier() apply.Applier { return apply.Applier{Client: p.actor, Live: p.actor} }

// prune keeps in the status whatever it could not delete.
func (p *pass) prune(ctx context.Context, leftovers []stored) error {
	maps.DeleteFunc(p.memory.pruned, func(id override.ID, _ types.UID) bool { return p.recorded[id].ID != id && p.owned[id].object == nil })
	for _, leftover := range leftovers {
		if leftover.object == nil {
			p.outcome.Objects = append(p.outcome.Objects, leftover.Ref)
			continue
		}
		doomed, _ := leftover.object.DeepCopyObject().(client.Object)
		err := apply.Prune(ctx, p.applier(), apply.Options{Owns: p.owns}, doomed)
		switch {
		case err == nil:
			p.memory.pruned[leftover.ID], p.polls = doomed.GetUID(), p.polls || !p.policy.Allows(leftover.GroupKind)
		case manager.IsRace(err), ctx.Err() != nil:
			return err
		default:
			p.outcome.Objects = append(p.outcome.Objects, leftover.Ref)
			p.fail(failure(leftover.Ref, "Delete", err))
		}
	}
	return nil
}

func (p *pass) fail(found finding.List) {
	p.outcome.Findings, p.failures = append(p.outcome.Findings, found...), append(p.failures, found...)
}
