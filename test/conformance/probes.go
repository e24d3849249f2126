package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/infra"
)

const (
	// firstItem in a path stands for the first item of a list.
	firstItem = "[]"
	probeText = "probe"
	// probeNumber is within every range that matters, and is no default.
	probeNumber = int64(64)
)

// probe is one value for one leaf of a document.
type probe struct {
	path  []string
	value any
}

func (p probe) String() string { return fmt.Sprintf("%s = %v", strings.Join(p.path, "."), p.value) }

func (p probe) setIn(document json.RawMessage) json.RawMessage {
	return jsondoc.Encode(set(jsondoc.Tree(document), p.path, p.value))
}

func set(node any, path []string, value any) any {
	if len(path) == 0 {
		return value
	}
	if path[0] == firstItem {
		items, _ := node.([]any)
		if len(items) == 0 {
			items = []any{nil}
		}
		items[0] = set(items[0], path[1:], value)
		return items
	}
	fields, _ := node.(map[string]any)
	if fields == nil {
		fields = map[string]any{}
	}
	fields[path[0]] = set(fields[path[0]], path[1:], value)
	return fields
}

func (p probe) isIn(document json.RawMessage) bool {
	return has(jsondoc.Tree(document), p.path, p.value)
}

func has(node any, path []string, value any) bool {
	if len(path) == 0 {
		return node == value
	}
	if items, _ := node.([]any); path[0] == firstItem {
		return slices.ContainsFunc(items, func(item any) bool { return has(item, path[1:], value) })
	}
	fields, _ := node.(map[string]any)
	return has(fields[path[0]], path[1:], value)
}

func below(path []string, name string) []string { return append(slices.Clone(path), name) }

func probesOfType(shape reflect.Type, path []string) []probe {
	switch kind := shape.Kind(); {
	case shape == reflect.TypeFor[metav1.ObjectMeta]():
		return []probe{{below(path, "name"), probeText}}
	case kind == reflect.Pointer:
		return probesOfType(shape.Elem(), path)
	case reflect.PointerTo(shape).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return []probe{{path, "64"}}
	case kind == reflect.Slice:
		return probesOfType(shape.Elem(), below(path, firstItem))
	case kind == reflect.Map:
		return probesOfType(shape.Elem(), below(path, probeText))
	case kind == reflect.String:
		return []probe{{path, probeText}}
	case kind == reflect.Bool:
		return []probe{{path, true}}
	case kind != reflect.Struct:
		return []probe{{path, probeNumber}}
	}
	var probes []probe
	for field := range shape.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "" {
			probes = append(probes, probesOfType(field.Type, path)...)
		} else {
			probes = append(probes, probesOfType(field.Type, below(path, name))...)
		}
	}
	return probes
}

// probesOfCRD finds none in a schemaless stand-in.
func probesOfCRD(crds []*apiextensionsv1.CustomResourceDefinition, kind infra.Kind) []probe {
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if crd.Spec.Names.Kind == kind.Kind && version.Name == kind.Version {
				return probesOfSchema(version.Schema.OpenAPIV3Schema.Properties["spec"], nil)
			}
		}
	}
	return nil
}

func probesOfSchema(schema apiextensionsv1.JSONSchemaProps, path []string) []probe {
	var probes []probe
	for _, part := range append(schema.AllOf, schema) {
		for _, value := range part.Enum {
			probes = append(probes, probe{path, jsondoc.Lenient[any](value.Raw)})
		}
	}
	switch {
	case len(probes) > 0:
	case schema.XIntOrString:
		probes = []probe{{path, "64"}}
	case schema.Type == "string":
		probes = []probe{{path, probeText}}
	case schema.Type == "boolean":
		probes = []probe{{path, true}, {path, false}}
	case schema.Type == "integer":
		probes = []probe{{path, probeNumber}}
	case schema.Type == "array":
		probes = probesOfSchema(*schema.Items.Schema, below(path, firstItem))
	case schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil:
		probes = probesOfSchema(*schema.AdditionalProperties.Schema, below(path, probeText))
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		probes = append(probes, probesOfSchema(schema.Properties[name], below(path, name))...)
	}
	return probes
}

// withoutZeros drops the values that mean "unset".
func withoutZeros(node any) any {
	switch node := node.(type) {
	case map[string]any:
		for name, value := range node {
			node[name] = withoutZeros(value)
		}
	case []any:
		for i, item := range node {
			node[i] = withoutZeros(item)
		}
	case string, int64:
		if reflect.ValueOf(node).IsZero() {
			return nil
		}
	}
	return node
}
