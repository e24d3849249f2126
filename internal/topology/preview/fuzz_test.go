package preview_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology"
)

func FuzzAnOperationGivesWhatClusterAPIsEngineGives(f *testing.F) {
	for i, path := range []string{"x", "list/-", "list/0", "list/00", "map/k", "map/", "a~1b~0", "a~", `"},{"op":"remove`, "text/x"} {
		for j, source := range []string{"{{ .count }}", "site.zones[1]", "[&a {k: v}, *a]", "site.port"} {
			f.Add(uint8(i+j/2), path, j%2 == 0, source)
		}
	}
	f.Fuzz(func(t *testing.T, op uint8, path string, isTemplate bool, source string) {
		from := "variable"
		if isTemplate {
			from = "template"
		}
		operation := map[string]any{"op": []string{"add", "replace", "remove"}[op%3], "path": "/spec/template/spec/" + path}
		if operation["op"] != "remove" {
			operation["valueFrom"] = map[string]string{from: source}
		}
		inline := fixture{variables: generatedVariables, patches: onePatch(deployments, string(jsondoc.Printable(jsondoc.Encode(operation))))}
		// Cluster API's engine has no bounds, and never sees what its admission refuses.
		if slices.ContainsFunc(render(t, inline.String(), true).Findings, func(f finding.Finding) bool {
			return f.Reason == topology.LimitExceeded || f.Reason == topology.UnstableOutput || f.Severity == finding.Refusal && f.Reason != topology.PatchFailed
		}) {
			return
		}
		want, err := byClusterAPI(t, inline)
		expectSame(t, fmt.Sprintf("Cluster API's error is %v", err), want, byKeelson, inline)
	})
}
