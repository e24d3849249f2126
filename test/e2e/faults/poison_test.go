//go:build e2e

package faults_test

import (
	"bytes"
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
)

// expectation is an annotation of a poisoned object: a text that Keelson must put in its status.
const expectation = "test.keelson.dev/status"

// poison stores objects that the API server takes and Keelson cannot act on. They stay for the steps that follow.
func (s *site) poison() {
	documents, problems := manifest.Read([]string{"testdata/poison.yaml"}, nil)
	s.Must(cmp.Or(problems...))
	var objects []*unstructured.Unstructured
	for _, document := range documents {
		object := &unstructured.Unstructured{Object: jsondoc.Tree(document.JSON)}
		s.Must(s.Create(s.T.Context(), object))
		objects = append(objects, object)
	}

	// There is only one OpenShiftAPIServer, so its poison cannot stay.
	plane := controlplane.Plane{Cluster: s.Cluster}
	override := func(value string) {
		s.Kubectl("patch", "openshiftapiserver", controlplane.Cluster.Name, "--type=merge", "-p", `{"spec": {"unsupportedConfigOverrides": `+value+`}}`)
	}
	override(`{"apiServerArguments": 7}`)
	_, others := s.split("apiserver")
	s.work(others...)
	s.patiently(func() error { return plane.Says(s.T.Context(), health.WorkloadDegraded, "True/InvalidValue") })
	override("null")

	for _, object := range objects {
		want := object.GetAnnotations()[expectation]
		s.patiently(func() error {
			err := s.read(object)
			status := jsondoc.Encode(object.Object["status"])
			return cmp.Or(err, cluster.Expect(bytes.Contains(status, []byte(want)), "the status of %s %s lacks %q: %s", object.GetKind(), object.GetName(), want, status))
		})
	}
}
