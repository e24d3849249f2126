package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/internal/cli"
	"github.com/keelson-operator/keelson/internal/controller/machines"
	"github.com/keelson-operator/keelson/internal/manager"
)

const machineExamples = "../../examples/machines/"

type outcome struct {
	code           int
	stdout, stderr string
}

func keelson(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	operator := cli.Operator{Controllers: []manager.Controller{machines.Controller{}}}
	code := cli.Execute(t.Context(), operator, append([]string{"keelson"}, args...), cli.Streams{In: strings.NewReader(stdin), Out: &stdout, Err: &stderr})
	return outcome{code, stdout.String(), stderr.String()}
}

func render(t *testing.T, stdin string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	got := keelson(t, stdin, append([]string{"render"}, args...)...)
	return got.stdout, got.stderr, got.code
}

// has checks the exit code, and that standard error holds some texts.
func (o outcome) has(t *testing.T, code int, texts ...string) outcome {
	t.Helper()
	for _, text := range append(texts, "") {
		if o.code != code || !strings.Contains(o.stderr, text) {
			t.Fatalf("want exit %d with %q, got exit %d with:\n%s", code, text, o.code, o.stderr)
		}
	}
	return o
}

func machineExample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(machineExamples + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestConvertPrintsAMirrorThatConvertsBackAlone(t *testing.T) {
	for _, name := range []string{"aws-gpu-autoscaler.yaml", "aws-list-export.yaml", "aws-spot-empty-options.yaml"} {
		there := keelson(t, "", "convert", "-f", machineExamples+name).has(t, 0)
		back := keelson(t, there.stdout, "convert", "-f", "-").has(t, 0)
		again := keelson(t, back.stdout, "convert", "-f", "-").has(t, 0)
		if again.stdout != there.stdout || back.stderr != "" {
			t.Errorf("%s changes in a round trip: %s\n%s\nbecomes\n%s", name, back.stderr, there.stdout, again.stdout)
		}
		if !strings.Contains(there.stdout, "cluster.x-k8s.io/paused") || strings.Contains(back.stdout, "authoritativeAPI: MachineAPI") {
			t.Errorf("%s gives something that would run:\n%s%s", name, there.stdout, back.stdout)
		}
	}
}

func TestActivePrintsWhatRuns(t *testing.T) {
	there := keelson(t, "", "convert", "--active", "-f", machineExamples+"aws-list-export.yaml").has(t, 0)
	back := keelson(t, there.stdout, "convert", "--active", "-f", "-").has(t, 0)
	if strings.Contains(there.stdout, "paused") || strings.Contains(back.stdout, "ClusterAPI") {
		t.Fatal(there.stdout, back.stdout)
	}
}

func TestARefusalFailsTheCommandAndTheRestIsStillPrinted(t *testing.T) {
	got := keelson(t, "", "convert", "-f", machineExamples+"aws-control-plane-export.yaml", "-f", machineExamples+"aws-gpu-autoscaler.yaml").
		has(t, 1, "aws-control-plane-export.yaml: Machine/avocet-w8r5j-master-1: metadata.ownerReferences", "MachineTaintPropagation", "passed over MachineAutoscaler")
	if !strings.Contains(got.stdout, "egret") || strings.Contains(got.stdout, "avocet") {
		t.Fatal(got.stdout)
	}
}

func TestAMachineConvertsWithoutItsSet(t *testing.T) {
	owned := strings.NewReplacer("kind: ControlPlaneMachineSet", "kind: MachineSet", "machine.openshift.io/v1\n", "machine.openshift.io/v1beta1\n").
		Replace(machineExample(t, "aws-control-plane-export.yaml"))
	there := keelson(t, owned, "convert", "-f", "-").has(t, 0)
	if back := keelson(t, there.stdout, "convert", "-f", "-").has(t, 0); !strings.Contains(there.stdout, "set-name: cluster") || !strings.Contains(back.stdout, "avocet-w8r5j-ext") {
		t.Fatal(there.stdout, back.stdout)
	}
}

func TestTheClusterIsNamedByAFlagOrAnInfrastructure(t *testing.T) {
	unlabelled := strings.ReplaceAll(machineExample(t, "aws-spot-empty-options.yaml"), "cluster-api-cluster:", "other:")
	keelson(t, unlabelled, "convert", "-f", "-").has(t, 1, "--cluster-name")
	const infrastructure = "\n---\n{apiVersion: config.openshift.io/v1, kind: Infrastructure, metadata: {name: cluster}, status: {infrastructureName: named, platformStatus: {type: AWS, aws: {region: us-west-2}}}}"
	for _, got := range []outcome{keelson(t, unlabelled, "convert", "-f", "-", "--cluster-name=named"), keelson(t, unlabelled+infrastructure, "convert", "-f", "-")} {
		if !strings.Contains(got.has(t, 0).stdout, "clusterName: named") {
			t.Fatal(got.stdout)
		}
	}
	keelson(t, unlabelled+strings.Replace(infrastructure, "us-west-2", "eu-west-1", 1), "convert", "-f", "-").has(t, 1, "placement.region")
}

func TestBrokenInputNamesItsCause(t *testing.T) {
	plain := machineExample(t, "aws-spot-empty-options.yaml")
	for cause, broken := range map[string]string{
		`"replicas" already defined`:       strings.Replace(plain, "  replicas: 1", "  replicas: 1\n  replicas: 2", 1),
		`spec.replicas: must be a number`:  strings.Replace(plain, "replicas: 1", "replicas: ${COUNT}", 1),
		"document 1: cannot be parsed":     strings.Replace(plain, "  replicas", "\treplicas", 1),
		"has a no-break space":             strings.Replace(plain, "kind: MachineSet", "kind:\u00a0MachineSet", 1),
		"with other content":               plain + "\n---\n" + strings.Replace(plain, "replicas: 1", "replicas: 2", 1),
		"holds no Machine":                 "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}",
		"not the name of a kind":           strings.Replace(plain, "kind: MachineSet", "kind: machineset", 1),
		"metadata.name: a lowercase":       strings.Replace(plain, "  name: plover", "  name: Plover", 1),
		"write it as 2026-01-31T09:30:00Z": strings.Replace(plain, "  name: plover", "  creationTimestamp: 2026-03-04 10:00:00\n  name: plover", 1),
		"not a Kubernetes object":          "just: text",
		`duplicate field "kind"`:           `{"kind": "Machine", "kind": "MachineSet"}`,
		`\x1b[31m`:                         strings.Replace(plain, "kind: AWSMachineProviderConfig", `kind: "\e[31m"`, 1),
	} {
		if got := keelson(t, broken, "convert", "-f", "-").has(t, 1, cause); got.stdout != "" {
			t.Errorf("%s: printed %s", cause, got.stdout)
		}
	}
}

func TestAFolderMayHoldOtherFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"set.YML": machineExample(t, "aws-list-export.yaml"), "values.yaml": "replicas: 3", "README.md": "\t:", ".swap.yaml": "\t:"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := keelson(t, "", "convert", "-f", dir).has(t, 0); got.stderr != "" || strings.Count(got.stdout, "\nkind: MachineSet") != 2 {
		t.Fatal(got.stderr, got.stdout)
	}
}

func TestWrongUsageExitsWithTwo(t *testing.T) {
	for _, args := range []string{"convert", "convert -f x -o xml", "nonsense", "run --controllers=nonsense", "run --controllers=-machines", "run --workers=0", "version extra"} {
		keelson(t, "", strings.Fields(args)...).has(t, 2, "--help")
	}
	keelson(t, "", "convert", "-f", "no-such-file").has(t, 1, "no-such-file")
}

func TestAVariableStandsInForAFlag(t *testing.T) {
	t.Setenv("KEELSON_CONTROLLERS", "from-variable")
	keelson(t, "", "run").has(t, 2, "from-variable")
	keelson(t, "", "run", "--controllers=from-flag").has(t, 2, "from-flag")
}
