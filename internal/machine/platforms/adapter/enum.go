package adapter

import (
	"slices"

	"github.com/keelson-operator/keelson/internal/finding"
)

// Enum pairs MAPI's spelling of each value with CAPI's. Empty stays empty, and any other value is refused.
type Enum [][2]string

// SameSpelling is an Enum whose values both APIs spell alike.
func SameSpelling(values ...string) Enum {
	enum := make(Enum, len(values))
	for i, value := range values {
		enum[i] = [2]string{value, value}
	}
	return enum
}

// ToCAPI translates one of MAPI's values.
func (e Enum) ToCAPI(value string, at finding.Field) string { return e.translate(value, 0, at) }

// ToMAPI translates one of CAPI's values.
func (e Enum) ToMAPI(value string, at finding.Field) string { return e.translate(value, 1, at) }

func (e Enum) translate(value string, from int, at finding.Field) string {
	if value == "" {
		return ""
	}
	var allowed []string
	for _, pair := range e {
		if pair[from] == value {
			return pair[1-from]
		}
		allowed = append(allowed, pair[from])
	}
	at.RefuseValue(value, slices.Compact(allowed)...)
	return ""
}
