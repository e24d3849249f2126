// Package machine converts Machines and MachineSets between the Machine API
// (MAPI) and Cluster API (CAPI). What depends on the cloud is behind Platform.
package machine

import (
	"encoding/json"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/infra"
)

// Platform is what one cloud adds to the conversion. Every method is pure.
// A conversion maps each field, warns about it or refuses it, and goes on after
// a refusal so that the user sees everything at once.
type Platform interface {
	Traits() Traits

	// ToCAPI converts a providerSpec. It spells out the CRD's defaults.
	ToCAPI(from MAPIInstance, cluster Cluster, at Fields) CAPIInstance
	// ToMAPI converts an InfraMachine's spec.
	ToMAPI(from CAPIInstance, cluster Cluster, at Fields) MAPIInstance
	// Normalize rewrites a stored InfraMachine spec as ToCAPI would write it, so
	// that equal meaning gives equal bytes. Unknown fields are left out.
	Normalize(spec json.RawMessage) json.RawMessage

	// InfraStatus returns the InfraMachine's status, brought up to date with the Machine's.
	// If it is up to date already, it returns the very bytes that are stored.
	InfraStatus(from *mapiv1.Machine, stored infra.Body, now metav1.Time) json.RawMessage
	// ProviderStatus is InfraStatus in the other direction.
	ProviderStatus(from infra.Body, stored json.RawMessage, now metav1.Time) json.RawMessage
	// InstanceState is the cloud's word for the instance's state, or "".
	InstanceState(from infra.Body) string

	// InfraCluster describes the cluster to the provider.
	InfraCluster(from ClusterSource, at finding.Field) ClusterObjects
}

// Traits are the fixed facts about a platform.
type Traits struct {
	Type  configv1.PlatformType
	Kinds infra.Kinds
	// ProviderSpecKind identifies the platform in a file that has no Infrastructure.
	ProviderSpecKind string
	// Finalizer is the one with which the provider keeps an InfraMachine until its instance has gone.
	Finalizer string
	// MutableFields are the top-level fields of an InfraMachine's spec that the provider lets change.
	MutableFields []string
	// CAPIOnlyFields are the paths in that spec that the Machine API cannot express.
	CAPIOnlyFields []string
	// GeneratedFields are the top-level fields for which the provider's webhook invents a value when there is none.
	GeneratedFields []string

	// PausesSilently is true if the provider obeys the paused annotation but reports no Paused condition.
	PausesSilently bool
	// PausesWithMachine is true if it obeys the annotation on the CAPI Machine, not the InfraMachine's own.
	PausesWithMachine bool
	// Delegate is nil unless the provider runs an instance through a further object.
	Delegate *Delegate
	// ManagesCluster is true if the provider must fill in its InfraCluster's status itself.
	ManagesCluster bool

	// Credentials is the Secret that the provider's identity is made from, if it needs one.
	Credentials CredentialsSource
	// AccountFlag is the command's flag for Cluster.Account, if the platform has use for one.
	AccountFlag string
}

// Delegate is an object that an InfraMachine owns. It has a pause of its own, and its deletion ends the instance.
type Delegate struct {
	Kind, Version string
	// NamedAfterMachine is true if it has the CAPI Machine's name, not the InfraMachine's.
	NamedAfterMachine bool
}

// CredentialsSource names a Secret in CAPI's namespace, or in MAPI's.
type CredentialsSource struct {
	Name   string
	InMAPI bool
}

// Cluster is what is known of the cluster. Offline, all but the name may be missing.
type Cluster struct {
	Name             string
	Infrastructure   *configv1.Infrastructure
	InfraClusterSpec json.RawMessage
	// Account is the subscription or project that a user named, for when no object does.
	Account string
}

// Namespaces say where each API keeps its objects.
type Namespaces struct {
	MAPI, CAPI string
}

// MAPIInstance is an instance as the Machine API describes it.
type MAPIInstance struct {
	ProviderSpec json.RawMessage
	ProviderID   string
	ControlPlane bool
	// Name is the Machine's, and empty for a set's template.
	Name    string
	Windows bool
	// Namespace is the Machine API's.
	Namespace string
	// ConfirmedPath and Confirmed are the values of InstancePathAnnotation and ConfirmedAnnotation.
	ConfirmedPath, Confirmed string

	// ToMAPI fills these in for the Machine's labels.
	InstanceType, Region, Zone string
}

// CAPIInstance is an instance as Cluster API describes it.
type CAPIInstance struct {
	Spec           json.RawMessage
	FailureDomain  string
	UserDataSecret string
	ControlPlane   bool
	// Name is the Machine's, and empty for a set's template.
	Name string

	// ClusterSpec is the part of an InfraCluster's spec that the providerSpec implies.
	ClusterSpec json.RawMessage
	// Veto refuses a hand-over. The provider would duplicate, leak or rebuild the instance, or make another kind than MAPI does.
	Veto finding.List
}

// UnsafeAdoption is the reason of every veto.
const UnsafeAdoption finding.Reason = "UnsafeAdoption"

// Fields are the places where an adapter records findings.
type Fields struct {
	// Spec is the providerSpec's value, or the InfraMachine's spec.
	Spec       finding.Field
	ProviderID finding.Field
	// Cluster is the InfraCluster's spec.
	Cluster finding.Field
}

// ClusterSource is what an InfraCluster is made from.
type ClusterSource struct {
	Infrastructure *configv1.Infrastructure
	Endpoint       capiv1.APIEndpoint
	// ControlPlane is the providerSpec of a control-plane machine.
	ControlPlane json.RawMessage
	// Namespace is CAPI's.
	Namespace string
	// Credentials is the data of the Secret in Traits. It must reach nothing but another Secret.
	Credentials map[string][]byte
	// Stored is the spec of the InfraCluster that exists already, if any.
	Stored json.RawMessage
}

// ClusterObjects is an InfraCluster's body, and the objects that it refers to.
type ClusterObjects struct {
	infra.Body
	// Identity is the spec of an object of Kinds.Identity, named after the cluster, or nil.
	Identity json.RawMessage
	// Secret is nil if the provider needs none of Keelson's making.
	Secret *corev1.Secret
}

// Converter converts the objects of one cluster.
type Converter struct {
	Platform   Platform
	Cluster    Cluster
	Namespaces Namespaces
}

// Comparable normalizes a stored InfraMachine spec, less the values that a webhook invented because want has none.
func (c Converter) Comparable(stored, want json.RawMessage) json.RawMessage {
	if generated := c.Platform.Traits().GeneratedFields; len(generated) > 0 {
		wanted := jsondoc.Lenient[jsondoc.Fields](want)
		stored = jsondoc.CopyFields(stored, nil, slices.DeleteFunc(slices.Clone(generated), func(name string) bool { return wanted[name] != nil }))
	}
	return c.Platform.Normalize(stored)
}

func (c Converter) fields(found *finding.List, spec, providerID finding.Field) Fields {
	return Fields{Spec: spec, ProviderID: providerID, Cluster: found.In(c.Platform.Traits().Kinds.Cluster.Kind, "spec")}
}
