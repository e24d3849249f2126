// Package apply makes stored objects say what Keelson wants of them, for any kind.
package apply

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// What marks an object, and its fields, as Keelson's.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ManagedByValue = "keelson"
	FieldOwner     = "keelson"
)

// ErrNotOwned refuses an object that someone else made.
var ErrNotOwned = errors.New("it exists and is not Keelson's")

// Applier applies and prunes objects.
type Applier struct {
	// Client reads from a cache that holds the objects' kinds.
	Client client.Client
	// Live is read only for the options CachedByLabel, Inherit and Replace.
	Live client.Reader
	// Events is nil where the caller reports failures itself.
	Events events.EventRecorder
}

// For returns the Applier of a Manager.
func For(mgr ctrl.Manager) Applier {
	return Applier{Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Events: mgr.GetEventRecorder(FieldOwner)}
}

// Options adjust one call.
type Options struct {
	// Owns says whether a stored object may be written. The default is Owned, and
	// only then is ManagedByLabel added.
	Owns func(stored client.Object) bool
	// Adopt accepts an object that is not owned. It is left unwritten for as long as it is right.
	Adopt func(stored client.Object) bool
	// Inherit names field managers whose fields become Keelson's at its first write, and so can be removed.
	Inherit []string
	// Replace names a top-level field, such as "spec", from which others' additions are removed too.
	// It costs a live read and a write, so set it only when there is a sign of one.
	Replace string
	// CachedByLabel says that the cache hides an object that lacks a label. If a name turns out to be taken, it is read live.
	CachedByLabel bool
	// EventsOn is the object that Events are recorded on. The default is the applied one.
	EventsOn runtime.Object
	// OnlyFailures is for objects that are too many for an Event each.
	OnlyFailures bool
}

// Owned reports whether an object has Keelson's label.
func Owned(object client.Object) bool { return object.GetLabels()[ManagedByLabel] == ManagedByValue }

// Any accepts every object, as Owns or Adopt.
func Any(client.Object) bool { return true }

func (o Options) owns(stored client.Object) bool {
	if o.Owns != nil {
		return o.Owns(stored)
	}
	return Owned(stored)
}

// Apply returns the stored object and whether a write changed it. It restores
// and removes Keelson's fields and leaves others' alone, and sends nothing if the
// cache shows no difference. Every field that want serializes, but its status, is wanted.
// A conflict means that the cache was behind; its next event calls for another try.
func Apply[T client.Object](ctx context.Context, a Applier, want T, options Options) (stored T, changed bool, err error) {
	kind, err := apiutil.GVKForObject(want, a.Client.Scheme())
	if err != nil {
		return stored, false, err
	}
	one := application{Applier: a, options: options, intent: intentOf(want, kind, options.Owns == nil), like: want}
	result, changed, err := one.run(ctx, a.Client)
	if options.CachedByLabel && one.missing && apierrors.IsConflict(err) {
		result, changed, err = one.run(ctx, a.Live)
	}
	if err != nil {
		return stored, false, fmt.Errorf("apply %s: %w", describe(kind.Kind, want), err)
	}
	stored, _ = result.(T)
	return stored, changed, nil
}

// Over is Apply for a caller that has read the object, because what it wants depends
// on it. stored is nil if there is none; if there is one after all, that is a conflict.
func Over(ctx context.Context, a Applier, stored client.Object, want *unstructured.Unstructured, options Options) (result client.Object, changed bool, err error) {
	one := application{Applier: a, options: options, intent: intentOf(want, want.GroupVersionKind(), options.Owns == nil), like: want, missing: stored == nil}
	return one.over(ctx, stored)
}

type application struct {
	Applier
	options Options
	intent  intent
	like    client.Object
	missing bool
}

func (a *application) run(ctx context.Context, reader client.Reader) (client.Object, bool, error) {
	stored := a.empty()
	err := reader.Get(ctx, client.ObjectKeyFromObject(a.like), stored)
	if a.missing = apierrors.IsNotFound(err); err != nil && !a.missing {
		return nil, false, err
	}
	return a.over(ctx, stored)
}

func (a *application) over(ctx context.Context, stored client.Object) (client.Object, bool, error) {
	switch {
	case a.missing:
		// The server ignores the version when it creates, so one that no object has makes the apply create-only.
		return a.write(ctx, "Create", "1")
	case !a.options.owns(stored) && (a.options.Adopt == nil || !a.options.Adopt(stored)):
		return nil, false, ErrNotOwned
	case a.options.Replace == "" && a.intent.isMetBy(stored):
		return stored, false, nil
	}
	if a.options.Replace != "" || len(a.options.Inherit) > 0 && !wasApplied(stored) {
		if err := a.inherit(ctx, stored); err != nil {
			return nil, false, a.failed("Update", err)
		}
	}
	return a.write(ctx, "Update", stored.GetResourceVersion())
}

// write is locked to the version whose owner was checked.
func (a *application) write(ctx context.Context, verb, resourceVersion string) (client.Object, bool, error) {
	sent := a.intent.marked()
	sent.SetResourceVersion(resourceVersion)
	if err := a.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(sent), client.FieldOwner(FieldOwner), client.ForceOwnership); err != nil {
		return nil, false, a.failed(verb, err)
	}
	stored := a.empty()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(sent.Object, stored); err != nil {
		return nil, true, err
	}
	changed := stored.GetResourceVersion() != resourceVersion
	if changed {
		a.succeeded(a.options, a.intent.kind.Kind, verb, stored)
	}
	return stored, changed, nil
}

func (a *application) empty() client.Object {
	if _, generic := a.like.(runtime.Unstructured); !generic {
		typed, _ := a.Client.Scheme().New(a.intent.kind) // The kind came from this scheme.
		if object, ok := typed.(client.Object); ok {
			return object
		}
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(a.intent.kind)
	return object
}

func (a *application) failed(verb string, err error) error {
	return a.Applier.failed(a.options, a.intent.kind.Kind, verb, a.like, err)
}
