package baremetal

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ProviderSpec is a BareMetalMachineProviderSpec, which OpenShift's API module lacks.
type ProviderSpec struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta       `json:"metadata,omitzero"`
	UserData        *corev1.SecretReference `json:"userData,omitempty"`
	provisioning
}

// machineSpec is the part of a Metal3Machine's spec that the Machine API can express.
type machineSpec struct {
	ProviderID string `json:"providerID,omitempty"`
	provisioning
}

// provisioning is spelled alike in both APIs.
type provisioning struct {
	Image        image `json:"image,omitzero"`
	CustomDeploy struct {
		Method string `json:"method,omitempty"`
	} `json:"customDeploy,omitzero"`
	HostSelector struct {
		MatchLabels      map[string]string `json:"matchLabels,omitempty"`
		MatchExpressions []requirement     `json:"matchExpressions,omitempty"`
	} `json:"hostSelector,omitzero"`
}

type image struct {
	URL      string `json:"url"`
	Checksum string `json:"checksum"`
}

type requirement struct {
	Key      string   `json:"key"`
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}

type clusterSpec struct {
	ControlPlaneEndpoint capiv1.APIEndpoint `json:"controlPlaneEndpoint"`
	CloudProviderEnabled bool               `json:"cloudProviderEnabled"`
}
