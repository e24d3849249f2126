package pair

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
)

// Machines is the pair of Machines of one name. Absent objects are nil.
type Machines struct {
	Surroundings

	Name  string
	MAPI  *mapiv1.Machine
	CAPI  *capiv1.Machine
	Infra infra.Object
	// Sets holds, by name, every set that either Machine names as its owner.
	Sets map[string]TwinSets
}

// Store implements Pair.
func (p *Machines) Store(target lifecycle.Target, object Object, gone bool) {
	switch target {
	case lifecycle.MAPI:
		p.MAPI = stored[*mapiv1.Machine](object, gone)
	case lifecycle.CAPI:
		p.CAPI = stored[*capiv1.Machine](object, gone)
	default:
		p.Infra = stored[infra.Object](object, gone)
	}
}

func (p *Machines) view(now metav1.Time) *view {
	if own, conflict := p.withoutNamesakes(); conflict != "" {
		v := own.view(now)
		v.findings.At("metadata.name").Refuse(NameConflict, conflict, "delete one of the two")
		return v
	}
	v := &view{kind: machine.KindMachine, have: objects{orNil(p.MAPI), orNil(p.CAPI), p.Infra}}
	v.observe(&p.Surroundings)
	p.observeProvider(v)
	if p.CAPI != nil && p.CAPI.Spec.ProviderID != "" {
		v.guards = map[lifecycle.Target]string{
			lifecycle.MAPI: mapiv1.MachineFinalizer, lifecycle.CAPI: capiv1.MachineFinalizer, lifecycle.Infra: p.Converter.Platform.Traits().Finalizer,
		}
	}
	p.observeSets(v)
	p.requireCluster(&v.findings)
	switch {
	case p.MAPI != nil && v.toCAPI():
		p.viewToCAPI(v, now)
	case p.CAPI != nil:
		p.viewToMAPI(v, now)
	}
	return v
}

// observeProvider takes the annotation for the acknowledgement of a provider that gives none.
func (p *Machines) observeProvider(v *view) {
	traits, facts := p.Converter.Platform.Traits(), &v.state.Infra
	v.infraDelegates = traits.Delegate != nil && facts.Guarded
	v.infraMustVanish = traits.PausesWithMachine && facts.Guarded
	if traits.PausesSilently && p.Infra != nil && facts.Ack == lifecycle.AckNone {
		if facts.Ack = lifecycle.AckRunning; facts.Paused {
			facts.Ack = lifecycle.AckPaused
		}
	}
}

// withoutNamesakes leaves out a CAPI object that only shares the name. Taking it for a mirror would lose its instance.
func (p *Machines) withoutNamesakes() (own Machines, conflict string) {
	own = *p
	if p.Infra != nil {
		if owner := machine.OwnerOf(p.Infra, machine.KindMachine); owner != nil && owner.Name != p.Name {
			own.Infra = nil
			return own, fmt.Sprintf("%s %s belongs to another Machine, %s", p.kinds().Machine.Kind, p.Infra.GetName(), owner.Name)
		}
	}
	if p.MAPI == nil || p.CAPI == nil || AuthorityOf(p.MAPI).Source() != lifecycle.MachineAPI {
		return own, ""
	}
	facts, instance := factsOf(p.CAPI), p.CAPI.Spec.ProviderID
	if facts.Held || facts.Marked || instance == "" || instance == ptr.Deref(p.MAPI.Spec.ProviderID, "") {
		return own, ""
	}
	own.CAPI, own.Infra = nil, nil
	return own, "a Cluster API Machine of this name runs another instance, " + instance
}

