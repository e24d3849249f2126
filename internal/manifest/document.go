package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// Document is one object of the input.
type Document struct {
	metav1.TypeMeta
	Namespace, Name string
	place
	// JSON is the same bytes however the object was saved. It has no managedFields.
	JSON json.RawMessage
}

// place is where in the input something is.
type place struct {
	// File is its path, or "standard input".
	File     string
	position string
}

func (d Document) String() string {
	if d.Name == "" {
		return fmt.Sprintf("%s: %s: %s", d.File, d.position, d.Kind)
	}
	return fmt.Sprintf("%s: %s/%s", d.File, d.Kind, d.Name)
}

// Decode reads a document into its type, and reports what does not fit.
func Decode[T any](d Document, target *T) finding.List {
	var found finding.List
	jsondoc.Decode(d.JSON, target, jsondoc.ExactCase, found.At(""))
	return found
}

// DecodeVersion is Decode for a kind of which Keelson reads one version.
func DecodeVersion[T any](d Document, version schema.GroupVersion, target *T) finding.List {
	found := Decode(d, target)
	if d.APIVersion != version.String() {
		found.At("apiVersion").RefuseValue(d.APIVersion, version.String())
	}
	return found
}

var (
	kindName = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)

	errNoObject = errors.New("not a Kubernetes object, which has apiVersion and kind")
	// An export has its kind near the end.
	errIncomplete = errors.New("lacks apiVersion or kind; add it, or see if the file is cut short")
)

func (p place) failed(err error) contents {
	return failed(fmt.Errorf("%s: %s: %w", p.File, p.position, err))
}

// objects takes an object, a List, or a bare list of them.
func (p place) objects(tree any, implied map[string]any) contents {
	switch tree := tree.(type) {
	case nil:
		return contents{}
	case []any:
		// A list of other data gets one error, not one for each value.
		if slices.ContainsFunc(tree, func(item any) bool { _, isMap := item.(map[string]any); return !isMap }) {
			return p.failed(errNoObject)
		}
		return p.items(tree, nil)
	case map[string]any:
		fields := maps.Clone(tree) // An alias may share it.
		for name, value := range implied {
			if fields[name] == nil {
				fields[name] = value
			}
		}
		return p.object(&unstructured.Unstructured{Object: fields})
	default:
		return p.failed(errNoObject)
	}
}

func (p place) items(items []any, implied map[string]any) (all contents) {
	all.join(inParallel(items, func(i int, item any) contents {
		return place{p.File, fmt.Sprintf("%s: items[%d]", p.position, i)}.objects(item, implied)
	})...)
	return all
}

func (p place) object(object *unstructured.Unstructured) contents {
	head := metav1.TypeMeta{APIVersion: object.GetAPIVersion(), Kind: object.GetKind()}
	if err := checkType(head, object.Object); err != nil {
		return p.failed(err)
	}
	// A kind of someone's own may end in List too.
	if given, hasItems := object.Object["items"]; hasItems && strings.HasSuffix(strings.ToLower(head.Kind), "list") {
		items, isList := given.([]any)
		if !isList && given != nil {
			return p.failed(errors.New("items must be a list"))
		}
		// The items of a typed list, as the API server sends it, have no kind of their own.
		if itemKind := head.Kind[:len(head.Kind)-len("List")]; itemKind != "" {
			return p.items(items, map[string]any{"apiVersion": head.APIVersion, "kind": itemKind})
		}
		return p.items(items, nil)
	}
	if metadata, _ := object.Object["metadata"].(map[string]any); metadata["managedFields"] != nil {
		metadata = maps.Clone(metadata)
		delete(metadata, "managedFields")
		object.Object["metadata"] = metadata
	}
	// A field of the wrong type is reported, by name, when the object is decoded.
	d := Document{head, object.GetNamespace(), object.GetName(), p, jsondoc.Encode(object.Object)}
	if len(d.JSON) > maxObjectSize {
		return p.failed(errObjectSize)
	}
	return contents{documents: []Document{d}}
}

func checkType(head metav1.TypeMeta, fields map[string]any) error {
	if head.APIVersion == "" || head.Kind == "" {
		// A Helm chart has an apiVersion, and a kustomization a kind, but neither has these.
		if cmp.Or(head.APIVersion, head.Kind) != "" && (fields["metadata"] != nil || fields["spec"] != nil || fields["items"] != nil) {
			return errIncomplete
		}
		return errNoObject
	}
	if !kindName.MatchString(head.Kind) {
		return fmt.Errorf("%q is not the name of a kind, such as MachineSet", finding.Shorten(head.Kind, 100))
	}
	if _, err := schema.ParseGroupVersion(head.APIVersion); err != nil {
		return fmt.Errorf("%q is not an apiVersion, such as apps/v1", finding.Shorten(head.APIVersion, 100))
	}
	return nil
}
