package override_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/override"
)

func TestEveryWorkloadKindIsCopiedPlacedAndOverridden(t *testing.T) {
	scope := north(`replicas: 0, imageOverriders: [{component: Tag, operator: replace, value: "2"}],
		commandOverriders: [{containerName: main, operator: add, value: [c]}], argsOverriders: [{containerName: main, operator: add, value: [a]}],
		envOverriders: [{containerName: main, operator: add, value: [{name: E}]}], resourcesOverriders: [{containerName: main, value: {limits: {cpu: 1m}}}]`)
	for kind, podSpec := range podSpecs {
		t.Run(kind, func(t *testing.T) {
			object := first(t, application(t, scope, workload(kind, plainPod)))
			expect(t, object, "metadata.name", "web-north")
			expect(t, object, "metadata.namespace", "shop")
			expect(t, object, podSpec, `{nodeSelector: {apps.kubeedge.io/belonging-to: north},
				containers: [{name: main, image: "app:2", command: [c], args: [a], env: [{name: E}], resources: {limits: {cpu: 1m}}}]}`)
			replicas, selector := "null", "null"
			if slices.Contains([]string{"Deployment", "StatefulSet", "ReplicaSet"}, kind) {
				replicas = "0"
			}
			if replicas == "0" || kind == "DaemonSet" {
				selector = `{app: web, keelson.dev/target: north}`
				expect(t, object, "spec.template.metadata.labels", selector)
			}
			expect(t, object, "spec.replicas", replicas)
			expect(t, object, "spec.selector.matchLabels", selector)
		})
	}
}

func TestAJobIsNeverRemovedToRunAgain(t *testing.T) {
	withLifetime := func(kind string) *v1alpha1.EdgeApplication {
		return application(t, north(""), strings.Replace(workload(kind, plainPod), "{template:", "{ttlSecondsAfterFinished: 0, template:", 1))
	}
	expect(t, first(t, withLifetime("Job")), "spec.ttlSecondsAfterFinished", "null")
	expectFinding(t, render(withLifetime("Job")).Findings, finding.Warning, finding.DroppedField, "spec.ttlSecondsAfterFinished")
	expect(t, first(t, withLifetime("CronJob")), "spec.jobTemplate.spec.ttlSecondsAfterFinished", "0")
}

