package edge

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/override"
)

// stored is one of an application's objects. object is nil if it could not be read.
type stored struct {
	override.Ref
	object client.Object
}

// find returns the object of a name, whoever owns it, or nil if none is known. The cache
// lacks what KubeEdge made, so an object that is on record is looked for live too.
func (p *pass) find(ctx context.Context, ref override.Ref) (client.Object, error) {
	if !p.policy.Allows(ref.GroupKind) {
		p.polls = true
		return p.read(ctx, ref)
	}
	if err := p.list(ctx, ref.GroupVersionKind()); err != nil {
		return nil, err
	}
	if _, onRecord := p.recorded[ref.ID]; onRecord && p.owned[ref.ID].object == nil && p.memory.pruned[ref.ID] == "" {
		return p.read(ctx, ref)
	}
	return p.owned[ref.ID].object, nil
}

func (p *pass) read(ctx context.Context, ref override.Ref) (client.Object, error) {
	if p.policy.CheckAccount(p.app).Refused() {
		return nil, nil // There is nobody to read as, and the rendering is refused for that.
	}
	object := p.generated.empty(ref.GroupVersionKind())
	if err := p.actor.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// list adds a kind to owned, once.
func (p *pass) list(ctx context.Context, kind schema.GroupVersionKind) error {
	if err, done := p.listed[kind]; done {
		return err
	}
	objects, err := p.generated.ownedBy(ctx, p.app, kind)
	for _, object := range objects {
		id := override.ID{GroupKind: kind.GroupKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
		p.owned[id] = stored{override.Ref{ID: id, Version: kind.Version, Ordinal: p.recorded[id].Ordinal}, object}
	}
	p.listed[kind] = err
	return err
}

// leftovers returns what the application owns, or may own, and does not render.
func (p *pass) leftovers(ctx context.Context) []stored {
	skip := sets.Set[override.ID]{}
	for _, ref := range p.outcome.Objects {
		skip.Insert(ref.ID)
	}
	var all []stored
	add := func(s stored) {
		if skip.Insert(s.ID); s.object == nil || p.memory.pruned[s.ID] != s.object.GetUID() {
			all = append(all, s)
		}
	}
	for id, ref := range p.recorded {
		if skip.Has(id) {
			continue
		}
		if s, exists := p.findLeftover(ctx, ref); exists {
			add(s)
		}
	}
	for _, kind := range p.generated.kinds() {
		_ = p.list(ctx, kind) // A kind that is watched already can fail only with the context.
	}
	for id, s := range p.owned {
		if !skip.Has(id) {
			add(s)
		}
	}
	return all
}

func (p *pass) findLeftover(ctx context.Context, ref override.Ref) (s stored, exists bool) {
	if !p.policy.Permits(p.app, ref.GroupKind) {
		p.outcome.Findings.At("").Warn(NotPruned, ref.String()+" is left as it is, since Keelson may not touch that kind with its own rights",
			"delete it yourself, or it goes when the application does")
		return stored{}, false
	}
	// The version on record may have been retired since, or the whole kind.
	mapping, err := p.mgr.GetRESTMapper().RESTMapping(ref.GroupKind)
	var object client.Object
	if err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		ref.Version = mapping.GroupVersionKind.Version
		object, err = p.find(ctx, ref)
	}
	if manager.IgnoreAbsent(err) != nil {
		p.fail(failure(ref, "Read", err))
		return stored{Ref: ref}, true
	}
	return stored{ref, object}, p.owns(object)
}
