package cli_test

import (
	"context"
	"encoding/base64"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/cli"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// use is a command with input that it acts on.
type use struct {
	args []string
	// kind is one that it needs, and number a field of the input that holds one.
	kind, number string
	text         string
}

func (u use) run(t *testing.T, text string, more ...string) outcome {
	t.Helper()
	return keelson(t, text, slices.Concat(u.args, []string{"-f", "-"}, more)...)
}

func forEachUse(t *testing.T, test func(*testing.T, use)) {
	for pattern, u := range map[string]use{
		"machines/aws-list-export.yaml":        {args: []string{"convert"}, kind: "MachineSet", number: "replicas"},
		"machines/aws-spot-empty-options.yaml": {args: []string{"plan", "-o", "json"}, kind: "MachineSet", number: "replicas"},
		"edge/signage.yaml":                    {args: []string{"render", "--explain"}, kind: "NodeGroup", number: "replicas"},
		"mesh/federation.yaml":                 {args: []string{"render", "--explain"}, kind: "Mesh"},
		"apiserver/*":                          {args: []string{"render", "--explain"}, kind: "ClusterVersion", number: "replicas"},
		"topology/*":                           {args: []string{"render", "--explain"}, kind: "PatchLibrary", number: "replicas"},
	} {
		paths, _ := filepath.Glob("../../examples/" + pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			u.text += string(text) + "---\n"
		}
		t.Run(u.args[0]+" "+u.kind, func(t *testing.T) { test(t, u) })
	}
}

// exported returns the objects as a List that has been through an API server.
func exported(text string) string {
	documents, _ := manifest.Read([]string{manifest.Stdin}, strings.NewReader(text))
	var items []map[string]any
	for _, d := range documents {
		item := jsondoc.Tree(d.JSON)
		maps.Copy(item["metadata"].(map[string]any), map[string]any{
			"resourceVersion": "7", "generation": 2, "creationTimestamp": "2025-01-02T03:04:05Z",
			"managedFields": []any{map[string]any{"manager": "kubectl", "fieldsV1": map[string]any{"f:spec": map[string]any{}}}},
		})
		items = append(items, item)
	}
	return string(jsondoc.Encode(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}))
}

func TestEveryCommandGivesTheSameResultHoweverAFileIsSaved(t *testing.T) {
	forEachUse(t, func(t *testing.T, u use) {
		want := u.run(t, u.text).has(t, 0)
		wide, _ := textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewEncoder().String(strings.ReplaceAll(u.text, "\n", "\r\n"))
		for name, saved := range map[string]string{"PowerShell": wide, "an export": exported(u.text), "twice": u.text + u.text} {
			if got := u.run(t, saved); got != want || got.stdout == "" {
				t.Errorf("%s gives %v, want %v", name, got, want)
			}
		}
	})
}

func TestEveryCommandNamesTheFileAndTheCauseOfBrokenInput(t *testing.T) {
	forEachUse(t, func(t *testing.T, u use) {
		u.run(t, strings.Replace(u.text, "kind: "+u.kind+"\n", "kind: "+strings.ToUpper(u.kind)+"\n", 1)).
			has(t, 1, "error: standard input: "+strings.ToUpper(u.kind), "write it as "+u.kind)
		u.run(t, u.text+"\ta: b").has(t, 1, "error: standard input: document ", "found a tab")
		for _, nothing := range []string{"", "# notes\n---\n", "{apiVersion: v1, kind: List, items: []}", "{apiVersion: v1, kind: Pod}"} {
			u.run(t, nothing).has(t, 1, "the input holds no")
		}
		if u.number != "" {
			unfilled := regexp.MustCompile(`(?m)( `+u.number+`): \d+$`).ReplaceAllString(u.text, "$1: $${COUNT}")
			u.run(t, unfilled).has(t, 1, "error: standard input: ", u.number+": must be a number", `not "${COUNT}"`)
		}
	})
}

func TestAnObjectThatIsNotKeelsonsToRenderIsNothingToActOn(t *testing.T) {
	for _, text := range []string{
		"{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: classless}}",
		`{apiVersion: mesh.open-cluster-management.io/v1alpha1, kind: Mesh, metadata: {name: found, labels: {` + meshv1.DiscoveryLabel + `: "true"}}}`,
	} {
		keelson(t, text, "render", "-f", "-").has(t, 1, "that Keelson acts on")
	}
}

