package mesh_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

func TestEachBackendGoesFromNoCRDsToReadyAndBack(t *testing.T) {
	const logging = `meshConfig: {trustDomain: a.local, proxyConfig: {accessLogging: {file: /dev/stdout, encoding: JSON, format: "%RESPONSE_CODE%"}}}`
	for _, c := range []struct {
		name, spec, subscription string
		created, deleted, ready  []string
	}{
		{
			name: "OpenShift Service Mesh 2", spec: "controlPlane: {namespace: $system}", subscription: "openshift-operators/servicemeshoperator",
			created: []string{"operatorgroups", "subscriptions", "namespaces", "servicemeshcontrolplanes", "servicemeshmemberrolls"},
			deleted: []string{"servicemeshmemberrolls", "servicemeshcontrolplanes"},
			ready:   []string{"istio-discovery", "mesh-config", "telemetry-common"},
		},
		{
			name: "OpenShift Service Mesh 3", spec: "controlPlane: {namespace: $system, version: v1.30-latest}", subscription: "openshift-operators/servicemeshoperator3",
			created: []string{"operatorgroups", "subscriptions", "namespaces", "istiocnis", "istios"},
			deleted: []string{"istios", "istiocnis"},
			ready:   []string{"cni", "istiod"},
		},
		{
			name: "Sail", spec: "meshProvider: Community Istio, controlPlane: {namespace: $system, components: [istiod, istio-ingress]}", subscription: "sail-operator/sailoperator",
			created: []string{"namespaces", "operatorgroups", "subscriptions", "istios", "serviceaccounts", "roles", "rolebindings", "services", "deployments"},
			deleted: []string{"deployments", "roles", "rolebindings", "services", "serviceaccounts", "istios"},
			ready:   []string{"istio-ingress", "istiod"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := prepare(t, "$app")
			h.uninstall(servicemesh.MaistraCRDs, servicemesh.FederationCRDs, servicemesh.SailCRDs)
			m := h.run("").mesh("$main", c.spec+", meshMemberRoll: [$app], "+logging)
			h.see(m, ready, mesh.ReasonInstalling)
			h.reach(m, ready, mesh.ReasonReady)
			created := written(h.Settle(), "patch")
			h.expect(slices.Equal(created, c.created), "it wrote %v, want %v", created, c.created)
			components := m.Status.Readiness.Components
			h.expect(slices.Equal(components["ready"], c.ready) && len(components["unready"]) == 0, "the components are %v", components)
			h.staysQuiet()

			h.remove(m)
			deleted := written(h.Take(), "delete")
			h.expect(slices.Equal(deleted, c.deleted), "it deleted %v, want %v", deleted, c.deleted)
			namespace, name, _ := strings.Cut(c.subscription, "/")
			h.must(h.read(ref[olm.Subscription](h, namespace, name)))
			for _, name := range []string{"$system", "$app"} {
				kept := ref[corev1.Namespace](h, "", name)
				h.must(h.read(kept))
				h.expect(kept.DeletionTimestamp == nil && len(kept.Labels) == 1, "%s is left as %+v", name, kept.ObjectMeta)
			}
		})
	}
}

func TestTheRollWaitsForTheControlPlaneAndFollowsTheMembers(t *testing.T) {
	h := start(t, "$app")
	m := h.mesh("main", "operator: {install: Never}, controlPlane: {namespace: $system}, meshMemberRoll: [$app, $later, $system, $app]")
	roll := ref[maistra.ServiceMeshMemberRoll](h, "$system", "default")
	h.see(m, plane, mesh.ReasonProgressing)
	h.see(m, members, mesh.ReasonMembersMissing, "waiting for ControlPlaneReady")
	h.must(h.isGone(roll))

	h.reach(m, members, mesh.ReasonMembersMissing, "$later is pending")
	h.see(m, plane, mesh.ReasonReady)
	h.until(roll, func() bool { return slices.Equal(roll.Spec.Members, []string{h.x("$app"), h.x("$later")}) })
	h.namespaces("$later")
	h.reach(m, ready, mesh.ReasonReady)

	h.patch(m, "{spec: {meshMemberRoll: null}}")
	h.stepping(func() error { return h.isGone(roll) })
	h.until(m, func() bool { return meta.FindStatusCondition(m.Status.Conditions, members) == nil })
	h.remove(m)
}

func TestReadyIsNeverAboutAnEarlierSpec(t *testing.T) {
	h := start(t)
	m := h.mesh("main", "operator: {install: Never}, controlPlane: {namespace: $system}")
	h.reach(m, ready, mesh.ReasonReady)
	changes, err := api.Watch(h.Context(), &meshv1.MeshList{}, client.InNamespace(m.Namespace))
	h.must(err)
	defer changes.Stop()
	h.patch(m, "{spec: {trustDomain: other.local}}")
	for change := range changes.ResultChan() {
		if seen, _ := change.Object.(*meshv1.Mesh); seen.Status.ObservedGeneration == m.Generation {
			h.expect(!meta.IsStatusConditionTrue(seen.Status.Conditions, ready), "it was ready before the operator had seen the change")
			break
		}
	}
	h.reach(m, ready, mesh.ReasonReady)
}

