package machine

import (
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// NewMAPIMachine returns the twin for MachineToMAPI to fill in where there is
// none yet. Its keys are placed as on the Machine that from was converted from,
// or else as in the template of set, which may be nil.
func (c Converter) NewMAPIMachine(from *capiv1.Machine, set *mapiv1.MachineSet) *mapiv1.Machine {
	twin := &mapiv1.Machine{
		TypeMeta:   metav1.TypeMeta{APIVersion: mapiv1.GroupVersion.String(), Kind: KindMachine},
		ObjectMeta: metav1.ObjectMeta{Name: from.Name, Namespace: c.Namespaces.MAPI},
		Spec:       mapiv1.MachineSpec{AuthoritativeAPI: mapiv1.MachineAuthorityClusterAPI},
	}
	meta := originOf(from).restore(from.Labels, from.Annotations)
	if _, recorded := from.Annotations[OriginAnnotation]; !recorded && set != nil {
		template := set.Spec.Template
		meta = metadataOf(template.Labels, template.Annotations, template.Spec.ObjectMeta)
	}
	twin.Labels, twin.Annotations = meta.labels.own, meta.annotations.own
	twin.Spec.Labels, twin.Spec.Annotations = meta.labels.node, meta.annotations.node
	return twin
}

// NewMAPISet is NewMAPIMachine for a set.
func (c Converter) NewMAPISet(from *capiv1.MachineSet) *mapiv1.MachineSet {
	record := originOf(from)
	meta := record.restore(from.Labels, from.Annotations)
	template := ptr.Deref(record.Template, origin{}).restore(from.Spec.Template.Labels, from.Spec.Template.Annotations)
	selector := restoreKeys(record.Selector, nil, from.Spec.Selector.MatchLabels).updatedFrom(from.Spec.Selector.MatchLabels, record.Selector, false).own
	if len(selector) == 0 {
		// Only CAPI's own labels select, and MAPI Machines have none of them.
		selector[MachineSetOpenshiftLabelKey] = TemplateLabel(from.Name)
	}
	return &mapiv1.MachineSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: mapiv1.GroupVersion.String(), Kind: KindMachineSet},
		ObjectMeta: metav1.ObjectMeta{Name: from.Name, Namespace: c.Namespaces.MAPI, Labels: meta.labels.own, Annotations: meta.annotations.own},
		Spec: mapiv1.MachineSetSpec{
			AuthoritativeAPI: mapiv1.MachineAuthorityClusterAPI,
			Selector:         metav1.LabelSelector{MatchLabels: selector, MatchExpressions: from.Spec.Selector.MatchExpressions},
			Template: mapiv1.MachineTemplateSpec{
				ObjectMeta: mapiv1.ObjectMeta{Labels: template.labels.own, Annotations: template.annotations.own},
				Spec: mapiv1.MachineSpec{
					AuthoritativeAPI: mapiv1.MachineAuthorityClusterAPI,
					ObjectMeta:       mapiv1.ObjectMeta{Labels: template.labels.node, Annotations: template.annotations.node},
				},
			},
		},
	}
}
