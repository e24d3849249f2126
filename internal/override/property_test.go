package override_test

import (
	"bytes"
	"flag"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/override"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "pick") }

func some[T any](t *rapid.T, one func(*rapid.T) T) []T {
	return rapid.SliceOfN(rapid.Custom(one), 0, 2).Draw(t, "some")
}

// anyApplication has one workload and one target, with rules that hold for them.
func anyApplication(outer *testing.T, t *rapid.T) (*v1alpha1.EdgeApplication, string) {
	container := func(t *rapid.T) string { return pick(t, "setup", "main", "side", "absent") }
	words := func(t *rapid.T) v1alpha1.CommandArgsOverrider {
		return v1alpha1.CommandArgsOverrider{ContainerName: container(t), Operator: pick(t, v1alpha1.Add, v1alpha1.Remove), Value: []string{pick(t, "a", "b", "c")}}
	}
	rules := v1alpha1.Overriders{
		Replicas: pick(t, nil, new(0), new(3)), CommandOverriders: some(t, words), ArgsOverriders: some(t, words),
		ImageOverriders: some(t, func(t *rapid.T) v1alpha1.ImageOverrider {
			return v1alpha1.ImageOverrider{Component: pick(t, v1alpha1.Registry, v1alpha1.Repository, v1alpha1.Tag), Operator: pick(t, v1alpha1.Add, v1alpha1.Replace), Value: "x.y"}
		}),
		EnvOverriders: some(t, func(t *rapid.T) v1alpha1.EnvOverrider {
			return v1alpha1.EnvOverrider{ContainerName: container(t), Operator: pick(t, v1alpha1.Add, v1alpha1.Remove, v1alpha1.Replace),
				Value: some(t, func(t *rapid.T) v1alpha1.EnvVar { return v1alpha1.EnvVar{Name: pick(t, "A", "B", "C"), Value: "new"} })}
		}),
		ResourcesOverriders: some(t, func(t *rapid.T) v1alpha1.ResourcesOverrider {
			return v1alpha1.ResourcesOverrider{ContainerName: container(t), Value: v1alpha1.ResourceRequirements{
				Limits: map[string]v1alpha1.Quantity{pick(t, "cpu", "memory"): "2", "example.com/gpu": "0"}, Claims: []corev1.ResourceClaim{{Name: "gpu"}}}}
		}),
	}
	body := func() string {
		return pick(t, "", `, stray: {a: 1}`, `, command: [a], args: [b, a, b], resources: {limits: {cpu: 0.5, memory: 1Gi}, requests: {cpu: 1}}`,
			`, env: [{name: B, valueFrom: {secretKeyRef: {name: s, key: k, optional: false}}}, {name: A, value: ""}]`)
	}
	kind := pick(t, slices.Sorted(maps.Keys(podSpecs))...)
	app := application(outer, "", workload(kind, pick(t, "", `nodeSelector: {arch: arm}, affinity: {podAffinity: {}}, `)+
		`initContainers: [{name: setup, image: "tools:1"`+body()+`}], containers: [{name: main, image: "r.example/app:1"`+body()+`}, {name: side, image: side`+body()+`}]`))
	if pick(t, true, false) {
		app.Spec.WorkloadScope.TargetNodeGroups = []v1alpha1.TargetNodeGroup{{Name: "north", Overriders: rules}}
	} else {
		selector := metav1.LabelSelector{MatchLabels: map[string]string{"a": "1", "b": "2", "c": "3"}}
		app.Spec.WorkloadScope.TargetNodeLabels = []v1alpha1.TargetNodeLabel{{LabelSelector: selector, Overriders: rules}}
	}
	return app, kind
}

func TestRenderingIsDeterministicAndLeavesItsInput(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		app, _ := anyApplication(outer, t)
		before := app.DeepCopy()
		explain := func() []byte { return jsondoc.Encode(override.Explain(app, override.Policy{}, world{})) }
		if once, again := explain(), explain(); !bytes.Equal(once, again) || !reflect.DeepEqual(app, before) {
			t.Fatalf("got %s\nand %s", once, again)
		}
	})
}

// leaves flattens decoded JSON. Items that have a name go by it.
func leaves(value any, path string, into map[string]any) map[string]any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			leaves(field, path+"."+key, into)
		}
	case []any:
		for i, item := range value {
			name, named := at(item, "name").(string)
			if !named {
				name = strconv.Itoa(i)
			}
			leaves(item, path+"."+name, into)
		}
	default:
		into[path] = value
	}
	return into
}

