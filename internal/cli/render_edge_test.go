package cli_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestEdgeSamplesRenderTheirCopies(t *testing.T) {
	for file, want := range map[string]struct{ names, says string }{
		"daemonset-per-group":      {"probe-settings probe-ridge probe-offshore", `args: ["--axis","x","--axis","z"] -> ["--axis","x","--axis","z","--axis","tilt"]`},
		"env-replace-order":        {"recorder-dairy", `env[TRACE]: {"name":"TRACE","value":"true"} -> unset  (spec.workloadScope.targetNodeGroups[0].overriders.envOverriders[1])`},
		"label-target-two-keys":    {"player-flagship player-ls-3451a9c2", `"tools.example:8443/cache:1.4" -> "mirror.north.example/cache:1.4"`},
		"no-namespace-stray-field": {"scale-ui-harbour scale-ui-quarry scale-front", "[UnknownField]"},
		"overlapping-groups":       {"reader-gate-east reader-all-gates", "spec.replicas: 1 -> 2"},
		"template-node-selector":   {"grader-orchard", `"old-barn" -> "orchard"`},
		"predicate-without-slash":  {"", `"spec/template/spec/containers/0/image" does not start with /`},
	} {
		stdout, stderr, code := render(t, "", "--explain", "-f", "testdata/edge/"+file+".yaml")
		var names []string
		for _, match := range regexp.MustCompile(`(?m)^  name: (.*)$`).FindAllStringSubmatch(stdout, -1) {
			names = append(names, match[1])
		}
		if strings.Join(names, " ") != want.names || !strings.Contains(stderr, want.says) || (code == 0) != (want.names != "") {
			t.Errorf("%s: got %v, exit code %d and\n%s", file, names, code, stderr)
		}
	}
}

func TestEdgeExamplesRenderWithoutAFinding(t *testing.T) {
	stdout, stderr, code := render(t, "", "-f", "../../examples/edge")
	if code != 0 || strings.Contains(stderr, "warning") || !strings.Contains(stdout, "kind: PodDisruptionBudget") {
		t.Errorf("got exit code %d and\n%s", code, stderr)
	}
}

func TestAnEdgeApplicationsSecretIsNeverPrinted(t *testing.T) {
	const app = `
apiVersion: apps.kubeedge.io/v1alpha1
kind: EdgeApplication
metadata: {name: app}
spec: {workloadTemplate: {manifests: [{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {pin: hunter2}}]}}`
	for flag, reason := range map[string]string{"--explain": "[ForbiddenKind]", "--edge-allow-kinds=Secret": "[DroppedField]"} {
		if stdout, stderr, _ := render(t, app, "-f", "-", flag); strings.Contains(stdout+stderr, "hunter2") || !strings.Contains(stderr, reason) {
			t.Errorf("%s: got\n%s%s", flag, stdout, stderr)
		}
	}
}
