// Package machine converts Machines and MachineSets between the Machine API
// (MAPI) and Cluster API (CAPI). What depends on the cloud is behind Platform.
package machine

import (
	"encoding/json"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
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
	InfraCluster(from ClusterSource, at finding.Field) infra.Body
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
}

// Cluster is what is known of the cluster. Offline, all but the name may be missing.
type Cluster struct {
	Name             string
	Infrastructure   *configv1.Infrastructure
	InfraClusterSpec json.RawMessage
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

	// ToMAPI fills these in for the Machine's labels.
	InstanceType, Region, Zone string
}

// CAPIInstance is an instance as Cluster API describes it.
type CAPIInstance struct {
	Spec           json.RawMessage
	FailureDomain  string
	UserDataSecret string
	ControlPlane   bool

	// ClusterSpec is the part of an InfraCluster's spec that the providerSpec implies.
	ClusterSpec json.RawMessage
	// Veto refuses to hand a running instance to the provider, which would duplicate, leak or rebuild it.
	Veto finding.List
}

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
}

// Converter converts the objects of one cluster.
type Converter struct {
	Platform   Platform
	Cluster    Cluster
	Namespaces Namespaces
}

func (c Converter) fields(found *finding.List, spec, providerID finding.Field) Fields {
	return Fields{Spec: spec, ProviderID: providerID, Cluster: found.In(c.Platform.Traits().Kinds.Cluster.Kind, "spec")}
}
