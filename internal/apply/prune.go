package apply

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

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
