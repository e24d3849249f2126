// Package config merges the layers of the OpenShift API server's configuration.
package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	controlplanev1 "github.com/openshift/api/openshiftcontrolplane/v1"
	"github.com/openshift/library-go/pkg/operator/resource/resourcemerge"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// The layers, from the weakest to the strongest. The last two are fields of the OpenShiftAPIServer.
const (
	Defaults     = "defaults"
	Capabilities = "capabilities"
	Observation  = "spec.observedConfig"
	Overrides    = "spec.unsupportedConfigOverrides"
)

// EncryptionArgument is the key in apiServerArguments that names the file of encryption keys.
const EncryptionArgument = "encryption-provider-config"

const (
	apiVersion = "openshiftcontrolplane.config.openshift.io/v1"
	kind       = "OpenShiftAPIServerConfig"
)

const defaults = `{
  "apiVersion": "` + apiVersion + `",
  "kind": "` + kind + `",
  "storageConfig": {"urls": ["https://etcd.openshift-etcd.svc:2379"]},
  "servingInfo": {"bindNetwork": "tcp"},
  "apiServerArguments": {
    "audit-log-format": ["json"],
    "audit-log-maxbackup": ["10"],
    "audit-log-maxsize": ["100"],
    "audit-log-path": ["/var/log/openshift-apiserver/audit.log"],
    "audit-policy-file": ["/var/run/configmaps/audit/policy.yaml"],
    "etcd-healthcheck-timeout": ["9s"],
    "etcd-readycheck-timeout": ["9s"],
    "shutdown-delay-duration": ["50s"],
    "shutdown-send-retry-after": ["true"]
  }
}`

// Observed is spec.observedConfig: the server's configuration, and a part that is for its pods.
type Observed struct {
	controlplanev1.OpenShiftAPIServerConfig `json:",inline"`

	Workload struct {
		Proxy map[string]string `json:"proxy"`
	} `json:"workloadcontroller"`
}

// DecodeObserved names every key that is malformed or unknown.
func DecodeObserved(raw []byte) (observed Observed, found finding.List) {
	at := found.At(Observation)
	decode(raw, &observed, at)
	for name := range observed.Workload.Proxy {
		// The server is started by a shell, which would run what a variable such as BASH_ENV holds.
		if len(validation.IsEnvVarName(name)) > 0 || !strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			at.Child("workloadcontroller.proxy").Key(name).Refuse(finding.InvalidValue, "this cannot be the name of a proxy variable", "remove it")
		}
	}
	return observed, found
}

func decode[T any](raw []byte, target *T, at finding.Field) {
	if !jsondoc.Decode(raw, target, jsondoc.ExactCase, at) {
		return
	}
	fields := jsondoc.Lenient[jsondoc.Fields](raw)
	if fields["apiVersion"] == nil && fields["kind"] == nil {
		return
	}
	for name, want := range map[string]string{"apiVersion": apiVersion, "kind": kind} {
		if jsondoc.Lenient[string](fields[name]) != want {
			at.Child(name).Refuse(finding.InvalidValue, "must be "+want, "set both apiVersion and kind, or neither")
		}
	}
}

// Merged is the configuration that the server reads.
type Merged struct {
	controlplanev1.OpenShiftAPIServerConfig
	// JSON is compact and has sorted keys, so equal content gives equal bytes.
	JSON json.RawMessage
	// Proxy holds the pods' proxy variables.
	Proxy map[string]string

	layers []layer
}

type layer struct {
	name string
	json []byte
}

