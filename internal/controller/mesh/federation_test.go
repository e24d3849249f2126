package mesh_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

func federated(name, peers string) string {
	return fmt.Sprintf("trustDomain: %s.local, meshMemberRoll: [$%[1]s-app], controlPlane: {namespace: $%[1]s, components: [istio-ingress], peers: [%s]}", name, peers)
}

func (h *harness) rootOf(namespace, name string) string {
	h.Helper()
	root := ref[corev1.ConfigMap](h, namespace, name)
	h.must(h.read(root))
	return root.Data[maistra.RootCertKey]
}

func (h *harness) setRoot(namespace, name, text string) {
	h.Helper()
	h.patch(ref[corev1.ConfigMap](h, namespace, name), fmt.Sprintf("{data: {root-cert.pem: %q}}", text))
}

func TestTwoMeshesFederateFollowEachOtherAndPartInOrder(t *testing.T) {
	h := prepare(t, "$east-app", "$west-app")
	h.uninstall(servicemesh.MaistraCRDs, servicemesh.FederationCRDs)
	east := h.run("").mesh("east", federated("east", `{name: west, locality: {zone: b}, `+
		`imports: [{namespace: stock, name: "*", alias: {namespace: remote}, importAsLocal: true, domainSuffix: west.example}]}`))
	west := h.mesh("west", federated("west", `{name: east, `+
		`exports: [{namespace: $west-app, name: db, alias: {namespace: stock, name: db}}, {namespace: $west-app, selector: {matchLabels: {shared: "true"}}, alias: {namespace: stock}}]}`))
	for _, pair := range [][2]*meshv1.Mesh{{east, west}, {west, east}} {
		local, remote := pair[0], pair[1]
		h.reach(local, peers, mesh.ReasonReady)
		peer, ingress := ref[maistra.ServiceMeshPeer](h, "$"+local.Name, remote.Name), ref[corev1.Service](h, "$"+remote.Name, local.Name+"-ingress")
		h.must(errors.Join(h.read(peer), h.read(ingress)))
		want := h.x(fmt.Sprintf(`{"remote":{"addresses":[%q],"discoveryPort":8188,"servicePort":15443},"gateways":{"ingress":{"name":"%s-ingress"},"egress":{"name":"%[2]s-egress"}},`+
			`"security":{"trustDomain":"%[2]s.local","clientID":"%[2]s.local/ns/$%[2]s/sa/%s-egress-service-account","certificateChain":{"kind":"ConfigMap","name":"%[2]s-ca-root-cert"}}}`,
			ingress.Status.LoadBalancer.Ingress[0].IP, remote.Name, local.Name))
		h.expect(string(jsondoc.Encode(peer.Spec)) == want, "the peer is\n%s, want\n%s", jsondoc.Encode(peer.Spec), want)
		h.expect(h.rootOf("$"+local.Name, remote.Name+"-ca-root-cert") == h.rootOf("$"+remote.Name, maistra.RootCertConfigMap), "%s trusts another root", local.Name)
	}
	exported, imported := ref[maistra.ExportedServiceSet](h, "$west", "east"), ref[maistra.ImportedServiceSet](h, "$east", "west")
	h.until(exported, func() bool { return exported.Spec.ExportRules[1].LabelSelector.Aliases[0].Alias.Namespace == "stock" })
	h.until(imported, func() bool { return imported.Spec.ImportRules[0].ImportAsLocal && imported.Spec.Locality.Zone == "b" })
	h.must(h.isGone(ref[maistra.ExportedServiceSet](h, "$east", "west")))

	root, trusted, peer := servicemesh.NewRoot(), ref[corev1.ConfigMap](h, "$east", "west-ca-root-cert"), ref[maistra.ServiceMeshPeer](h, "$east", "west")
	h.setRoot("$west", maistra.RootCertConfigMap, root)
	h.until(trusted, func() bool { return trusted.Data[maistra.RootCertKey] == root })
	h.patchStatus(ref[corev1.Service](h, "$west", "east-ingress"), "{loadBalancer: {ingress: [{hostname: lb.example}, {ip: 198.51.100.7}]}}")
	h.until(peer, func() bool { return slices.Equal(peer.Spec.Remote.Addresses, []string{"198.51.100.7", "lb.example"}) })
	h.reach(east, peers, mesh.ReasonReady)
	h.reach(east, ready, mesh.ReasonReady)
	h.reach(west, ready, mesh.ReasonReady)
	h.staysQuiet()

	h.remove(west)
	deleted := written(h.Take(), "delete")
	want := []string{"exportedservicesets", "configmaps", "servicemeshpeers", "servicemeshmemberrolls", "servicemeshcontrolplanes"}
	h.expect(slices.Equal(deleted, want), "it deleted %v, want %v", deleted, want)
	h.see(east, peers, mesh.ReasonPeerDetailsMissing)
	h.remove(east)
}