func (p *Machines) viewToCAPI(v *view, now metav1.Time) {
	s := &v.state
	s.Provisioning = ptr.Deref(p.MAPI.Spec.ProviderID, "") == "" && isUnsettled(ptr.Deref(p.MAPI.Status.Phase, ""))
	if p.CAPI != nil {
		updated := *p.CAPI
		p.CAPI.Status.DeepCopyInto(&updated.Status)
		machine.MachineStatusToCAPI(p.MAPI, &updated, now)
		v.status.capi, s.CAPI.StatusDrift = &updated, !jsondoc.Equal(&updated.Status, &p.CAPI.Status)
	}
	if p.Infra != nil {
		if status := p.Converter.Platform.InfraStatus(p.MAPI, *p.Infra.Content(), now); !bytes.Equal(status, p.Infra.Content().Status) {
			v.status.infra, s.Infra.StatusDrift = clone(p.Infra), true
			v.status.infra.Content().Status = status
		}
	}

	converted, found := p.Converter.MachineToCAPI(p.MAPI)
	v.findings, v.veto = append(v.findings, found...), converted.Veto
	if p.CAPI != nil {
		requireKind(p.CAPI.Spec.InfrastructureRef, p.kinds().Machine, v.findings.In("Machine/"+p.CAPI.Name, "spec.infrastructureRef"))
	}
	if v.findings.Refused() {
		return
	}
	p.followRunningSet(converted.Object, converted.Infra, &v.findings)

	v.want.capi = converted.Object
	if p.CAPI != nil {
		converted.Infra.SetName(p.CAPI.Spec.InfrastructureRef.Name)
		converted.Infra.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(p.CAPI, capiv1.GroupVersion.WithKind(machine.KindMachine))})
		v.want.capi, s.CAPI.Drift = p.mergeMachine(converted.Object)
	}
	v.want.infra, s.Infra.Drift = p.mergeInfraMachine(converted.Infra, &v.findings)
}

func (p *Machines) viewToMAPI(v *view, now metav1.Time) {
	twin := p.MAPI
	if twin == nil {
		twin = p.Converter.NewMAPIMachine(p.CAPI, p.setsOf(p.CAPI).MAPI)
	} else {
		updated := *twin
		twin.Status.DeepCopyInto(&updated.Status)
		machine.MachineStatusToMAPI(p.Converter.Platform, p.CAPI, p.Infra, &updated, now)
		v.status.mapi = &updated
	}
	ref := p.CAPI.Spec.InfrastructureRef
	if requireKind(ref, p.kinds().Machine, v.findings.At("spec.infrastructureRef")) && p.Infra == nil {
		v.findings.In(ref.Kind+"/"+ref.Name, "").Refuse(MissingObject, "not found", "")
	}
	if v.findings.Refused() {
		return
	}
	converted, found := p.Converter.MachineToMAPI(p.CAPI, p.Infra, twin)
	v.findings = append(v.findings, found...)
	v.want.mapi = converted
	// A provider that acknowledges no pause may be making the instance, whatever the phase.
	v.state.Provisioning = ptr.Deref(converted.Spec.ProviderID, "") == "" && (isUnsettled(p.CAPI.Status.Phase) || p.Converter.Platform.Traits().PausesSilently)
	if p.MAPI != nil {
		v.state.MAPI.Drift = driftOf(sameKeys(converted, twin) && jsondoc.Equal(&converted.Spec, &twin.Spec))
	}
}

// isUnsettled reports whether a Machine with no providerID may have, or be about to get, an instance.
func isUnsettled(phase string) bool {
	return slices.Contains([]string{string(capiv1.MachinePhasePending), mapiv1.PhaseProvisioning, mapiv1.PhaseFailed}, phase)
}

