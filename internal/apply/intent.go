package apply

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	builtin "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// hashAnnotation identifies what was last applied.
const hashAnnotation = "keelson.dev/applied"

// intent is the fields that Keelson wants.
//
// An object meets it if it was applied with the same hash and Keelson still
// manages each of the fields: whoever changes or removes one takes it over.
// Hardly a value is compared, so defaults and canonical forms cause no write.
type intent struct {
	kind   schema.GroupVersionKind
	fields map[string]any
	hash   string
	label  bool
	// confidential keeps the values out of the hash, which more people can read. They are compared instead.
	confidential bool
}

func intentOf(want client.Object, kind schema.GroupVersionKind, label bool) intent {
	i := intent{kind: kind, fields: jsondoc.Tree(want), label: label, confidential: kind == corev1.SchemeGroupVersion.WithKind("Secret")}
	for _, name := range []string{"apiVersion", "kind", "status"} {
		delete(i.fields, name)
	}
	hashed := jsondoc.Encode(i.fields)
	if i.confidential {
		hashed = jsondoc.Encode(jsondoc.Paths(i.fields))
	}
	sum := sha256.Sum256(hashed)
	i.hash = hex.EncodeToString(sum[:12])
	return i
}

// marked returns the object to send.
func (i intent) marked() *unstructured.Unstructured {
	object := (&unstructured.Unstructured{Object: i.fields}).DeepCopy()
	object.SetGroupVersionKind(i.kind)
	object.SetAnnotations(with(object.GetAnnotations(), hashAnnotation, i.hash))
	if i.label {
		object.SetLabels(with(object.GetLabels(), ManagedByLabel, ManagedByValue))
	}
	return object
}

func with(keys map[string]string, key, value string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, keys)
	all[key] = value
	return all
}

func wasApplied(stored client.Object) bool { return stored.GetAnnotations()[hashAnnotation] != "" }

func (i intent) isMetBy(stored client.Object) bool {
	hasValues := func() bool { return jsondoc.Contains(jsondoc.Tree(stored), i.fields) }
	if !wasApplied(stored) {
		return hasValues()
	}
	entries := stored.GetManagedFields()
	own := slices.IndexFunc(entries, IsOwnEntry)
	if stored.GetAnnotations()[hashAnnotation] != i.hash || own < 0 || entries[own].FieldsV1 == nil {
		return false
	}
	// The name and the namespace are nobody's fields.
	fields := maps.Clone(i.fields)
	metadata, _ := fields["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	maps.DeleteFunc(metadata, func(name string, _ any) bool { return name == "name" || name == "namespace" })
	fields["metadata"] = metadata
	set := jsondoc.Lenient[fieldSet](jsondoc.Encode(entries[own].FieldsV1))
	if !set.covers(fields) {
		return false
	}
	if i.confidential {
		return hasValues()
	}
	// A built-in kind has a schema throughout, so its cache may drop the values.
	if builtin.Scheme.Recognizes(i.kind) {
		return true
	}
	wholes := set.wholes(fields)
	return len(wholes) == 0 || jsondoc.Contains(jsondoc.Tree(stored), wholes)
}

// IsOwnEntry picks the managed fields that Apply reads, and so a cache must keep.
func IsOwnEntry(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == FieldOwner && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

// fieldSet is the FieldsV1 format. An empty set below a field means all of that field.
type fieldSet map[string]fieldSet

func (set fieldSet) covers(value any) bool {
	if len(set) == 0 {
		return set != nil || isEmpty(value)
	}
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			if !set["f:"+name].covers(field) {
				return false
			}
		}
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !set.coversItem(item) })
	}
	return true
}

// wholes returns the objects that the set has without their fields. Such an object is atomic, or else
// has no schema and has lost its last field to another manager. Only its value tells which.
func (set fieldSet) wholes(fields map[string]any) map[string]any {
	wholes := map[string]any{}
	for name, field := range fields {
		object, _ := field.(map[string]any)
		if below := set["f:"+name]; len(below) > 0 {
			object = below.wholes(object)
		}
		if !isEmpty(object) {
			wholes[name] = object
		}
	}
	return wholes
}

// coversItem finds a list item by its value or its keys. The item may leave a key to its default.
func (set fieldSet) coversItem(item any) bool {
	if _, found := set["v:"+string(jsondoc.Encode(item))]; found {
		return true
	}
	fields, _ := item.(map[string]any)
	for selector, below := range set {
		keys, isKeyed := strings.CutPrefix(selector, "k:")
		matches := isKeyed
		for name, value := range jsondoc.Lenient[jsondoc.Fields]([]byte(keys)) {
			matches = matches && (fields[name] == nil || string(jsondoc.Encode(fields[name])) == string(value))
		}
		if matches && below.covers(item) {
			return true
		}
	}
	return false
}

// isEmpty reports whether a value holds nothing that a manager could own.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(field any) bool { return !isEmpty(field) })
	case []any:
		return len(value) == 0
	default:
		return value == nil
	}
}
