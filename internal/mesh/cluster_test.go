package mesh_test

import (
	"strings"
	"testing"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

type smcp = maistra.ServiceMeshControlPlane

func TestAControlPlaneIsRefusedWhereAnotherHasItsPlace(t *testing.T) {
	for _, c := range []struct {
		spec  string
		other mesh.Object
		want  string
	}{
		{inSystem, newMesh("elder", inSystem), "system belongs to Mesh home/elder"},
		{inSystem, newMesh("elder", "meshMemberRoll: [system], controlPlane: {namespace: a}"), "system belongs to Mesh home/elder"},
		{inSystem, newMesh("invalid", with("version: none")), ""},
		{inSystem, decode[meshv1.Mesh]("metadata: {namespace: tenant, name: squatter}, spec: {" + inSystem + "}"), ""},
		{"adopt: true, " + inSystem, decode[smcp]("metadata: {namespace: system, name: basic}"), "system has ServiceMeshControlPlane system/basic"},
		{inSystem, decode[sail.Istio]("metadata: {name: main}, spec: {namespace: system}"), "system has Istio main"},
		{inSystem, decode[smcp]("metadata: {namespace: a, name: core}, spec: {mode: ClusterWide}"), "is cluster-wide"},
		{inSystem, decode[corev1.Namespace]("metadata: {name: system, labels: {maistra.io/member-of: a}}"), "maistra.io/member-of=a"},
		{inSystem, decode[olm.Subscription]("metadata: {namespace: system}, spec: {name: servicemeshoperator}"), "the operator's namespace"},
		{istio + inSystem, newMesh("elder", istio+"controlPlane: {namespace: a, revision: main}"), "taken by Mesh home/elder"},
		{istio + inSystem, decode[sail.Istio]("metadata: {name: main}, spec: {namespace: a}"), "taken by Istio main in namespace a"},
		{istio + with("revision: default"), decode[smcp]("metadata: {namespace: a, name: basic}"), "an Istio named default"},
	} {
		refusals := decide(c.spec, c.other).Findings.Only(finding.Refusal).String()
		if wantText(t, refusals, c.want); c.want == "" {
			wantEqual(t, refusals, "")
		}
	}
}

func TestARunningControlPlaneIsNotLostToAnOlderMesh(t *testing.T) {
	elder, m := newMesh("elder", inSystem), newMesh("main", inSystem)
	w := worldOf(elder, m, decode[smcp]("metadata: {namespace: system, name: main, labels: {"+mains+"}}"))
	wantEqual(t, mesh.Decide(m, w).Findings.Only(finding.Refusal).String(), "")
	wantText(t, mesh.Decide(elder, w).Findings.String(), "has the control plane of Mesh home/main")
}

func TestAnAdoptedControlPlaneKeepsWhatTheMeshDoesNotState(t *testing.T) {
	theirs := decode[smcp]("metadata: {namespace: system, name: main}, spec: {version: v2.4, profiles: [small], security: {trust: {domain: theirs.local}}}")
	wantJSON(t, all[*smcp](decide("adopt: true, "+inSystem, theirs))[0].Spec, "")
	wantJSON(t, all[*smcp](decide("adopt: true, trustDomain: a.local, "+with("version: v2.5"), theirs))[0].Spec, "version: v2.5, security: {trust: {domain: a.local}}")

	m := newMesh("main", "adopt: true, "+with("peers: [{name: far}]"))
	mesh.Decide(m, worldOf(m, theirs)).Report(m, metav1.Now())
	wantEqual(t, m.Status.Peers[0].Offer.TrustDomain, "theirs.local")
}

func TestAnAdoptedIstioLosesSightOfNoNamespace(t *testing.T) {
	const blue, ours = "{matchLabels: {team: blue}}", "{matchLabels: {istio-discovery: main}}"
	for has, want := range map[string]string{
		"":                 "",
		blue:               "discoverySelectors: [" + blue + ", " + ours + "]",
		ours + ", " + blue: "discoverySelectors: [" + ours + ", " + blue + "]",
	} {
		theirs := decode[sail.Istio]("metadata: {name: main}, spec: {namespace: system, values: {meshConfig: {trustDomain: theirs.local, discoverySelectors: [" + has + "]}}}")
		wantJSON(t, all[*sail.Istio](decide("adopt: true, "+istio+inSystem, theirs))[0].Spec.Values.MeshConfig, want)
	}
}

func TestAMemberOfAnotherMeshIsLeftOutAndTheRestAreNot(t *testing.T) {
	plan := decide("meshMemberRoll: [free, rolled, home-of-other, injected], "+inSystem,
		decode[maistra.ServiceMeshMemberRoll]("metadata: {namespace: a, name: default}, status: {members: [rolled]}"),
		decode[smcp]("metadata: {namespace: home-of-other, name: basic}"),
		decode[corev1.Namespace]("metadata: {name: injected, labels: {istio.io/rev: blue}}"))
	wantJSON(t, all[*maistra.ServiceMeshMemberRoll](plan)[0].Spec, "members: [free]")
	wantEqual(t, stateOf(plan, meshv1.ConditionMembersReady).Reason, mesh.ReasonMemberConflict)
}

func TestSailMembersGetTheActiveRevisionAndAWordOnTheInjectionLabel(t *testing.T) {
	plan := decide(istio+"meshMemberRoll: [app], "+inSystem, decode[corev1.Namespace]("metadata: {name: app, labels: {istio-injection: enabled}}"),
		decode[sail.Istio]("metadata: {name: main, labels: {"+mains+"}}, spec: {namespace: system}, status: {activeRevisionName: main-v1-30-3}"))
	namespaces := all[*corev1.Namespace](plan)
	wantJSON(t, namespaces[len(namespaces)-1].Labels, "istio-discovery: main, istio.io/rev: main-v1-30-3")
	wantText(t, stateOf(plan, meshv1.ConditionMembersReady).Message, "while it has the label istio-injection")
}

func TestTheOperatorsStateIsOLMs(t *testing.T) {
	subscription := func(status string) mesh.Object {
		return decode[olm.Subscription]("metadata: {namespace: a, name: theirs}, spec: {name: sailoperator}, status: {" + status + "}")
	}
	csv := func(phase string) mesh.Object {
		return decode[olm.ClusterServiceVersion]("metadata: {namespace: a, name: sailoperator.v1}, status: {phase: " + phase + "}")
	}
	waiting := decode[olm.InstallPlan]("metadata: {namespace: a, name: next}, status: {phase: RequiresApproval}")
	for _, c := range []struct {
		objects      []mesh.Object
		reason, says string
	}{
		{[]mesh.Object{subscription("installedCSV: sailoperator.v1"), csv("Replacing")}, mesh.ReasonInstalling, "is Replacing"},
		{[]mesh.Object{subscription("installedCSV: sailoperator.v2"), csv("Succeeded")}, mesh.ReasonInstalling, "waiting for OLM"},
		{[]mesh.Object{subscription("installedCSV: sailoperator.v1, installPlanRef: {name: next}"), csv("Succeeded"), waiting}, mesh.ReasonReady, "InstallPlan a/next waits"},
		{[]mesh.Object{subscription("conditions: [{type: BundleUnpackFailed, status: 'True', message: too slow}]")}, "BundleUnpackFailed", "too slow"},
		{[]mesh.Object{subscription("conditions: [{type: CatalogSourcesUnhealthy, status: 'False'}]")}, mesh.ReasonInstalling, "waiting for OLM"},
		{[]mesh.Object{decode[olm.Subscription]("spec: {name: servicemeshoperator3}")}, mesh.ReasonOperatorConfigConflict, "the same CRDs"},
		{[]mesh.Object{newMesh("elder", "controlPlane: {namespace: a, version: v1.30.3}")}, mesh.ReasonOperatorConfigConflict, "Mesh home/elder asks for"},
		{[]mesh.Object{newMesh("elder", istio+"controlPlane: {namespace: a}")}, mesh.ReasonInstalling, "Mesh home/elder to subscribe"},
		{[]mesh.Object{decode[olmv1.OperatorGroup]("metadata: {namespace: sail-operator}, spec: {selector: {matchLabels: {a: b}}}")}, "UnsupportedOperatorGroup", "all namespaces"},
	} {
		plan := decide(istio+inSystem, c.objects...)
		state := stateOf(plan, meshv1.ConditionOperatorInstalled)
		wantEqual(t, state.Reason, c.reason)
		wantText(t, state.Message, c.says)
		if writes := plan.Stages[0].Tasks[0].Writes; len(writes) > 0 {
			t.Errorf("beside %s it writes %s", describe(c.objects), mesh.Describe(writes[0].Object))
		}
	}
}

func TestNothingIsSubscribedToThatRunsAlreadyOrWouldBreakTheGatewayAPI(t *testing.T) {
	deployment := func(metadata string) mesh.Object {
		return decode[metav1.PartialObjectMetadata]("metadata: {" + metadata + "}")
	}
	version3 := func(metadata string) mesh.Object {
		return decode[olm.Subscription]("metadata: {" + metadata + "}, spec: {name: servicemeshoperator3}")
	}
	const sailLabel = "app.kubernetes.io/component: sail-operator"
	for _, c := range []struct {
		spec  string
		other mesh.Object
		want  string
	}{
		{with("version: v1.30.3"), deployment("labels: {" + sailLabel + "}"), ""},
		{istio + inSystem, deployment("labels: {olm.owner: removed.v1, " + sailLabel + "}"), "sailoperator"},
		{istio + inSystem, deployment("name: istio-operator"), "sailoperator"},
		{inSystem, deployment("name: istio-operator"), "kiali-ossm"},
		{inSystem, deployment("labels: {app.kubernetes.io/name: kiali-operator}"), "servicemeshoperator"},
		{with("components: [tracing]"), deployment("labels: {app.kubernetes.io/name: jaeger-operator}"), "servicemeshoperator"},
		{inSystem, version3("annotations: {ingress.operator.openshift.io/owned: ''}"), ""},
		{inSystem, version3(""), "servicemeshoperator kiali-ossm"},
	} {
		wantEqual(t, subscribed(decide(c.spec, c.other)), c.want)
	}

	// Istio's own retired operator has the name of Maistra's, and not its API.
	m := newMesh("main", with("components: [istio-discovery]"))
	w := worldOf(m, deployment("name: istio-operator"))
	w.Served.Delete("ServiceMeshControlPlane")
	wantEqual(t, subscribed(mesh.Decide(m, w)), "servicemeshoperator")
}

func subscribed(plan *mesh.Plan) string {
	var names []string
	for _, subscription := range all[*olm.Subscription](plan) {
		names = append(names, subscription.Name)
	}
	return strings.Join(names, " ")
}

func TestTheControlPlanesStateIsItsOperators(t *testing.T) {
	for status, want := range map[string]string{
		"observedGeneration: 2, conditions: [{type: Ready, status: 'True'}]":                                                              mesh.ReasonReady,
		"observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]":                                                              mesh.ReasonProgressing,
		"observedGeneration: 2, conditions: [{type: Ready, status: 'False', reason: IstiodNotReady}]":                                     "IstiodNotReady",
		"observedGeneration: 2, conditions: [{type: Ready, status: 'False', reason: 'not a reason'}]":                                     mesh.ReasonProgressing,
		"conditions: [{type: Reconciled, status: 'False', reason: ValidationError, message: bad}]":                                        "ValidationError",
		"observedGeneration: 2, conditions: [{type: Ready, status: 'True'}, {type: DependenciesHealthy, status: 'False', reason: NoCNI}]": "NoCNI",
	} {
		m := newMesh("main", istio+"operator: {install: Never}, "+inSystem)
		stored := decode[sail.Istio]("metadata: {name: main, generation: 2, labels: {" + mains + "}}, spec: {namespace: system}, status: {" + status + "}")
		mesh.Decide(m, worldOf(m, stored)).Report(m, metav1.Now())
		wantEqual(t, condition.Find(m.Status.Conditions, meshv1.ConditionReady).Reason, want)
	}
}

func TestSomeoneElsesCNIIsNeitherUpgradedNorRemoved(t *testing.T) {
	theirs := decode[sail.IstioCNI]("metadata: {name: default}, spec: {version: v1.28.0}")
	running := decode[sail.Istio]("metadata: {name: main, labels: {" + mains + "}}, spec: {namespace: system, version: v1.30.3}, status: {conditions: [{type: Ready, status: 'True'}]}")
	plan := decide(with("version: v1.30.3"), theirs, running)
	wantText(t, plan.Findings.String(), "the shared IstioCNI is at v1.28.0")
	if len(all[*sail.IstioCNI](plan)) > 0 || mesh.UpgradedCNI(worldOf(theirs, running, newMesh("main", with("version: v1.30.3")))) != nil {
		t.Error("it is written")
	}
	next, _ := mesh.Teardown(newMesh("main", ""), worldOf(theirs))
	wantEqual(t, describe(next), "")
}
