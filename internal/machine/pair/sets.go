package pair

import (
	"bytes"
	"maps"
	"slices"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
)

// Sets is the pair of MachineSets of one name. Absent objects are nil.
type Sets struct {
	Surroundings
	TwinSets

	// Templates holds, by name, the templates that carry the set's label and those of TemplateNames.
	Templates map[string]infra.Object
	// Members holds, by name, every Machine that either set owns. It is needed only if NeedsMembers.
	Members map[string]TwinMachines
}

// TemplateNames returns the templates that the set uses or will use, which may lack its label.
func (p *Sets) TemplateNames() []string {
	var names []string
	if p.CAPI != nil {
		names = append(names, p.CAPI.Spec.Template.Spec.InfrastructureRef.Name)
	}
	if p.MAPI != nil {
		converted, _ := p.Converter.SetToCAPI(p.MAPI)
		names = append(names, converted.Infra.GetName())
	}
	return slices.Compact(names)
}

// Store implements Pair.
func (p *Sets) Store(target lifecycle.Target, object Object, gone bool) {
	switch {
	case target == lifecycle.MAPI:
		p.MAPI = stored[*mapiv1.MachineSet](object, gone)
	case target == lifecycle.CAPI:
		p.CAPI = stored[*capiv1.MachineSet](object, gone)
	case gone:
		delete(p.Templates, object.GetName())
	default:
		p.Templates[object.GetName()] = stored[infra.Object](object, gone)
	}
}

func (p *Sets) view(now metav1.Time) *view {
	v := &view{kind: machine.KindMachineSet, state: lifecycle.State{IsSet: true}, have: objects{mapi: orNil(p.MAPI), capi: orNil(p.CAPI)}}
	v.observe(&p.Surroundings)
	if p.MAPI == nil {
		return v
	}
	p.requireCluster(&v.findings)
	p.observeMembers(v)
	if v.toCAPI() {
		p.viewToCAPI(v, now)
	} else {
		p.viewToMAPI(v)
	}
	p.observeOldTemplates(v)
	return v
}

func (p *Sets) viewToCAPI(v *view, now metav1.Time) {
	s := &v.state
	v.owners = p.clusterOwner()
	if p.CAPI != nil {
		updated := p.CAPI.DeepCopy()
		machine.SetStatusToCAPI(p.MAPI, updated, now)
		v.status.capi, s.CAPI.StatusDrift = updated, !jsondoc.Equal(&updated.Status, &p.CAPI.Status)
		s.OwnersDiffer = !ownedAs(p.CAPI, v.owners)
	}
	converted, found := p.Converter.SetToCAPI(p.MAPI)
	v.veto = append(v.veto, converted.Veto...)
	if v.findings = append(v.findings, found...); v.findings.Refused() {
		return
	}
	p.chooseTemplate(v, converted.Infra)
	converted.Object.Spec.Template.Spec.InfrastructureRef.Name = v.want.infra.GetName()
	v.want.capi = converted.Object
	if p.CAPI != nil {
		v.want.capi, s.CAPI.Drift = p.mergeSet(converted.Object)
	}
}

// chooseTemplate keeps the template in use for as long as it means the same, whatever its name.
func (p *Sets) chooseTemplate(v *view, converted infra.Object) {
	want := infra.TemplateSpec(converted)
	specOf := func(template infra.Object) []byte {
		return p.Converter.Comparable(infra.TemplateSpec(template), want)
	}
	converted.SetOwnerReferences(v.owners)

	template := p.Templates[converted.GetName()]
	if inUse := p.templateInUse(); lifeOf(inUse) == lifecycle.Present && bytes.Equal(specOf(inUse), want) {
		template = inUse
	}
	v.have.infra, v.want.infra, v.state.Infra = template, converted, lifecycle.Object{Life: lifeOf(template)}
	if template == nil {
		return
	}
	v.want.infra = clone(template)
	at := v.findings.In(p.kinds().Template.Kind+"/"+template.GetName(), "spec.template.spec")
	switch have := specOf(template); {
	case bytes.Equal(have, want):
	case !p.isLabelled(template):
		at.Refuse(NameConflict, "this template has the name that the set needs, but other content, and is not the set's", "rename or delete it")
	case template.GetGeneration() == 1:
		refuseIfAltered(have, want, at)
	default:
		v.state.Infra.Drift = lifecycle.Immutable
	}
}

