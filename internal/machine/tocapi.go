package machine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/labels/format"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/infra"
)

// nodeDeletionTimeout is CAPI's default, and the only value that matches MAPI's behaviour.
const nodeDeletionTimeout int32 = 10

// CAPIObjects is a converted Machine or set with its InfraMachine or template.
// They run as they are: no owners, finalizers or pause, and no status.
type CAPIObjects[T metav1.Object] struct {
	Object T
	Infra  infra.Object
	// ClusterSpec is the part of an InfraCluster's spec that the source implies.
	ClusterSpec json.RawMessage
	// Veto says why it must not be handed to CAPI, though it converts. A set's leaves out those of its Machines.
	Veto finding.List
}

// MachineToCAPI converts a Machine. The result is usable unless the findings refuse it.
func (c Converter) MachineToCAPI(from *mapiv1.Machine) (CAPIObjects[*capiv1.Machine], finding.List) {
	var found finding.List
	meta := metadataOf(from.Labels, from.Annotations, from.Spec.ObjectMeta)
	template, instance := c.templateToCAPI(from.Name, meta, &from.Spec, &found, found.At("metadata"), found.At("spec"))
	if set := mapiOwnerSet(from, found.At("metadata.ownerReferences")); set != "" {
		template.Labels[capiv1.MachineSetNameLabel] = format.MustFormatValue(set)
	}
	template.Annotations[OriginAnnotation] = string(jsondoc.Encode(meta.origin(template.ObjectMeta)))
	refuseAddresses(from.Status.Addresses, found.At("status.addresses"))

	kind := c.Platform.Traits().Kinds.Machine
	infraMachine := c.newInfra(kind, from.Name, instance.Spec)
	infraMachine.SetLabels(maps.Clone(template.Labels))
	infraMachine.SetAnnotations(maps.Clone(template.Annotations))
	template.Spec.InfrastructureRef = RefTo(kind, from.Name)

	return CAPIObjects[*capiv1.Machine]{
		Object: &capiv1.Machine{
			TypeMeta:   metav1.TypeMeta{APIVersion: capiv1.GroupVersion.String(), Kind: KindMachine},
			ObjectMeta: metav1.ObjectMeta{Name: from.Name, Namespace: c.Namespaces.CAPI, Labels: template.Labels, Annotations: template.Annotations},
			Spec:       template.Spec,
		},
		Infra:       infraMachine,
		Veto:        instance.Veto,
		ClusterSpec: instance.ClusterSpec,
	}, found
}

