package library_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"testing"

	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/yaml"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/topology/library"
	"github.com/keelson-operator/keelson/internal/topology/selector"
	"github.com/keelson-operator/keelson/test/classes"
)

// Other output replaces the machines of every Cluster that uses a library. If this fails after
// a change to Keelson, sprig, Go or the YAML reader, mend the change and leave the values alone.
func TestAnUpgradeChangesNoOutput(t *testing.T) {
	for template, want := range map[string]string{
		`{{ .site.port }}`:                                `6443`,
		`{{ .site.big }}`:                                 `1000000`,
		`n{{ .site.big }}`:                                `"n1e+06"`,
		`{{ .site.absent }}`:                              `"<no value>"`,
		`[1.30, no, 0755, 0x10, ~, 2001-01-01, "1"]`:      `[1.3,false,493,16,null,"2001-01-01","1"]`,
		`{{ .site | toJson | quote }}`:                    `"{\"big\":1000000,\"name\":\"North Pier\",\"port\":6443}"`,
		`{{ range $k, $v := .site }}{{ $k }}.{{ end }}`:   `"big.name.port."`,
		`{{ .site.name | snakecase }}`:                    `"north_pier"`,
		`{{ "north_pier" | camelcase }}`:                  `"NorthPier"`,
		`{{ .site.name | lower | title | b64enc }}`:       `"Tm9ydGggUGllcg=="`,
		`x{{ "abc" | sha256sum | trunc 8 }}`:              `"xba7816bf"`,
		`{{ div .site.port 10 }}`:                         `644`,
		`{{ divf 1 8 }}`:                                  `0.125`,
		`{{ merge (dict "a" 0) (dict "a" 1) | toJson }}`:  `{"a":1}`,
		`{{ list 2 1 2 | uniq | toJson }}`:                `[2,1]`,
		`{{ regexReplaceAll "(\\w+) " .site.name "$1" }}`: `"NorthPier"`,
		"|\n{{ \"a\\nb\" | indent 2 }}\n":                 `"a\nb\n"`,

		`{{ semverCompare ">=1.34" .builtin.machineDeployment.version }}`:           `true`,
		`{{ .builtin.cluster.name }}-{{ .builtin.machineDeployment.topologyName }}`: `"pier-web"`,
	} {
		stored := &topologyv1.PatchLibrary{}
		if err := yaml.UnmarshalStrict(fmt.Appendf(nil, `
variables: [{name: site, required: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
patches:
- name: p
  definitions:
  - selector: {apiVersion: p.io/v1, kind: MachineTemplate, matchResources: {machineDeploymentClass: {names: ["*"]}}}
    jsonPatches: [{op: add, path: /spec/template/spec/x, valueFrom: {template: %q}}]`, template), &stored.Spec); err != nil {
			t.Fatal(err)
		}
		compiled, found := library.Compile(t.Context(), stored)
		if compiled == nil {
			t.Fatalf("%s is no longer accepted: %s", template, found)
		}
		items := []hooksv1.GeneratePatchesRequestItem{classes.Worker("web", selector.WorkerInfrastructurePath, "p.io/v1", "MachineTemplate", "{}")}
		answers, found := compiled.Generate(t.Context(), classes.Request("", items, classes.Variable("site", `{"name": "North Pier", "port": 6443, "big": 1000000}`)))
		if len(answers) != 1 {
			t.Fatalf("%s gives no patch: %s", template, found)
		}
		var operations []struct{ Value any }
		var value any
		if err := errors.Join(json.Unmarshal(answers[0].Patch, &operations), json.Unmarshal([]byte(want), &value)); err != nil || !reflect.DeepEqual(operations[0].Value, value) {
			t.Errorf("%s gives %s, and has always given %s", template, answers[0].Patch, want)
		}
	}
}
