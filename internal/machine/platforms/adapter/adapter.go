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

// Of is a mapping between Config, a providerSpec, and Spec, an InfraMachine's spec.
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

// New makes a machine.Platform of a mapping.
func New[Config, Spec any](a Of[Config, Spec]) machine.Platform {
	a.Facts.CAPIOnlyFields = a.CAPIOnly.forbidden()
	a.MAPIOnly = append(a.MAPIOnly, Gap{Path: "metadata"})
	a.UserDataField = cmp.Or(a.UserDataField, "userDataSecret")
	if a.Defaults == nil {
		a.Defaults = func(*Spec) {}
	}
	return &a
}

// Traits implements machine.Platform.
func (a *Of[Config, Spec]) Traits() machine.Traits { return a.Facts }

// Normalize implements machine.Platform.
func (a *Of[Config, Spec]) Normalize(raw json.RawMessage) json.RawMessage {
	if jsondoc.Stalls[Spec](raw, jsondoc.AnyCase) {
		return raw
	}
	spec := jsondoc.Lenient[Spec](raw)
	a.Defaults(&spec)
	return jsondoc.Encode(&spec)
}

func (a *Of[Config, Spec]) decode(raw json.RawMessage, at finding.Field) (*Config, bool) {
	if a.Upgrade != nil {
		raw = a.Upgrade(raw, at)
	}
	config := new(Config)
	return config, jsondoc.Decode(raw, config, jsondoc.AnyCase, at)
}

// ToCAPI implements machine.Platform.
func (a *Of[Config, Spec]) ToCAPI(from machine.MAPIInstance, known machine.Cluster, fields machine.Fields) machine.CAPIInstance {
	at := fields.Spec
	f := &Forward{MAPIInstance: from, Cluster: known, At: at, AtProviderID: fields.ProviderID}
	// The usual providerSpec has no findings, and is decoded once.
	var strays finding.List
	config, ok := a.decode(from.ProviderSpec, strays.At(""))
	if len(strays) > 0 {
		a.decode(from.ProviderSpec, at)
	}
	if !ok {
		return machine.CAPIInstance{}
	}
	if len(strays) > 0 && from.ProviderID == "" {
		a.vetoUnknown(f)
	}
	written := viewOf(config)
	a.MAPIOnly.report(written, at, f)
	if kind := written.text("kind"); kind != "" && kind != a.Facts.ProviderSpecKind {
		at.Child("kind").RefuseValue(kind, a.Facts.ProviderSpecKind)
	}
	if name := secretName(written, "credentialsSecret", f); name != "" && name != a.CredentialsSecret.Name {
		at.Child("credentialsSecret.name").Refuse(finding.UnsupportedField, "Cluster API has one identity for the whole cluster", "use "+a.CredentialsSecret.Name)
	}
	userData := secretName(written, a.UserDataField, f)

	spec := a.Forward(config, f)
	a.Defaults(&spec)
	return machine.CAPIInstance{
		Spec: jsondoc.Encode(&spec), Name: from.Name, ControlPlane: from.ControlPlane, UserDataSecret: userData,
		FailureDomain: f.FailureDomain, ClusterSpec: f.ClusterSpec, Veto: f.veto,
	}
}

// vetoUnknown cannot tell a misspelt field from a newer one that the Machine API reads. An empty one says nothing either way.
func (a *Of[Config, Spec]) vetoUnknown(f *Forward) {
	var found finding.List
	a.decode(jsondoc.Encode(withoutUnset(jsondoc.Tree(f.ProviderSpec))), found.At(""))
	for _, unknown := range found {
		if unknown.Reason == finding.UnknownField {
			f.VetoNew(f.At.Child(unknown.Field), "if the Machine API reads this field, new instances would lack it", "remove it, or upgrade Keelson")
		}
	}
}

func secretName(providerSpec view, field string, f *Forward) string {
	written := providerSpec.child(field)
	secret := corev1.SecretReference{Name: written.text("name"), Namespace: written.text("namespace")}
	f.CheckNamespace(secret, f.At.Child(field))
	return secret.Name
}

// ToMAPI implements machine.Platform.
func (a *Of[Config, Spec]) ToMAPI(from machine.CAPIInstance, known machine.Cluster, fields machine.Fields) machine.MAPIInstance {
	b := &Back{CAPIInstance: from, Cluster: known, At: fields.Spec, AtCluster: fields.Cluster}
	spec, ok := a.decodeSpec(b)
	if !ok {
		return machine.MAPIInstance{}
	}
	a.Defaults(&spec)
	b.ProviderID = viewOf(&spec).text("providerID")
	config := a.Back(&spec, b)
	written := viewOf(&config)
	written.setText("apiVersion", a.APIVersion)
	written.setText("kind", a.Facts.ProviderSpecKind)
	written.child("credentialsSecret").setText("name", a.CredentialsSecret.Name)
	written.child("credentialsSecret").setText("namespace", a.CredentialsSecret.Namespace)
	written.child(a.UserDataField).setText("name", from.UserDataSecret)
	return machine.MAPIInstance{
		ProviderSpec: jsondoc.Encode(&config), ProviderID: b.ProviderID, Name: from.Name, ControlPlane: from.ControlPlane,
		InstanceType: b.InstanceType, Region: b.Region, Zone: b.Zone,
	}
}

// decodeSpec reports the fields that only Cluster API has. It takes the document apart only if Spec lacks some.
func (a *Of[Config, Spec]) decodeSpec(b *Back) (Spec, bool) {
	raw, at := b.Spec, b.At
	var whole, rest Spec
	var strays finding.List
	if jsondoc.Decode(raw, &whole, jsondoc.ExactCase, strays.At("")); len(strays) == 0 {
		a.CAPIOnly.report(viewOf(&whole), at, b)
		return whole, true
	}
	if tree := jsondoc.Tree(raw); tree != nil {
		a.CAPIOnly.report(viewOf(&tree), at, b)
		a.CAPIOnly.cut(viewOf(&tree), at)
		raw = jsondoc.Encode(tree)
	}
	ok := jsondoc.Decode(raw, &rest, jsondoc.ExactCase, at)
	return rest, ok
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
