// Package adapter is what the platform adapters share: reading and writing the
// two documents, reporting the fields that one API lacks, and status. That leaves
// each adapter with a flat mapping between two structs.
package adapter

import (
	"cmp"
	"encoding/json"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
)

// Of makes a machine.Platform of a mapping between Config, a providerSpec, and Spec, an InfraMachine's spec.
type Of[Config, Spec any] struct {
	// Facts are the Traits, but for CAPIOnlyFields, which follow from CAPIOnly.
	Facts machine.Traits
	// APIVersion is the one that a generated providerSpec has. Any is read.
	APIVersion string
	// CredentialsSecret is the only one that a providerSpec may name, and is empty if it has no such field.
	CredentialsSecret corev1.SecretReference
	// UserDataField is the providerSpec's name for userDataSecret, if it has another.
	UserDataField string

	MAPIOnly, CAPIOnly Gaps
	Status

	// Upgrade, if there is one, rewrites retired forms before a providerSpec is decoded.
	Upgrade func(providerSpec json.RawMessage, at finding.Field) json.RawMessage
	// Defaults, if there are any, spells out what the provider's CRD, webhook and controller assume.
	Defaults func(*Spec)

	Forward func(*Config, *Forward) Spec
	Back    func(*Spec, *Back) Config
	Cluster func(*Config, machine.ClusterSource, finding.Field) machine.ClusterObjects
}

// Traits implements machine.Platform.
func (a *Of[Config, Spec]) Traits() machine.Traits {
	traits := a.Facts
	traits.CAPIOnlyFields = a.CAPIOnly.forbidden()
	return traits
}

// Normalize implements machine.Platform.
func (a *Of[Config, Spec]) Normalize(raw json.RawMessage) json.RawMessage {
	if jsondoc.Stalls[Spec](raw, jsondoc.AnyCase) {
		return raw
	}
	return jsondoc.Encode(a.withDefaults(jsondoc.Lenient[Spec](raw)))
}

func (a *Of[Config, Spec]) withDefaults(spec Spec) Spec {
	if a.Defaults != nil {
		a.Defaults(&spec)
	}
	return spec
}

func (a *Of[Config, Spec]) decode(raw json.RawMessage, at finding.Field) (*Config, bool) {
	if a.Upgrade != nil {
		raw = a.Upgrade(raw, at)
	}
	config := new(Config)
	return config, jsondoc.Decode(raw, config, jsondoc.AnyCase, at)
}

func (a *Of[Config, Spec]) userDataField() string { return cmp.Or(a.UserDataField, "userDataSecret") }

// ToCAPI implements machine.Platform.
func (a *Of[Config, Spec]) ToCAPI(from machine.MAPIInstance, known machine.Cluster, fields machine.Fields) machine.CAPIInstance {
	at := fields.Spec
	config, ok := a.decode(from.ProviderSpec, at)
	if !ok {
		return machine.CAPIInstance{}
	}
	// Encoded again, every key has its proper case.
	written := jsondoc.Tree(config)
	a.MAPIOnly.cut(written, at, "Cluster API")
	Gaps{{Path: "metadata"}}.cut(written, at, "Cluster API")
	if kind, _ := written["kind"].(string); kind != "" && kind != a.Facts.ProviderSpecKind {
		at.Child("kind").RefuseValue(kind, a.Facts.ProviderSpecKind)
	}
	if name := secretName(written, "credentialsSecret", at); name != "" && name != a.CredentialsSecret.Name {
		at.Child("credentialsSecret.name").Refuse(finding.UnsupportedField, "Cluster API has one identity for the whole cluster", "use "+a.CredentialsSecret.Name)
	}

	f := &Forward{MAPIInstance: from, Cluster: known, At: at}
	spec := a.withDefaults(a.Forward(config, f))
	return machine.CAPIInstance{
		Spec: jsondoc.Encode(spec), Name: from.Name, ControlPlane: from.ControlPlane, UserDataSecret: secretName(written, a.userDataField(), at),
		FailureDomain: f.FailureDomain, ClusterSpec: f.ClusterSpec, Veto: f.veto,
	}
}

