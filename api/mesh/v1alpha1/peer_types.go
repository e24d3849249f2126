package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Peer is another mesh. Its details come from that Mesh's status; Keelson fills
// them in itself for a Mesh in this cluster that lists this one.
type Peer struct {
	// name is the other Mesh's name.
	Name string `json:"name,omitempty"`
	// cluster is the other Mesh's cluster.
	Cluster string `json:"cluster,omitempty"`

	PeerDetails `json:",inline"`
	// rootCertConfigMap names a ConfigMap, in this Mesh's namespace, with the peer's root certificate under root-cert.pem.
	RootCertConfigMap string `json:"rootCertConfigMap,omitempty"`

	// exports are the services that the peer may import. The first match wins.
	Exports []Export `json:"exports,omitempty"`
	// imports are the services to take from those that the peer exports. The first match wins.
	Imports []Import `json:"imports,omitempty"`
	// locality is where imported services are taken to be, for failover.
	// +optional
	Locality Locality `json:"locality,omitzero"`
}

// PeerDetails are what one mesh must know of another, besides its root certificate.
type PeerDetails struct {
	// addresses are the IP addresses or host names of the federation ingress.
	Addresses []string `json:"addresses,omitempty"`
	// trustDomain must differ from the other mesh's. The default is cluster.local.
	TrustDomain string `json:"trustDomain,omitempty"`
	// controlPlaneNamespace is part of the identity of the federation egress.
	ControlPlaneNamespace string `json:"controlPlaneNamespace,omitempty"`
}

// ServiceName names services. Either part may be "*".
type ServiceName struct {
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// Export picks services of a namespace, by name or by selector.
type Export struct {
	ServiceName `json:",inline"`
	// selector takes the place of name.
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// alias is the name that the peer sees.
	// +optional
	Alias ServiceName `json:"alias,omitzero"`
}

// Import picks services by the names that the peer exports them under.
type Import struct {
	ServiceName `json:",inline"`
	// alias is the name in this mesh.
	// +optional
	Alias ServiceName `json:"alias,omitzero"`
	// importAsLocal adds the peer's endpoints to the local service of the same name.
	ImportAsLocal bool `json:"importAsLocal,omitempty"`
	// domainSuffix replaces svc.<peer>-imports.local.
	DomainSuffix string `json:"domainSuffix,omitempty"`
}

// Locality is a place.
type Locality struct {
	Region  string `json:"region,omitempty"`
	Zone    string `json:"zone,omitempty"`
	Subzone string `json:"subzone,omitempty"`
}
