package conformance_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/cli"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/test/cluster"
)

const examples = "../../examples/machines"

func convert(t *testing.T, stdin string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var out, findings strings.Builder
	code = cli.Execute(t.Context(), cli.Operator{}, append([]string{"keelson", "convert"}, args...), cli.Streams{In: strings.NewReader(stdin), Out: &out, Err: &findings})
	return out.String(), findings.String(), code
}

func TestEveryExampleConvertsBackAndForthOrNamesTheFlagThatItNeeds(t *testing.T) {
	needs := map[string]string{
		"azure-marketplace-plan.yaml": "--azure-subscription", "azure-ultra-data-disk.yaml": "--azure-subscription",
		"azure-windows.yaml": "--azure-subscription", "vsphere-tags-no-labels.yaml": "--cluster-name",
	}
	files, err := os.ReadDir(examples)
	cluster.Must(t, errors.Join(err, api.EnsureNamespaces(t.Context(), machine.DefaultManagedNamespace)))
	for _, file := range slices.DeleteFunc(files, func(f os.DirEntry) bool { return strings.HasPrefix(f.Name(), "aws-") }) {
		t.Run(file.Name(), func(t *testing.T) {
			args := []string{"-f", filepath.Join(examples, file.Name())}
			if flag := needs[file.Name()]; flag != "" {
				_, stderr, code := convert(t, "", args...)
				cluster.Must(t, cluster.Expect(code == 1 && strings.Contains(stderr, flag), "want a refusal that names %s, got %s", flag, stderr))
				args = append(args, flag, someID)
			}
			step := func(stdin string, args ...string) string {
				stdout, stderr, code := convert(t, stdin, args...)
				cluster.Must(t, cluster.Expect(code == 0, "exit %d: %s", code, stderr))
				return stdout
			}
			again := func(stdin string) string { return step(stdin, append([]string{"-f", "-"}, args[2:]...)...) }
			there := step("", append(args, "-o", "json")...)
			back := step(there, "-f", "-")
			if second := again(again(back)); second != back {
				t.Errorf("%s\nbecomes\n%s", back, second)
			}
			for _, item := range jsondoc.Lenient[unstructured.UnstructuredList]([]byte(there)).Items {
				cluster.Must(t, api.Create(t.Context(), &item, client.DryRunAll, client.FieldValidation(metav1.FieldValidationStrict)))
			}
			cluster.Must(t, cluster.Expect(strings.Contains(there, infra.Group+"/v1"), "no provider's object in %s", there))
		})
	}
}

func TestExamplesKeepWhatTheirAuthorsMeant(t *testing.T) {
	for file, texts := range map[string][]string{
		"gcp-bare-image-name.yaml":          {"projects/ibis-platform/global/images/ibis-g5t9r-rhcos-image"},
		"gcp-gpu-restart-policy.yaml":       {"zones/us-west1-b/acceleratorTypes/nvidia-tesla-t4"},
		"powervs-v1alpha1-field-names.yaml": {"memoryGiB: 16", "systemType: e980", "processorType: Shared", `processors: "0.5"`},
		"vsphere-static-ip.yaml":            {"ip=198.51.100.37::198.51.100.1:255.255.255.0:::none", "nameserver=198.51.100.2", "resourcePool: /north/host/general/Resources"},
	} {
		stdout, stderr, _ := convert(t, "", "-f", filepath.Join(examples, file))
		for _, text := range texts {
			if !strings.Contains(stdout, text) {
				t.Errorf("%s lacks %s:\n%s%s", file, text, stdout, stderr)
			}
		}
	}
}

func TestAVetoRefusesOnlyTheRunningForm(t *testing.T) {
	for active, want := range map[string]int{"--active=false": 0, "--active": 1} {
		if _, stderr, code := convert(t, "", active, "-f", filepath.Join(examples, "baremetal-empty-addresses.yaml")); code != want || !strings.Contains(stderr, "running host") {
			t.Errorf("%s exits %d: %s", active, code, stderr)
		}
	}
}