// SetToCAPI converts a MachineSet. The result is usable unless the findings refuse it.
func (c Converter) SetToCAPI(from *mapiv1.MachineSet) (CAPIObjects[*capiv1.MachineSet], finding.List) {
	var found finding.List
	if len(from.OwnerReferences) > 0 {
		found.At("metadata.ownerReferences").Refuse(UnsupportedOwner, "a MachineSet with an owner is not converted", "remove the owner")
	}
	source := &from.Spec.Template
	refuseIdentity(source.ObjectMeta, found.At("spec.template.metadata"))
	templateMeta := metadataOf(source.Labels, source.Annotations, source.Spec.ObjectMeta)
	template, instance := c.templateToCAPI("", templateMeta, &source.Spec, &found, found.At("spec.template.metadata"), found.At("spec.template.spec"))
	if from.Spec.MinReadySeconds != 0 {
		template.Spec.MinReadySeconds = new(from.Spec.MinReadySeconds)
	}

	kind := c.Platform.Traits().Kinds.Template
	infraTemplate := c.newInfra(kind, TemplateName(from.Name, instance.Spec), jsondoc.Encode(infra.Template{Template: infra.TemplateResource{Spec: instance.Spec}}))
	infraTemplate.SetLabels(map[string]string{MachineSetOpenshiftLabelKey: TemplateLabel(from.Name)})
	template.Spec.InfrastructureRef = RefTo(kind, infraTemplate.GetName())

	selector := selectorToCAPI(from.Spec.Selector, template.Labels, found.At("spec.selector"))
	meta := metadataOf(from.Labels, from.Annotations, mapiv1.ObjectMeta{})
	converted := meta.toCAPI()
	refuseLabels(converted.Labels, found.At("metadata.labels"))
	record := meta.origin(converted)
	record.Selector = entries(from.Spec.Selector.MatchLabels, selector.MatchLabels)
	record.Template = new(templateMeta.origin(template.ObjectMeta))
	converted.Labels[capiv1.ClusterNameLabel] = c.Cluster.Name
	converted.Annotations[OriginAnnotation] = string(jsondoc.Encode(record))

	order := cmp.Or(from.Spec.DeletePolicy, string(capiv1.RandomMachineSetDeletionOrder))
	if order != "Random" && order != "Newest" && order != "Oldest" {
		found.At("spec.deletePolicy").RefuseValue(order, "Random", "Newest", "Oldest")
	}
	return CAPIObjects[*capiv1.MachineSet]{
		Object: &capiv1.MachineSet{
			TypeMeta:   metav1.TypeMeta{APIVersion: capiv1.GroupVersion.String(), Kind: KindMachineSet},
			ObjectMeta: metav1.ObjectMeta{Name: from.Name, Namespace: c.Namespaces.CAPI, Labels: converted.Labels, Annotations: converted.Annotations},
			Spec: capiv1.MachineSetSpec{
				ClusterName: c.Cluster.Name,
				Replicas:    from.Spec.Replicas,
				Selector:    selector,
				Template:    template,
				Deletion:    capiv1.MachineSetDeletionSpec{Order: capiv1.MachineSetDeletionOrder(order)},
			},
		},
		Infra:       infraTemplate,
		Veto:        instance.Veto,
		ClusterSpec: instance.ClusterSpec,
	}, found
}

// templateToCAPI converts what a Machine and a set's template have in common.
func (c Converter) templateToCAPI(name string, meta metadata, spec *mapiv1.MachineSpec, found *finding.List, atMeta, atSpec finding.Field) (capiv1.MachineTemplateSpec, CAPIInstance) {
	refuseIdentity(spec.ObjectMeta, atSpec.Child("metadata"))
	converted := meta.toCAPI()
	refuseLabels(converted.Labels, atMeta.Child("labels"))
	hooksToCAPI(spec.LifecycleHooks, converted.Annotations, atSpec.Child("lifecycleHooks"))
	converted.Labels[capiv1.ClusterNameLabel] = c.Cluster.Name

	source := MAPIInstance{
		Name: name, ProviderID: ptr.Deref(spec.ProviderID, ""), Namespace: c.Namespaces.MAPI,
		ConfirmedPath: meta.annotations.own[InstancePathAnnotation], Confirmed: meta.annotations.own[ConfirmedAnnotation],
		ControlPlane: meta.labels.own[RoleLabel] == ControlPlaneRole, Windows: meta.labels.own[osLabel] == "Windows",
	}
	if source.ControlPlane {
		converted.Labels[capiv1.MachineControlPlaneLabel] = ""
	}
	if spec.ProviderSpec.Value != nil {
		source.ProviderSpec = spec.ProviderSpec.Value.Raw
	}
	instance := c.instanceToCAPI(source, c.fields(found, atSpec.Child("providerSpec.value"), atSpec.Child("providerID")))

	return capiv1.MachineTemplateSpec{
		ObjectMeta: converted,
		Spec: capiv1.MachineSpec{
			ClusterName:   c.Cluster.Name,
			Bootstrap:     capiv1.Bootstrap{DataSecretName: &instance.UserDataSecret},
			ProviderID:    source.ProviderID,
			FailureDomain: instance.FailureDomain,
			Deletion:      capiv1.MachineDeletionSpec{NodeDeletionTimeoutSeconds: new(nodeDeletionTimeout)},
			Taints:        taintsToCAPI(spec.Taints, atSpec.Child("taints")),
		},
	}, instance
}