func TestARemotePeerIsFollowedAndABadOneBlocksNothing(t *testing.T) {
	h := start(t, "$hub", "$east-app")
	h.patch(ref[corev1.Namespace](h, "", "$hub"), `{metadata: {labels: {`+meshv1.AllowedLabel+`: "true"}}}`)
	first := servicemesh.NewRoot()
	h.create(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $hub, name: root}, data: {root-cert.pem: %q}}", first))
	const good = "{name: a-to-b-ep4-c, addresses: [198.51.100.1], trustDomain: far.local, controlPlaneNamespace: far, rootCertConfigMap: root"
	m := h.meshWith("namespace: $hub, name: east", federated("east", "{name: Bad_Name}, {name: silent, cluster: far}, "+good+", exports: [{namespace: a, name: b}]}"))
	h.reach(m, peers, mesh.ReasonPeerInvalid, "peers[0].name", "silent has no details", "a-to-b-ep4-c is not connected: 503")
	h.reach(m, ready, mesh.ReasonReady)
	h.until(m, func() bool {
		offer := m.Status.Peers[0].Offer
		return m.Status.Peers[0].Name == "silent" && len(offer.Addresses) == 1 && offer.TrustDomain == "east.local" && offer.ControlPlaneNamespace == h.x("$east") &&
			m.Status.RootCertificate == h.rootOf("$east", maistra.RootCertConfigMap)
	})

	second, trusted := servicemesh.NewRoot(), ref[corev1.ConfigMap](h, "$east", "a-to-b-ep4-c-ca-root-cert")
	h.setRoot("$hub", "root", second)
	h.until(trusted, func() bool { return trusted.Data[maistra.RootCertKey] == second })

	const secret = "c2VjcmV0IGtleQ=="
	h.setRoot("$hub", "root", first+"-----BEGIN PRIVATE KEY-----\n"+secret+"\n-----END PRIVATE KEY-----\n")
	h.see(m, peers, mesh.ReasonPeerInvalid, "holds something other than certificates")
	h.patch(m, "{spec: {controlPlane: {peers: ["+good+"}]}}}")
	h.eventually(func() error { return h.isGone(ref[maistra.ExportedServiceSet](h, "$east", "a-to-b-ep4-c")) })
	peer := ref[maistra.ServiceMeshPeer](h, "$east", "a-to-b-ep4-c")
	h.must(h.read(peer))
	h.expect(h.rootOf("$east", trusted.Name) == second, "the last good root was not kept")
	h.expect(!strings.Contains(h.Log()+string(jsondoc.Encode(m)), secret), "the key was shown")

	h.patch(m, "{spec: {controlPlane: {peers: null}}}")
	smcp := ref[maistra.ServiceMeshControlPlane](h, "$east", "east")
	h.until(smcp, func() bool {
		return len(smcp.Spec.Gateways.AdditionalIngress)+len(smcp.Spec.Gateways.AdditionalEgress) == 0
	})
	h.eventually(func() error { return errors.Join(h.isGone(peer), h.isGone(trusted)) })
}
