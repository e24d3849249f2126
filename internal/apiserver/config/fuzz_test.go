package config_test

import (
	"encoding/json"
	"testing"

	controlplanev1 "github.com/openshift/api/openshiftcontrolplane/v1"

	"github.com/keelson-operator/keelson/internal/apiserver/config"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/test/mutate"
)

const everyShape = `{
	"apiServerArguments": {"audit-log-maxsize": ["200"]}, "corsAllowedOrigins": ["//localhost"], "routingConfig": {"subdomain": "apps"},
	"storageConfig": {"urls": ["https://a"]}, "servingInfo": {"bindNetwork": "tcp6", "maxRequestsInFlight": 5, "namedCertificates": [{"names": ["a"]}]},
	"admission": {"pluginConfig": {"Quota": {"configuration": {"kind": "Any", "limit": 1}}}}, "imagePolicyConfig": {"allowedRegistriesForImport": [{"insecure": true}]}}`

func FuzzAMergeIsRefusedOrReadableAndKeepsTheOverrides(f *testing.F) {
	for i, value := range mutate.Values {
		for nth := range 8 {
			f.Add(uint16(3*nth+i), value, uint16(4*nth+i), value)
		}
	}
	f.Fuzz(func(t *testing.T, nthObserved uint16, observedValue string, nthOverride uint16, overrideValue string) {
		observed, overrides := mutate.Replace([]byte(everyShape), nthObserved, observedValue), mutate.Replace([]byte(everyShape), nthOverride, overrideValue)
		merged, found := config.Merge(nil, observed, overrides)
		if found.Refused() {
			return
		}
		if err := json.Unmarshal(merged.JSON, &controlplanev1.OpenShiftAPIServerConfig{}); err != nil || len(merged.Explain()) == 0 {
			t.Fatalf("the server cannot read %s: %v", merged.JSON, err)
		}
		if len(found) == 0 && !jsondoc.Contains(jsondoc.Lenient[any](merged.JSON), jsondoc.Lenient[any](overrides)) {
			t.Fatalf("with no finding,\n%s\nlacks some of\n%s", merged.JSON, overrides)
		}
	})
}
