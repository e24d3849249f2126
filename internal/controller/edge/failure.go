package edge

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/override"
)

// The reasons of what goes wrong after the rendering, beside <Kind>ReadFailed, CreateFailed, UpdateFailed and DeleteFailed.
const (
	NotOwned       finding.Reason = "NotOwned"
	NotPruned      finding.Reason = "NotPruned"
	ImmutableField finding.Reason = "ImmutableField"
)

// failure explains a request about one object that has failed.
func failure(ref override.Ref, verb string, err error) finding.List {
	var found finding.List
	at := found.In(ref.String(), "")
	reason := finding.Reason(asReason(ref.Kind) + verb + "Failed")
	switch {
	case errors.Is(err, apply.ErrNotOwned):
		at.Refuse(NotOwned, "it exists and is not this application's", "delete it, or rename the manifest")
	case ref.GroupKind == override.SecretKind:
		// The server's answer, or a webhook's, may quote the values.
		words := []string{"the API server answered", cmp.Or(string(apierrors.ReasonForError(err)), "with an error")}
		for _, cause := range causesOf(err) {
			words = append(words, cause.Field)
		}
		at.Refuse(reason, strings.Join(words, " "), "try it with kubectl apply --dry-run=server for the details")
	default:
		at.Refuse(reason, finding.Shorten(err.Error(), 600), "")
	}
	return found
}

// asReason keeps a user's kind from making a condition's reason invalid, which would fail the whole status.
func asReason(kind string) string {
	letters := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return -1
	}, kind)
	return letters[:min(len(letters), 63)]
}

func immutable(ref override.Ref, err error) finding.List {
	var found finding.List
	for _, field := range immutableFields(err) {
		found.In(ref.String(), field).Refuse(ImmutableField, "this cannot change once the object exists",
			"undo the change, or delete the object to have it made again")
	}
	return found
}

// immutableWordings are how the API server refuses a change. It has no code for that.
var immutableWordings = []string{"immutable", "may not change", "updates to statefulset spec"}

func immutableFields(err error) (fields []string) {
	for _, cause := range causesOf(err) {
		if apierrors.IsInvalid(err) && slices.ContainsFunc(immutableWordings, func(wording string) bool { return strings.Contains(cause.Message, wording) }) {
			fields = append(fields, cause.Field)
		}
	}
	return fields
}

func causesOf(err error) []metav1.StatusCause {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		return status.ErrStatus.Details.Causes
	}
	return nil
}
