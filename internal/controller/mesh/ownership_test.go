package mesh_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

const (
	noOLM     = "operator: {install: Never}, "
	finalized = ", finalizers: [" + meshv1.Finalizer + "]"
)

func TestARefusedMeshSaysWhyCreatesNothingAndCanBeDeleted(t *testing.T) {
	h := prepare(t, "$tenant")
	h.installCRDs()
	h.run("here")
	for _, c := range []struct{ metadata, spec, reason, says string }{
		{"namespace: $home, name: empty", "", "MissingValue", "spec.controlPlane.namespace"},
		{"namespace: $home, name: wrong" + finalized, "meshProvider: Linkerd, controlPlane: {namespace: No_Good}", "InvalidValue", `"Linkerd" is not supported`},
		{"namespace: $home, name: " + strings.Repeat("n", 64) + finalized, onOSSM2, "InvalidValue", "metadata.name"},
		{"namespace: $home, name: far", "cluster: there, " + onOSSM2, mesh.ReasonOtherCluster, `this cluster is "here"`},
		{"namespace: $tenant, name: main" + finalized, onOSSM2, mesh.ReasonNamespaceNotAllowed, "kubectl label namespace $tenant mesh.keelson.dev/allowed=true"},
	} {
		m := h.meshWith(c.metadata, c.spec)
		h.see(m, ready, c.reason, c.says)
		h.expect(len(m.Status.Readiness.Components) == 3, "status.readiness is %v", m.Status.Readiness)
		h.awaitEvent(m, corev1.EventTypeWarning, c.reason)
		h.remove(m)
	}
	m := h.meshWith("namespace: $tenant, name: later", "cluster: here, "+onOSSM2)
	h.see(m, accepted, mesh.ReasonNamespaceNotAllowed)
	h.onlyWritesTo("meshes", "events")
	h.staysQuiet()
	h.patch(ref[corev1.Namespace](h, "", "$tenant"), `{metadata: {labels: {`+meshv1.AllowedLabel+`: "true"}}}`)
	h.reach(m, ready, mesh.ReasonReady)
}

func TestAControlPlaneIsNeverMovedAndIsRemovedWhateverTheSpecSays(t *testing.T) {
	h := start(t, "$app")
	m := h.mesh("main", noOLM+"meshMemberRoll: [$app], "+onOSSM2)
	h.reach(m, ready, mesh.ReasonReady)
	err := h.tryPatch(m, "{spec: {controlPlane: {namespace: $other}}}")
	h.expect(err != nil && strings.Contains(err.Error(), "cannot move"), "the move gave %v", err)

	h.Settle()
	h.patch(m, "{spec: {controlPlane: {version: v1.30.3}}}")
	h.see(m, ready, mesh.ReasonImmutable)
	h.patch(m, "{spec: {controlPlane: null}}")
	h.see(m, ready, "MissingValue")
	h.patch(m, "{spec: {controlPlane: {namespace: $other}}}")
	h.see(m, ready, mesh.ReasonImmutable, "ServiceMeshControlPlane $system/main")
	h.onlyWritesTo("meshes", "events")

	// With the operator at rest, the roll's finalizer holds everything up.
	h.must(api.Delete(h.Context(), m))
	h.see(m, ready, mesh.ReasonDeleting, "ServiceMeshMemberRoll $system/default (held by "+servicemesh.MaistraFinalizer)
	smcp := ref[maistra.ServiceMeshControlPlane](h, "$system", "main")
	h.must(h.read(smcp))
	h.expect(smcp.DeletionTimestamp == nil, "the control plane was deleted before its roll had gone")
	h.stepping(func() error { return errors.Join(h.isGone(m), h.isGone(smcp)) })
}

