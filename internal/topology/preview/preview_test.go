package preview_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/topology"
	"github.com/keelson-operator/keelson/internal/topology/preview"
)

const addOne = `{op: add, path: /spec/template/spec/x, value: 1}`

func TestAPoolIsPatchedApartFromItsNamesake(t *testing.T) {
	fixture{patches: onePatch(pools, addOne)}.render(t).isQuiet().holds(spot, "spec/x", "1").holds(web, "spec/x", "null").
		explains(web + " (MachineTemplate): missed: selects no MachineDeployment class")
}

func TestControlPlaneMachinesArePatchedUnderEitherContract(t *testing.T) {
	for _, version := range []string{"v1beta1", "v1beta2"} {
		fixture{patches: onePatch(machines, addOne), edits: []string{"p.io/v1", "p.io/" + version}}.render(t).isQuiet().holds(planeMachines, "spec/x", "1")
	}
}

func TestEachUseIsACopyAndTheOrderIsFixed(t *testing.T) {
	r := fixture{patches: onePatch(machines, `{op: add, path: /spec/template/spec/x, value: []}, {op: add, path: /spec/template/spec/x/-, value: 1}`)}.render(t)
	r.isQuiet().holds(web, "spec/x", "[1]").holds(batch, "spec/x", "[1]").holds(web, "spec/big", "9007199254740993")
	var uses []string
	for _, template := range r.Templates {
		uses = append(uses, template.GetAnnotations()[preview.UseAnnotation])
	}
	if want := []string{"infrastructure cluster", "control plane", planeMachines, "MachineDeployment web bootstrap", web,
		"MachineDeployment batch bootstrap", batch, "MachinePool spot bootstrap", spot}; !slices.Equal(uses, want) {
		t.Errorf("the order is %q", uses)
	}
}

func TestEnabledIfIsEvaluatedForEachUse(t *testing.T) {
	fixture{
		variables: size, values: `{name: size, value: small}`, batchOverrides: `{name: size, value: large}`,
		patches: enabledIf(`{{ eq .size "large" }}`, onePatch(machines, addOne)),
	}.render(t).isQuiet().holds(batch, "spec/x", "1").holds(web, "spec/x", "null").explains(web + " (MachineTemplate): matched, but enabledIf is not true")
	fixture{patches: enabledIf(`{{ if .builtin.controlPlane }}yes{{ end }}`, onePatch(machines, addOne))}.render(t).
		holds(planeMachines, "spec/x", "1").holds(web, "spec/x", "null")
	fixture{variables: size, values: `{name: size, value: "false"}`, patches: enabledIf(`{{ if .size }}true{{ end }}`, onePatch(machines, addOne))}.render(t).holds(web, "spec/x", "1")
}

func TestAMissingParentIsNeverInvented(t *testing.T) {
	fixture{patches: onePatch(deployments, `{op: add, path: /spec/template/spec/disk/size, value: 1}`)}.render(t).
		refuses(topology.PatchFailed, `patch "p"`, web, "has no /spec/template/spec/disk;", "defaulting")
}

func TestAnOverwriteIsShown(t *testing.T) {
	fixture{patches: onePatch(deployments, `{op: add, path: /spec/template/spec/list, value: [b]}`)}.render(t).
		holds(web, "spec/list", `["b"]`).warns(topology.Overwritten, "/spec/template/spec/list").explains(`["b"], which overwrites ["a"]`)
	fixture{patches: onePatch(deployments, `{op: add, path: /spec/template/spec/map, value: {other: v}}`)}.render(t).warns(topology.Overwritten)
	fixture{patches: onePatch(deployments, `{op: add, path: /spec/template/spec/list, value: [a, b]}`)}.render(t).isQuiet()
}

func TestAListAddedAtTheEndNests(t *testing.T) {
	fixture{patches: onePatch(deployments, `{op: add, path: /spec/template/spec/list/-, value: [b, c]}`)}.render(t).
		holds(web, "spec/list", `["a",["b","c"]]`).warns(topology.NestedList, "append")
}

