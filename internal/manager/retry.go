package manager

import (
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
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