func TestAWebhooksRefusalIsQuotedAndTriedAgain(t *testing.T) {
	h := start(t)
	const refusal = "failed calling webhook smcp.mutation.maistra.io"
	h.Intercept(func(r cluster.Request) *http.Response {
		if !r.IsWrite() || r.Resource != "servicemeshcontrolplanes" {
			return nil
		}
		answer := cluster.Answer(http.StatusInternalServerError)
		answer.Header.Set("Content-Type", "application/json")
		answer.Body = io.NopCloser(strings.NewReader(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 500, "message": "` + refusal + `"}`))
		return answer
	})
	m := h.mesh("main", "operator: {install: Never}, controlPlane: {namespace: $system, version: v2.1}")
	h.see(m, ready, mesh.ReasonWriteFailed, refusal)
	h.see(m, accepted, mesh.ReasonAccepted, "the 2.6 operator refuses v2.1")
	h.awaitEvent(m, corev1.EventTypeWarning, mesh.ReasonUnsupportedVersion)

	h.Intercept(nil)
	smcp := ref[maistra.ServiceMeshControlPlane](h, "$system", "main")
	h.until(smcp, func() bool { return smcp.Spec.Version == "v2.1" })
}

func TestSailLabelsOnlyMembersThatExistAndAreFree(t *testing.T) {
	h := start(t, "$app", "$taken")
	app, taken, later := ref[corev1.Namespace](h, "", "$app"), ref[corev1.Namespace](h, "", "$taken"), ref[corev1.Namespace](h, "", "$later")
	h.patch(app, "{metadata: {labels: {team: blue}}}")
	h.patch(taken, "{metadata: {labels: {istio.io/rev: other}}}")
	m := h.mesh("$main", "meshProvider: Upstream Istio, operator: {install: Never}, meshMemberRoll: [$app, $later, $taken],"+
		"controlPlane: {namespace: $system, components: [istio-egress]}")
	h.reach(m, meshv1.ConditionGatewaysReady, mesh.ReasonReady)
	h.see(m, members, mesh.ReasonMemberConflict, "$taken is left out", "to be created: $later")
	h.until(app, func() bool {
		return app.Labels[sail.RevisionLabel] == m.Name && app.Labels[sail.DiscoveryLabel] == m.Name
	})
	h.until(taken, func() bool { return taken.Labels[sail.RevisionLabel] == "other" })
	h.must(h.isGone(later))

	h.namespaces("$later")
	h.until(later, func() bool { return later.Labels[sail.RevisionLabel] == m.Name })
	// As after a restore from backup, the labels are no longer recorded as Keelson's.
	h.patch(app, "{metadata: {managedFields: [{}]}}")
	h.patch(m, "{spec: {meshMemberRoll: [$later], controlPlane: {components: [istiod]}}}")
	h.until(app, func() bool { return app.Labels["team"] == "blue" && len(app.Labels) == 2 && len(app.Annotations) == 0 })
	h.eventually(func() error { return h.isGone(ref[appsv1.Deployment](h, "$system", "istio-egressgateway")) })
}

func TestTheSharedCNIFollowsTheOldestControlPlaneAndGoesWithTheLast(t *testing.T) {
	h := start(t)
	const spec = "operator: {install: Never}, controlPlane: {namespace: $%s, version: v1.29.2}"
	a, b, cni := h.mesh("$a", fmt.Sprintf(spec, "a")), h.mesh("$b", fmt.Sprintf(spec, "b")), ref[sail.IstioCNI](h, "", "default")
	h.reach(a, ready, mesh.ReasonReady)
	h.reach(b, ready, mesh.ReasonReady)
	h.patch(a, "{spec: {controlPlane: {version: v1.30.3}}}")
	h.reach(a, ready, mesh.ReasonReady)
	h.until(cni, func() bool { return cni.Spec.Version == "v1.29.2" })
	h.patch(b, "{spec: {controlPlane: {version: v1.30.1}}}")
	h.reach(b, ready, mesh.ReasonReady)
	h.until(cni, func() bool { return cni.Spec.Version == "v1.30.1" })

	h.remove(b)
	h.until(cni, func() bool { return cni.Spec.Version == "v1.30.3" })
	h.remove(a)
	h.must(h.isGone(cni))
}

func TestAHundredMeshesWaitOnOneWorkerAndThenWriteNothing(t *testing.T) {
	const count = 100
	h := prepare(t)
	h.installCRDs()
	for i := range count {
		h.namespaces(fmt.Sprintf("$app%d", i))
		h.mesh(fmt.Sprintf("m%d", i), fmt.Sprintf("controlPlane: {namespace: $system%d, %s}, meshMemberRoll: [$app%d]", i, lean, i))
	}
	h.workers = 1
	h.run("")
	allSay := func(reason string) func() error {
		return func() error {
			var all meshv1.MeshList
			if err := api.List(h.Context(), &all); err != nil {
				return err
			}
			rest := slices.DeleteFunc(all.Items, func(m meshv1.Mesh) bool {
				c := meta.FindStatusCondition(m.Status.Conditions, ready)
				return c != nil && c.Reason == reason
			})
			return cluster.Expect(len(rest) == 0, "%d Meshes do not say %s", len(rest), reason)
		}
	}
	// Nobody answers, so a worker that waited for one Mesh would never come to the next.
	h.eventually(allSay(mesh.ReasonInstalling))
	h.must(standIns.StepOLM(h.Context()))
	h.eventually(allSay(mesh.ReasonProgressing))
	h.stepping(allSay(mesh.ReasonReady))

	requests := h.Settle()
	made := requests.Writes().Where(func(r cluster.Request) bool { return !r.Failed() && r.Resource != "meshes" && r.Resource != "events" })
	// A namespace, a control plane and a roll for each, and one OperatorGroup and Subscription for all.
	h.expect(len(made) == 3*count+2, "it wrote %d objects, want %d", len(made), 3*count+2)
	t.Logf("%d requests, of which %d are writes and %d failed", len(requests), len(requests.Writes()), len(requests.Where(cluster.Request.Failed)))
	h.staysQuiet()
}
