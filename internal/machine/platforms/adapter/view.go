package adapter

import (
	"iter"
	"maps"
	"reflect"
	"strings"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// view reads a struct, or decoded JSON, by its JSON names. Encoding it to do so would double the cost of a conversion.
// The zero view is a field that is not there.
type view struct{ reflect.Value }

func viewOf[T any](document *T) view { return view{reflect.ValueOf(document)}.held() }

// held follows a pointer or an interface.
func (v view) held() view {
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Interface {
		return view{v.Elem()}.held()
	}
	return v
}

func (v view) child(name string) view {
	switch v = v.held(); v.Kind() {
	case reflect.Map:
		return view{v.MapIndex(reflect.ValueOf(name))}
	case reflect.Struct:
		return view{jsondoc.FieldByName(v.Value, name)}
	default:
		return view{}
	}
}

// text is for a struct's field that is a string, or absent.
func (v view) text(name string) string {
	if child := v.child(name); child.IsValid() {
		return child.String()
	}
	return ""
}

// setText does nothing for empty text. It makes the struct, if v is a nil pointer.
func (v view) setText(name, text string) {
	if text == "" {
		return
	}
	if !v.held().IsValid() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	v.child(name).SetString(text)
}

// isUnset is false for a pointer to false or 0, since an API has that pointer to tell them from nothing.
func (v view) isUnset() bool {
	if v.Kind() == reflect.Pointer && (v.Elem().Kind() == reflect.Bool || v.Elem().CanInt()) {
		return false
	}
	switch v = v.held(); {
	case !v.IsValid() || v.IsZero():
		return true
	case v.Kind() == reflect.Slice:
		return v.Len() == 0
	case v.Kind() == reflect.Map:
		return allUnset(v.Seq2())
	case v.Kind() == reflect.Struct:
		return allUnset(v.Fields())
	default:
		return false
	}
}

func allUnset[Name any](fields iter.Seq2[Name, reflect.Value]) bool {
	for _, field := range fields {
		if !(view{field}).isUnset() {
			return false
		}
	}
	return true
}

// withoutUnset takes the fields that say nothing out of decoded JSON.
func withoutUnset(node any) any {
	switch node := node.(type) {
	case map[string]any:
		maps.DeleteFunc(node, func(_ string, field any) bool { return view{reflect.ValueOf(withoutUnset(field))}.isUnset() })
	case []any:
		for _, item := range node {
			withoutUnset(item)
		}
	}
	return node
}

// visit calls found for each field at a Gap's path. It passes over a struct's empty fields.
func (v view) visit(path string, at finding.Field, found func(holder view, name string, at finding.Field)) {
	step, rest, descends := strings.Cut(path, ".")
	name, isList := strings.CutSuffix(step, "[]")
	switch child := v.child(name); {
	case !child.IsValid() || v.held().Kind() == reflect.Struct && child.IsZero():
	case !descends:
		found(v.held(), name, at.Child(name))
	case !isList:
		child.visit(rest, at.Child(name), found)
	case child.held().Kind() == reflect.Slice:
		for i := range child.held().Len() {
			view{child.held().Index(i)}.visit(rest, at.Child(name).Index(i), found)
		}
	}
}
