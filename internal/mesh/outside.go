package mesh

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Signature tells the Deployment of an operator that Helm or plain manifests have installed. Its CRDs
// would not: they outlive the operator, and look the same whoever installed it last.
type Signature struct {
	// Name is empty where the installer may choose it.
	Name   string
	Labels labels.Set
	// api must be served too, or a tenant's Deployment, or another product's, could pass for the operator.
	api Object
}

// signatures holds them by the name of the operator's ClusterServiceVersions.
var signatures = map[string]Signature{
	sailPackage:  {Labels: labels.Set{"app.kubernetes.io/component": "sail-operator"}, api: sailBackend{}.kind()},
	ossm2Package: {Name: "istio-operator", api: ossm2{}.kind()},
	kialiCSV:     {Labels: labels.Set{"app.kubernetes.io/name": kialiCSV}},
	jaegerCSV:    {Labels: labels.Set{"app.kubernetes.io/name": jaegerCSV}},
}

// Signatures returns those of the Deployments that a World must hold.
func Signatures() []Signature { return slices.Collect(maps.Values(signatures)) }

// outsideOLM returns the operator's Deployment, unless that is OLM's. Of several it always picks the same.
func (o operator) outsideOLM(w *World) (first *metav1.PartialObjectMetadata) {
	s, known := signatures[o.csv]
	if !known {
		s = signatures[o.rival] // It is a build of the same operator.
	}
	if s.api != nil && !w.serves(s.api) {
		return nil
	}
	for _, deployment := range w.Operators {
		matches := (s.Name == "" || s.Name == deployment.Name) && s.Labels.AsSelector().Matches(labels.Set(deployment.Labels))
		if matches && deployment.Labels["olm.owner"] == "" && (first == nil || keyOf(deployment).String() < keyOf(first).String()) {
			first = deployment
		}
	}
	return first
}
