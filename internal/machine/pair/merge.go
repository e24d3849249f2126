package pair

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
)

// mergeMachine returns the stored CAPI Machine with the converted one's content.
func (p *Machines) mergeMachine(converted *capiv1.Machine) (Object, lifecycle.Drift) {
	merged := *p.CAPI
	overlayKeys(&merged, converted)
	merged.Spec = mergeSpec(converted.Spec, p.CAPI.Spec)
	merged.Spec.InfrastructureRef = p.CAPI.Spec.InfrastructureRef
	merged.Spec.MinReadySeconds = p.CAPI.Spec.MinReadySeconds
	return &merged, driftOf(sameKeys(&merged, p.CAPI) && jsondoc.Equal(&merged.Spec, &p.CAPI.Spec))
}

// mergeSpec keeps the fields that MAPI has no say in, and an order that means nothing.
func mergeSpec(converted, stored capiv1.MachineSpec) capiv1.MachineSpec {
	converted.ReadinessGates = stored.ReadinessGates
	converted.Bootstrap.ConfigRef = stored.Bootstrap.ConfigRef
	if machine.SameItems(converted.Taints, stored.Taints) {
		converted.Taints = stored.Taints
	}
	return converted
}

// mergeInfraMachine is mergeMachine for the InfraMachine, whose spec is mostly immutable.
func (p *Machines) mergeInfraMachine(converted infra.Object, found *finding.List) (infra.Object, lifecycle.Drift) {
	want := converted.Content().Spec
	if p.Infra == nil {
		converted.GetAnnotations()[machine.CreatedFromAnnotation] = machine.SpecHash(want)
		return converted, lifecycle.NoDrift
	}
	merged := clone(p.Infra)
	overlayKeys(merged, converted)
	if owners := converted.GetOwnerReferences(); owners != nil && !ownedAs(merged, owners) {
		merged.SetOwnerReferences(owners)
	}

	platform := p.Converter.Platform
	have := p.Converter.Comparable(p.Infra.Content().Spec, want)
	changed := jsondoc.Changed(have, want)
	if len(changed) > 0 && p.Infra.GetAnnotations()[machine.CreatedFromAnnotation] == machine.SpecHash(want) && p.Infra.GetGeneration() == 1 {
		refuseIfAltered(have, want, found.In(p.kinds().Machine.Kind+"/"+merged.GetName(), "spec"))
		changed = nil
	}
	if slices.ContainsFunc(changed, func(name string) bool { return !slices.Contains(platform.Traits().MutableFields, name) }) {
		return merged, lifecycle.Immutable
	}
	if len(changed) > 0 {
		merged.Content().Spec = jsondoc.CopyFields(merged.Content().Spec, want, changed)
	}
	return merged, driftOf(len(changed) == 0 && sameKeys(merged, p.Infra) && ownedAs(p.Infra, merged.GetOwnerReferences()))
}

// refuseIfAltered judges an object that was made from this very spec, so that
// making it again would change nothing. What the server added is a default.
func refuseIfAltered(have, want json.RawMessage, at finding.Field) {
	stored, sent := jsondoc.Lenient[map[string]any](have), jsondoc.Lenient[map[string]any](want)
	lost := slices.DeleteFunc(jsondoc.Changed(have, want), func(name string) bool { return jsondoc.Contains(stored[name], sent[name]) })
	if len(lost) > 0 {
		at.Refuse(NotStored, "the API server did not keep "+strings.Join(lost, ", "), "upgrade the provider or mend its webhook, then delete this paused object")
	}
}

// overlayKeys gives a mirror the converted labels and annotations, and keeps those that others put on it.
func overlayKeys(mirror, converted Object) {
	keys := machine.ForeignKeys(mirror)
	maps.Copy(keys.Labels, converted.GetLabels())
	maps.Copy(keys.Annotations, converted.GetAnnotations())
	mirror.SetLabels(keys.Labels)
	mirror.SetAnnotations(keys.Annotations)
}

// replaceKeys gives a mirror the converted labels and annotations, and keeps only what describes the mirror itself.
func replaceKeys(mirror, converted Object) {
	replace := func(stored, converted map[string]string) map[string]string {
		keys := map[string]string{}
		for key, value := range stored {
			if machine.IsLocalKey(key) {
				keys[key] = value
			}
		}
		maps.Copy(keys, converted)
		return keys
	}
	mirror.SetLabels(replace(mirror.GetLabels(), converted.GetLabels()))
	mirror.SetAnnotations(replace(mirror.GetAnnotations(), converted.GetAnnotations()))
}

func sameKeys(a, b Object) bool {
	return maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations())
}

// ownedAs compares owners by UID, since CAPI rewrites their flags. It leaves its Cluster beside an adopting set, too.
func ownedAs(object Object, want []metav1.OwnerReference) bool {
	have := object.GetOwnerReferences()
	if len(have) > 1 {
		have = slices.DeleteFunc(slices.Clone(have), machine.IsClusterOwner)
	}
	return slices.EqualFunc(have, want, func(a, b metav1.OwnerReference) bool { return a.UID == b.UID })
}

func driftOf(same bool) lifecycle.Drift {
	if same {
		return lifecycle.NoDrift
	}
	return lifecycle.Mutable
}

func requireKind(ref capiv1.ContractVersionedObjectReference, kind infra.Kind, at finding.Field) bool {
	matches := ref == machine.RefTo(kind, ref.Name)
	if !matches {
		at.Refuse(finding.InvalidValue, fmt.Sprintf("on this cluster it must refer to an object of kind %s, not %s", kind.Kind, ref.Kind), "")
	}
	return matches
}
