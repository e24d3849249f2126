package preview

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology"
)

// define lists a source's variables in the class's status, as Cluster API's controller does.
func (c *class) define(source string, variables []capiv1.ClusterClassVariable) {
	for _, variable := range variables {
		definition := capiv1.ClusterClassStatusVariableDefinition{
			From: source, Required: new(ptr.Deref(variable.Required, false)),
			DeprecatedV1Beta1Metadata: variable.DeprecatedV1Beta1Metadata, Schema: variable.Schema,
		}
		known := c.variable(variable.Name)
		if known == nil {
			c.Status.Variables = append(c.Status.Variables, capiv1.ClusterClassStatusVariable{
				Name: variable.Name, Definitions: []capiv1.ClusterClassStatusVariableDefinition{definition},
			})
			continue
		}
		if first := known.Definitions[0]; !reflect.DeepEqual(meaning(first), meaning(definition)) {
			c.found.In(c.object, "").Refuse(topology.VariableConflict,
				fmt.Sprintf("variable %q is defined differently by %s and by %s, which stops every Cluster of the class", variable.Name, describeSource(first.From), describeSource(source)),
				"make the two definitions equal, or rename one")
		}
		known.Definitions = append(known.Definitions, definition)
	}
}

func describeSource(source string) string {
	if source == capiv1.VariableDefinitionFromInline {
		return "spec.variables"
	}
	return fmt.Sprintf("the library of patch %q", source)
}

func (c *class) variable(name string) *capiv1.ClusterClassStatusVariable {
	if i := slices.IndexFunc(c.Status.Variables, func(v capiv1.ClusterClassStatusVariable) bool { return v.Name == name }); i >= 0 {
		return &c.Status.Variables[i]
	}
	return nil
}

// meaning is what Cluster API compares of two definitions.
func meaning(definition capiv1.ClusterClassStatusVariableDefinition) map[string]any {
	definition.From = ""
	tree := jsondoc.Tree(definition)
	dropFalseSwitches(tree)
	return tree
}

func dropFalseSwitches(value any) {
	switches := []string{"uniqueItems", "exclusiveMaximum", "exclusiveMinimum", "x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string"}
	below, _ := value.([]any)
	if fields, isObject := value.(map[string]any); isObject {
		maps.DeleteFunc(fields, func(name string, field any) bool { return field == false && slices.Contains(switches, name) })
		below = slices.Collect(maps.Values(fields))
	}
	for _, field := range below {
		dropFalseSwitches(field)
	}
}

// visible keeps builtin and the variables that a source defines.
func (c *class) visible(source string, variables []hooksv1.Variable) []hooksv1.Variable {
	isFromSource := func(d capiv1.ClusterClassStatusVariableDefinition) bool { return d.From == source }
	return slices.DeleteFunc(slices.Clone(variables), func(v hooksv1.Variable) bool {
		return v.Name != hooksv1.BuiltinsName && !slices.ContainsFunc(c.variable(v.Name).Definitions, isFromSource)
	})
}

// dropUndefined sets aside the variables that another vendor's extension may define.
func (c *class) dropUndefined(t *capiv1.Topology, found *finding.List) {
	drop := func(variables *[]capiv1.ClusterVariable) {
		*variables = slices.DeleteFunc(*variables, func(v capiv1.ClusterVariable) bool {
			undefined := c.variable(v.Name) == nil
			if undefined {
				found.At("spec.topology").Warn(topology.NotEvaluated, fmt.Sprintf("variable %q is not checked, since only another extension can define it", v.Name), "")
			}
			return undefined
		})
	}
	drop(&t.Variables)
	drop(&t.ControlPlane.Variables.Overrides)
	for i := range t.Workers.MachineDeployments {
		drop(&t.Workers.MachineDeployments[i].Variables.Overrides)
	}
	for i := range t.Workers.MachinePools {
		drop(&t.Workers.MachinePools[i].Variables.Overrides)
	}
}
