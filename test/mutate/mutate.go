// Package mutate lets a fuzzer change one value of a valid document, which random bytes would seldom leave valid.
package mutate

import (
	"encoding/json"
	"maps"
	"slices"

	strictjson "sigs.k8s.io/json"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// Values are seeds of every type, and those that have been troublesome.
var Values = []string{"", "null", "-1", "1.5", "9223372036854775807", "true", "[]", "[null]", "[{}]", `{"":null}`, "a/b", "\x1b[2J\u0085", `"1e-999999999"`}

// Replace returns an object with its nth value, at any depth, replaced. What is not JSON is put in as text.
func Replace(object json.RawMessage, nth uint16, value string) json.RawMessage {
	tree := jsondoc.Tree(object)
	places := placesIn(tree)
	if len(places) == 0 {
		return object
	}
	var replacement any
	if strictjson.UnmarshalCaseSensitivePreserveInts([]byte(value), &replacement) != nil {
		replacement = value
	}
	places[int(nth)%len(places)](replacement)
	return jsondoc.Encode(tree)
}

func placesIn(tree any) (setters []func(any)) {
	switch tree := tree.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(tree)) {
			setters = append(append(setters, func(value any) { tree[name] = value }), placesIn(tree[name])...)
		}
	case []any:
		for i := range tree {
			setters = append(append(setters, func(value any) { tree[i] = value }), placesIn(tree[i])...)
		}
	}
	return setters
}
