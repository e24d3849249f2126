package mesh_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

const (
	onOSSM2   = "controlPlane: {namespace: $system, " + lean + "}"
	theirs    = "{apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {namespace: $operators, name: theirs}, spec: {source: mirror, sourceNamespace: olm, "
	someGroup = "{apiVersion: operators.coreos.com/v1, kind: OperatorGroup, metadata: {namespace: $operators, generateName: theirs-}, spec: "
)

// runWith runs the operator on a cluster that has some objects already.
func runWith(t *testing.T, objects ...string) *harness {
	h := prepare(t, "$operators", "$system")
	h.installCRDs()
	for _, object := range objects {
		h.create(object)
	}
	return h.run("")
}

func (h *harness) wroteNothingOfOLMs() {
	h.Helper()
	h.onlyWritesTo("meshes", "events", "servicemeshcontrolplanes")
}

func TestAnExistingSubscriptionIsUsedUntouched(t *testing.T) {
	h := runWith(t, someGroup+"{}}",
		theirs+"name: servicemeshoperator, channel: stable-2.6, installPlanApproval: Manual, startingCSV: servicemeshoperator.v2.6.0, config: {nodeSelector: {a: b}}}}")
	m := h.mesh("main", "operator: {channel: stable}, "+onOSSM2)
	h.reach(m, installed, mesh.ReasonApprovalRequired, "InstallPlan $operators/install-servicemeshoperator")
	h.see(m, accepted, mesh.ReasonAccepted, `spec.operator.channel: Subscription $operators/theirs has "stable-2.6"`)
	h.awaitEvent(m, corev1.EventTypeWarning, mesh.ReasonOperatorConfigConflict)
	h.patch(ref[olm.InstallPlan](h, "$operators", "install-servicemeshoperator"), "{spec: {approved: true}}")
	h.reach(m, ready, mesh.ReasonReady)
	h.remove(m)
	h.wroteNothingOfOLMs()
}

func TestAnAutomaticSubscriptionBesideAManualOneNamesThePlan(t *testing.T) {
	h := runWith(t, someGroup+"{}}", theirs+"name: jaeger-product, channel: stable, installPlanApproval: Manual}}")
	m := h.mesh("main", "operator: {namespace: $operators}, "+onOSSM2)
	h.reach(m, ready, mesh.ReasonApprovalRequired, "install-servicemeshoperator", "servicemeshoperator.v2.6.0")
	created := written(h.Take(), "patch")
	h.expect(slices.Equal(created, []string{"subscriptions"}), "it wrote %v, want only its Subscription", created)
}

func TestAResolutionFailureIsQuotedUntilTheChannelIsRight(t *testing.T) {
	h := runWith(t)
	m := h.mesh("main", "operator: {channel: nightly}, "+onOSSM2)
	h.reach(m, ready, "ResolutionFailed", "no operators found in channel nightly")
	h.patch(m, "{spec: {operator: {channel: stable-2.6}}}")
	h.reach(m, ready, mesh.ReasonReady)

	h.patchStatus(ref[olm.Subscription](h, "openshift-operators", "servicemeshoperator"), `{conditions: [{type: ResolutionFailed, status: "True"}]}`)
	h.Settle()
	h.must(h.says(m, ready, mesh.ReasonReady)())
}

func TestAnOperatorLeftWithoutASubscriptionIsUsed(t *testing.T) {
	h := prepare(t, "$operators", "$system")
	h.installCRDs()
	h.must(standIns.AddCSV(h.Context(), h.x("$operators"), "servicemeshoperator.v2.6.0"))
	m := h.run("").mesh("main", onOSSM2)
	h.reach(m, ready, mesh.ReasonReady)
	h.wroteNothingOfOLMs()

	h.patchStatus(ref[olm.ClusterServiceVersion](h, "$operators", "servicemeshoperator.v2.6.0"), "{phase: Failed, message: the deployment is gone}")
	h.see(m, ready, mesh.ReasonInstallFailed, "the deployment is gone")
}

func TestAnOperatorFromHelmOrManifestsGetsNoSecond(t *testing.T) {
	const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: $operators, %s}, " +
		"spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}"
	for name, c := range map[string]struct{ metadata, spec string }{
		"Sail":    {"name: renamed, labels: {app.kubernetes.io/component: sail-operator}", "meshProvider: Upstream Istio, controlPlane: {namespace: $system}"},
		"Maistra": {"name: istio-operator", onOSSM2},
	} {
		t.Run(name, func(t *testing.T) {
			h := prepare(t, "$operators", "$system")
			h.installCRDs()
			theirs := h.create(fmt.Sprintf(deployment, c.metadata))
			m := h.run("").mesh("$main", "operator: {namespace: $operators}, "+c.spec)
			h.reach(m, ready, mesh.ReasonReady)
			h.see(m, installed, mesh.ReasonReady, "Deployment $operators/"+theirs.GetName())
			h.onlyWritesTo("meshes", "events", "namespaces", "servicemeshcontrolplanes", "istios")

			// The CRDs that it leaves behind are no operator.
			h.must(api.Delete(h.Context(), theirs))
			h.see(m, installed, mesh.ReasonInstalling)
		})
	}
}

func TestOperatorGroupsThatOLMCannotUseAreNamedAndLeftAlone(t *testing.T) {
	h := runWith(t, someGroup+"{targetNamespaces: [one]}}")
	m := h.mesh("main", "operator: {namespace: $operators}, "+onOSSM2)
	h.see(m, ready, "UnsupportedOperatorGroup", "OperatorGroup $operators/theirs-")
	h.create(someGroup + "{}}")
	h.see(m, ready, "TooManyOperatorGroups")
	h.onlyWritesTo("meshes", "events")
}

func TestNoGroupIsCreatedUnlessALiveListShowsNone(t *testing.T) {
	h := runWith(t)
	h.AwaitLog("Starting workers")
	h.Intercept(func(r cluster.Request) *http.Response {
		if r.Verb == "list" && r.Resource == "operatorgroups" && r.Namespace != "" {
			return cluster.Answer(http.StatusServiceUnavailable)
		}
		return nil
	})
	m := h.mesh("main", "operator: {namespace: $operators}, "+onOSSM2)
	h.see(m, ready, mesh.ReasonWriteFailed, "list OperatorGroup")

	// Someone else's group appears after Keelson has looked at its cache.
	appear := sync.OnceFunc(func() {
		if err := api.Create(h.Context(), ref[olmv1.OperatorGroup](h, "$operators", "theirs")); err != nil {
			t.Error(err)
		}
	})
	h.Intercept(func(r cluster.Request) *http.Response {
		if r.Verb == "list" && r.Resource == "operatorgroups" && r.Namespace != "" {
			appear()
		}
		return nil
	})
	h.reach(m, ready, mesh.ReasonReady)
	h.must(h.isGone(ref[olmv1.OperatorGroup](h, "$operators", "keelson")))
}

func TestWithoutOLMAMeshWaitsForAnOperator(t *testing.T) {
	h := prepare(t)
	h.uninstall(servicemesh.OLMCRDs, servicemesh.SailCRDs)
	m := h.run("").mesh("$main", "meshProvider: Upstream Istio, controlPlane: {namespace: $system}")
	h.see(m, ready, mesh.ReasonOLMMissing)
	h.must(api.Install(servicemesh.SailCRDs))
	h.reach(m, ready, mesh.ReasonReady)
	h.Stop()
	h.must(api.Install(servicemesh.OLMCRDs))
}