const service = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}}}`

func TestOtherKindsAreMadeOnceAndOwned(t *testing.T) {
	app := application(t, `targetNodeGroups: [{name: a}, {name: b}], targetNodeLabels: [{labelSelector: {matchLabels: {tier: gold, site: north}}}]`,
		service, deployment(plainPod))
	if got := names(render(app)); got != "web web-a web-b web-ls-3451a9c2" {
		t.Errorf("got %s", got)
	}
	expect(t, first(t, app), "spec.selector", `{app: web}`)
	expect(t, first(t, app), "metadata.annotations", `{apps.kubeedge.io/service-topology: range-nodegroup}`)
	expect(t, first(t, app), "metadata.ownerReferences",
		`[{apiVersion: apps.kubeedge.io/v1alpha1, kind: EdgeApplication, name: app, uid: u1, controller: true, blockOwnerDeletion: true}]`)
}

func TestAnExportedManifestLosesItsOldIdentity(t *testing.T) {
	object := first(t, application(t, "", `{apiVersion: v1, kind: Service, status: {loadBalancer: {}}, metadata: {name: web, uid: x, resourceVersion: "7", ownerReferences: [
		{apiVersion: apps.kubeedge.io/v1alpha1, kind: EdgeApplication, name: old, uid: u0, controller: true}, {apiVersion: v1, kind: ConfigMap, name: c, uid: u2}]}}`))
	for path, want := range map[string]string{
		"status": "null", "metadata.uid": "null", "metadata.resourceVersion": "null", "metadata.ownerReferences.0.uid": "u2", "metadata.ownerReferences.1.uid": "u1",
	} {
		expect(t, object, path, want)
	}
}

func TestAGroupIsAddedToTheTemplatesNodeSelector(t *testing.T) {
	object := first(t, application(t, north(""), deployment(`nodeSelector: {arch: arm, apps.kubeedge.io/belonging-to: old}, `+plainPod)))
	expect(t, object, "spec.template.spec.nodeSelector", `{arch: arm, apps.kubeedge.io/belonging-to: north}`)
}

func TestASelectorIsAddedInOrderToEveryRequiredTerm(t *testing.T) {
	const added = `{key: a, operator: In, values: ["1"]}, {key: b, operator: Exists}, {key: c, operator: In, values: ["3"]}`
	const preferred = `preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]`
	affinity := func(terms string) string {
		return `{` + preferred + `, requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [` + terms + `]}}`
	}
	scope := `targetNodeLabels: [{labelSelector: {matchLabels: {c: "3", a: "1"}, matchExpressions: [{key: b, operator: Exists}]}}]`
	for before, want := range map[string]string{
		`{` + preferred + `}`: affinity(`{matchExpressions: [` + added + `]}`),
		affinity(`{matchExpressions: [{key: z, operator: Exists}]}, {matchFields: [{key: f, operator: In}]}`): affinity(
			`{matchExpressions: [{key: z, operator: Exists}, ` + added + `]}, {matchFields: [{key: f, operator: In}], matchExpressions: [` + added + `]}`),
	} {
		expect(t, first(t, application(t, scope, deployment(`affinity: {nodeAffinity: `+before+`}, `+plainPod))), "spec.template.spec.affinity.nodeAffinity", want)
	}
}

func TestExpressionsNameACopyOnlyWhereThereAreNoLabels(t *testing.T) {
	name := func(selector string) string {
		return names(render(application(t, `targetNodeLabels: [{labelSelector: {`+selector+`}}]`, deployment(plainPod))))
	}
	const a, b = `{key: a, operator: Exists}`, `{key: b, operator: In, values: [x, z]}`
	if got := name(`matchLabels: {tier: gold, site: north}, matchExpressions: [` + a + `]`); got != "web-ls-3451a9c2" {
		t.Errorf("got %s", got)
	}
	both := name(`matchExpressions: [` + a + `, ` + b + `]`)
	if both != name(`matchExpressions: [{key: b, operator: In, values: [z, x]}, `+a+`]`) || both == name(`matchExpressions: [`+a+`]`) || len(both) != len("web-ls-12345678") {
		t.Errorf("%s depends on order, or not on content", both)
	}
}

func TestUnknownFieldsAndLargeIntegersStayAsWritten(t *testing.T) {
	app := application(t, north("replicas: 1"), deployment(`activeDeadlineSeconds: 9007199254740993, ports: [80], `+plainPod))
	expectFinding(t, render(app).Findings, finding.Warning, finding.UnknownField, "spec.template.spec.ports")
	expect(t, first(t, app), "spec.template.spec.ports", "[80]")
	expect(t, first(t, app), "spec.template.spec.activeDeadlineSeconds", "9007199254740993")
}

func TestBadInputIsRefusedByName(t *testing.T) {
	web, long := deployment(plainPod), strings.Repeat("g", 50)
	edit := func(from, to string) string { return strings.Replace(web, from, to, 1) }
	owned := func(owner string) string {
		return edit("{name: web}", "{name: web, ownerReferences: [{name: o, uid: o, "+owner+"}]}")
	}
	container := func(fields string) string { return deployment(`containers: [{name: main, ` + fields + `}]`) }
	for name, c := range map[string]struct {
		scope, manifest string
		reason          finding.Reason
		text            string
	}{
		"a group twice":        {`targetNodeGroups: [{name: a}, {name: a}]`, web, override.NameCollision, `"web-a"`},
		"selectors that clash": {`targetNodeLabels: [{labelSelector: {matchLabels: {a: bc}}}, {labelSelector: {matchLabels: {ab: c}}}]`, web, override.NameCollision, "web-ls-ba7816bf"},
		"a manifest twice":     {"", service + ", " + service, override.NameCollision, `Service "web"`},
		"an empty selector":    {`targetNodeLabels: [{}]`, web, finding.MissingValue, "targetNodeLabels[0].labelSelector"},
		"a bad selector":       {`targetNodeLabels: [{labelSelector: {matchExpressions: [{key: a, operator: Near}]}}]`, web, finding.InvalidValue, "Near"},
		"an empty group name":  {`targetNodeGroups: [{name: ""}]`, web, finding.MissingValue, "targetNodeGroups[0].name"},
		"a long group name":    {`targetNodeGroups: [{name: ` + long + long + `}]`, web, override.InvalidName, long + long},
		"a long CronJob name":  {`targetNodeGroups: [{name: ` + long + `}]`, workload("CronJob", plainPod), override.InvalidName, "web-" + long},
		"a capital in a name":  {`targetNodeGroups: [{name: North}]`, web, override.InvalidName, "web-North"},
		"negative replicas":    {north("replicas: -1"), web, finding.InvalidValue, "-1"},
		"too many replicas":    {north("replicas: 2147483648"), web, finding.InvalidValue, "2147483648"},
		"the template's too":   {north(""), edit("spec: {", "spec: {replicas: -2, "), finding.InvalidValue, "-2"},
		"a rule with no value": {north(`imageOverriders: [{component: Tag, operator: replace}]`), web, finding.MissingValue, "imageOverriders[0].value"},
		"a wrong operator":     {north(`argsOverriders: [{containerName: main, operator: replace}]`), web, finding.InvalidValue, `"replace"`},
		"a bad amount":         {north(`resourcesOverriders: [{containerName: main, value: {limits: {cpu: "1e1.5"}}}]`), web, finding.InvalidValue, "1e1.5"},
		"an endless amount":    {north(`resourcesOverriders: [{containerName: main, value: {limits: {cpu: "1e-999999999"}}}]`), web, finding.InvalidValue, "1e-999999999"},
		"one in a manifest":    {north(""), container(`resources: {limits: {cpu: "1e-999999999"}}`), finding.InvalidValue, "1e-999999999"},
		"args as a string":     {north(""), container(`args: --verbose`), finding.InvalidValue, "containers[0].args"},
		"a bad divisor":        {north(""), container(`env: [{name: A, valueFrom: {resourceFieldRef: {resource: r, divisor: lots}}}]`), finding.InvalidValue, "divisor"},
		"a loose owner":        {north(""), owned("apiVersion: apps.kubeedge.io/v1alpha1, kind: EdgeApplication"), finding.InvalidValue, "ownerReferences[0]"},
		"another controller":   {north(""), owned("apiVersion: v1, kind: Pod, controller: true"), finding.InvalidValue, "ownerReferences[0]"},
		"no kind":              {north(""), `{metadata: {name: web}}`, finding.MissingValue, "manifests[0]"},
		"no name":              {north(""), edit("{name: web}", "{}"), finding.MissingValue, "metadata.name"},
		"a retired version":    {north(""), edit("apps/v1", "apps/v1beta2"), finding.InvalidValue, "apps/v1beta2"},
		"another namespace":    {north(""), edit("{name: web}", "{name: web, namespace: kube-system}"), override.ForbiddenNamespace, "kube-system"},
		"a kind not allowed":   {north(""), secret, override.ForbiddenKind, "Secret"},
	} {
		t.Run(name, func(t *testing.T) {
			expectFinding(t, render(application(t, c.scope, c.manifest)).Findings, finding.Refusal, c.reason, c.text)
		})
	}
}

const secret = `{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {pin: "1234"}}`

func TestAFlagOrAnAccountWidensTheKindsButNotTheScope(t *testing.T) {
	var byFlag override.Policy
	if err := byFlag.ExtraKinds.Set("Secret, ClusterRole.rbac.authorization.k8s.io"); err != nil || byFlag.ExtraKinds.Set("secrets") == nil {
		t.Fatalf("got %v and %v", err, byFlag.ExtraKinds)
	}
	for _, policy := range []override.Policy{byFlag, {DefaultAccount: "deployer"}} {
		found := func(manifest string) finding.List {
			return override.Render(application(t, "", manifest), policy, world{}).Findings
		}
		if got := found(secret); len(got) > 0 {
			t.Errorf("got %s", got)
		}
		expectFinding(t, found(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}}`), finding.Refusal, override.ForbiddenKind, "cluster-scoped")
		expectFinding(t, found(strings.Replace(secret, "name: key", "name: key, namespace: other", 1)), finding.Refusal, override.ForbiddenNamespace, "other")
		if got := found(strings.Replace(secret, `"1234"`, "1234", 1)); !got.Refused() || strings.Contains(got.String(), "1234") {
			t.Errorf("a malformed Secret gave %q", got)
		}
	}
	found := override.Render(application(t, ""), override.Policy{DefaultAccount: "kube-system:admin"}, world{}).Findings
	expectFinding(t, found, finding.Refusal, finding.InvalidValue, "kube-system:admin")
}