func TestTheOldestMeshWinsAndALoserTakesNothingWithIt(t *testing.T) {
	h := start(t, "$shared", "$own")
	winner := h.mesh("a", noOLM+"meshMemberRoll: [$shared], "+onOSSM2)
	loser := h.meshWith("namespace: $home, name: b"+finalized, noOLM+"adopt: true, "+onOSSM2)
	neighbour := h.mesh("c", noOLM+"meshMemberRoll: [$own, $shared], controlPlane: {namespace: $other}")
	h.reach(winner, ready, mesh.ReasonReady)
	h.see(loser, ready, mesh.ReasonNamespaceConflict, "Mesh $home/a")
	h.reach(neighbour, plane, mesh.ReasonReady)
	h.see(neighbour, members, mesh.ReasonMemberConflict, "$shared is left out, since it belongs to Mesh $home/a")
	roll := ref[maistra.ServiceMeshMemberRoll](h, "$other", "default")
	h.until(roll, func() bool { return slices.Equal(roll.Spec.Members, []string{h.x("$own")}) })

	h.remove(loser)
	deleted := written(h.Take(), "delete")
	h.expect(len(deleted) == 0, "the loser took %v with it", deleted)
	h.remove(winner)
	h.until(roll, func() bool { return len(roll.Spec.Members) == 2 })
}

func TestSomeoneElsesObjectsAreManagedOnlyOnRequestAndOutliveTheMesh(t *testing.T) {
	h := runWith(t, "{apiVersion: maistra.io/v2, kind: ServiceMeshControlPlane, metadata: {namespace: $system, name: main}, "+
		"spec: {version: v2.5, profiles: [small], security: {trust: {domain: theirs.local}}}}",
		"{apiVersion: maistra.io/v1, kind: ServiceMeshMemberRoll, metadata: {namespace: $operators, name: default}, spec: {members: [theirs]}}")
	mirror, smcp := ref[meshv1.Mesh](h, "$home", "$system-main"), ref[maistra.ServiceMeshControlPlane](h, "$system", "main")
	m := h.mesh("main", noOLM+onOSSM2)
	h.see(m, ready, mesh.ReasonNamespaceConflict, "set spec.adopt")
	h.see(mirror, accepted, mesh.ReasonMirror)
	h.onlyWritesTo("meshes", "events")

	h.patch(m, "{spec: {adopt: true}}")
	h.reach(m, ready, mesh.ReasonReady)
	h.eventually(func() error { return h.isGone(mirror) })
	h.staysQuiet()
	h.remove(m)
	h.until(smcp, func() bool { return smcp.DeletionTimestamp == nil && smcp.Spec.Version == "v2.5" })
	h.expect(smcp.Spec.Profiles[0] == "small" && smcp.Spec.Security.Trust.Domain == "theirs.local", "defaults have replaced its settings: %+v", smcp.Spec)
	h.see(mirror, accepted, mesh.ReasonMirror)

	beside := h.mesh("beside", noOLM+"meshMemberRoll: [default], controlPlane: {namespace: $operators}")
	h.reach(beside, members, mesh.ReasonNotOwned, "ServiceMeshMemberRoll $operators/default")
	h.remove(beside)
	roll := ref[maistra.ServiceMeshMemberRoll](h, "$operators", "default")
	h.until(roll, func() bool {
		return roll.DeletionTimestamp == nil && slices.Equal(roll.Spec.Members, []string{"theirs"})
	})
}

