package machine

import (
	"slices"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// metadata is the labels and annotations of a MAPI object or template.
type metadata struct {
	labels, annotations keys
}

func metadataOf(labels, annotations map[string]string, node mapiv1.ObjectMeta) metadata {
	return metadata{keys{labels, node.Labels}, keys{annotations, node.Annotations}}
}

func (m metadata) toCAPI() capiv1.ObjectMeta {
	return capiv1.ObjectMeta{Labels: m.labels.toCAPI(), Annotations: m.annotations.toCAPI()}
}

func (m metadata) updatedFrom(labels, annotations map[string]string, record origin, hasNode bool) metadata {
	return metadata{m.labels.updatedFrom(labels, record.Labels, hasNode), m.annotations.updatedFrom(annotations, record.Annotations, hasNode)}
}

// origin is the value of OriginAnnotation. It lets the sync remove the keys
// that it wrote, and an offline conversion put each key back where it was.
// An entry is a MAPI key, with "=value" where the mirror does not give the value.
type origin struct {
	Labels          []string `json:"labels,omitempty"`
	Annotations     []string `json:"annotations,omitempty"`
	NodeLabels      []string `json:"nodeLabels,omitempty"`
	NodeAnnotations []string `json:"nodeAnnotations,omitempty"`
	Selector        []string `json:"selector,omitempty"`
	Template        *origin  `json:"template,omitempty"`
}

func (m metadata) origin(mirror capiv1.ObjectMeta) origin {
	return origin{
		Labels:          entries(m.labels.own, mirror.Labels),
		Annotations:     entries(m.annotations.own, mirror.Annotations),
		NodeLabels:      nodeEntries(m.labels.node),
		NodeAnnotations: nodeEntries(m.annotations.node),
	}
}

func entries(own, mirror map[string]string) []string {
	var list []string
	for key, value := range own {
		switch capiKey, _ := keyToCAPI(key, value); {
		case capiKey == "":
		case key == RoleLabel, key == TypeLabel, valueToMAPI(key, capiKey, mirror[capiKey]) != value:
			list = append(list, key+"="+value)
		default:
			list = append(list, key)
		}
	}
	slices.Sort(list)
	return list
}

func nodeEntries(node map[string]string) []string {
	var list []string
	for key := range node {
		if !IsLocalKey(key) {
			list = append(list, key)
		}
	}
	slices.Sort(list)
	return list
}

// originOf reads the annotation. A damaged one counts as empty.
func originOf(mirror metav1.Object) origin {
	return jsondoc.Lenient[origin]([]byte(mirror.GetAnnotations()[OriginAnnotation]))
}

// restore rebuilds the MAPI metadata that the mirror was made from.
func (o origin) restore(labels, annotations map[string]string) metadata {
	return metadata{restoreKeys(o.Labels, o.NodeLabels, labels), restoreKeys(o.Annotations, o.NodeAnnotations, annotations)}
}

func restoreKeys(own, node []string, mirror map[string]string) keys {
	restored := keys{own: map[string]string{}, node: map[string]string{}}
	for _, entry := range own {
		key, value, given := strings.Cut(entry, "=")
		if capiKey, _ := keyToCAPI(key, value); !given {
			value = valueToMAPI(key, capiKey, mirror[capiKey])
		}
		restored.own[key] = value
	}
	for _, key := range node {
		restored.node[key] = mirror[key]
	}
	return restored
}

// ForeignKeys returns the labels and annotations of a CAPI Machine or
// InfraMachine that the sync did not write, and so must keep.
func ForeignKeys(mirror metav1.Object) capiv1.ObjectMeta {
	written := originOf(mirror).restore(nil, nil).toCAPI()
	written.Labels[capiv1.MachineSetNameLabel] = ""
	written.Labels[capiv1.MachineControlPlaneLabel] = ""
	if _, recorded := mirror.GetAnnotations()[OriginAnnotation]; !recorded {
		// The controller that Keelson replaces keeps no record, and never removes this mark.
		written.Annotations[capiv1.DeleteMachineAnnotation] = ""
	}
	return capiv1.ObjectMeta{Labels: without(mirror.GetLabels(), written.Labels), Annotations: without(mirror.GetAnnotations(), written.Annotations)}
}

func without(all, written map[string]string) map[string]string {
	rest := map[string]string{}
	for key, value := range all {
		if _, ours := written[key]; !ours && !isHookKey(key) {
			rest[key] = value
		}
	}
	return rest
}
