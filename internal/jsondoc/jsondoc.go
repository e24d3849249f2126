// Package jsondoc compares and edits JSON documents whose whole shape Keelson
// does not know, such as a provider's spec.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	strictjson "sigs.k8s.io/json"
)

// Encode marshals one of Keelson's own types, which cannot fail.
func Encode[T any](value T) json.RawMessage {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Errorf("encode %T: %w", value, err))
	}
	return raw
}

// Lenient returns whatever of a stored document fits T. Use it only where a
// misfit is harmless or is reported by Decode.
func Lenient[T any](raw []byte) T {
	var value T
	_ = json.Unmarshal(raw, &value) // Fields that do not fit stay empty.
	return value
}

// Tree returns a value as decoded JSON, with whole numbers as int64.
func Tree[T any](value T) map[string]any {
	var tree map[string]any
	_ = strictjson.UnmarshalCaseSensitivePreserveInts(Encode(value), &tree) // What is no object gives nil.
	return tree
}

// Fields is a JSON object split into its top-level fields.
type Fields map[string]json.RawMessage

// Changed lists the top-level fields that differ between two documents written by one encoder.
func Changed(a, b json.RawMessage) []string {
	if bytes.Equal(a, b) {
		return nil
	}
	left, right := Lenient[Fields](a), Lenient[Fields](b)
	var changed []string
	for name, value := range left {
		if !bytes.Equal(value, right[name]) {
			changed = append(changed, name)
		}
	}
	for name := range right {
		if _, known := left[name]; !known {
			changed = append(changed, name)
		}
	}
	slices.Sort(changed)
	return changed
}

// CopyFields returns into with the named top-level fields as from has them.
func CopyFields(into, from json.RawMessage, names []string) json.RawMessage {
	result, source := Fields{}, Lenient[Fields](from)
	maps.Copy(result, Lenient[Fields](into))
	for _, name := range names {
		delete(result, name)
		if value, ok := source[name]; ok {
			result[name] = value
		}
	}
	return Encode(result)
}

// Contains reports whether stored holds everything that want says. Both are
// decoded JSON. Fields that only stored has, such as defaults, do not count.
func Contains(stored, want any) bool {
	switch want := want.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := stored.(map[string]any)
		for name, value := range want {
			if !Contains(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := stored.([]any)
		return slices.EqualFunc(items, want, Contains)
	default:
		return stored == want
	}
}

// Paths lists the leaves of decoded JSON in order. A list counts as one leaf.
func Paths(value any) []string {
	fields, _ := value.(map[string]any)
	var paths []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		below := Paths(fields[name])
		if len(below) == 0 {
			paths = append(paths, name)
		}
		for _, path := range below {
			paths = append(paths, name+"."+path)
		}
	}
	return paths
}
