package override_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/distribution/reference"
	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/override"
	"github.com/keelson-operator/keelson/test/mutate"
)

// withImageRule returns the copy of a Pod, or nil if it is refused.
func withImageRule(t *testing.T, image string, rules ...v1alpha1.ImageOverrider) map[string]any {
	app := application(t, north(""))
	app.Spec.WorkloadScope.TargetNodeGroups[0].Overriders.ImageOverriders = rules
	app.Spec.WorkloadTemplate.Manifests = []runtime.RawExtension{{Raw: fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Pod",
		"metadata": {"name": "web", "annotations": {"a/b": %[1]s, "a~b": %[1]s, "~1": %[1]s, "0": %[1]s}},
		"spec": {"containers": [{"name": "main", "image": %[1]s}]}}`, jsondoc.Encode(image))}}
	if rendering := render(app); !rendering.Findings.Refused() {
		return rendering.Objects[0].Content.Object
	}
	return nil
}

func FuzzAnImageRuleGivesAnImageAndKeepsToItsComponent(f *testing.F) {
	digest := "sha256:" + strings.Repeat("ab", 32)
	for i, image := range []string{"app", "app:1", "localhost/app", "host:5000/team/app:1@" + digest, "[::1]:5000/app"} {
		for j, value := range []string{"mirror.example", "team/app", "-arm64", "@" + digest, "a:b", "x/../y"} {
			f.Add(image, uint8(j), uint8(i), value)
		}
	}
	f.Fuzz(func(t *testing.T, image string, component, operator uint8, value string) {
		rule := jsondoc.Lenient[v1alpha1.ImageOverrider](jsondoc.Encode(map[string]string{
			"component": []string{"Registry", "Repository", "Tag"}[component%3], "operator": []string{"add", "replace", "remove"}[operator%3], "value": value,
		}))
		copied := withImageRule(t, image, rule)
		if copied == nil {
			return
		}
		result, _ := at(copied, "spec.containers.0.image").(string)
		before, after := reference.ReferenceRegexp.FindStringSubmatch(image), reference.ReferenceRegexp.FindStringSubmatch(result)
		if before == nil || after == nil {
			t.Fatalf("%+v turns %q into %q", rule, image, result)
		}
		sameName, sameVersion := before[1] == after[1], before[2] == after[2] && before[3] == after[3]
		if rule.Component == v1alpha1.Tag && !sameName || rule.Component != v1alpha1.Tag && !sameVersion {
			t.Fatalf("%+v turns %q into %q", rule, image, result)
		}
	})
}

func FuzzAPredicateChangesWhatAJSONPatchWould(f *testing.F) {
	for _, path := range []string{"a~1b", "a~0b", "~01", "0", "a/b", "a~b", ""} {
		f.Add("/metadata/annotations/" + path)
	}
	for _, path := range []string{"/spec/containers/0/image", "/spec/containers/-1/image", "/spec/containers/-/image", "/kind", "/", ""} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		rule := v1alpha1.ImageOverrider{Component: v1alpha1.Tag, Operator: v1alpha1.Replace, Value: "2", Predicate: &v1alpha1.ImagePredicate{Path: path}}
		copied := withImageRule(t, "app:1", rule)
		if copied == nil {
			return
		}
		untouched := jsondoc.Encode(withImageRule(t, "app:1"))
		blank, err := jsonpatch.DecodePatch(fmt.Appendf(nil, `[{"op": "replace", "path": %s, "value": null}]`, jsondoc.Encode(path)))
		if err != nil {
			t.Fatal(err)
		}
		// With the field blanked in both, nothing else may differ.
		want, wantErr := blank.Apply(untouched)
		got, gotErr := blank.Apply(jsondoc.Encode(copied))
		if wantErr != nil || gotErr != nil || !bytes.Equal(got, want) || bytes.Equal(untouched, jsondoc.Encode(copied)) {
			t.Fatalf("%q gives %s (%v, %v)", path, jsondoc.Encode(copied), wantErr, gotErr)
		}
	})
}

const everyRule = `replicas: 2, imageOverriders: [{component: Registry, operator: replace, value: mirror.example}],
	commandOverriders: [{containerName: main, operator: add, value: [run]}], argsOverriders: [{containerName: main, operator: remove, value: [x]}],
	envOverriders: [{containerName: main, operator: add, value: [{name: A, value: b}]}],
	resourcesOverriders: [{containerName: main, value: {limits: {cpu: "1"}, claims: [{name: gpu}]}}]`

func FuzzAnApplicationIsRefusedOrStaysInItsNamespace(f *testing.F) {
	for i, value := range mutate.Values {
		for nth := range 10 {
			f.Add(uint16(12*nth+i), value)
		}
	}
	f.Fuzz(func(t *testing.T, nth uint16, value string) {
		app := application(t, north(everyRule)+`, targetNodeLabels: [{labelSelector: {matchLabels: {a: b}}}]`, deployment(`
			affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: k, operator: Exists}]}]}}},
			containers: [{name: main, image: "app:1", args: [x], env: [{name: A}], resources: {limits: {cpu: 2}}}]`))
		edited := mutate.Replace(jsondoc.Encode(app.Spec), nth, value)
		if app.Spec = (v1alpha1.EdgeApplicationSpec{}); json.Unmarshal(edited, &app.Spec) != nil {
			return
		}
		rendering := override.Explain(app, override.Policy{}, world{})
		if rendering.Findings.Refused() {
			return
		}
		for _, object := range rendering.Objects {
			if object.Content.GetNamespace() != app.Namespace || !metav1.IsControlledBy(object.Content, app) || object.Content.GetLabels()[override.GeneratedLabel] != "true" {
				t.Fatalf("%s\ngives %s", edited, jsondoc.Encode(object.Content))
			}
		}
	})
}