func TestSuspectValuesAreKeptWithAWarning(t *testing.T) {
	fixture{variables: size, patches: onePatch(deployments, addRendered(`a-{{ .size }}`))}.render(t).
		holds(web, "spec/x", `"a-\u003cno value\u003e"`).warns(topology.SuspectValue, "<no value>")
	million := fixture{variables: `{name: count, required: true, schema: {openAPIV3Schema: {type: integer, default: 1000000}}}`}
	million.patches = onePatch(deployments, addRendered(`--max={{ .count }}`))
	million.render(t).holds(web, "spec/x", `"--max=1e+06"`).warns(topology.SuspectValue, "1e+06")
	million.patches = onePatch(deployments, addRendered(`{{ .count }}`))
	million.render(t).holds(web, "spec/x", `1000000`).isQuiet()
	fixture{patches: onePatch(plane, `{op: add, path: /spec/template/metadata/labels/a, value: 1}`)}.render(t).warns(topology.SuspectValue, "must be strings")
}

func TestAChangeThatClusterAPIUndoesHasNoEffect(t *testing.T) {
	fixture{patches: onePatch(plane, `{op: add, path: /spec/template/spec/replicas, value: 5}`)}.render(t).
		holds("control plane", "spec/replicas", "3").warns(topology.NoEffect, "sets that field again")
	for _, operation := range []string{
		`{op: add, path: /spec/other, value: 1}`, `{op: add, path: /special, value: 1}`, `{op: remove, path: /spec}`, `{op: remove, path: /spec/template/spec}`,
		`{op: remove, path: /spec/template/metadata/labels/cluster.x-k8s.io~1cluster-name}`,
	} {
		fixture{patches: onePatch(infrastructure, operation)}.render(t).holds("infrastructure cluster", "spec/text", `"t"`).warns(topology.NoEffect)
	}
	fixture{patches: onePatch(plane, `{op: add, path: /spec/template/spec/replicas, value: 5}`), edits: []string{"controlPlane: {replicas: 3}", ""}}.render(t).
		holds("control plane", "spec/replicas", "5").isQuiet()
}

func TestGeneratedNamesAreFixedPlaceholders(t *testing.T) {
	f := fixture{patches: onePatch(deployments, addRendered(`{{ .builtin.cluster.uid }}/{{ .builtin.machineDeployment.name }}`))}
	r := f.render(t).holds(web, "spec/x", `"00000000-0000-0000-0000-000000000000/pier-web-xxxxx"`).warns(finding.AssumedValue, "builtin.machineDeployment.name")
	if !reflect.DeepEqual(r.Result, f.render(t).Result) {
		t.Error("two runs differ")
	}
	f.edits = []string{"[&worker {class: std,", `[&worker {class: std, naming: {template: "{{ .random }}-{{ .cluster.name }}"},`}
	f.render(t).holds(web, "spec/x", `"00000000-0000-0000-0000-000000000000/xxxxx-pier"`)
}

func TestAWorkerThatReadsTheClustersVersionIsWarned(t *testing.T) {
	const version = `{op: add, path: /spec/template/spec/x, valueFrom: {variable: builtin.cluster.topology.version}}`
	fixture{patches: onePatch(deployments, version)}.render(t).holds(web, "spec/x", `"v1.34.1"`).warns(topology.EarlyUpgrade, "read builtin.machineDeployment.version")
	fixture{patches: onePatch(pools, addRendered(`{{ .builtin.cluster.topology.version }}`))}.render(t).warns(topology.EarlyUpgrade, "read builtin.machinePool.version")
	fixture{patches: onePatch(plane, version)}.render(t).isQuiet()
}

func TestAnotherVendorsExtensionMakesTheResultPartial(t *testing.T) {
	f := fixture{values: `{name: theirs, value: 1}`, patches: onePatch(deployments, addOne)}
	f.render(t).refuses(topology.RefusedByClusterAPI, "theirs")
	f.patches += `, {name: vendor, external: {generatePatchesExtension: patch.vendor}}`
	r := f.render(t).holds(web, "spec/x", "1").warns(topology.NotEvaluated, "patch.vendor", "partial").warns(topology.NotEvaluated, `"theirs"`).explains(`patch "vendor": not evaluated`)
	if r.Templates[0].GetAnnotations()[preview.PartialAnnotation] != "true" {
		t.Error("the output is not marked as partial")
	}
	fixture{patches: `{name: vendor, external: {validateTopologyExtension: check.vendor}}`}.render(t).refuses(finding.MissingValue, "generatePatchesExtension")
}