// Merge lays the four layers over each other. Maps merge by key; lists, scalars and null replace.
func Merge(disabled []controlplanev1.OpenShiftAPIserverName, observed, overrides []byte) (Merged, finding.List) {
	decoded, found := DecodeObserved(observed)
	decode(overrides, &controlplanev1.OpenShiftAPIServerConfig{}, found.At(Overrides))
	if found.Refused() {
		return Merged{}, found
	}
	merged := Merged{Proxy: decoded.Workload.Proxy, layers: []layer{
		{Defaults, []byte(defaults)}, {Capabilities, capabilities(disabled)}, {Observation, observed}, {Overrides, overrides},
	}}
	var err error
	if merged.JSON, err = mergeAndPrune(merged.layers); err != nil {
		found.At("spec").Refuse(finding.InvalidValue, "observedConfig and unsupportedConfigOverrides cannot be merged: "+err.Error(), "")
		return Merged{}, found
	}
	merged.OpenShiftAPIServerConfig = jsondoc.Lenient[controlplanev1.OpenShiftAPIServerConfig](merged.JSON)
	if len(merged.StorageConfig.URLs) == 0 {
		found.At(Overrides+".storageConfig.urls").Refuse(finding.MissingValue, "this leaves the server without etcd", "remove the override")
	}
	if networks := []string{"tcp", "tcp4", "tcp6"}; !slices.Contains(append(networks, ""), merged.ServingInfo.BindNetwork) {
		const key = "servingInfo.bindNetwork"
		found.At(merged.Origins()[key]+"."+key).RefuseValue(merged.ServingInfo.BindNetwork, networks...)
	}
	return merged, found
}

func mergeAndPrune(layers []layer) ([]byte, error) {
	var documents [][]byte
	for _, layer := range layers {
		if !IsEmpty(layer.json) {
			documents = append(documents, layer.json)
		}
	}
	merged, err := resourcemerge.MergeProcessConfig(nil, documents...)
	if err != nil {
		return nil, err
	}
	// Pruning reads the JSON as YAML.
	return resourcemerge.MergePrunedProcessConfig(&controlplanev1.OpenShiftAPIServerConfig{}, nil, jsondoc.Printable(merged))
}

// IsEmpty reports whether a layer sets nothing.
func IsEmpty(raw []byte) bool { return len(jsondoc.Lenient[jsondoc.Fields](raw)) == 0 }

func capabilities(disabled []controlplanev1.OpenShiftAPIserverName) []byte {
	// The API's own type would add an enabledVersions of null.
	type option struct {
		Name             controlplanev1.OpenShiftAPIserverName `json:"name"`
		DisabledVersions []string                              `json:"disabledVersions"`
	}
	options := []option{}
	for _, group := range disabled {
		options = append(options, option{group, []string{"v1"}})
	}
	return fmt.Appendf(nil, `{"apiServers": {"perGroupOptions": %s}}`, jsondoc.Encode(options))
}

// Origins gives, for each key of the result, the layer that set it.
func (m Merged) Origins() map[string]string {
	origins := map[string]string{}
	for _, key := range keys(m.JSON) {
		origins[key] = ""
	}
	for _, layer := range m.layers {
		for _, key := range keys(layer.json) {
			if _, kept := origins[key]; kept {
				origins[key] = layer.name
			}
		}
	}
	// An object whose keys were all dropped is left empty, and no layer set that.
	maps.DeleteFunc(origins, func(_, layer string) bool { return layer == "" })
	return origins
}

// Explain says which layer set each key, and which keys were dropped. It gives no values: a proxy's URL may hold a password.
func (m Merged) Explain() []string {
	origins := m.Origins()
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(origins)) {
		lines = append(lines, fmt.Sprintf("%s: set by %s", key, origins[key]))
	}
	for _, layer := range m.layers {
		for _, key := range keys(layer.json) {
			switch {
			case layer.name == Observation && strings.HasPrefix(key, "workloadcontroller.proxy."):
				lines = append(lines, fmt.Sprintf("%s: dropped from %s, and set in the pods' environment", key, layer.name))
			case origins[key] == "":
				lines = append(lines, fmt.Sprintf("%s: dropped from %s", key, layer.name))
			}
		}
	}
	return lines
}

func keys(raw []byte) []string { return jsondoc.Paths(jsondoc.Lenient[map[string]any](raw)) }
