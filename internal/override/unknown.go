package override

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// leftOutAnnotation remembers the fields that the API server did not know, so that a restart need not ask again.
const leftOutAnnotation = "keelson.dev/left-out"

type leftOut struct {
	// Of identifies the set of fields that was rendered. Another set is tried whole again.
	Of     string   `json:"of"`
	Fields []string `json:"fields"`
}

// shape covers no value, since a Secret's must not be guessed from it.
func (o Object) shape() string {
	sum := sha256.Sum256(jsondoc.Encode(fieldPaths(o.Content.Object)))
	return hex.EncodeToString(sum[:8])
}

// LeftOut returns the fields of this rendering that were left out of a stored object, which may be nil.
func (o Object) LeftOut(stored metav1.Object) []string {
	if stored == nil {
		return nil
	}
	if record := jsondoc.Lenient[leftOut]([]byte(stored.GetAnnotations()[leftOutAnnotation])); len(record.Fields) > 0 && record.Of == o.shape() {
		return record.Fields
	}
	return nil
}

// LeaveOut removes fields, named as the API server names them, from what is to be applied. It warns of each.
func (o Object) LeaveOut(want *unstructured.Unstructured, fields []string) finding.List {
	var found finding.List
	var removed []string
	walk(want.Object, "", func(parent map[string]any, key, path string) {
		if slices.Contains(fields, path) {
			delete(parent, key)
			removed = append(removed, path)
			found.At(string(manifestRule(o.Ordinal).child(path))).Warn(finding.UnknownField,
				"the API server does not know this field, so it is left out", "check its spelling and its place")
		}
	})
	if len(removed) > 0 {
		store(want.Object, []string{"metadata", "annotations", leftOutAnnotation}, string(jsondoc.Encode(leftOut{o.shape(), removed})))
	}
	return found
}

func fieldPaths(object map[string]any) (paths []string) {
	walk(object, "", func(_ map[string]any, _, path string) { paths = append(paths, path) })
	return paths
}

// walk visits every field in order, with a path such as spec.containers[0].image.
func walk(value any, path string, visit func(parent map[string]any, key, path string)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range sortedKeys(value) {
			child := strings.TrimPrefix(path+"."+key, ".")
			visit(value, key, child)
			walk(value[key], child, visit)
		}
	case []any:
		for i, item := range value {
			walk(item, path+"["+strconv.Itoa(i)+"]", visit)
		}
	}
}
