package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

// renderMeshes returns the kind and name of each object that is printed.
func renderMeshes(t *testing.T, stdin string, args ...string) (objects, stderr string, code int) {
	t.Helper()
	stdout, stderr, code := render(t, stdin, args...)
	documents, problems := manifest.Read([]string{manifest.Stdin}, strings.NewReader(stdout))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	for _, d := range documents {
		objects += d.Kind + "/" + d.Name + " "
	}
	return strings.TrimSpace(objects), stderr, code
}

func TestRenderPrintsAMeshsObjectsInOrder(t *testing.T) {
	for file, want := range map[string]string{
		"../mesh/testdata/mesh-ossm2-old-readme-style.yaml": "Subscription/servicemeshoperator Subscription/jaeger-product " +
			"Namespace/quay-system ServiceMeshControlPlane/harbor1-quay-system-main ServiceMeshMemberRoll/default",
		"../mesh/testdata/mesh-ossm2-one-peer.yaml": "Subscription/servicemeshoperator Namespace/shop-system ServiceMeshControlPlane/harbor1-shop ServiceMeshMemberRoll/default",
		"../../examples/mesh/ossm3.yaml": "Subscription/servicemeshoperator3 Namespace/istio-cni IstioCNI/default " +
			"Namespace/clinic-system Istio/clinic Namespace/clinic-portal Namespace/clinic-records",
		"../../examples/mesh/istio.yaml": "Namespace/sail-operator OperatorGroup/keelson Subscription/sailoperator Namespace/tiles-system Istio/tiles " +
			"ServiceAccount/istio-ingressgateway Role/istio-ingressgateway RoleBinding/istio-ingressgateway Service/istio-ingressgateway " +
			"Deployment/istio-ingressgateway Namespace/tiles-api",
		"../../examples/mesh/federation.yaml": "Subscription/servicemeshoperator Namespace/shop-system ServiceMeshControlPlane/shop ServiceMeshMemberRoll/default " +
			"Namespace/depot-system ServiceMeshControlPlane/depot ServiceMeshMemberRoll/default",
	} {
		if objects, stderr, code := renderMeshes(t, "", "-f", file); objects != want || code != 0 {
			t.Errorf("%s gives %d and\n%s, want\n%s\n%s", file, code, objects, want, stderr)
		}
	}
}

func TestRenderRefusesOneMeshAndPrintsTheOthers(t *testing.T) {
	mesh := func(name, spec string) string {
		return fmt.Sprintf("---\n{apiVersion: mesh.open-cluster-management.io/v1alpha1, kind: Mesh, metadata: {name: %s}, spec: {operator: {install: Never}, %s}}\n", name, spec)
	}
	input := fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: root}, data: {root-cert.pem: %q}}\n", servicemesh.NewRoot()) +
		mesh("z", "trustDomain: z, controlPlane: {namespace: one, peers: [{name: far, addresses: [a], controlPlaneNamespace: a, rootCertConfigMap: root}]}") +
		mesh("late", "controlPlane: {namespace: one}") + mesh("number", "controlPlane: {namespace: two, version: 2.6}") +
		mesh("a", "controlPlane: {namespace: a, version: v1.30.3}") + mesh("b", "controlPlane: {namespace: b, version: v1.30.3}")
	objects, stderr, code := renderMeshes(t, input, "-f", "-", "--explain")
	const want = "Namespace/one ServiceMeshControlPlane/z ConfigMap/far-ca-root-cert ServiceMeshPeer/far " +
		"Namespace/istio-cni IstioCNI/default Namespace/a Istio/a Namespace/b Istio/b"
	if objects != want || code != 1 {
		t.Errorf("got %d and\n%s, want\n%s", code, objects, want)
	}
	for _, part := range []string{
		"Mesh/late: spec.controlPlane.namespace: one belongs to Mesh default/z", "Mesh/number: spec.controlPlane.version: must be a string",
		"for PeersConnected, once ControlPlaneReady is true:\n    ConfigMap one/far-ca-root-cert",
	} {
		if !strings.Contains(stderr, part) {
			t.Errorf("standard error lacks %q:\n%s", part, stderr)
		}
	}
}
