package apply

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Patch sends the difference between an object as it was read and as it was changed, and updates the latter.
// It is locked to the version that was read.
func Patch(ctx context.Context, c client.Writer, read, changed client.Object) error {
	return c.Patch(ctx, changed, client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{}))
}

// SetFinalizer adds or removes a finalizer, unless the object is as wanted already.
func SetFinalizer(ctx context.Context, c client.Writer, object client.Object, finalizer string, wanted bool) error {
	if controllerutil.ContainsFinalizer(object, finalizer) == wanted {
		return nil
	}
	read, _ := object.DeepCopyObject().(client.Object)
	if wanted {
		controllerutil.AddFinalizer(object, finalizer)
	} else {
		controllerutil.RemoveFinalizer(object, finalizer)
	}
	if err := Patch(ctx, c, read, object); err != nil {
		return fmt.Errorf("write the finalizer of %s: %w", object.GetName(), err)
	}
	return nil
}
