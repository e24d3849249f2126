package mesh_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

const farDetails = "addresses: [lb.example, '2001:db8::1'], controlPlaneNamespace: far-system, rootCertConfigMap: root"

var root = servicemesh.NewRoot()

func rootIn(name, text string) mesh.Object {
	configMap := decode[corev1.ConfigMap]("metadata: {namespace: home, name: " + name + "}")
	configMap.Data = map[string]string{maistra.RootCertKey: text}
	return configMap
}

func withPeers(peers string) string { return "trustDomain: near.local, " + with("peers: ["+peers+"]") }

func TestAPeerWithoutATrustDomainHasTheDefaultAndAllItsAddresses(t *testing.T) {
	plan := decide(withPeers("{name: far, "+farDetails+"}"), rootIn("root", "# a comment\r\n"+strings.ReplaceAll(root, "\n", "\r\n")))
	peer := all[*maistra.ServiceMeshPeer](plan)[0]
	wantEqual(t, peer.Spec.Security.ClientID, "cluster.local/ns/far-system/sa/main-egress-service-account")
	wantEqual(t, strings.Join(peer.Spec.Remote.Addresses, " "), "2001:db8::1 lb.example")
	wantEqual(t, all[*corev1.ConfigMap](plan)[0].Data[maistra.RootCertKey], root)
}

func TestABadPeerSaysWhyAndLeavesAGoodOneAlone(t *testing.T) {
	const bad = "name: bad, controlPlaneNamespace: a, "
	const rest = bad + "addresses: [a], rootCertConfigMap: "
	for peer, want := range map[string]string{
		"name: good":                           "listed twice",
		"name: " + strings.Repeat("n", 56):     "at most 55",
		"name: bad, addresses: [a]":            "controlPlaneNamespace: it is needed",
		bad + "rootCertConfigMap: root":        "addresses: it is needed",
		bad + "addresses: ['a:15443']":         "no scheme or port",
		rest + "root, trustDomain: near.local": "also the trust domain of this mesh",
		rest + "root, trustDomain: good.local": "also the trust domain of peer good",
		rest + "absent":                        "ConfigMap home/absent does not exist",
		rest + "text":                          "holds no certificate",
		rest + "cut":                           "holds a damaged block",
	} {
		plan := decide(withPeers("{name: good, trustDomain: good.local, "+farDetails+"}, {"+peer+"}"), rootIn("root", root), rootIn("text", "text"), rootIn("cut", root+root[:80]))
		wantText(t, plan.Findings.String(), want)
		wantText(t, stateOf(plan, meshv1.ConditionPeersConnected).Message, want)
		if peers := all[*maistra.ServiceMeshPeer](plan); len(peers) != 1 || peers[0].Name != "good" {
			t.Errorf("with %s the objects are %s", peer, describe(plan.Objects()))
		}
	}
}

func TestAnExportThatCouldShareTooMuchKeepsTheLastGoodSet(t *testing.T) {
	for rule, want := range map[string]string{
		"namespace: a":               "exports[0].name: it is needed",
		"name: a":                    "exports[0].namespace: it is needed",
		"namespace: a, selector: {}": "it is empty",
		"namespace: a, name: b, selector: {matchLabels: {a: b}}":               "both a name and a selector",
		"namespace: a, selector: {matchExpressions: [{key: a, operator: Is}]}": "not a valid label selector operator",
	} {
		plan := decide(withPeers("{name: far, "+farDetails+", exports: [{"+rule+"}], imports: [{namespace: a, name: b}]}"), rootIn("root", root),
			decode[maistra.ExportedServiceSet]("metadata: {namespace: system, name: far, labels: {"+mains+"}}"))
		wantText(t, plan.Findings.String(), want)
		wantText(t, describe(plan.Objects()), "ServiceMeshPeer system/far, ImportedServiceSet system/far")
		wantEqual(t, describe(plan.Remove), "")
	}
}

func TestOnlyAMeshHereThatListsThisOneIsTakenForAPeer(t *testing.T) {
	neighbour := func(namespace, spec, lists string) mesh.Object {
		m := newMesh("far", spec+"controlPlane: {namespace: of-"+namespace+", peers: [{name: "+lists+"}]}")
		m.Namespace, m.Status.RootCertificate = namespace, root
		m.Status.Peers = []meshv1.PeerStatus{{Name: "main", Offer: meshv1.PeerDetails{Addresses: []string{namespace}, ControlPlaneNamespace: "a"}}}
		return m
	}
	for _, c := range []struct {
		peer       string
		neighbours []mesh.Object
		want       string
	}{
		{"name: far", []mesh.Object{neighbour("x", "", "main")}, "x"},
		{"name: far, cluster: c", []mesh.Object{neighbour("x", "cluster: c, ", "main")}, "x"},
		{"name: far", []mesh.Object{neighbour("x", "", "main"), neighbour("home", "", "main")}, "home"},
		{"name: far", []mesh.Object{neighbour("x", "", "main"), neighbour("y", "", "main")}, ""},
		{"name: far, cluster: elsewhere", []mesh.Object{neighbour("x", "", "main")}, ""},
		{"name: far", []mesh.Object{neighbour("x", "", "other")}, ""},
		{"name: far", []mesh.Object{neighbour("not-allowed", "", "main")}, ""},
	} {
		m := newMesh("main", withPeers("{"+c.peer+"}"))
		w := worldOf(append(c.neighbours, m)...)
		w.Allowed.Insert("x", "y")
		var got string
		for _, peer := range all[*maistra.ServiceMeshPeer](mesh.Decide(m, w)) {
			got = peer.Spec.Remote.Addresses[0]
		}
		wantEqual(t, got, c.want)
	}
}

func TestAPeerIsNotBlamedWhileTheFederationCRDsAreMissing(t *testing.T) {
	m := newMesh("main", withPeers("{name: far, "+farDetails+"}"))
	w := worldOf(m)
	w.Served.Delete("ServiceMeshPeer", "ConfigMap")
	plan := mesh.Decide(m, w)
	wantEqual(t, stateOf(plan, meshv1.ConditionPeersConnected).Message, "waiting for the cluster to serve ServiceMeshPeer")
	if gateways := all[*smcp](plan)[0].Spec.Gateways; len(gateways.AdditionalIngress) != 1 {
		t.Errorf("the gateways are %+v", gateways)
	}
}
