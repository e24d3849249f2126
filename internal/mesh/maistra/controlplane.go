package maistra

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ServiceMeshControlPlane is a control plane.
//
// +kubebuilder:object:root=true
type ServiceMeshControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              ControlPlaneSpec   `json:"spec"`
	Status            ControlPlaneStatus `json:"status,omitzero"`
}

// ServiceMeshControlPlaneList is a list of them.
//
// +kubebuilder:object:root=true
type ServiceMeshControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ServiceMeshControlPlane `json:"items"`
}

// ControlPlaneSpec is laid over the profiles.
type ControlPlaneSpec struct {
	Version  string   `json:"version,omitempty"`
	Profiles []string `json:"profiles,omitempty"`
	Mode     string   `json:"mode,omitempty"`
	Security Security `json:"security,omitzero"`
	Proxy    Proxy    `json:"proxy,omitzero"`
	Tracing  Tracing  `json:"tracing,omitzero"`
	Addons   Addons   `json:"addons,omitzero"`
	Gateways Gateways `json:"gateways,omitzero"`
}

// Switch turns something on or off. Unset, it is as the profile says.
type Switch struct {
	Enabled *bool `json:"enabled,omitempty"`
}

// Security holds the trust domain.
type Security struct {
	Trust Trust `json:"trust,omitzero"`
}

// Trust names the trust domain.
type Trust struct {
	Domain string `json:"domain,omitempty"`
}

// Proxy configures every proxy.
type Proxy struct {
	AccessLogging AccessLogging `json:"accessLogging,omitzero"`
}

// AccessLogging says where the access log goes.
type AccessLogging struct {
	File LogFile `json:"file,omitzero"`
}

// LogFile is an access log.
type LogFile struct {
	Name     string `json:"name,omitempty"`
	Encoding string `json:"encoding,omitempty"`
	Format   string `json:"format,omitempty"`
}

// Tracing picks the tracer: Jaeger or None.
type Tracing struct {
	Type string `json:"type,omitempty"`
}

// Addons are the optional components.
type Addons struct {
	Prometheus Switch `json:"prometheus,omitzero"`
	Grafana    Switch `json:"grafana,omitzero"`
	Kiali      Switch `json:"kiali,omitzero"`
}

// Gateways are the two default gateways and any others.
type Gateways struct {
	Switch            `json:",inline"`
	Ingress           Switch             `json:"ingress,omitzero"`
	Egress            Switch             `json:"egress,omitzero"`
	AdditionalIngress map[string]Gateway `json:"additionalIngress,omitempty"`
	AdditionalEgress  map[string]Gateway `json:"additionalEgress,omitempty"`
}

// Gateway is an additional gateway.
type Gateway struct {
	Switch               `json:",inline"`
	RouterMode           string         `json:"routerMode,omitempty"`
	RequestedNetworkView []string       `json:"requestedNetworkView,omitempty"`
	Service              GatewayService `json:"service,omitzero"`
	Runtime              Runtime        `json:"runtime,omitzero"`
}

// GatewayService is a gateway's Service.
type GatewayService struct {
	Type     corev1.ServiceType   `json:"type,omitempty"`
	Metadata Metadata             `json:"metadata,omitzero"`
	Ports    []corev1.ServicePort `json:"ports,omitempty"`
}

// Metadata is added to an object that the operator makes.
type Metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Runtime sizes a component.
type Runtime struct {
	Deployment Deployment `json:"deployment,omitzero"`
	Container  Container  `json:"container,omitzero"`
}

// Deployment scales a component.
type Deployment struct {
	AutoScaling Switch `json:"autoScaling,omitzero"`
}

// Container holds a component's resources.
type Container struct {
	Resources Resources `json:"resources,omitzero"`
}

// Resources leaves quantities unparsed. The CRD takes some that Go does not, and one of those would fail the list of all control planes.
type Resources struct {
	Requests map[string]json.RawMessage `json:"requests,omitempty"`
}

// ControlPlaneStatus is what the operator reports.
type ControlPlaneStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	Readiness          Readiness          `json:"readiness"`
	AppliedSpec        AppliedSpec        `json:"appliedSpec,omitzero"`
}

// Readiness lists components under ready, unready and pending.
type Readiness struct {
	Components map[string][]string `json:"components,omitempty"`
}

// AppliedSpec is the spec with its defaults.
type AppliedSpec struct {
	Version string `json:"version,omitempty"`
}

// ServiceMeshMemberRoll lists the members of the control plane beside it.
//
// +kubebuilder:object:root=true
type ServiceMeshMemberRoll struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              RollSpec   `json:"spec"`
	Status            RollStatus `json:"status,omitzero"`
}

// ServiceMeshMemberRollList is a list of them.
//
// +kubebuilder:object:root=true
type ServiceMeshMemberRollList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ServiceMeshMemberRoll `json:"items"`
}

// RollSpec names members, or selects them.
type RollSpec struct {
	Members []string `json:"members,omitempty"`
}

// RollStatus is what the operator reports.
type RollStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	Members            []string           `json:"members,omitempty"`
}