// followRunningSet gives a mirror what a running CAPI set writes onto its
// Machines, paused or not. Any other value would start a tug of war.
func (p *Machines) followRunningSet(mirror *capiv1.Machine, infraMachine infra.Object, found *finding.List) {
	set := p.setsOf(orNil(p.CAPI)).CAPI
	if set == nil || factsOf(set).Paused {
		return
	}
	template := &set.Spec.Template
	if !machine.SameItems(mirror.Spec.Taints, template.Spec.Taints) {
		found.At("spec.taints").Warn(finding.DroppedField, "Cluster API runs this Machine's set, and gives the mirror the set's taints", "put the taints in the set's template")
	}
	for _, object := range []Object{mirror, infraMachine} {
		maps.Copy(object.GetLabels(), template.Labels)
		maps.Copy(object.GetAnnotations(), template.Annotations)
		object.GetLabels()[capiv1.MachineSetNameLabel] = machine.TemplateLabel(set.Name)
	}
	mirror.Spec.Taints = template.Spec.Taints
	if name := template.Spec.Bootstrap.DataSecretName; name != nil {
		mirror.Spec.Bootstrap.DataSecretName = name
	}
	timeout := mirror.Spec.Deletion.NodeDeletionTimeoutSeconds
	mirror.Spec.Deletion = template.Spec.Deletion
	if mirror.Spec.Deletion.NodeDeletionTimeoutSeconds == nil {
		mirror.Spec.Deletion.NodeDeletionTimeoutSeconds = timeout
	}
}

func (p *Machines) setsOf(owned Object) TwinSets {
	if owned == nil || machine.OwnerSet(owned) == nil {
		return TwinSets{}
	}
	return p.Sets[machine.OwnerSet(owned).Name]
}

// observeSets works out each Machine's owner, and the owners that the mirror should have.
func (p *Machines) observeSets(v *view) {
	s := &v.state
	s.MAPI.Owner = ownerOf(v.have.mapi, orNil(p.setsOf(v.have.mapi).MAPI))
	s.CAPI.Owner = ownerOf(v.have.capi, orNil(p.setsOf(v.have.capi).CAPI))

	source, mirror := v.have.capi, v.have.mapi
	if v.toCAPI() {
		source, mirror = mirror, source
	}
	if source == nil {
		return
	}
	owner := machine.OwnerSet(source)
	sets := p.setsOf(source)
	if owner == nil {
		sets = p.setsOf(mirror)
	}
	s.Sets = lifecycle.Sets{MAPI: lifeOf(orNil(sets.MAPI)), CAPI: lifeOf(orNil(sets.CAPI))}
	if sets.MAPI != nil {
		s.Sets.Source = AuthorityOf(sets.MAPI).Source()
	}

	switch {
	case owner == nil && v.toCAPI():
		v.owners = p.clusterOwner()
	case owner == nil:
	case v.toCAPI() && sets.CAPI != nil:
		v.owners = twinOwner(*owner, capiv1.GroupVersion.String(), sets.CAPI)
	case !v.toCAPI() && sets.MAPI != nil:
		v.owners = twinOwner(*owner, mapiv1.GroupVersion.String(), sets.MAPI)
	}
	s.OwnersDiffer = mirror != nil && (!ownedAs(mirror, v.owners) || owner != nil && v.toCAPI() && sets.CAPI == nil)

	switch {
	case owner == nil:
	case sets.MAPI == nil:
		v.setProblem = fmt.Sprintf("MachineSet %s, which owns this Machine, was not found", owner.Name)
	case AuthorityOf(sets.MAPI).synchronized() == corev1.ConditionFalse:
		v.setProblem = fmt.Sprintf("MachineSet %s, which owns this Machine, has no mirror; see its Synchronized condition", owner.Name)
	default:
		v.inherited = p.MAPI == nil || !v.toCAPI() || jsondoc.Equal(p.MAPI.Spec.ProviderSpec, sets.MAPI.Spec.Template.Spec.ProviderSpec)
	}
}

func ownerOf(owned, set Object) lifecycle.Owner {
	switch {
	case owned == nil || machine.OwnerSet(owned) == nil:
		return lifecycle.NoOwner
	case set == nil || set.GetUID() != machine.OwnerSet(owned).UID:
		return lifecycle.OwnerGone
	case set.GetDeletionTimestamp() != nil:
		return lifecycle.OwnerDeleting
	default:
		return lifecycle.OwnerPresent
	}
}

func twinOwner(owner metav1.OwnerReference, apiVersion string, twin Object) []metav1.OwnerReference {
	owner.APIVersion, owner.UID = apiVersion, twin.GetUID()
	return []metav1.OwnerReference{owner}
}