func secretName(providerSpec map[string]any, field string, at finding.Field) string {
	secret := jsondoc.Lenient[corev1.SecretReference](jsondoc.Encode(providerSpec[field]))
	CheckNamespace(secret, at.Child(field))
	return secret.Name
}

// CheckNamespace warns of a Secret that is not beside its Machine.
func CheckNamespace(secret corev1.SecretReference, at finding.Field) {
	if secret.Namespace != "" && secret.Namespace != machine.DefaultMAPIManagedNamespace {
		at.Child("namespace").Warn(finding.DroppedField, "Cluster API reads Secrets from its own namespace only", "keep the Secret beside the Machine")
	}
}

// ToMAPI implements machine.Platform.
func (a *Of[Config, Spec]) ToMAPI(from machine.CAPIInstance, known machine.Cluster, fields machine.Fields) machine.MAPIInstance {
	raw := from.Spec
	if tree := jsondoc.Tree(raw); tree != nil {
		a.CAPIOnly.cut(tree, fields.Spec, "the Machine API")
		raw = jsondoc.Encode(tree)
	}
	var spec Spec
	if !jsondoc.Decode(raw, &spec, jsondoc.ExactCase, fields.Spec) {
		return machine.MAPIInstance{}
	}
	b := &Back{CAPIInstance: from, Cluster: known, At: fields.Spec, AtCluster: fields.Cluster, ProviderID: providerIDOf(raw)}
	written := jsondoc.Tree(a.Back(new(a.withDefaults(spec)), b))
	written["apiVersion"], written["kind"] = a.APIVersion, a.Facts.ProviderSpecKind
	if a.CredentialsSecret.Name != "" {
		written["credentialsSecret"] = a.CredentialsSecret
	}
	if from.UserDataSecret != "" {
		written[a.userDataField()] = corev1.SecretReference{Name: from.UserDataSecret}
	}
	return machine.MAPIInstance{
		ProviderSpec: jsondoc.Encode(written), ProviderID: b.ProviderID, Name: from.Name, ControlPlane: from.ControlPlane,
		InstanceType: b.InstanceType, Region: b.Region, Zone: b.Zone,
	}
}

func providerIDOf(spec json.RawMessage) string {
	return jsondoc.Lenient[struct {
		ProviderID string `json:"providerID"`
	}](spec).ProviderID
}

// InfraCluster implements machine.Platform.
func (a *Of[Config, Spec]) InfraCluster(from machine.ClusterSource, at finding.Field) machine.ClusterObjects {
	config, ok := a.decode(from.ControlPlane, at)
	if !ok {
		return machine.ClusterObjects{}
	}
	return a.Cluster(config, from, at)
}

// ReadyCluster is an InfraCluster whose network and load balancers exist already.
func ReadyCluster[Spec any](spec Spec) machine.ClusterObjects {
	return machine.ClusterObjects{Body: infra.Body{Spec: jsondoc.Encode(spec), Status: json.RawMessage(`{"ready":true}`)}}
}

// Credential returns one value of the cluster's credentials. A refusal names the key, never a value.
func Credential(from machine.ClusterSource, secret, key string, at finding.Field) []byte {
	if len(from.Credentials[key]) == 0 {
		at.Refuse(finding.MissingValue, fmt.Sprintf("the provider's identity needs the key %s of Secret %s", key, secret), "add it")
	}
	return from.Credentials[key]
}

// PlatformStatus returns an Infrastructure's, which may be nil.
func PlatformStatus(infrastructure *configv1.Infrastructure) configv1.PlatformStatus {
	if infrastructure == nil {
		return configv1.PlatformStatus{}
	}
	return Value(infrastructure.Status.PlatformStatus)
}
