package override_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/override"
)

func numbered(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func variables(count int) string {
	return `envOverriders: [{containerName: main, operator: add, value: [` + numbered(count, "{name: V%d}") + `]}]`
}

func TestRulesThatMultiplyAreRefusedBeforeTheyRun(t *testing.T) {
	for name, c := range map[string]struct{ scope, pod, cause string }{
		"variables by variables": {north(variables(15_000)), plainPod, "steps"},
		"rules by containers": {
			north(`imageOverriders: [` + numbered(2000, "{component: Tag, operator: replace, value: v%d}") + `]`),
			`containers: [` + numbered(2000, "{name: c%d, image: a}") + `]`, "steps",
		},
		"labels by terms": {
			`targetNodeLabels: [{labelSelector: {matchLabels: {` + numbered(1000, "k%d: v") + `}}}]`,
			`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [` + strings.Repeat("{}, ", 1000) + `]}}}`, "MiB",
		},
	} {
		t.Run(name, func(t *testing.T) {
			expectFinding(t, render(application(t, c.scope, deployment(c.pod))).Findings, finding.Refusal, override.TooLarge, c.cause)
		})
	}
}

func TestTheMostTargetsMayEachHaveManyRules(t *testing.T) {
	app := application(t, north(variables(30)), deployment(plainPod))
	groups := &app.Spec.WorkloadScope.TargetNodeGroups
	for i := range override.MaxObjects - 1 {
		*groups = append(*groups, (*groups)[0])
		(*groups)[i+1].Name = fmt.Sprint("site-", i)
	}
	if rendering := render(app); len(rendering.Objects) != override.MaxObjects || len(rendering.Findings) > 0 {
		t.Errorf("got %d objects and %s", len(rendering.Objects), rendering.Findings)
	}
}
