package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	strictjson "sigs.k8s.io/json"

	"github.com/keelson-operator/keelson/internal/finding"
)

// KeyMatch says how a document's keys are matched to fields.
type KeyMatch bool

// Kubernetes matches keys exactly; the Machine API reads a providerSpec in any case.
const (
	ExactCase KeyMatch = false
	AnyCase   KeyMatch = true
)

// Decode reads raw into target. It warns of every unknown field and refuses
// every value of the wrong type, where a decoder would stop at the first.
// It returns false if it refused anything.
func Decode[T any](raw []byte, target *T, match KeyMatch, at finding.Field) bool {
	if len(raw) == 0 {
		return true
	}
	if Stalls[T](raw, match) {
		return explain(raw, reflect.TypeFor[T](), match, at)
	}
	strays, err := strictjson.UnmarshalStrict(raw, target, strictjson.DisallowUnknownFields)
	if err == nil && len(strays) == 0 {
		return true
	}
	if !explain(raw, reflect.TypeFor[T](), match, at) {
		return false
	}
	if match == AnyCase {
		err = json.Unmarshal(raw, target)
	}
	if err != nil {
		at.Refuse(finding.InvalidValue, err.Error(), "")
	}
	return err == nil
}

var unmarshaler = reflect.TypeFor[json.Unmarshaler]()

// explain walks raw beside its Go type and records what does not fit.
func explain(raw json.RawMessage, shape reflect.Type, match KeyMatch, at finding.Field) bool {
	for shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	var fields Fields
	var items []json.RawMessage
	fits := true
	switch kind := shape.Kind(); {
	case shape == reflect.TypeFor[resource.Quantity]():
		return explainQuantity(raw, at)
	case reflect.PointerTo(shape).Implements(unmarshaler):
		return explainValue(raw, shape, at)
	case kind == reflect.Struct && json.Unmarshal(raw, &fields) == nil:
		return explainStruct(fields, shape, match, at)
	case kind == reflect.Map && json.Unmarshal(raw, &fields) == nil:
		for key, value := range fields {
			fits = explain(value, shape.Elem(), match, at.Key(key)) && fits
		}
	case kind == reflect.Slice && json.Unmarshal(raw, &items) == nil:
		for i, item := range items {
			fits = explain(item, shape.Elem(), match, at.Index(i)) && fits
		}
	default:
		return explainValue(raw, shape, at)
	}
	return fits
}

func explainStruct(fields Fields, shape reflect.Type, match KeyMatch, at finding.Field) bool {
	known := fieldsOf(shape)
	seenAs := map[string]string{}
	fits := true
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		i := slices.IndexFunc(known, func(f namedField) bool {
			return f.name == key || match == AnyCase && strings.EqualFold(f.name, key)
		})
		if i < 0 {
			if string(fields[key]) != "null" {
				at.Child(key).Warn(finding.UnknownField, "this field is unknown and is not carried over", "check its spelling, or remove it")
			}
			continue
		}
		if other, twice := seenAs[known[i].name]; twice {
			at.Child(key).Refuse(finding.InvalidValue, fmt.Sprintf("the same field is also given as %q", other), "keep one of them")
			fits = false
		}
		seenAs[known[i].name] = key
		fits = explain(fields[key], known[i].shape, match, at.Child(key)) && fits
	}
	return fits
}

func explainValue(raw json.RawMessage, shape reflect.Type, at finding.Field) bool {
	err := json.Unmarshal(raw, reflect.New(shape).Interface())
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		at.Refuse(finding.InvalidValue, fmt.Sprintf("must be %s, not %s", describe(mismatch.Type), show(raw)), "")
	} else if errors.As(err, new(*time.ParseError)) {
		at.Refuse(finding.InvalidValue, show(raw)+" is not a time that Kubernetes takes", "write it as 2026-01-31T09:30:00Z")
	} else if err != nil {
		at.Refuse(finding.InvalidValue, err.Error(), "")
	}
	return err == nil
}

func explainQuantity(raw json.RawMessage, at finding.Field) bool {
	_, err := ParseQuantity(strings.TrimSpace(strings.Trim(string(raw), `"`)))
	if err != nil && string(raw) != "null" {
		at.Refuse(finding.InvalidValue, show(raw)+" is not a quantity", QuantityFix)
		return false
	}
	return true
}

// show does not open an object or a list, which may be a Secret in the wrong place.
func show(raw json.RawMessage) string {
	switch {
	case bytes.HasPrefix(raw, []byte("{")):
		return "an object"
	case bytes.HasPrefix(raw, []byte("[")):
		return "a list"
	default:
		return finding.Shorten(string(raw), 60)
	}
}

func describe(shape reflect.Type) string {
	switch shape.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	default:
		return "a number that fits " + shape.Kind().String()
	}
}

type namedField struct {
	name  string
	shape reflect.Type
	index []int
}

var fieldCache sync.Map

// fieldsOf lists a struct's JSON fields, inlined ones included.
func fieldsOf(shape reflect.Type) []namedField {
	cached, _ := fieldCache.Load(shape)
	fields, ok := cached.([]namedField)
	if ok {
		return fields
	}
	for field := range shape.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			for _, inlined := range fieldsOf(field.Type) {
				inlined.index = slices.Concat(field.Index, inlined.index)
				fields = append(fields, inlined)
			}
		} else {
			fields = append(fields, namedField{name, field.Type, field.Index})
		}
	}
	fieldCache.Store(shape, fields)
	return fields
}

// FieldByName returns the field of a struct that has a JSON name, or the zero Value.
func FieldByName(object reflect.Value, name string) reflect.Value {
	for _, field := range fieldsOf(object.Type()) {
		if field.name == name {
			return object.FieldByIndex(field.index)
		}
	}
	return reflect.Value{}
}
