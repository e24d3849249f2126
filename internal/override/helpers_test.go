package override_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/override"
)

// world has every group but "missing", and the unsplit workloads that it names.
type world []string

func (world) HasGroup(name string) bool                         { return name != "missing" }
func (world) IsClusterScoped(kind schema.GroupVersionKind) bool { return kind.Kind == "ClusterRole" }
func (w world) HasUnsplit(ref override.Ref) bool                { return slices.Contains(w, ref.Name) }

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func application(t *testing.T, scope string, manifests ...string) *v1alpha1.EdgeApplication {
	t.Helper()
	return parse[*v1alpha1.EdgeApplication](t, `{metadata: {name: app, namespace: shop, uid: u1},
		spec: {workloadScope: {`+scope+`}, workloadTemplate: {manifests: [`+strings.Join(manifests, ", ")+`]}}}`)
}

// north is a scope of one group.
func north(overriders string) string {
	return `targetNodeGroups: [{name: north, overriders: {` + overriders + `}}]`
}

const plainPod = `containers: [{name: main, image: "app:1"}]`

// workload returns a manifest called web.
func workload(kind, podSpec string) string {
	pod := `{metadata: {labels: {app: web}}, spec: {` + podSpec + `}}`
	version, spec := "apps/v1", `{selector: {matchLabels: {app: web}}, template: `+pod+`}`
	switch kind {
	case "Pod":
		version, spec = "v1", `{`+podSpec+`}`
	case "Job":
		version, spec = "batch/v1", `{template: `+pod+`}`
	case "CronJob":
		version, spec = "batch/v1", `{schedule: "@daily", jobTemplate: {spec: {template: `+pod+`}}}`
	}
	return `{apiVersion: ` + version + `, kind: ` + kind + `, metadata: {name: web}, spec: ` + spec + `}`
}

func deployment(podSpec string) string { return workload("Deployment", podSpec) }

var podSpecs = map[string]string{
	"Deployment": "spec.template.spec", "StatefulSet": "spec.template.spec", "DaemonSet": "spec.template.spec", "ReplicaSet": "spec.template.spec",
	"Job": "spec.template.spec", "CronJob": "spec.jobTemplate.spec.template.spec", "Pod": "spec",
}

func render(app *v1alpha1.EdgeApplication) override.Rendering {
	return override.Render(app, override.Policy{}, world{})
}

// first returns the first object of a rendering that must not be refused.
func first(t *testing.T, app *v1alpha1.EdgeApplication) map[string]any {
	t.Helper()
	rendering := render(app)
	if rendering.Findings.Refused() || len(rendering.Objects) == 0 {
		t.Fatalf("got %d objects and %s", len(rendering.Objects), rendering.Findings)
	}
	return rendering.Objects[0].Content.Object
}

func at(value any, path string) any {
	for step := range strings.SplitSeq(path, ".") {
		if list, isList := value.([]any); isList {
			i, _ := strconv.Atoi(step)
			value = list[i]
		} else {
			fields, _ := value.(map[string]any)
			value = fields[step]
		}
	}
	return value
}

func expect(t *testing.T, object any, path, want string) {
	t.Helper()
	wanted, err := yaml.YAMLToJSON([]byte(want))
	if got := jsondoc.Encode(at(object, path)); err != nil || !slices.Equal(got, json.RawMessage(wanted)) {
		t.Errorf("%s is %s, want %s (%v)", path, got, wanted, err)
	}
}

func expectFinding(t *testing.T, found finding.List, severity finding.Severity, reason finding.Reason, text string) {
	t.Helper()
	matches := func(f finding.Finding) bool {
		return f.Severity == severity && f.Reason == reason && strings.Contains(f.String(), text)
	}
	if !slices.ContainsFunc(found, matches) || found.Refused() != (severity == finding.Refusal) {
		t.Errorf("got %+v, want a %s %s with %q", found, severity, reason, text)
	}
}

func names(rendering override.Rendering) string {
	var all []string
	for _, object := range rendering.Objects {
		all = append(all, object.Name)
	}
	return strings.Join(all, " ")
}