// The caches of these kinds hold only Keelson's own, so it learns of the others when it tries to create them.
func TestANameThatSomeoneElseHasTakenIsReportedAndLeft(t *testing.T) {
	h := start(t, "$system", "$east", "$east-app")
	const gateway = ", metadata: {namespace: $system, name: istio-ingressgateway}"
	var theirs []*unstructured.Unstructured
	for _, text := range []string{
		"apiVersion: v1, kind: ServiceAccount" + gateway,
		"apiVersion: rbac.authorization.k8s.io/v1, kind: Role" + gateway,
		"apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: theirs}" + gateway,
		"apiVersion: v1, kind: Service, spec: {ports: [{port: 1}]}" + gateway,
		"apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}" + gateway,
	} {
		theirs = append(theirs, h.create("{"+text+"}"))
	}
	m := h.mesh("main", noOLM+"meshProvider: Community Istio, controlPlane: {namespace: $system, components: [istiod, istio-ingress]}")
	yieldsTo := func(m *meshv1.Mesh, conditionType string, object *unstructured.Unstructured) {
		h.reach(m, conditionType, mesh.ReasonNotOwned, object.GetKind()+" "+object.GetNamespace()+"/"+object.GetName())
		h.must(api.Delete(h.Context(), object, client.Preconditions{ResourceVersion: new(object.GetResourceVersion())}))
		// No watch tells of that deletion, and the test need not wait for the next look.
		h.patch(m, "{metadata: {annotations: {freed: "+object.GetKind()+"}}}")
	}
	for _, object := range theirs {
		yieldsTo(m, ready, object)
	}
	h.reach(m, ready, mesh.ReasonReady)

	h.must(api.Create(h.Context(), h.peerRoot()))
	root := h.create("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $east, name: far-ca-root-cert}}")
	yieldsTo(h.mesh("east", noOLM+federated("east", "{name: far, addresses: [198.51.100.1], trustDomain: far.local, controlPlaneNamespace: far, rootCertConfigMap: root}")), peers, root)
}

func TestKeelsonStandsByForTheAddonsAgentAndItsCRD(t *testing.T) {
	h := prepare(t, "open-cluster-management-agent-addon")
	h.installCRDs()
	agent := ref[appsv1.Deployment](h, "open-cluster-management-agent-addon", "multicluster-mesh-agent")
	h.create("{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: " + agent.Namespace + ", name: " + agent.Name + "}, spec: {selector: {matchLabels: {a: b}}," +
		"template: {metadata: {labels: {a: b}}, spec: {containers: [{name: agent, image: agent}]}}}}")
	h.must(api.Patch(h.Context(), ref[apiextensionsv1.CustomResourceDefinition](h, "", "meshes.mesh.open-cluster-management.io"), client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/conditions"}]`))))
	m := h.run("").mesh("main", noOLM+onOSSM2)
	h.AwaitLog("apply Keelson's over it")
	h.must(api.Install(servicemesh.MeshCRD))
	h.AwaitLog("standing by while Deployment")
	h.onlyWritesTo()
	h.must(api.Delete(h.Context(), agent))
	h.reach(m, ready, mesh.ReasonReady)
}

func TestUninstallingKeelsonLeavesTheMeshesRunning(t *testing.T) {
	h := start(t)
	h.reach(h.mesh("main", noOLM+onOSSM2), ready, mesh.ReasonReady)
	h.uninstall(servicemesh.MeshCRD)
	h.Stop()
	h.must(api.Install(servicemesh.MeshCRD))
	smcp := ref[maistra.ServiceMeshControlPlane](h, "$system", "main")
	h.must(h.read(smcp))
	h.expect(smcp.DeletionTimestamp == nil, "the control plane was deleted")
}

func TestTheCRDKeepsEveryFieldOfBothUpstreamShapes(t *testing.T) {
	h := prepare(t)
	const spec = `{cluster: "", meshProvider: any, trustDomain: "?", meshMemberRoll: [a, a, ""],` +
		`controlPlane: {namespace: "?", version: any, revision: "?", profiles: [""], components: [any], peers: [{}, {name: a, cluster: b}, {name: a}]},` +
		`meshConfig: {trustDomain: other, proxyConfig: {accessLogging: {file: a, encoding: any, format: b}}}}`
	m := h.create("{apiVersion: " + meshv1.GroupVersion.String() + ", kind: Mesh, metadata: {namespace: $home, name: odd}, spec: " + spec + "}")
	const status = "{readiness: {components: {any: [a]}}}"
	h.patchStatus(m, status)
	var want map[string]any
	h.must(yaml.Unmarshal([]byte("{spec: "+spec+", status: "+status+"}"), &want))
	h.expect(jsondoc.Contains(m.Object, want), "it is stored as %v", m.Object)
	h.create("{apiVersion: " + meshv1.GroupVersion.String() + ", kind: Mesh, metadata: {namespace: $home, name: bare}}")
}