func TestPlanSaysWhichMachinesItLeavesOut(t *testing.T) {
	set := machineExample(t, "aws-gpu-autoscaler.yaml") + "\n---\n"
	keelson(t, set+"{apiVersion: machine.openshift/v1beta1, kind: Machine, metadata: {name: slip}}", "plan", "-f", "-").
		has(t, 0, "passed over Machine slip (machine.openshift/v1beta1)")
	keelson(t, set+"{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineSet, metadata: {name: twin}, spec: {replicas: some}}", "plan", "-f", "-").
		has(t, 1, "MachineSet/twin: spec.replicas: must be a number")
	keelson(t, set+"{apiVersion: machine.openshift.io/v1beta1, kind: Machine}", "plan", "-f", "-").has(t, 1, "document 3: Machine: metadata.name")
}

func TestAQuantityThatWouldTakeHoursToParseIsRefused(t *testing.T) {
	for _, amount := range []string{"1e-999999999", " 1E+999999999", "e999999999", strings.Repeat("9", 100) + "Gi"} {
		text := regexp.MustCompile(`memorySize: .*`).ReplaceAllString(machineExample(t, "nutanix-null-fields.yaml"), "memorySize: '"+amount+"'")
		keelson(t, text, "convert", "-f", "-").has(t, 1, "memorySize", "is not a quantity")
	}
}

func TestNoTextOfTheInputDrivesTheTerminal(t *testing.T) {
	const sequences = `\e]0;title\a\x9b2J\r\x7f`
	lastWord := regexp.MustCompile(`(?m)^([ -]*\w+: )([\w.-]+)$`)
	forEachUse(t, func(t *testing.T, u use) {
		inputs := []string{u.text + `{apiVersion: "` + sequences + `", kind: Pod, metadata: {name: "` + sequences + `"}}`}
		for _, at := range lastWord.FindAllStringSubmatchIndex(u.text, -1) {
			inputs = append(inputs, u.text[:at[4]]+`"`+u.text[at[4]:at[5]]+sequences+`"`+u.text[at[5]:])
		}
		for i, text := range inputs {
			got := u.run(t, text, "-o", []string{"json", "yaml"}[i%2], "-f", "no\x1b[2Jfile")
			if u.args[0] == "plan" {
				got.stdout += u.run(t, text, "-o", "wide").stdout
			}
			if shown := got.stdout + got.stderr; !strings.Contains(shown, `no\x1b[2Jfile`) || strings.Contains(shown, "control characters") ||
				strings.ContainsFunc(shown, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
				t.Fatalf("%q", shown)
			}
		}
	})
}

func TestNoCommandShowsASecretsValue(t *testing.T) {
	const (
		marked = "hunter2hunter2"
		secret = "{apiVersion: v1, kind: Secret, metadata: {name: serving-cert, namespace: openshift-apiserver}, "
		app    = "{apiVersion: apps.kubeedge.io/v1alpha1, kind: EdgeApplication, metadata: {name: app, annotations: {keelson.dev/service-account: a}}, spec: {workloadTemplate: {manifests: "
	)
	encoded := base64.StdEncoding.EncodeToString([]byte(marked))
	forEachUse(t, func(t *testing.T, u use) {
		for _, body := range []string{
			"data: {tls.key: " + encoded + "}", "stringData: {tls.key: " + marked + "}", "data: {tls.key: " + marked + "!}", "data: " + marked, "stringData: {k: [" + marked + "]}",
			"stringData: {k: *" + marked + "}", "stringData: {k: !!int " + marked + "}", "stringData: {k: " + marked + ", k: " + marked + "}", `stringData: {k: "` + marked,
		} {
			// The last lacks its list, which puts the Secret where a message might quote it.
			for _, text := range []string{secret + body + "}", app + "[" + secret + body + "}]}}}", app + "{" + body + "}}}}"} {
				got := u.run(t, u.text+text)
				if shown := got.stdout + got.stderr; strings.Contains(shown, marked) || strings.Contains(shown, encoded) {
					t.Errorf("%s is shown in:\n%s", text, shown)
				}
			}
		}
	})
}

func TestASignalEndsACommandThatWaitsForInput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	in, open := io.Pipe()
	for _, command := range []string{"convert", "render"} {
		var stderr strings.Builder
		code := cli.Execute(ctx, cli.Operator{}, []string{"keelson", command, "-f", "-"}, cli.Streams{In: in, Out: io.Discard, Err: &stderr})
		outcome{code: code, stderr: stderr.String()}.has(t, 1, "interrupted")
	}
	_ = open.Close()
}
