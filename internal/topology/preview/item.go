package preview

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology"
	"github.com/keelson-operator/keelson/internal/topology/capi"
	"github.com/keelson-operator/keelson/internal/topology/patch"
	"github.com/keelson-operator/keelson/internal/topology/selector"
)

// item is one use of a template, from what Cluster API hands to patches to what it keeps of their work.
type item struct {
	patch.Item
	use    capi.Use
	before map[string]any
	failed bool
}

// inTemplate turns a path in the future object into one in its template.
func inTemplate(path ...string) []string { return append([]string{"spec", "template"}, path...) }

func fieldAt(object map[string]any, path []string) (any, bool) {
	value, found, _ := unstructured.NestedFieldNoCopy(object, path...) // A path through something else than objects leads nowhere.
	return value, found
}

// newItem writes the future object's labels and annotations into a copy of the template.
func newItem(use capi.Use) (*item, error) {
	before := use.Template.DeepCopy().Object
	for _, keys := range []string{"labels", "annotations"} {
		if value, found := fieldAt(use.Unpatched.Object, []string{"metadata", keys}); found && use.BecomesObject {
			if err := unstructured.SetNestedField(before, value, inTemplate("metadata", keys)...); err != nil {
				return nil, err
			}
		}
	}
	target := selector.TargetOf(use.Template.GroupVersionKind(), use.Holder, use.Variables)
	return &item{Item: patch.Item{Target: target, Object: runtime.DeepCopyJSON(before)}, use: use, before: before}, nil
}

// restored lists the fields of the future object that Cluster API sets again after patching.
func (it *item) restored() (paths [][]string) {
	if !it.use.BecomesObject {
		return nil
	}
	for _, label := range []string{capiv1.ClusterNameLabel, capiv1.ClusterTopologyOwnedLabel, capiv1.ClusterTopologyMachineDeploymentNameLabel, capiv1.ClusterTopologyMachinePoolNameLabel} {
		paths = append(paths, []string{"metadata", "labels", label})
	}
	for _, annotation := range []string{capiv1.TemplateClonedFromNameAnnotation, capiv1.TemplateClonedFromGroupKindAnnotation} {
		paths = append(paths, []string{"metadata", "annotations", annotation})
	}
	if it.IsControlPlane() {
		paths = append(paths, []string{"spec", "version"}, []string{"spec", "replicas"}, []string{"spec", "rollout", "after"})
		for _, field := range []string{
			"metadata", "infrastructureRef", "readinessGates", "taints", "nodeDrainTimeout", "nodeVolumeDetachTimeout", "nodeDeletionTimeout",
			"spec.infrastructureRef", "spec.readinessGates", "spec.taints",
			"spec.deletion.nodeDrainTimeoutSeconds", "spec.deletion.nodeVolumeDetachTimeoutSeconds", "spec.deletion.nodeDeletionTimeoutSeconds",
		} {
			paths = append(paths, strings.Split("spec.machineTemplate."+field, "."))
		}
	}
	return slices.DeleteFunc(paths, func(path []string) bool {
		_, hadValue := fieldAt(it.use.Unpatched.Object, path)
		return !hadValue
	})
}

// surviving returns the template with only those changes that reach what Cluster API creates.
func (it *item) surviving() (map[string]any, error) {
	template := runtime.DeepCopyJSON(it.before)
	for _, path := range [][]string{inTemplate("spec"), inTemplate("metadata", "labels"), inTemplate("metadata", "annotations")} {
		if value, found := fieldAt(it.Object, path); found {
			if err := unstructured.SetNestedField(template, value, path...); err != nil {
				return nil, err
			}
		}
	}
	// Cluster API fails where a patch has put something else in the place of such a field's parent.
	whole := runtime.DeepCopyJSON(template)
	for _, path := range it.restored() {
		value, _ := fieldAt(it.use.Unpatched.Object, path)
		into := whole
		if _, shown := fieldAt(template, inTemplate(path...)); shown || path[0] == "metadata" {
			into = template
		}
		if err := unstructured.SetNestedField(into, value, inTemplate(path...)...); err != nil {
			return nil, err
		}
	}
	return template, nil
}

func (it *item) warnOfLosses(surviving map[string]any, found *finding.List) {
	restored := it.restored()
	for _, change := range it.Changes {
		path := change.Segments
		// A list is compared whole.
		if i := slices.IndexFunc(path, func(segment string) bool { return segment == "-" || segment == "0" }); i >= 0 {
			path = path[:i]
		}
		patched, isPatched := fieldAt(it.Object, path)
		kept, isKept := fieldAt(surviving, path)
		lost := isPatched && !jsondoc.Contains(kept, patched) || !isPatched && isKept && change.Op == topologyv1.OpRemove
		switch {
		case slices.ContainsFunc(restored, func(field []string) bool { return hasPrefix(path, inTemplate(field...)) }):
			change.In(found).Warn(topology.NoEffect, fmt.Sprintf("%s %s has no effect, since Cluster API sets that field again", change.Op, change.Path),
				"set it in the Cluster's topology or in the class")
		case lost, change.LeavesSpec():
			change.In(found).Warn(topology.NoEffect, fmt.Sprintf("%s %s has no effect, in whole or in part", change.Op, change.Path),
				"Cluster API keeps only changes within spec, metadata.labels and metadata.annotations of /spec/template, and not to the fields that it sets itself")
		}
	}
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// printed gives the template the name of what is made from it, so that its uses can be told apart.
func (it *item) printed(surviving map[string]any, partial bool) *unstructured.Unstructured {
	template, unpatched := &unstructured.Unstructured{Object: surviving}, it.use.Unpatched
	delete(surviving, "metadata")
	template.SetName(unpatched.GetName())
	template.SetNamespace(unpatched.GetNamespace())
	annotations := map[string]string{}
	if !it.use.BecomesObject {
		template.SetLabels(unpatched.GetLabels())
		maps.Copy(annotations, unpatched.GetAnnotations())
	}
	if annotations[UseAnnotation] = it.Use(); partial {
		annotations[PartialAnnotation] = "true"
	}
	template.SetAnnotations(annotations)
	return template
}
