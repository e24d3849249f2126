package config_test

import (
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	controlplanev1 "github.com/openshift/api/openshiftcontrolplane/v1"
	"pgregory.net/rapid"

	"github.com/keelson-operator/keelson/internal/apiserver/config"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestLaterLayersWinAndTheResultGainsNoZeroValues(t *testing.T) {
	merged, found := config.Merge([]controlplanev1.OpenShiftAPIserverName{"build.openshift.io"},
		[]byte(`{"storageConfig": {"urls": ["a", "b"]}, "routingConfig": {"subdomain": "observed"}, "workloadcontroller": {"proxy": {"NO_PROXY": "x"}}}`),
		[]byte(`{"storageConfig": {"urls": ["c"]}, "apiServerArguments": null}`))
	const want = `{"apiServerArguments":null,"apiServers":{"perGroupOptions":[{"disabledVersions":["v1"],"name":"build.openshift.io"}]},` +
		`"apiVersion":"openshiftcontrolplane.config.openshift.io/v1","kind":"OpenShiftAPIServerConfig",` +
		`"routingConfig":{"subdomain":"observed"},"servingInfo":{"bindNetwork":"tcp"},"storageConfig":{"urls":["c"]}}`
	if string(merged.JSON) != want || len(found) > 0 || merged.Proxy["NO_PROXY"] != "x" {
		t.Errorf("got %s with proxy %v and findings %q", merged.JSON, merged.Proxy, found)
	}
}

func TestAMalformedLayerIsRefusedByItsKey(t *testing.T) {
	for _, c := range []struct{ observed, overrides, field string }{
		{`[]`, ``, "spec.observedConfig"},
		{`{"routingConfig": {"subdomain": 5}}`, ``, "spec.observedConfig.routingConfig.subdomain"},
		{`{"workloadcontroller": {"proxy": {"NO_PROXY": ["a"]}}}`, ``, "spec.observedConfig.workloadcontroller.proxy[NO_PROXY]"},
		{`{"workloadcontroller": {"proxy": {"BASH_ENV": "$(id)"}}}`, ``, "spec.observedConfig.workloadcontroller.proxy[BASH_ENV]"},
		{`{"workloadcontroller": {"proxy": {"POD_NAME": "a"}}}`, ``, "spec.observedConfig.workloadcontroller.proxy[POD_NAME]"},
		{``, `"text"`, "spec.unsupportedConfigOverrides"},
		{``, `{"apiServerArguments": {"v": [2]}}`, "spec.unsupportedConfigOverrides.apiServerArguments[v][0]"},
		{``, `{"kind": "OpenShiftAPIServerConfig"}`, "spec.unsupportedConfigOverrides.apiVersion"},
		{``, `{"apiVersion": "openshiftcontrolplane.config.openshift.io/v1", "kind": "Other"}`, "spec.unsupportedConfigOverrides.kind"},
		{``, `{"storageConfig": null}`, "spec.unsupportedConfigOverrides.storageConfig.urls"},
		{``, `{"servingInfo": {"bindNetwork": "udp"}}`, "spec.unsupportedConfigOverrides.servingInfo.bindNetwork"},
	} {
		_, found := config.Merge(nil, []byte(c.observed), []byte(c.overrides))
		if refusals := found.Only(finding.Refusal); len(refusals) != 1 || refusals[0].Field != c.field {
			t.Errorf("%s%s: want one refusal of %s, got %q", c.observed, c.overrides, c.field, found)
		}
	}
}

func TestAMistypedKeyIsReportedAndEveryKeyIsExplained(t *testing.T) {
	merged, found := config.Merge(nil,
		[]byte(`{"routingConfig": {"subdomain": "a"}, "workloadcontroller": {"proxy": {"HTTP_PROXY": "http://user:password@proxy"}}}`),
		[]byte(`{"routingConfig": {"subDomain": "b"}, "servingInfo": {"bindNetwork": "tcp6"}}`))
	if len(found) != 1 || found.Refused() || found[0].Field != "spec.unsupportedConfigOverrides.routingConfig.subDomain" {
		t.Errorf("the findings are %q", found)
	}
	lines := merged.Explain()
	for _, want := range []string{
		"apiServerArguments.audit-log-format: set by defaults",
		"apiServers.perGroupOptions: set by capabilities",
		"routingConfig.subdomain: set by spec.observedConfig",
		"servingInfo.bindNetwork: set by spec.unsupportedConfigOverrides",
		"routingConfig.subDomain: dropped from spec.unsupportedConfigOverrides",
		"workloadcontroller.proxy.HTTP_PROXY: dropped from spec.observedConfig, and set in the pods' environment",
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("the explanation lacks %q: %q", want, lines)
		}
	}
	if strings.Contains(strings.Join(lines, ""), "password") {
		t.Errorf("the explanation shows a value: %q", lines)
	}
}

func TestEachArgumentComesUnchangedFromTheLastLayerThatSetsIt(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"a\u0085b", "\x7f", "yes", "1e3", "a: b", "\u2028", "\ufffe"}))
	arguments := rapid.MapOf(rapid.StringMatching(`[a-d]`), rapid.SliceOfN(text, 1, 3))
	layer := func(values map[string][]string) []byte {
		return jsondoc.Encode(map[string]map[string][]string{"apiServerArguments": values})
	}
	rapid.Check(t, func(t *rapid.T) {
		observed, overrides := arguments.Draw(t, "observed"), arguments.Draw(t, "overrides")
		merged, found := config.Merge(nil, layer(observed), layer(overrides))
		if len(found) > 0 {
			t.Fatal(found)
		}
		for _, name := range []string{"a", "b", "c", "d"} {
			want, origin := overrides[name], config.Overrides
			if want == nil {
				want, origin = observed[name], config.Observation
			}
			got, gotOrigin := merged.APIServerArguments[name], merged.Origins()["apiServerArguments."+name]
			if !reflect.DeepEqual(got, want) || want != nil && gotOrigin != origin {
				t.Fatalf("%s is %q from %s, not %q from %s", name, got, gotOrigin, want, origin)
			}
		}
	})
}
