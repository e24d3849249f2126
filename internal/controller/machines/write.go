package machines

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/status"
)

// write sends one request, locked to the version that was observed, and returns the target as it is then stored.
func (r *reconciler) write(ctx context.Context, decision *pair.Decision) (stored client.Object, gone bool, err error) {
	if err := r.pauseDelegate(ctx, decision); err != nil {
		return nil, false, err
	}
	stored = decision.After
	switch {
	case decision.Verb == lifecycle.Delete && stored != nil:
		if err := apply.Patch(ctx, r.client, decision.Before, stored); err != nil {
			return nil, false, err
		}
		return r.delete(ctx, stored, decision.Orphan)
	case decision.Verb == lifecycle.Delete:
		return r.delete(ctx, decision.Before, decision.Orphan)
	case decision.Before == nil:
		err = r.client.Create(ctx, stored)
	case decision.WritesStatus():
		err = status.Write(ctx, r.client, decision.Before, stored)
	default:
		err = apply.Patch(ctx, r.client, decision.Before, stored)
	}
	return stored, stored.GetDeletionTimestamp() != nil && len(stored.GetFinalizers()) == 0, err
}

func (r *reconciler) delete(ctx context.Context, observed client.Object, orphan bool) (stored client.Object, gone bool, err error) {
	policy := metav1.DeletePropagationBackground
	if orphan {
		policy = metav1.DeletePropagationOrphan
	}
	stored, _ = observed.DeepCopyObject().(client.Object)
	err = r.client.Delete(ctx, stored, client.PropagationPolicy(policy),
		client.Preconditions{UID: new(observed.GetUID()), ResourceVersion: new(observed.GetResourceVersion())})
	if err == nil {
		err = r.live.Get(ctx, client.ObjectKeyFromObject(observed), stored)
	}
	return stored, apierrors.IsNotFound(err), client.IgnoreNotFound(err)
}

// isRejection reports whether the same write would fail again. A create is not found when its namespace is not.
func isRejection(decision *pair.Decision, err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsMethodNotSupported(err) ||
		apierrors.IsRequestEntityTooLargeError(err) || decision.Before == nil && apierrors.IsNotFound(err)
}

// content is what a decision would send, without the version that it is locked to.
func content(decision *pair.Decision) []byte {
	if decision.Before == nil || decision.After == nil {
		return jsondoc.Encode(decision.After)
	}
	patch, _ := client.MergeFrom(decision.Before).Data(decision.After) // Both were decoded from JSON.
	return patch
}

// notKept explains a write that succeeded and is due again: a schema pruned it, or a webhook undid it.
func notKept(decision *pair.Decision) string {
	fields := jsondoc.Paths(jsondoc.Lenient[map[string]any](content(decision)))
	return fmt.Sprintf("the API server did not keep %s of the %s object", strings.Join(fields, ", "), decision.Target)
}
