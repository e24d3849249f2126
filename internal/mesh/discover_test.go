package mesh_test

import (
	"strings"
	"testing"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

func TestAControlPlaneAndItsRollBecomeAMirror(t *testing.T) {
	const provider = "cluster: here, meshProvider: Openshift Service Mesh, "
	for file, want := range map[string][2]string{
		"discover-minimal-null-members": {"here-sandbox-system-tiny", "trustDomain: cluster.local, controlPlane: {namespace: sandbox-system}"},
		"discover-multitenant": {"here-depot-system-main", "trustDomain: cluster.local, meshMemberRoll: [depot-billing, depot-stock]," +
			"controlPlane: {namespace: depot-system, version: v2.5, profiles: [default]," +
			"components: [grafana, istio-discovery, istio-egress, istio-ingress, kiali, mesh-config, prometheus, telemetry-common, tracing]}"},
		"discover-clusterwide-federated": {"here-upland-system-core", "trustDomain: upland.local, meshMemberRoll: [upland-maps, upland-weather]," +
			"meshConfig: {proxyConfig: {accessLogging: {file: /dev/stdout}}}," +
			"controlPlane: {namespace: upland-system, version: v2.6, components: [istio-discovery, istio-egress, istio-ingress, mesh-config, telemetry-common]}"},
	} {
		documents, problems := manifest.Read([]string{"testdata/" + file + ".yaml"}, nil)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		w := worldOf(new(jsondoc.Lenient[smcp](documents[0].JSON)), new(jsondoc.Lenient[maistra.ServiceMeshMemberRoll](documents[1].JSON)))
		w.Cluster = "here"
		mirror := mesh.Mirrors(w, "home")[0]
		wantEqual(t, mirror.Name, want[0])
		wantJSON(t, mirror.Spec, provider+want[1])
	}
}

func TestAnIstiosMirrorTakesItsProviderFromTheInstalledPackage(t *testing.T) {
	mirror := mesh.Mirrors(worldOf(
		decode[olm.Subscription]("spec: {name: servicemeshoperator3}"),
		decode[sail.Istio]("metadata: {name: default}, spec: {namespace: system, version: v1.30.3, profile: demo}"),
		decode[corev1.Namespace]("metadata: {name: by-injection, labels: {istio-injection: enabled}}"),
		decode[corev1.Namespace]("metadata: {name: by-revision, labels: {istio.io/rev: default}}"),
		decode[corev1.Namespace]("metadata: {name: switched-off, labels: {istio.io/rev: default, istio-injection: disabled}}"),
	), "home")[0]
	wantJSON(t, mirror.Spec, "meshProvider: Openshift Service Mesh, trustDomain: cluster.local, meshMemberRoll: [by-injection, by-revision],"+
		"controlPlane: {namespace: system, version: v1.30.3, revision: default, profiles: [demo], components: [cni, istiod]}")
}

func TestMirrorsHaveValidNamesOfTheirOwnAndKeepThem(t *testing.T) {
	first, second := decode[smcp]("metadata: {namespace: a, name: b-c}"), decode[smcp]("metadata: {namespace: a-b, name: c}")
	mirrors := mesh.Mirrors(worldOf(first, second, newMesh("x-users", ""), decode[smcp]("metadata: {namespace: x, name: users}"),
		decode[smcp]("metadata: {namespace: "+strings.Repeat("z", 53)+", name: long-enough-to-be-cut}")), "home")
	seen := map[string]bool{"x-users": true}
	for _, mirror := range mirrors {
		if problems := validation.IsDNS1123Label(mirror.Name); len(problems) > 0 || seen[mirror.Name] {
			t.Errorf("%s is taken or invalid: %v", mirror.Name, problems)
		}
		seen[mirror.Name] = true
	}
	if len(mirrors) != 4 {
		t.Fatalf("there are %d mirrors", len(mirrors))
	}
	wantEqual(t, mesh.Mirrors(worldOf(second, mirrors[1]), "home")[0].Name, mirrors[1].Name)
}

func TestAnIstioThatComesBackElsewhereGetsANewMirror(t *testing.T) {
	before := mesh.Mirrors(worldOf(decode[sail.Istio]("metadata: {name: theirs}, spec: {namespace: a}")), "home")[0]
	wantEqual(t, mesh.Mirrors(worldOf(before, decode[sail.Istio]("metadata: {name: theirs}, spec: {namespace: b}")), "home")[0].Name, "b-theirs")
}
