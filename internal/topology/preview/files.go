package preview

import (
	"cmp"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/topology"
)

// Document is one object of the input.
type Document struct {
	APIVersion, Namespace, Name string
	JSON                        json.RawMessage
}

// Files stand in for the API server.
type Files struct {
	// Named returns the objects of a name, in any namespace.
	Named func(kind schema.GroupKind, name string) []Document
	// DefaultNamespace is that of every object which names none.
	DefaultNamespace string
}

// find returns the one object of a name. Its namespace is "" if the kind has none.
func (f Files) find(kind schema.GroupKind, namespace, name string, at finding.Field) (Document, bool) {
	var matches []Document
	fix := "add it with -f"
	for _, d := range f.Named(kind, name) {
		switch in := cmp.Or(d.Namespace, f.DefaultNamespace); {
		case namespace == "" || in == namespace:
			matches = append(matches, d)
		case d.Namespace == "":
			fix = fmt.Sprintf("one of that name has no namespace, and so is in %s; give it one, or set --default-namespace", in)
		default:
			fix = "one of that name is in namespace " + in
		}
	}
	described := kind.Kind + " " + name
	if namespace != "" {
		described += " of namespace " + namespace
	}
	switch len(matches) {
	case 1:
		return matches[0], true
	case 0:
		at.Refuse(topology.MissingObject, "the input lacks "+described, fix)
	default:
		at.Refuse(finding.InvalidValue, "the input holds "+described+" more than once", "keep one of them")
	}
	return Document{}, false
}
