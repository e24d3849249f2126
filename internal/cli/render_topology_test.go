package cli_test

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestClustersOfBothVersionsAreRendered(t *testing.T) {
	for file, test := range map[string]struct {
		code           int
		stdout, stderr []string
	}{
		"v1beta1-managed-pools-only":      {stdout: []string{"nodePoolName: skerry-core", "team: data", "spot: true", "location: europe-north1"}},
		"v1beta1-one-template-two-roles":  {stdout: []string{"instanceType: m6i.xlarge", "instanceType: c6i.4xlarge", "node-1.33.4-batch", `read-only-port: "0"`}},
		"v1beta2-create-list-then-append": {stdout: []string{"port: 6443", "CLUSTER=yard/hull-seven", "Managed node {{ local_hostname }}"}},
		"v1beta2-external-between-inline": {stdout: []string{"origin: catalogue/lighthouse", "example.org/fleet: north"}, stderr: []string{"partial [NotEvaluated]", "vendorConfig"}},
		"v1beta2-half-migrated-broken":    {code: 1, stderr: []string{"[RefusedByClusterAPI]", "v1beta1, but the template is controlplane.cluster.x-k8s.io/v1beta2", "extraArgs is a list"}},
	} {
		stdout, stderr, code := render(t, "", "-f", "testdata/topology/"+file+".yaml")
		for text, parts := range map[*string][]string{&stdout: test.stdout, &stderr: test.stderr} {
			if len(parts) == 0 && *text != "" || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(*text, part) }) {
				t.Errorf("%s: want %q in:\n%s", file, parts, *text)
			}
		}
		if code != test.code {
			t.Errorf("%s: exit code %d", file, code)
		}
	}
}

func TestTheOrderOfAClustersInputsMakesNoDifference(t *testing.T) {
	text, err := os.ReadFile("testdata/topology/v1beta1-one-template-two-roles.yaml")
	if err != nil {
		t.Fatal(err)
	}
	documents := strings.Split(string(text), "---\n")
	slices.Reverse(documents)
	want, _, _ := render(t, string(text), "-f", "-", "--default-namespace=team")
	if got, stderr, _ := render(t, strings.Join(documents, "---\n"), "-f", "-", "--default-namespace=team"); got != want || !strings.Contains(got, "namespace: team") {
		t.Errorf("got:\n%s%s\nwant:\n%s", got, stderr, want)
	}
}

// Other output would replace the machines of every Cluster that uses a library, at Keelson's upgrade.
func TestALibrarysOutputNeverChanges(t *testing.T) {
	want, err := os.ReadFile("testdata/topology/example.golden")
	if err != nil {
		t.Fatal(err)
	}
	if got, stderr, _ := render(t, "", "-f", "../../examples/topology"); got != string(want) || stderr != "" {
		t.Errorf("got:\n%s%s", got, stderr)
	}
}
