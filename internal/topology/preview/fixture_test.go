package preview_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/internal/topology/preview"
)

// The selectors of the fixture's templates, and what it calls their uses.
const (
	infrastructure = `{apiVersion: p.io/v1, kind: ClusterTemplate, matchResources: {infrastructureCluster: true}}`
	plane          = `{apiVersion: p.io/v1, kind: PlaneTemplate, matchResources: {controlPlane: true}}`
	deployments    = `{apiVersion: p.io/v1, kind: MachineTemplate, matchResources: {machineDeploymentClass: {names: ["*"]}}}`
	pools          = `{apiVersion: p.io/v1, kind: MachineTemplate, matchResources: {machinePoolClass: {names: ["*"]}}}`
	machines       = `{apiVersion: p.io/v1, kind: MachineTemplate, matchResources: {controlPlane: true, machineDeploymentClass: {names: ["*"]}, machinePoolClass: {names: ["*"]}}}`

	web           = "MachineDeployment web infrastructure"
	batch         = "MachineDeployment batch infrastructure"
	spot          = "MachinePool spot infrastructure"
	planeMachines = "control plane machines"

	size = `{name: size, required: false, schema: {openAPIV3Schema: {type: string}}}`
	// useLibrary is the class's patch for the fixture's library.
	useLibrary = `{name: shared, external: {generatePatchesExtension: generate-patches.keelson, discoverVariablesExtension: discover-variables.keelson, settings: {library: lib}}}`
)

// fixture is a Cluster with all that it needs. Each field is the inside of a YAML list.
type fixture struct {
	variables, patches               string
	libraryVariables, libraryPatches string
	values, batchOverrides           string
	// edits are pairs of old and new text.
	edits []string
}

func (f fixture) String() string {
	text := fmt.Sprintf(`
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: pier}
spec:
  topology:
    classRef: {name: harbour}
    version: 1.34.1
    controlPlane: {replicas: 3}
    variables: [%s]
    workers:
      machineDeployments: [{class: std, name: web}, {class: std, name: batch, variables: {overrides: [%s]}}]
      machinePools: [{class: std, name: spot}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: harbour}
spec:
  infrastructure: {templateRef: {apiVersion: p.io/v1, kind: ClusterTemplate, name: t}}
  controlPlane:
    templateRef: {apiVersion: p.io/v1, kind: PlaneTemplate, name: t}
    machineInfrastructure: &machine {templateRef: {apiVersion: p.io/v1, kind: MachineTemplate, name: t}}
  workers:
    machineDeployments: [&worker {class: std, infrastructure: *machine, bootstrap: {templateRef: {apiVersion: p.io/v1, kind: ConfigTemplate, name: t}}}]
    machinePools: [*worker]
  variables: [%s]
  patches: [%s]
---
{apiVersion: topology.keelson.dev/v1alpha1, kind: PatchLibrary, metadata: {name: lib}, spec: {variables: [%s], patches: [%s]}}
`, f.values, f.batchOverrides, f.variables, f.patches, f.libraryVariables, f.libraryPatches)
	for _, kind := range []string{"Cluster", "Plane", "Machine", "Config"} {
		text += "---\n{kind: " + kind + "Template, apiVersion: p.io/v1, metadata: {name: t}, spec: {template: {spec: {list: [a], map: {k: v}, text: t, big: 9007199254740993}}}}\n"
	}
	return strings.NewReplacer(f.edits...).Replace(text)
}

// onePatch has a single definition.
func onePatch(selector, operations string) string {
	return fmt.Sprintf(`{name: p, definitions: [{selector: %s, jsonPatches: [%s]}]}`, selector, operations)
}

func enabledIf(condition, patch string) string {
	return fmt.Sprintf("{enabledIf: %q, %s", condition, patch[1:])
}

// addRendered is an operation that sets the field x.
func addRendered(template string) string {
	return fmt.Sprintf(`{op: add, path: /spec/template/spec/x, valueFrom: {template: %q}}`, template)
}

func render(t *testing.T, text string, explain bool) preview.Result {
	t.Helper()
	documents, problems := manifest.Read([]string{manifest.Stdin}, strings.NewReader(text))
	if len(problems) > 0 {
		t.Fatal(problems, text)
	}
	files := map[schema.GroupKind][]preview.Document{}
	for _, d := range documents {
		kind := d.GroupVersionKind().GroupKind()
		files[kind] = append(files[kind], preview.Document{APIVersion: d.APIVersion, Namespace: d.Namespace, Name: d.Name, JSON: d.JSON})
	}
	named := func(kind schema.GroupKind, name string) []preview.Document {
		return slices.DeleteFunc(slices.Clone(files[kind]), func(d preview.Document) bool { return d.Name != name })
	}
	previewer := preview.New(preview.Files{Named: named, DefaultNamespace: "default"}, explain)
	return previewer.Render(t.Context(), files[schema.GroupKind{Group: "cluster.x-k8s.io", Kind: "Cluster"}][0])
}

type result struct {
	*testing.T
	preview.Result
}

func (f fixture) render(t *testing.T) result {
	t.Helper()
	return result{t, render(t, f.String(), true)}
}

// holds checks a field of a use's spec.template, as JSON. An absent field is null.
func (r result) holds(use, path, want string) result {
	r.Helper()
	i := slices.IndexFunc(r.Templates, func(u *unstructured.Unstructured) bool { return u.GetAnnotations()[preview.UseAnnotation] == use })
	if i < 0 {
		r.Fatalf("there is no %s: %s", use, r.Findings)
	}
	value, _, _ := unstructured.NestedFieldNoCopy(r.Templates[i].Object, strings.Split("spec/template/"+path, "/")...)
	if got := string(jsondoc.Encode(value)); got != want {
		r.Errorf("%s of %s is %s, want %s", path, use, got, want)
	}
	return r
}

func (r result) finds(severity finding.Severity, reason finding.Reason, parts []string) result {
	r.Helper()
	if !slices.ContainsFunc(r.Findings, func(f finding.Finding) bool {
		return f.Severity == severity && f.Reason == reason && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(f.String(), part) })
	}) {
		r.Errorf("no %s %s says %q among: %s", severity, reason, parts, r.Findings)
	}
	if refused := severity == finding.Refusal; refused != (len(r.Templates) == 0) {
		r.Errorf("%d templates are printed beside: %s", len(r.Templates), r.Findings)
	}
	return r
}

func (r result) warns(reason finding.Reason, parts ...string) result {
	r.Helper()
	return r.finds(finding.Warning, reason, parts)
}

func (r result) refuses(reason finding.Reason, parts ...string) {
	r.Helper()
	r.finds(finding.Refusal, reason, parts)
}

func (r result) isQuiet() result {
	r.Helper()
	if len(r.Findings) > 0 {
		r.Errorf("unexpected findings: %s", r.Findings)
	}
	return r
}

func (r result) explains(line string) result {
	r.Helper()
	if text := strings.Join(r.Explanation, "\n"); !strings.Contains(text, line) {
		r.Errorf("the explanation lacks %q:\n%s", line, text)
	}
	return r
}