func (c Converter) instanceToCAPI(from MAPIInstance, at Fields) CAPIInstance {
	if len(from.ProviderSpec) == 0 {
		at.Spec.Refuse(finding.MissingValue, "there is no providerSpec", "")
		return CAPIInstance{}
	}
	instance := c.Platform.ToCAPI(from, c.Cluster, at)
	if instance.Spec != nil && instance.UserDataSecret == "" {
		instance.UserDataSecret = DefaultUserDataSecret
		at.Spec.Child("userDataSecret").Warn(finding.AssumedValue, "Cluster API needs one, so "+DefaultUserDataSecret+" is used, as the Machine API would", "")
	}
	return instance
}

func (c Converter) newInfra(kind infra.Kind, name string, spec json.RawMessage) infra.Object {
	object := kind.New()
	object.SetName(name)
	object.SetNamespace(c.Namespaces.CAPI)
	object.Content().Spec = spec
	return object
}

// RefTo refers to a provider's object.
func RefTo(kind infra.Kind, name string) capiv1.ContractVersionedObjectReference {
	return capiv1.ContractVersionedObjectReference{APIGroup: kind.Group, Kind: kind.Kind, Name: name}
}

// SpecHash identifies an InfraMachine spec.
func SpecHash(spec json.RawMessage) string {
	hash := fnv.New32a()
	hash.Write(spec)
	return fmt.Sprintf("%08x", hash.Sum32())
}

// TemplateName names a set's template after its content, so that an edit makes a new one.
func TemplateName(set string, spec json.RawMessage) string {
	suffix := "-" + SpecHash(spec)
	return strings.TrimRight(set[:min(len(set), validation.DNS1123SubdomainMaxLength-len(suffix))], ".") + suffix
}

// TemplateLabel is the value of MachineSetOpenshiftLabelKey on a set's templates.
func TemplateLabel(set string) string { return format.MustFormatValue(set) }

func selectorToCAPI(from metav1.LabelSelector, templateLabels map[string]string, at finding.Field) metav1.LabelSelector {
	for key, value := range from.MatchLabels {
		if capiKey, _ := keyToCAPI(key, value); capiKey == "" {
			at.Child("matchLabels").Key(key).Refuse(finding.UnsupportedField,
				"Cluster API Machines lack this label, and without it the set could adopt other machines", "make a set that selects by other labels")
		}
	}
	converted := metav1.LabelSelector{MatchLabels: keys{own: from.MatchLabels}.toCAPI(), MatchExpressions: from.MatchExpressions}
	switch selector, err := metav1.LabelSelectorAsSelector(&converted); {
	case err != nil:
		at.Refuse(finding.InvalidValue, err.Error(), "")
	case selector.Empty():
		at.Refuse(finding.MissingValue, "an empty selector would adopt every machine", "select by the label "+MachineSetOpenshiftLabelKey)
	case !selector.Matches(labels.Set(templateLabels)):
		at.Refuse(finding.InvalidValue, "in Cluster API this selector would not match the set's own machines",
			"select with matchLabels, and give the template and the Node the same values")
	}
	return converted
}

func refuseLabels(converted map[string]string, at finding.Field) {
	for key, value := range converted {
		if problems := validation.IsQualifiedName(key); len(problems) > 0 {
			at.Key(key).Refuse(finding.InvalidValue, "this would not be a valid label in Cluster API: "+problems[0], "")
		} else if problems := validation.IsValidLabelValue(value); len(problems) > 0 {
			at.Key(key).Refuse(finding.InvalidValue, problems[0], "")
		}
	}
}

func refuseIdentity(meta mapiv1.ObjectMeta, at finding.Field) {
	for name, given := range map[string]bool{
		"name": meta.Name != "", "generateName": meta.GenerateName != "", "namespace": meta.Namespace != "",
		"ownerReferences": len(meta.OwnerReferences) > 0,
	} {
		if given {
			at.Child(name).Refuse(finding.UnsupportedField, "Cluster API has no such field", "remove it")
		}
	}
}
