package apiserver_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/test/controlplane"
)

func everythingSet(in *inputs) {
	endpoints := &corev1.ConfigMap{ObjectMeta: controlplane.Meta(apiserver.EtcdEndpoints), Data: map[string]string{
		"a": "fd00::1", "b": "10.0.0.2", "c": "192.0.2.200", "d": "2001:db8::1", "e": "etcd.example.com",
	}}
	endpoints.Annotations = map[string]string{"alpha.installer.openshift.io/etcd-bootstrap": "10.0.0.1"}
	with(endpoints, controlplane.EncryptionKeys("aescbc"))(in)
	in.Operator.Spec.ObservedConfig.Raw = []byte(`{"unknown": {"count": 9007199254740993}, "servingInfo": null}`)
	in.APIServer.Spec.TLSSecurityProfile = &configv1.TLSSecurityProfile{Type: configv1.TLSProfileCustomType, Custom: &configv1.CustomTLSProfile{
		TLSProfileSpec: configv1.TLSProfileSpec{MinTLSVersion: configv1.VersionTLS11, Ciphers: []string{"AES128-SHA", "ROT13"}},
	}}
	in.Image.Spec = configv1.ImageSpec{ExternalRegistryHostnames: []string{"spec"}, AllowedRegistriesForImport: []configv1.RegistryLocation{{DomainName: "quay"}}}
	in.Image.Status = configv1.ImageStatus{InternalRegistryHostname: "internal", ExternalRegistryHostnames: []string{"status"}, ImageStreamImportMode: "Legacy"}
	in.Ingress.Spec.AppsDomain = "apps"
	in.Project.Spec.ProjectRequestTemplate.Name = "template"
	in.Proxy.Spec.HTTPProxy, in.Proxy.Status.NoProxy = "not accepted yet", "local"
	in.FeatureGate.Status.FeatureGates[0].Enabled = []configv1.FeatureGateAttributes{{Name: "Z"}, {Name: "WatchList"}, {Name: "B"}}
	in.FeatureGate.Status.FeatureGates[0].Disabled = []configv1.FeatureGateAttributes{{Name: "A"}}
}

func TestEverySettingIsObservedAndUnknownKeysAreKept(t *testing.T) {
	observed, found := apiserver.Observe(fresh(everythingSet))
	const want = `{"apiServerArguments":{"encryption-provider-config":["/var/run/secrets/encryption-config/encryption-config"],` +
		`"feature-gates":["B=true","Z=true","A=false","WatchList=false"]},` +
		`"imagePolicyConfig":{"allowedRegistriesForImport":[{"domainName":"quay"}],"externalRegistryHostnames":["spec","status"],` +
		`"imageStreamImportMode":"Legacy","internalRegistryHostname":"internal"},` +
		`"projectConfig":{"projectRequestMessage":"","projectRequestTemplate":"openshift-config/template"},"routingConfig":{"subdomain":"apps"},` +
		`"servingInfo":{"cipherSuites":["TLS_RSA_WITH_AES_128_CBC_SHA"],"minTLSVersion":"VersionTLS11"},` +
		`"storageConfig":{"urls":["https://10.0.0.1:2379","https://10.0.0.2:2379","https://[fd00::1]:2379"]},` +
		`"unknown":{"count":9007199254740993},"workloadcontroller":{"proxy":{"NO_PROXY":"local"}}}`
	if string(observed) != want {
		t.Errorf("observed %s", observed)
	}
	for _, skipped := range []string{"192.0.2.200", "2001:db8::1", "etcd.example.com"} {
		reports(t, found, finding.Warning, apiserver.InvalidInput, skipped)
	}
	reports(t, found, finding.Warning, finding.DroppedField, "ROT13")
}

func TestKeysOutliveTheirSourceButNotTheirSetting(t *testing.T) {
	in := fresh(everythingSet)
	in.Operator.Spec.ObservedConfig.Raw, _ = apiserver.Observe(in)
	if again, _ := apiserver.Observe(in); again != nil {
		t.Errorf("a second look changed it to %s", again)
	}
	lost, found := apiserver.Observe(&inputs{Operator: in.Operator})
	if lost != nil {
		t.Errorf("without sources it became %s", lost)
	}
	reports(t, found, finding.Warning, finding.AssumedValue, "APIServer, Image, Ingress, Project, Proxy")

	unset, _ := apiserver.Observe(fresh(func(plain *inputs) { plain.Operator = in.Operator }))
	for key, stays := range map[string]bool{"imagePolicyConfig": false, "workloadcontroller": false, "projectRequestTemplate": false, "encryption-provider-config": true} {
		if strings.Contains(string(unset), key) != stays {
			t.Errorf("%s should stay: %t, in %s", key, stays, unset)
		}
	}
}

func TestAServerWithoutSettingsGetsSafeOnes(t *testing.T) {
	observed, _ := apiserver.Observe(fresh(func(in *inputs) { in.APIServer, in.FeatureGate = nil, nil }))
	for _, want := range []string{`"minTLSVersion":"VersionTLS12"`, `"feature-gates":["WatchList=false"]`} {
		if !strings.Contains(string(observed), want) {
			t.Errorf("%s lacks %s", observed, want)
		}
	}
}
