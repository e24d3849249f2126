package override_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/override"
)

func TestAnAdoptedDeploymentKeepsItsOrderUnlessThatBreaksAReference(t *testing.T) {
	env := func(list string) string { return deployment(`containers: [{name: main, env: ` + list + `}]`) }
	const rendered = `[{name: A}, {name: B, value: $(A)}, {name: C}]`
	object := render(application(t, north(""), env(rendered))).Objects[0]
	for stored, want := range map[string]string{
		`[{name: C}, {name: A}, {name: B, value: $(A)}]`: `[{name: C}, {name: A}, {name: B, value: $(A)}]`,
		`[{name: B, value: $(A)}, {name: A}, {name: C}]`: rendered,
		`[{name: C}, {name: A}]`:                         rendered,
	} {
		over := object.Over(parse[*appsv1.Deployment](t, env(stored))).Object
		expect(t, over, "spec.template.spec.containers.0.env", want)
		expect(t, over, "spec.selector.matchLabels", `{app: web}`)
		expect(t, over, "spec.template.metadata.labels", `{app: web}`)
	}
}

func TestAvailability(t *testing.T) {
	const head = `{metadata: {generation: 2}, spec: {%s}, status: {observedGeneration: 2, %s}}`
	deploy := func(spec, status string) metav1.Object {
		return parse[*appsv1.Deployment](t, fmt.Sprintf(head, spec, status))
	}
	set := func(spec, status string) metav1.Object {
		return parse[*appsv1.StatefulSet](t, fmt.Sprintf(head, spec, status))
	}
	daemons := func(status string) metav1.Object { return parse[*appsv1.DaemonSet](t, fmt.Sprintf(head, "", status)) }
	for name, c := range map[string]struct {
		object metav1.Object
		want   bool
	}{
		"no replicas means one":       {deploy("", "replicas: 1, updatedReplicas: 1, readyReplicas: 1"), true},
		"and not none":                {deploy("", ""), false},
		"scaled to zero":              {deploy("replicas: 0", ""), true},
		"only old pods":               {deploy("", "replicas: 1, readyReplicas: 1"), false},
		"an old pod is the ready one": {deploy("", "replicas: 2, updatedReplicas: 1, readyReplicas: 1"), false},
		"an old generation":           {parse[*appsv1.Deployment](t, `{metadata: {generation: 2}, spec: {replicas: 0}, status: {observedGeneration: 1}}`), false},
		"a set rolling out":           {set("replicas: 2", "replicas: 2, readyReplicas: 2, updatedReplicas: 1"), false},
		"a set at its partition":      {set("replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}", "replicas: 2, readyReplicas: 2, updatedReplicas: 1"), true},
		"daemons rolling out":         {daemons("desiredNumberScheduled: 2, numberReady: 2, updatedNumberScheduled: 1"), false},
		"daemons ready":               {daemons("desiredNumberScheduled: 2, numberReady: 2, updatedNumberScheduled: 2"), true},
		"replicas not ready":          {parse[*appsv1.ReplicaSet](t, fmt.Sprintf(head, "", "replicas: 1")), false},
		"a failed job":                {parse[*batchv1.Job](t, `{status: {conditions: [{type: Failed, status: "True"}]}}`), false},
		"a complete job":              {parse[*batchv1.Job](t, `{status: {conditions: [{type: Complete, status: "True"}]}}`), true},
		"a pending pod":               {&corev1.Pod{}, false},
		"a ready pod":                 {parse[*corev1.Pod](t, `{status: {conditions: [{type: Ready, status: "True"}]}}`), true},
		"any other kind":              {&corev1.Service{}, true},
		"one that is going":           {parse[*corev1.Service](t, `{metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}}`), false},
	} {
		if override.Slim(c.object); override.IsAvailable(c.object) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}

func refsOf(rendering override.Rendering) (refs []override.Ref) {
	for _, object := range rendering.Objects {
		refs = append(refs, object.Ref)
	}
	return refs
}

func TestAFailedTargetAndAFailedManifestEachHaveAnEntry(t *testing.T) {
	rendering := render(application(t, `targetNodeGroups: [{name: good}, {name: bad, overriders: {replicas: -1}}]`, `{}`, deployment(plainPod)))
	outcome := override.Outcome{Objects: refsOf(rendering), Available: map[override.ID]bool{rendering.Objects[0].ID: true}}
	const identifier = "identifier: {ordinal: 1, group: apps, version: v1, kind: Deployment, namespace: shop, name: "
	expect(t, jsondoc.Tree(map[string]any{"entries": outcome.Entries(2)}), "entries", `[{identifier: {ordinal: 0}, conditions: Processing},
		{`+identifier+`web-bad}, conditions: Processing}, {`+identifier+`web-good}, conditions: Available}]`)
}

func TestTheInventoryIsKubeEdgesAndIgnoresOtherNamespaces(t *testing.T) {
	app := application(t, "", service)
	const entry = `{"ordinal":0,"group":"","version":"v1","kind":"Service","namespace":"shop","name":"web"}`
	if got := override.Inventory(app, refsOf(render(app))); got != "["+entry+"]" {
		t.Errorf("got %s", got)
	}
	app.Annotations = map[string]string{override.InventoryAnnotation: "[" + entry + "," + strings.Replace(entry, "shop", "kube-system", 1) + "]"}
	if ref := render(app).Objects[0].Ref; !maps.Equal(override.Recorded(app), map[override.ID]override.Ref{ref.ID: ref}) {
		t.Errorf("got %v", override.Recorded(app))
	}
}

func TestTheLargestApplicationsStatusAndInventoryFit(t *testing.T) {
	app := withGroups(application(t, "", strings.Replace(deployment(plainPod), "name: web", "name: "+strings.Repeat("w", 240), 1)), override.MaxObjects)
	app.Namespace = strings.Repeat("n", 63)
	refs := refsOf(render(app))
	app.Annotations = map[string]string{override.InventoryAnnotation: override.Inventory(app, refs)}
	if err := validation.ValidateAnnotationsSize(app.Annotations); err != nil || len(override.Recorded(app)) != 1 {
		t.Errorf("got %v, and %d objects on record", err, len(override.Recorded(app)))
	}
	const etcdLimit = 3 << 19
	if size := len(jsondoc.Encode(override.Outcome{Objects: refs}.Entries(1))) + len(jsondoc.Encode(app)); len(refs) != override.MaxObjects || size > etcdLimit {
		t.Errorf("%d objects take %d bytes", len(refs), size)
	}
}