func (p *Sets) mergeSet(converted *capiv1.MachineSet) (Object, lifecycle.Drift) {
	merged := *p.CAPI
	replaceKeys(&merged, converted)
	merged.Spec = converted.Spec
	merged.Spec.MachineNaming = p.CAPI.Spec.MachineNaming
	merged.Spec.Template.Spec = mergeSpec(converted.Spec.Template.Spec, p.CAPI.Spec.Template.Spec)
	// CAPI adds this to the selector whenever it runs the set.
	if _, added := p.CAPI.Spec.Selector.MatchLabels[capiv1.ClusterNameLabel]; added {
		merged.Spec.Selector.MatchLabels[capiv1.ClusterNameLabel] = converted.Spec.ClusterName
	}
	return &merged, driftOf(sameKeys(&merged, p.CAPI) && jsondoc.Equal(&merged.Spec, &p.CAPI.Spec))
}

func (p *Sets) viewToMAPI(v *view) {
	updated := p.MAPI.DeepCopy()
	machine.SetStatusToMAPI(p.CAPI, updated)
	v.status.mapi = updated

	ref, template := p.CAPI.Spec.Template.Spec.InfrastructureRef, p.templateInUse()
	if requireKind(ref, p.kinds().Template, v.findings.At("spec.template.spec.infrastructureRef")) && template == nil {
		v.findings.In(ref.Kind+"/"+ref.Name, "").Refuse(MissingObject, "not found", "")
	}
	if v.findings.Refused() {
		return
	}
	converted, found := p.Converter.SetToMAPI(p.CAPI, template, p.MAPI)
	v.findings = append(v.findings, found...)
	v.want.mapi = converted
	v.state.MAPI.Drift = driftOf(sameKeys(converted, p.MAPI) && jsondoc.Equal(&converted.Spec, &p.MAPI.Spec))
}

func (p *Sets) templateInUse() infra.Object {
	if p.CAPI == nil {
		return nil
	}
	return p.Templates[p.CAPI.Spec.Template.Spec.InfrastructureRef.Name]
}

func (p *Sets) isLabelled(template infra.Object) bool {
	return template.GetLabels()[machine.MachineSetOpenshiftLabelKey] == machine.TemplateLabel(p.MAPI.Name)
}

func (p *Sets) observeOldTemplates(v *view) {
	deleting := v.state.MAPI.Life == lifecycle.Deleting
	for _, name := range slices.Sorted(maps.Keys(p.Templates)) {
		template := p.Templates[name]
		if !p.isLabelled(template) || !deleting && template == v.have.infra {
			continue
		}
		v.oldTemplate, v.state.OldTemplates = template, lifeOf(template)
		if v.state.OldTemplates == lifecycle.Present {
			return
		}
	}
}

func (p *Sets) observeMembers(v *view) {
	inMAPI, inCAPI := selects(&p.MAPI.Spec.Selector), selects(nil)
	if p.CAPI != nil {
		inCAPI = selects(&p.CAPI.Spec.Selector)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Members)) {
		mapi, capi := orNil(p.Members[name].MAPI), orNil(p.Members[name].CAPI)
		member := lifecycle.Member{MAPI: membership(mapi, p.MAPI), CAPI: membership(capi, orNil(p.CAPI))}
		if member.MAPI != lifecycle.Owned && member.CAPI != lifecycle.Owned {
			v.state.Strays = true
			continue
		}
		if lifeOf(mapi) == lifecycle.Present {
			authority := AuthorityOf(mapi)
			member.Exposed = authority.Current() != lifecycle.ClusterAPI
			member.Refused = authority.synchronized() == corev1.ConditionFalse
			member.Current = authority.synchronized() == corev1.ConditionTrue && lifeOf(capi) == lifecycle.Present && inMAPI(mapi) && inCAPI(capi)
		}
		if v.toCAPI() && lifeOf(mapi) == lifecycle.Present {
			v.veto = append(v.veto, p.vetoOf(p.Members[name].MAPI)...)
		}
		v.state.Members = append(v.state.Members, member)
		if !member.Ready() {
			v.laggards = append(v.laggards, name)
		}
	}
}

// vetoOf returns the veto of a Machine that CAPI does not run yet, with the Machine's name.
func (p *Sets) vetoOf(member *mapiv1.Machine) finding.List {
	if AuthorityOf(member).Source() != lifecycle.MachineAPI {
		return nil
	}
	converted, _ := p.Converter.MachineToCAPI(member)
	for i := range converted.Veto {
		converted.Veto[i].Object = machine.KindMachine + "/" + member.Name
	}
	return converted.Veto
}

func membership(member, set Object) lifecycle.Membership {
	switch owner := ownerOf(member, set); {
	case member == nil:
		return lifecycle.Missing
	case owner == lifecycle.OwnerPresent, owner == lifecycle.OwnerDeleting:
		return lifecycle.Owned
	default:
		return lifecycle.Disowned
	}
}
