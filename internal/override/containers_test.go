package override_test

import (
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/override"
)

func TestContainerRules(t *testing.T) {
	const kept = `{name: K, valueFrom: {secretKeyRef: {name: s, key: k, optional: true}}}, {name: F, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}},
		{name: R, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}`
	for name, c := range map[string]struct{ field, before, rules, want string }{
		"env replace keeps places and appends in rule order": {"env", `[{name: B, value: b}, {name: A, value: $(B)}]`,
			`operator: replace, value: [{name: Z}, {name: B, value: new}, {name: C}]`, `[{name: B, value: new}, {name: A, value: $(B)}, {name: Z}, {name: C}]`},
		"env add of a present name leaves one entry in its place": {"env", `[{name: A, valueFrom: {fieldRef: {fieldPath: x}}}, {name: B}, {name: A}]`,
			`operator: add, value: [{name: A, value: new}]`, `[{name: A, value: new}, {name: B}]`},
		"env remove goes by name and leaves the rest as written": {"env", `[{name: A, value: a}, ` + kept + `]`,
			`operator: remove, value: [{name: A, value: other}]`, `[` + kept + `]`},
		"env remove makes no list":   {"env", `null`, `operator: remove, value: [{name: A}]`, `null`},
		"args add keeps repeats":     {"args", `[--axis, x]`, `operator: add, value: [--axis, z]`, `[--axis, x, --axis, z]`},
		"args remove pairs nothing":  {"args", `[--axis, x, --axis, z, --axis=w]`, `operator: remove, value: [--axis]`, `[x, z, --axis=w]`},
		"command add makes the list": {"command", `null`, `operator: add, value: [/bin/run]`, `[/bin/run]`},
		"resources make their maps, and a slash is part of a key": {"resources", `null`,
			`value: {limits: {nvidia.com/gpu: 1, memory: 8589934592}}`, `{limits: {nvidia.com/gpu: "1", memory: "8589934592"}}`},
		"resources merge by key, zero included": {"resources", `{requests: {cpu: 0.5, memory: 1024Mi}}`,
			`value: {requests: {cpu: 0}}`, `{requests: {cpu: "0", memory: 1024Mi}}`},
		"claims merge by name": {"resources", `{claims: [{name: a}, {name: b}]}`,
			`value: {claims: [{name: a, request: r}, {name: c}]}`, `{claims: [{name: a, request: r}, {name: b}, {name: c}]}`},
	} {
		for _, list := range []string{"containers", "initContainers"} {
			t.Run(name+" in "+list, func(t *testing.T) {
				before := c.field + ": " + c.before
				object := first(t, application(t, north(c.field+`Overriders: [{containerName: main, `+c.rules+`}]`),
					deployment(list+`: [{name: main, `+before+`}, {name: other, `+before+`}]`)))
				expect(t, object, "spec.template.spec."+list+".0."+c.field, c.want)
				expect(t, object, "spec.template.spec."+list+".1."+c.field, c.before)
			})
		}
	}
}

func TestARuleWarnsOnlyIfNoWorkloadHasItsContainer(t *testing.T) {
	scope := north(`argsOverriders: [{containerName: main, operator: add, value: [a]}]`)
	without := strings.Replace(deployment(`containers: [{name: other}]`), "name: web", "name: second", 1)
	if found := render(application(t, scope, without, deployment(plainPod))).Findings; len(found) > 0 {
		t.Errorf("got %s", found)
	}
	expectFinding(t, render(application(t, scope, without)).Findings, finding.Warning, override.RuleHasNoEffect, `"main"`)
}

func TestAVariableThatAManifestRepeatsWarns(t *testing.T) {
	app := application(t, north(""), deployment(`containers: [{name: main, env: [{name: A}, {name: A}]}]`))
	expectFinding(t, render(app).Findings, finding.Warning, finding.InvalidValue, `"A" twice`)
}