func TestReferencesAreResolvedExactly(t *testing.T) {
	const machine = "{kind: MachineTemplate, apiVersion: p.io/v1, metadata: {name: t"
	fixture{edits: []string{machine, machine + ", namespace: default"}}.render(t).isQuiet()
	fixture{edits: []string{machine, machine + ", namespace: other"}}.render(t).refuses(topology.MissingObject, "MachineTemplate t of namespace default", "in namespace other")
	fixture{edits: []string{machine, strings.Replace(machine, "v1", "v2", 1)}}.render(t).refuses(topology.StaleAPIVersion, "p.io/v1", "p.io/v2")
	fixture{edits: []string{"{name: pier}", "{name: pier, namespace: team}"}}.render(t).refuses(topology.MissingObject, "ClusterClass harbour of namespace team", "--default-namespace")
	fixture{edits: []string{"{name: pier}", "{name: pier, namespace: team}", "classRef: {", "classRef: {namespace: default, "}}.render(t).isQuiet()
	result{t, render(t, fixture{}.String()+"---\n"+machine+", namespace: default}}", false)}.refuses(finding.InvalidValue, "more than once")
}

func TestVariablesAreValidatedWithoutShowingTheirValues(t *testing.T) {
	r := fixture{variables: `{name: token, required: true, schema: {openAPIV3Schema: {type: string, maxLength: 3}}}`, values: `{name: token, value: hunter2}`}.render(t)
	if r.refuses(topology.RefusedByClusterAPI, "variables[token]"); strings.Contains(r.Findings.String(), "hunter2") {
		t.Errorf("the value is shown: %s", r.Findings)
	}
	fixture{variables: `{name: token, required: true, schema: {openAPIV3Schema: {type: string}}}`}.render(t).refuses(topology.RefusedByClusterAPI, "token")
}

func TestBadInputIsRefusedByName(t *testing.T) {
	fromVariable := func(path string) string {
		return onePatch(plane, `{op: add, path: /spec/template/spec/x, valueFrom: {variable: "`+path+`"}}`)
	}
	fixture{patches: fromVariable(".")}.render(t).refuses(finding.InvalidValue, "valueFrom.variable")
	fixture{variables: size, patches: fromVariable("size]0[")}.render(t).refuses(finding.InvalidValue, "valueFrom.variable")
	fixture{patches: onePatch(plane, addRendered("{{ toYaml . }}"))}.render(t).refuses(topology.InvalidTemplate, "toYaml")
	fixture{patches: onePatch(plane, addRendered(strings.Repeat("a", 10241)))}.render(t).refuses(topology.LimitExceeded, "10240")
	fixture{patches: onePatch(plane, `{op: append, path: /spec/template/spec/list, value: []}`)}.render(t).refuses(topology.RefusedByClusterAPI, ".op")
	fixture{edits: []string{"{class: std, name: web}", "{class: other, name: web}"}}.render(t).refuses(topology.RefusedByClusterAPI, "other")
	fixture{edits: []string{"replicas: 3", "replicas: three"}}.render(t).refuses(finding.InvalidValue, "spec.topology.controlPlane.replicas")
	fixture{edits: []string{"cluster.x-k8s.io/v1beta2", "cluster.x-k8s.io/v1alpha4"}}.render(t).refuses(finding.InvalidValue, "v1alpha4")
}

func TestARunawayTemplateIsRefused(t *testing.T) {
	const forever = "{{ range 1000000000000 }}{{ end }}"
	fixture{patches: onePatch(machines, addRendered(forever))}.render(t).refuses(topology.LimitExceeded, `patch "p"`, "loops too long")
	fixture{edits: []string{"[&worker {class: std,", `[&worker {class: std, naming: {template: "` + forever + `"},`}}.render(t).refuses(topology.InvalidTemplate, "loops too long")
	many := strings.Repeat(addRendered(`{{ repeat 100000 "a" }}`)+",", 50)
	fixture{patches: onePatch(machines, many)}.render(t).refuses(topology.LimitExceeded, "together")
}

func TestAnInlineTemplateThatVariesOrReadsNothingIsWarned(t *testing.T) {
	fixture{patches: onePatch(plane, addRendered(`{{ randInt 1 9 }}`))}.render(t).warns(topology.UnstableOutput, "randInt")
	fixture{patches: onePatch(plane, addRendered(`{{ default 1 .sise }}`))}.render(t).warns(topology.UndeclaredVariable, "sise")
}