func TestAMissingGroupOrNoTargetWarns(t *testing.T) {
	rendering := render(application(t, `targetNodeGroups: [{name: missing}]`, deployment(plainPod)))
	expectFinding(t, rendering.Findings, finding.Warning, override.NodeGroupMissing, `"missing"`)
	if names(rendering) != "web-missing" {
		t.Errorf("got %s", names(rendering))
	}
	expectFinding(t, render(application(t, "", deployment(plainPod))).Findings, finding.Warning, override.NoTargets, `"web"`)
}

func TestAnUnsplitWorkloadStaysUntilItsAuthorAgrees(t *testing.T) {
	app := application(t, north("argsOverriders: [{containerName: main, operator: add, value: [a]}]"), workload("StatefulSet", plainPod))
	rendering := override.Render(app, override.Policy{}, world{"web"})
	if len(rendering.Findings) != 1 {
		t.Errorf("got %s", rendering.Findings)
	}
	expectFinding(t, rendering.Findings, finding.Warning, override.WorkloadNotSplit, override.SplitAnnotation)
	expect(t, rendering.Objects[0].Content.Object, "spec.template", `{metadata: {labels: {app: web}}, spec: {`+plainPod+`}}`)
	app.Annotations = map[string]string{override.SplitAnnotation: "true"}
	if before, after := names(rendering), names(override.Render(app, override.Policy{}, world{"web"})); before != "web" || after != "web-north" {
		t.Errorf("got %s and then %s", before, after)
	}
}

func withGroups(app *v1alpha1.EdgeApplication, count int) *v1alpha1.EdgeApplication {
	for i := range count {
		app.Spec.WorkloadScope.TargetNodeGroups = append(app.Spec.WorkloadScope.TargetNodeGroups, v1alpha1.TargetNodeGroup{Name: fmt.Sprint("site-", i)})
	}
	return app
}

func TestAnApplicationPastTheLimitsIsRefusedUnrendered(t *testing.T) {
	for groups, podSpec := range map[int]string{override.MaxObjects + 1: plainPod, 40: `hostname: ` + strings.Repeat("x", 1<<20)} {
		rendering := render(withGroups(application(t, "", deployment(podSpec)), groups))
		if expectFinding(t, rendering.Findings, finding.Refusal, override.TooLarge, "limits"); len(rendering.Objects) > 0 {
			t.Errorf("%d objects were rendered", len(rendering.Objects))
		}
	}
}
