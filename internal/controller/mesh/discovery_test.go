package mesh_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

func TestAnExistingControlPlaneAppearsAsAMeshThatWritesNothing(t *testing.T) {
	h := runWith(t, "{apiVersion: maistra.io/v2, kind: ServiceMeshControlPlane, metadata: {namespace: $system, name: basic}, spec: {version: v2.5, tracing: {sampling: 2500}}}")
	mirror := ref[meshv1.Mesh](h, "$home", "$system-basic")
	h.reach(mirror, ready, mesh.ReasonReady)
	h.until(mirror, func() bool {
		return mirror.Labels[meshv1.DiscoveryLabel] == "true" && len(mirror.Finalizers) == 0 &&
			slices.Equal(mirror.Spec.ControlPlane.Components, []string{"istio-discovery", "mesh-config", "telemetry-common"})
	})

	h.patch(mirror, "{metadata: {labels: {"+meshv1.DiscoveryLabel+": null}}, spec: {controlPlane: {version: v2.6, peers: [{name: far}]}}}")
	roll := h.create("{apiVersion: maistra.io/v1, kind: ServiceMeshMemberRoll, metadata: {namespace: $system, name: default}, spec: {members: [b, a]}}")
	h.until(mirror, func() bool {
		spec := mirror.Spec
		return slices.Equal(spec.MeshMemberRoll, []string{"a", "b"}) && spec.ControlPlane.Version == "v2.5" && len(spec.ControlPlane.Peers) == 1
	})
	h.patch(roll, "{spec: {members: null}}")
	h.until(mirror, func() bool { return len(mirror.Spec.MeshMemberRoll) == 0 })

	deleted := mirror.UID
	h.must(api.Delete(h.Context(), mirror))
	h.until(mirror, func() bool { return mirror.UID != deleted })
	byHand := h.meshWith(`namespace: $home, name: exported, labels: {`+meshv1.DiscoveryLabel+`: "true"}`+finalized, onOSSM2)
	h.see(byHand, accepted, mesh.ReasonMirror)
	h.remove(byHand)
	h.see(mirror, ready, mesh.ReasonReady)
	h.onlyWritesTo("meshes", "events")
	h.staysQuiet()

	h.Stop()
	smcp := ref[maistra.ServiceMeshControlPlane](h, "$system", "basic")
	h.must(api.Delete(h.Context(), smcp))
	h.stepping(func() error { return h.isGone(smcp) })
	h.Start()
	h.eventually(func() error { return h.isGone(mirror) })
}

func TestAnExistingIstioAppearsWithTheNamespacesThatItInjects(t *testing.T) {
	h := start(t, "$system", "$app")
	h.create("{apiVersion: sailoperator.io/v1, kind: Istio, metadata: {name: theirs}, spec: {namespace: $system, version: v1.30.3}}")
	mirror := ref[meshv1.Mesh](h, "$home", "$system-theirs")
	h.reach(mirror, ready, mesh.ReasonReady)
	h.patch(ref[corev1.Namespace](h, "", "$app"), "{metadata: {labels: {istio.io/rev: theirs}}}")
	h.until(mirror, func() bool {
		return mirror.Spec.MeshProvider == meshv1.ProviderUpstreamIstio && slices.Equal(mirror.Spec.MeshMemberRoll, []string{h.x("$app")})
	})
	h.must(api.Delete(h.Context(), ref[sail.Istio](h, "", "theirs")))
	h.eventually(func() error { return h.isGone(mirror) })
}
