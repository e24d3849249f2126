// Package baremetal converts between BareMetalMachineProviderSpec and the kinds
// of Cluster API Provider Metal3 (CAPM3). It never lets CAPM3 adopt a running host.
package baremetal

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

// Platform is the bare-metal adapter.
var Platform = adapter.New(adapter.Of[ProviderSpec, machineSpec]{
	Facts: machine.Traits{
		Type:             configv1.BareMetalPlatformType,
		Kinds:            infra.KindsOf[machineSpec]("Metal3", "v1beta2"),
		ProviderSpecKind: "BareMetalMachineProviderSpec",
		Finalizer:        "metal3machine.infrastructure.cluster.x-k8s.io",
		MutableFields:    []string{"providerID", "image", "customDeploy", "hostSelector"},
	},
	APIVersion:    "baremetal.cluster.k8s.io/v1alpha1",
	UserDataField: "userData",
	CAPIOnly: slices.Concat(
		adapter.Refused("image.checksumType", "image.diskFormat", "dataTemplate", "metaData", "networkData", "automatedCleaningMode", "failureDomain"),
		adapter.Dropped("the Machine's bootstrap.dataSecretName overrides this", "userData")),
	Status:  adapter.Status{Initialization: true, NoReady: true, MaxAddresses: 32},
	Forward: toCAPI,
	Back:    toMAPI,
	Cluster: infraCluster,
})

func toCAPI(config *ProviderSpec, f *adapter.Forward) machineSpec {
	f.Veto(f.AtProviderID, "the provider cannot adopt a running host: it would claim and provision another, and rejects this Node's providerID", adapter.Replace)
	f.ClusterSpec = json.RawMessage("{}")
	return machineSpec{ProviderID: f.ProviderID, provisioning: config.checked(f.At)}
}

func toMAPI(spec *machineSpec, b *adapter.Back) ProviderSpec {
	if strings.HasPrefix(b.ProviderID, "metal3://") {
		b.At.Child("providerID").Refuse(finding.UnsupportedField, "the Machine API cannot adopt a host that Cluster API provisioned", "leave it with Cluster API")
	}
	return ProviderSpec{provisioning: spec.checked(b.At)}
}

// checked returns the fields in the form that both APIs take.
func (p provisioning) checked(at finding.Field) provisioning {
	if p.Image.URL == "" && p.CustomDeploy.Method == "" {
		at.Child("customDeploy").Refuse(finding.MissingValue, "a host needs customDeploy.method or image.url", "set one")
	}
	if _, err := url.ParseRequestURI(p.Image.URL); p.Image != (image{}) && err != nil {
		at.Child("image.url").Refuse(finding.InvalidValue, "this is not a URL", "")
	}
	at = at.Child("hostSelector.matchExpressions")
	expressions := adapter.Distinct(p.HostSelector.MatchExpressions, at, func(r requirement) string { return r.Key })
	p.HostSelector.MatchExpressions = adapter.Each(expressions, at, func(r requirement, at finding.Field) requirement {
		// Both providers ignore an operator's case.
		adapter.OneOf(strings.ToLower(adapter.Required(r.Operator, at.Child("operator"))), at.Child("operator"), "in", "notin", "exists", "!", "=", "==", "!=", "gt", "lt")
		return requirement{Key: adapter.Required(r.Key, at.Child("key")), Operator: r.Operator, Values: append([]string{}, r.Values...)}
	})
	if len(p.HostSelector.MatchLabels) == 0 {
		p.HostSelector.MatchLabels = nil
	}
	return p
}

func infraCluster(_ *ProviderSpec, from machine.ClusterSource, _ finding.Field) machine.ClusterObjects {
	return machine.ClusterObjects{Body: infra.Body{
		Spec:   jsondoc.Encode(clusterSpec{ControlPlaneEndpoint: from.Endpoint}),
		Status: json.RawMessage(`{"initialization":{"provisioned":true}}`),
	}}
}
