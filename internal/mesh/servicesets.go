package mesh

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
)

// serviceSets returns the sets that the peer has rules for. A peer without rules gets none, and so shares nothing.
func (l *link) serviceSets() (valid, invalid []Object) {
	d, peer := l.desired, l.peer
	add := func(set Object, rules int, fill func()) {
		switch {
		case rules == 0:
		case l.passes(fill):
			valid = append(valid, set)
		default:
			invalid = append(invalid, set)
		}
	}
	exported := typed(maistra.Federation, &maistra.ExportedServiceSet{ObjectMeta: d.meta(d.planeNamespace, peer.Name)})
	add(exported, len(peer.Exports), func() {
		for i, export := range peer.Exports {
			exported.Spec.ExportRules = append(exported.Spec.ExportRules, exportRule(export, l.at().Child("exports").Index(i)))
		}
	})
	imported := typed(maistra.Federation, &maistra.ImportedServiceSet{ObjectMeta: d.meta(d.planeNamespace, peer.Name)})
	add(imported, len(peer.Imports), func() {
		imported.Spec.Locality = peer.Locality
		for i, one := range peer.Imports {
			at := l.at().Child("imports").Index(i)
			rule := nameRule(one.ServiceName, one.Alias, at)
			optional(at.Child("domainSuffix"), one.DomainSuffix, validation.IsDNS1123Subdomain)
			rule.ImportAsLocal, rule.DomainSuffix = one.ImportAsLocal, one.DomainSuffix
			imported.Spec.ImportRules = append(imported.Spec.ImportRules, rule)
		}
	})
	return valid, invalid
}

// nameRule wants "*" spelled out, where Maistra would take a forgotten name as every service.
func nameRule(service, alias meshv1.ServiceName, at finding.Field) maistra.Rule {
	required(at.Child("namespace"), service.Namespace, labelOrAny)
	required(at.Child("name"), service.Name, labelOrAny)
	optional(at.Child("alias.namespace"), alias.Namespace, labelOrAny)
	optional(at.Child("alias.name"), alias.Name, labelOrAny)
	return maistra.Rule{Type: "NameSelector", NameSelector: &maistra.NameSelector{ServiceName: service, Alias: alias}}
}

func exportRule(export meshv1.Export, at finding.Field) maistra.Rule {
	if export.Selector == nil {
		return nameRule(export.ServiceName, export.Alias, at)
	}
	if export.Name != "" {
		at.Refuse(finding.InvalidValue, "it has both a name and a selector", "keep one of them")
	}
	if selector, err := metav1.LabelSelectorAsSelector(export.Selector); err != nil {
		at.Child("selector").Refuse(finding.InvalidValue, err.Error(), "")
	} else if selector.Empty() {
		at.Child("selector").Refuse(finding.InvalidValue, "it is empty", `to export every service, set name to "*"`)
	}
	renaming := nameRule(meshv1.ServiceName{Namespace: export.Namespace, Name: anyName}, export.Alias, at).NameSelector
	selector := &maistra.LabelSelector{Namespace: export.Namespace, Selector: *export.Selector}
	if export.Alias != (meshv1.ServiceName{}) {
		selector.Aliases = []maistra.NameSelector{*renaming}
	}
	return maistra.Rule{Type: "LabelSelector", LabelSelector: selector}
}
