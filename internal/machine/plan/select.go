package plan

import (
	"fmt"
	"slices"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// Selection is the objects that a user asked for. An empty one is all of them.
type Selection struct {
	// Names may lack a kind, and then mean a set if there is one of that name. A set brings its Machines.
	Names    []standing.Ref
	Selector labels.Selector
}

// ParseName reads NAME, machine/NAME or machineset/NAME, with the plurals and the groups that kubectl prints.
func ParseName(text string) (standing.Ref, error) {
	resource, name, hasKind := strings.Cut(text, "/")
	if !hasKind && text != "" {
		return standing.Ref{Name: text}, nil
	}
	resource = strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(resource), "."+mapiv1.GroupName), "s")
	for _, kind := range []string{machine.KindMachine, machine.KindMachineSet} {
		if strings.EqualFold(resource, kind) && name != "" {
			return standing.Ref{Kind: kind, Name: name}, nil
		}
	}
	return standing.Ref{}, fmt.Errorf("%q is not NAME, machine/NAME or machineset/NAME", text)
}

// Of keeps the selected items of a plan. A name that matches nothing is an error.
func (s Selection) Of(items []Item) ([]Item, error) {
	named := map[standing.Ref]bool{}
	for _, name := range s.Names {
		i := slices.IndexFunc(items, func(item Item) bool { return item.Name == name.Name && (name.Kind == "" || name.Kind == item.Kind) })
		if i < 0 && name.Kind == "" {
			return nil, fmt.Errorf("there is no MachineSet or Machine %q", name.Name)
		} else if i < 0 {
			return nil, fmt.Errorf("there is no %s %q", name.Kind, name.Name)
		}
		named[items[i].Ref] = true
	}
	passedOver := func(item *Item) bool {
		return len(s.Names) > 0 && !named[item.Ref] && !named[item.Standing.Set] || s.Selector != nil && !s.Selector.Matches(labels.Set(item.labels))
	}
	// A set stays behind with any of its Machines, or a selector such as keep!=true could not hold one back.
	incomplete := map[standing.Ref]bool{}
	for i := range items {
		if passedOver(&items[i]) {
			incomplete[items[i].Standing.Set] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return passedOver(&item) || incomplete[item.Ref] }), nil
}

// labelsOf lets one selector find a set and its Machines, whichever of them has the label.
func (p *pairs) labelsOf(object pair.Object, s *standing.Standing) map[string]string {
	var shared map[string]string
	if set, isSet := object.(*mapiv1.MachineSet); isSet {
		shared = set.Spec.Template.Labels
	} else if set := p.sets[s.Set]; set != nil {
		shared = set.Labels
	}
	return labels.Merge(shared, object.GetLabels())
}
