// Package apply makes stored objects say what Keelson wants of them, for any kind.
package apply

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/csaupgrade"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// What marks an object, and its fields, as Keelson's.
const (
	ManagedByLabel = "app.kubernetes.io/managed-by"
	ManagedByValue = "keelson"
	FieldOwner     = "keelson"
)

// MaxEventNote is the API's limit.
const MaxEventNote = 1024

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

// inherit hands earlier managers' fields to Keelson, and updates stored.
func (a *application) inherit(ctx context.Context, stored client.Object) error {
	full := a.empty()
	if err := a.Live.Get(ctx, client.ObjectKeyFromObject(stored), full); err != nil || full.GetResourceVersion() != stored.GetResourceVersion() {
		return err // If the object has moved on, the locked write that follows fails.
	}
	entries, earlier := full.GetManagedFields(), sets.New(a.options.Inherit...)
	for i := range entries {
		if earlier.Has(entries[i].Manager) && entries[i].Subresource == "" {
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate
		}
	}
	if a.options.Replace != "" {
		entries = splitOff(entries, a.options.Replace, earlier)
	}
	full.SetManagedFields(entries)
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(full, earlier, FieldOwner)
	if err != nil || patch == nil {
		return err
	}
	return a.Client.Patch(ctx, stored, client.RawPatch(types.JSONPatchType, patch))
}

// splitOff moves what others manage below a field to entries of its own, and adds those to the managers to inherit from.
func splitOff(entries []metav1.ManagedFieldsEntry, field string, inherited sets.Set[string]) []metav1.ManagedFieldsEntry {
	for i, entry := range entries {
		fields := jsondoc.Lenient[jsondoc.Fields](jsondoc.Encode(entry.FieldsV1))
		below := fields["f:"+field]
		if below == nil || IsOwnEntry(entry) {
			continue
		}
		delete(fields, "f:"+field)
		entries[i].FieldsV1 = jsondoc.Lenient[*metav1.FieldsV1](jsondoc.Encode(fields))
		entry.Manager, entry.Operation, entry.Subresource = fmt.Sprint("replaced-", i), metav1.ManagedFieldsOperationUpdate, ""
		entry.FieldsV1 = jsondoc.Lenient[*metav1.FieldsV1](jsondoc.Encode(jsondoc.Fields{"f:" + field: below}))
		entries = append(entries, entry)
		inherited.Insert(entry.Manager)
	}
	return entries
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

// Prune deletes those of some stored objects that are owned, and not being deleted already.
func Prune[T client.Object](ctx context.Context, a Applier, options Options, unwanted ...T) (err error) {
	for _, object := range unwanted {
		if options.owns(object) && object.GetDeletionTimestamp() == nil {
			err = errors.Join(err, a.delete(ctx, object, options))
		}
	}
	return err
}

func (a Applier) delete(ctx context.Context, object client.Object, options Options) error {
	kind, err := apiutil.GVKForObject(object, a.Client.Scheme())
	if err != nil {
		return err
	}
	err = a.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground),
		client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
	if err == nil {
		a.succeeded(options, kind.Kind, "Delete", object)
	} else if !apierrors.IsNotFound(err) {
		return fmt.Errorf("delete %s: %w", describe(kind.Kind, object), a.failed(options, kind.Kind, "Delete", object, err))
	}
	return nil
}

func (a Applier) succeeded(options Options, kind, verb string, object client.Object) {
	if !options.OnlyFailures {
		a.record(options, object, corev1.EventTypeNormal, kind+verb+"d", verb, verb+"d "+describe(kind, object))
	}
}

func (a Applier) failed(options Options, kind, verb string, object client.Object, err error) error {
	if !apierrors.IsConflict(err) && !errors.Is(err, context.Canceled) {
		a.record(options, object, corev1.EventTypeWarning, kind+verb+"Failed", verb, describe(kind, object)+": "+err.Error())
	}
	return err
}

// record names the object as related too, or Events about several objects on one owner would merge into a series.
func (a Applier) record(options Options, object client.Object, eventType, reason, action, note string) {
	if a.Events == nil {
		return
	}
	var regarding, related runtime.Object = object, nil
	if options.EventsOn != nil {
		regarding, related = options.EventsOn, object
	}
	a.Events.Eventf(regarding, related, eventType, reason, action, "%s", finding.Shorten(note, MaxEventNote))
}

func describe(kind string, object client.Object) string {
	return kind + " " + strings.TrimPrefix(client.ObjectKeyFromObject(object).String(), "/")
}
