package override

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// InventoryAnnotation lists an application's objects, in the form that KubeEdge reads and writes.
const InventoryAnnotation = "apps.kubeedge.io/last-contained-resources"

// ID is an object's identity, which neither its place among the manifests nor its API version is part of.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

func (id ID) String() string { return id.Kind + " " + quote(id.Name) }

// Ref says where an object comes from, and how to reach it.
type Ref struct {
	ID
	Version string
	Ordinal int
}

// GroupVersionKind returns the kind in the version that is asked for.
func (r Ref) GroupVersionKind() schema.GroupVersionKind { return r.WithVersion(r.Version) }

func refOf(ordinal int, object *unstructured.Unstructured) Ref {
	kind := object.GroupVersionKind()
	return Ref{ID{kind.GroupKind(), object.GetNamespace(), object.GetName()}, kind.Version, ordinal}
}

func (r Ref) identifier() v1alpha1.ResourceIdentifier {
	return v1alpha1.ResourceIdentifier{Ordinal: r.Ordinal, Group: r.Group, Version: r.Version, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// Recorded returns what an application is said to have made in its namespace.
// Its author can write that too, so it tells where to look and proves nothing.
func Recorded(app *v1alpha1.EdgeApplication) map[ID]Ref {
	var entries []v1alpha1.ResourceIdentifier
	for _, entry := range app.Status.WorkloadStatus {
		entries = append(entries, entry.Identifier)
	}
	entries = append(entries, jsondoc.Lenient[[]v1alpha1.ResourceIdentifier]([]byte(app.Annotations[InventoryAnnotation]))...)
	recorded := map[ID]Ref{}
	for _, e := range entries {
		if e.Namespace == app.Namespace && e.Version != "" && e.Kind != "" && isPathSegment(e.Name) {
			id := ID{schema.GroupKind{Group: e.Group, Kind: e.Kind}, e.Namespace, e.Name}
			recorded[id] = Ref{id, e.Version, max(e.Ordinal, 0)}
		}
	}
	return recorded
}

// Inventory returns the value of InventoryAnnotation. It leaves half of the room
// for annotations free; where that is too little, it names only a first copy of
// each workload, which still tells which kinds to look through.
func Inventory(app *v1alpha1.EdgeApplication, refs []Ref) string {
	type entry struct {
		Ordinal   int    `json:"ordinal"`
		Group     string `json:"group"`
		Version   string `json:"version"`
		Kind      string `json:"kind"`
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	}
	entries := make([]entry, len(refs))
	for i, r := range refs {
		entries[i] = entry{r.Ordinal, r.Group, r.Version, r.Kind, r.Namespace, r.Name}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(strconv.Itoa(a.Ordinal), strconv.Itoa(b.Ordinal)), cmp.Compare(a.Group, b.Group),
			cmp.Compare(a.Version, b.Version), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	room := validation.TotalAnnotationSizeLimitB
	for key, value := range app.Annotations {
		if key != InventoryAnnotation && key != ReportedAnnotation {
			room -= len(key) + len(value)
		}
	}
	if all := jsondoc.Encode(entries); len(all) <= room/2 {
		return string(all)
	}
	firsts := jsondoc.Encode(slices.CompactFunc(entries, func(a, b entry) bool { return a.Ordinal == b.Ordinal && a.Kind == b.Kind }))
	if len(firsts) <= room/2 {
		return string(firsts)
	}
	return ""
}
