package override_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/override"
)

func TestImageRules(t *testing.T) {
	digest, other := "sha256:"+strings.Repeat("a", 64), "sha256:"+strings.Repeat("b", 64)
	const refused, warned = "refused", "warned"
	for _, c := range []struct{ image, component, operator, value, want string }{
		{"r.example/app", "Registry", "add", ":5000", "r.example:5000/app"},
		{"app", "Registry", "add", "m.example", "m.example/app"},
		{"team/app", "Registry", "replace", "m.example/cache", "m.example/cache/team/app"},
		{"r.example:5000/app", "Registry", "replace", "m.example", "m.example/app"},
		{"localhost/app", "Registry", "remove", "", "app"},
		{"[::1]:5000/app:1", "Registry", "remove", "", "app:1"},
		{"team/app", "Registry", "remove", "ignored", "team/app"},
		{"app:1@" + digest, "Registry", "replace", "m.example", "m.example/app:1@" + digest},
		{"app:1@" + digest, "Repository", "add", "-arm", "app-arm:1@" + digest},
		{"r.example/a/b:1", "Repository", "replace", "c", "r.example/c:1"},
		{"r.example:5000/app", "Tag", "replace", "2", "r.example:5000/app:2"},
		{"app:1", "Tag", "add", "-arm", "app:1-arm"},
		{"app", "Tag", "add", "v1", "app:v1"},
		{"app:1@" + digest, "Tag", "add", "-arm", "app:1-arm"},
		{"app:1@" + digest, "Tag", "replace", "2", "app:2"},
		{"app:1@" + digest, "Tag", "remove", "", "app"},
		{"app:1@" + digest, "Tag", "replace", other, "app@" + other},
		{"app:1", "Tag", "replace", "@" + other, "app@" + other},
		{"app:1", "Tag", "replace", "2@" + other, "app:2@" + other},
		{"app", "Tag", "add", "-arm", warned},
		{"app@" + digest, "Tag", "add", "arm", warned},
		{"app:1", "Tag", "add", "!", refused},
		{"app:1", "Tag", "replace", "-bad", refused},
		{"app:1", "Tag", "replace", "@", refused},
		{"app", "Tag", "replace", "5000/x", refused},
		{"r.example/app:1", "Repository", "remove", "", refused},
		{"app", "Repository", "replace", "other:2", refused},
		{"app", "Repository", "replace", strings.Repeat("a", 256), refused},
		{"Team/app", "Tag", "replace", "2", refused},
		{"", "Tag", "replace", "2", refused},
	} {
		t.Run(fmt.Sprintf("%.20s %s %s %.20s", c.image, c.component, c.operator, c.value), func(t *testing.T) {
			app := application(t, north(fmt.Sprintf(`imageOverriders: [{component: %s, operator: %s, value: %q}]`, c.component, c.operator, c.value)),
				deployment(fmt.Sprintf(`containers: [{name: main, image: %q}]`, c.image)))
			switch c.want {
			case refused:
				expectFinding(t, render(app).Findings, finding.Refusal, override.InvalidImage, `group "north"`)
				return
			case warned:
				expectFinding(t, render(app).Findings, finding.Warning, override.RuleHasNoEffect, c.value)
				c.want = c.image
			}
			expect(t, first(t, app), "spec.template.spec.containers.0.image", fmt.Sprintf("%q", c.want))
		})
	}
}

const withInit = `initContainers: [{name: setup, image: "tools:1"}], containers: [{name: main, image: "app:1", args: [a]}]`

func TestOnlyRegistryRulesReachInitContainersUnasked(t *testing.T) {
	object := first(t, application(t, north(`imageOverriders: [{component: Registry, operator: replace, value: m.example},
		{component: Repository, operator: add, value: -arm}, {component: Tag, operator: replace, value: "2"}]`), deployment(withInit)))
	expect(t, object, "spec.template.spec.initContainers.0.image", "m.example/tools:1")
	expect(t, object, "spec.template.spec.containers.0.image", "m.example/app-arm:2")
}

func tagAt(path string) string {
	return north(`imageOverriders: [{component: Tag, operator: replace, value: "2", predicate: {path: "` + path + `"}}]`)
}

func TestAPredicatePicksOneImageAnywhere(t *testing.T) {
	object := first(t, application(t, tagAt("/spec/template/spec/initContainers/0/image"), deployment(withInit)))
	expect(t, object, "spec.template.spec.initContainers.0.image", "tools:2")
	expect(t, object, "spec.template.spec.containers.0.image", "app:1")

	annotated := strings.Replace(deployment(plainPod), "{name: web}", `{name: web, annotations: {"a/b~1": "sidecar:1"}}`, 1)
	expect(t, first(t, application(t, tagAt("/metadata/annotations/a~1b~01"), annotated)), "metadata.annotations", `{"a/b~1": "sidecar:2"}`)
}

func TestABadPredicateIsRefusedAndQuoted(t *testing.T) {
	const containers = "/spec/template/spec/containers"
	for _, path := range []string{
		containers + "/-1/image", containers + "/1/image", containers + "/0", containers + "/0/args/0/image", containers + "/99999999999999999999/image",
		containers[1:] + "/0/image", "/", "",
	} {
		expectFinding(t, render(application(t, tagAt(path), deployment(withInit))).Findings, finding.Refusal, override.InvalidPath, `"`+path+`"`)
	}
}

func TestAPredicateCannotMoveACopy(t *testing.T) {
	for _, path := range []string{"/metadata/namespace", "/metadata/name", "/apiVersion", "/metadata/ownerReferences/0/uid"} {
		scope := north(`imageOverriders: [{component: Repository, operator: replace, value: kube-system, predicate: {path: "` + path + `"}}]`)
		expectFinding(t, render(application(t, scope, deployment(plainPod))).Findings, finding.Refusal, override.InvalidPath, "identity")
	}
}
