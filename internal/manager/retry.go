package manager

import (
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
)

// Soon backs up a watch event that is already on its way.
const Soon = time.Second

// IsRace reports whether a write failed only because someone else changed, made or deleted the object first.
func IsRace(err error) bool {
	if failure, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsNotFound(err) {
		// A missing namespace or API will not mend itself.
		details := failure.Status().Details
		return details != nil && details.Kind != "namespaces" && !apierrors.IsUnexpectedServerError(err)
	}
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
}

// Retry ends a pass. A lost race is no error: the write that won it brings another pass, which a timer backs up.
func Retry(errs ...error) (ctrl.Result, error) {
	raced := slices.ContainsFunc(errs, IsRace)
	if err := errors.Join(slices.DeleteFunc(errs, IsRace)...); err != nil || !raced {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: Soon}, nil
}

// Backoff retries a failed pass at least every half minute, since no watch tells of a new quota or permission, or of a mended webhook.
func Backoff(first time.Duration) controller.Options {
	return controller.Options{RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](first, 30*time.Second)}
}
