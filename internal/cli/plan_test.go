package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPlanReadsOnlyTheMachinesOfAMustGather(t *testing.T) {
	gathered := t.TempDir()
	for path, text := range map[string]string{
		"machine.openshift.io/machinesets/gpu.yaml": machineExample(t, "aws-gpu-autoscaler.yaml"),
		"core/pods.yaml": "cut: [off",
	} {
		path = filepath.Join(gathered, "image/namespaces/openshift-machine-api", path)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	if out := keelson(t, "", "plan", "-f", gathered, "-o", "json").has(t, 0).stdout; !strings.Contains(out, `"verdict": "Warning"`) {
		t.Error(out)
	}
}

func TestMigrateNeedsToBeToldWhatAndWhere(t *testing.T) {
	keelson(t, "", "migrate", "--all").has(t, 2, "say where to")
	keelson(t, "", "migrate", "--to", "ClusterAPI").has(t, 2, "say what to move")
	keelson(t, "", "migrate", "--to", "ClusterAPI", "-l", "").has(t, 2, "the selector is empty")
	keelson(t, "", "migrate", "--to", "ClusterAPI", "--all", "a").has(t, 2, "cannot go with")
}
