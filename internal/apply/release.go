package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Release takes some labels, and the mark of an apply, off an object that is to stay.
// It goes by their names, because a restored object's fields have another manager.
func Release(ctx context.Context, a Applier, stored client.Object, labels []string, options Options) error {
	kind, err := apiutil.GVKForObject(stored, a.Client.Scheme())
	if err != nil {
		return err
	}
	released, _ := stored.DeepCopyObject().(client.Object)
	released.SetLabels(without(stored.GetLabels(), labels...))
	released.SetAnnotations(without(stored.GetAnnotations(), hashAnnotation))
	if err := Patch(ctx, a.Client, stored, released); err == nil {
		a.succeeded(options, kind.Kind, "Update", released)
	} else if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("release %s: %w", describe(kind.Kind, stored), a.failed(options, kind.Kind, "Update", stored, err))
	}
	return nil
}

func without(keys map[string]string, names ...string) map[string]string {
	rest := maps.Clone(keys)
	maps.DeleteFunc(rest, func(name, _ string) bool { return slices.Contains(names, name) })
	return rest
}