// namedBy returns a pattern for the fields that any copy gets, and those that a target's rules name.
func namedBy(scope v1alpha1.WorkloadScope) *regexp.Regexp {
	fields := []string{`^\.metadata\.(name$|namespace$|ownerReferences)`, `abels\.keelson\.dev/(target|edge-object)$`}
	var rules v1alpha1.Overriders
	if len(scope.TargetNodeGroups) > 0 {
		rules, fields = scope.TargetNodeGroups[0].Overriders, append(fields, `nodeSelector\.apps.kubeedge.io/belonging-to$`)
	} else {
		rules, fields = scope.TargetNodeLabels[0].Overriders, append(fields, `nodeAffinity\.required`)
	}
	if rules.Replicas != nil {
		fields = append(fields, `^\.spec\.replicas$`)
	}
	for _, r := range rules.ImageOverriders {
		if fields = append(fields, `\.containers\.\w+\.image$`); r.Component == v1alpha1.Registry {
			fields = append(fields, `\.initContainers\.\w+\.image$`)
		}
	}
	for _, r := range rules.CommandOverriders {
		fields = append(fields, r.ContainerName+`\.command`)
	}
	for _, r := range rules.ArgsOverriders {
		fields = append(fields, r.ContainerName+`\.args`)
	}
	for _, r := range rules.EnvOverriders {
		for _, variable := range r.Value {
			fields = append(fields, r.ContainerName+`\.env\.`+variable.Name)
		}
	}
	for _, r := range rules.ResourcesOverriders {
		fields = append(fields, r.ContainerName+`\.resources\.(claims\.gpu|limits\.(`+strings.Join(slices.Collect(maps.Keys(r.Value.Limits)), "|")+`))`)
	}
	return regexp.MustCompile(strings.Join(fields, "|"))
}

func TestRenderingChangesOnlyTheFieldsThatRulesName(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		app, kind := anyApplication(outer, t)
		before := leaves(jsondoc.Tree(app.Spec.WorkloadTemplate.Manifests[0]), "", map[string]any{})
		after, named := leaves(first(outer, app), "", map[string]any{}), namedBy(app.Spec.WorkloadScope)
		for _, path := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			if before[path] != after[path] && !named.MatchString(path) {
				t.Fatalf("%s%s went from %v to %v", kind, path, before[path], after[path])
			}
		}
	})
}

// damage replaces one random part of decoded JSON, and returns its pointer too.
func damage(t *rapid.T, value any, depth int) (any, string) {
	var step, rest string
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	switch {
	case depth > 0 && len(fields) > 0:
		step = pick(t, append(slices.Sorted(maps.Keys(fields)), "spec", "spec")...)
		fields[step], rest = damage(t, fields[step], depth-1)
	case depth > 0 && len(items) > 0:
		i := rapid.IntRange(0, len(items)-1).Draw(t, "index")
		step = strconv.Itoa(i)
		items[i], rest = damage(t, items[i], depth-1)
	default:
		return pick[any](t, nil, "", "text", int64(-1), 1.5, true, []any{}, []any{nil}, []any{"a"}, map[string]any{}, map[string]any{"name": nil}), ""
	}
	return value, "/" + step + rest
}

func TestADamagedManifestIsRenderedOrRefused(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		app, _ := anyApplication(outer, t)
		manifest := &app.Spec.WorkloadTemplate.Manifests[0]
		damaged, pointer := damage(t, jsondoc.Tree(manifest), rapid.IntRange(0, 9).Draw(t, "depth"))
		manifest.Raw = jsondoc.Encode(damaged)
		for i := range app.Spec.WorkloadScope.TargetNodeGroups {
			rules := &app.Spec.WorkloadScope.TargetNodeGroups[i].Overriders
			rules.ImageOverriders = append(rules.ImageOverriders, v1alpha1.ImageOverrider{
				Component: v1alpha1.Tag, Operator: v1alpha1.Remove, Predicate: &v1alpha1.ImagePredicate{Path: pointer + pick(t, "", "/0", "/-1", "/name")},
			})
		}
		rendering := override.Explain(app, override.Policy{}, world{})
		if !rendering.Findings.Refused() && (len(rendering.Objects) != 1 || rendering.Objects[0].Over(nil).GetNamespace() != app.Namespace) {
			t.Fatalf("got %+v of %s", rendering, manifest.Raw)
		}
	})
}
