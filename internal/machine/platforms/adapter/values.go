package adapter

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"

	"k8s.io/utils/ptr"

	"github.com/keelson-operator/keelson/internal/finding"
)

// Inexpressible refuses a value that the Machine API has no counterpart of.
func Inexpressible(given bool, at finding.Field) {
	if given {
		at.Refuse(finding.UnsupportedField, "the Machine API cannot express this", "remove it")
	}
}

// Required refuses an empty value.
func Required[T comparable](value T, at finding.Field) T {
	var zero T
	if value == zero {
		at.Refuse(finding.MissingValue, "this is required", "set it")
	}
	return value
}

// Assumed fills in, with a warning, what the Machine API's webhook would.
func Assumed[T comparable](value, assumed T, at finding.Field) T {
	var zero T
	if value == zero {
		at.Warn(finding.AssumedValue, fmt.Sprintf("%v is used, as the Machine API's webhook would", assumed), "set it to be sure")
	}
	return cmp.Or(value, assumed)
}

// OneOf refuses a value that is neither empty nor allowed.
func OneOf[T ~string](value T, at finding.Field, allowed ...string) T {
	return T(SameSpelling(allowed...).ToCAPI(string(value), at))
}

// Each converts the items of a list.
func Each[From, To any](items []From, at finding.Field, convert func(From, finding.Field) To) []To {
	var converted []To
	for i, item := range items {
		converted = append(converted, convert(item, at.Index(i)))
	}
	return converted
}

// First returns the first item, if there is one, of a list of which the other API takes no more.
func First[T any](items []T, at finding.Field) (first T) {
	if len(items) > 1 {
		at.Index(1).Refuse(finding.UnsupportedField, "the other API takes only one of these", "remove the rest")
	}
	if len(items) > 0 {
		first = items[0]
	}
	return first
}

// Distinct refuses an item whose key came before, as the provider's CRD would.
func Distinct[T any, K comparable](items []T, at finding.Field, key func(T) K) []T {
	seen := map[K]bool{}
	for i, item := range items {
		if seen[key(item)] {
			at.Index(i).Refuse(finding.InvalidValue, "Cluster API takes each of these once", "remove the repeat")
		}
		seen[key(item)] = true
	}
	return items
}

// Value returns what a pointer points to, or the zero value.
func Value[T any](pointer *T) T {
	var zero T
	return ptr.Deref(pointer, zero)
}

var uuid = regexp.MustCompile(`(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// IsUUID reports whether a CRD would take text for one.
func IsUUID(text string) bool { return uuid.MatchString(text) }

const owned = "owned"

// MarkOwned adds the tag that the Machine API adds by itself, and by which the installer finds what to destroy.
func MarkOwned(tags map[string]string, key string) map[string]string {
	marked := map[string]string{key: owned}
	maps.Copy(marked, tags)
	return marked
}

// UnmarkOwned undoes MarkOwned.
func UnmarkOwned(tags map[string]string, key string) map[string]string {
	if tags[key] == owned {
		delete(tags, key)
	}
	return tags
}
