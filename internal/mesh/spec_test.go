package mesh_test

import (
	"strings"
	"testing"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

const (
	inSystem = "controlPlane: {namespace: system}"
	istio    = "meshProvider: Upstream Istio, "
)

func with(fields string) string { return "controlPlane: {namespace: system, " + fields + "}" }

func TestTheProviderAndComponentsChooseTheOperators(t *testing.T) {
	for spec, want := range map[string]string{
		inSystem:                                          "servicemeshoperator kiali-ossm",
		with("version: v2.5"):                             "servicemeshoperator kiali-ossm jaeger-product",
		with("profiles: [gateway-controller]"):            "servicemeshoperator",
		with("components: [tracing]"):                     "servicemeshoperator jaeger-product",
		with("components: [kiali, prometheus]"):           "servicemeshoperator kiali-ossm",
		with("version: 1.24.0"):                           "servicemeshoperator3",
		istio + inSystem:                                  "sailoperator",
		"meshProvider: Community Istio, " + inSystem:      "sailoperator",
		"operator: {name: mirrored}, " + istio + inSystem: "mirrored",
		"operator: {install: Never}, " + inSystem:         "",
	} {
		var got []string
		for _, subscription := range all[*olm.Subscription](decide(spec)) {
			got = append(got, subscription.Spec.Package)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s subscribes to %v, want %s", spec, got, want)
		}
	}
}

func TestAPinReachesTheMeshOperatorAndAddonsFollowItsCatalog(t *testing.T) {
	got := all[*olm.Subscription](decide("operator: {channel: stable-2.6, startingCSV: one, installPlanApproval: Manual, source: mirror, sourceNamespace: olm}, " + inSystem))
	wantJSON(t, got[0].Spec, "name: servicemeshoperator, channel: stable-2.6, startingCSV: one, installPlanApproval: Manual, source: mirror, sourceNamespace: olm")
	wantJSON(t, got[1].Spec, "name: kiali-ossm, channel: stable, installPlanApproval: Manual, source: mirror, sourceNamespace: olm")
}

func TestListedComponentsAreOnAndAllOthersOff(t *testing.T) {
	smcp := func(spec string) maistra.ControlPlaneSpec {
		return all[*maistra.ServiceMeshControlPlane](decide(spec))[0].Spec
	}
	wantJSON(t, smcp(inSystem), "version: v2.6, profiles: [default], security: {trust: {domain: cluster.local}}")
	wantJSON(t, smcp("meshConfig: {trustDomain: a.local, proxyConfig: {accessLogging: {file: f, encoding: JSON, format: x}}}, "+
		with("version: v2.4, profiles: [small], components: [grafana, istio-egress]")),
		"version: v2.4, profiles: [small], security: {trust: {domain: a.local}}, proxy: {accessLogging: {file: {name: f, encoding: JSON, format: x}}},"+
			"tracing: {type: None}, addons: {grafana: {enabled: true}, kiali: {enabled: false}, prometheus: {enabled: false}},"+
			"gateways: {enabled: true, ingress: {enabled: false}, egress: {enabled: true}}")

	gateways := smcp(with("components: [istio-ingress], peers: [{name: a}, {name: b}]")).Gateways
	if !*gateways.Ingress.Enabled || len(gateways.AdditionalIngress) != 2 || gateways.AdditionalEgress["b-egress"].RequestedNetworkView[0] != "network-b" {
		t.Errorf("the default gateway and the peers' do not coexist: %+v", gateways)
	}
}

func TestAnIstioSeesOnlyItsOwnNamespaces(t *testing.T) {
	plan := decide(istio + "trustDomain: a.local, " + with("version: 1.29.2, revision: blue, profiles: [demo], components: [cni]"))
	got := all[*sail.Istio](plan)[0]
	wantEqual(t, got.Name, "blue")
	wantJSON(t, got.Spec, "namespace: system, version: v1.29.2, profile: demo,"+
		"values: {pilot: {cni: {enabled: true}}, meshConfig: {trustDomain: a.local, discoverySelectors: [{matchLabels: {istio-discovery: blue}}]}}")
	wantText(t, describe(plan.Objects()), "Namespace istio-cni, IstioCNI default, Namespace system, Istio blue")
}

func TestCommunityIstioGetsTheCNIUnaskedOnlyOnOpenShift(t *testing.T) {
	for openShift, want := range map[bool]int{false: 0, true: 1} {
		m := newMesh("main", istio+inSystem)
		w := worldOf(m)
		w.OpenShift = openShift
		if got := len(all[*sail.IstioCNI](mesh.Decide(m, w))); got != want {
			t.Errorf("with OpenShift %v there are %d IstioCNIs", openShift, got)
		}
	}
}

func TestWhatAnOperatorWouldRefuseIsRefusedFirst(t *testing.T) {
	for spec, want := range map[string]string{
		"":                                               "spec.controlPlane.namespace: it is needed",
		"meshProvider: OpenShift Service Mesh":           `spec.meshProvider: "OpenShift Service Mesh" is not supported; use one of Openshift Service Mesh`,
		with("version: '2.6'"):                           "write it as v2.6",
		with("version: v1.30"):                           "write it as v1.30.3 or v1.30-latest",
		with("version: v1.23.0"):                         "starts at v1.24",
		istio + with("version: v2.6"):                    "is not a version of Istio",
		with("components: [3scale]"):                     "removed in v2.1",
		with("components: [istiod]"):                     `components[0]: "istiod" is not supported`,
		with("components: [kiali]"):                      "kiali needs prometheus",
		with("profiles: [../default]"):                   "profiles[0]",
		istio + with("components: [istoid]"):             `"istoid" is not supported`,
		istio + with("profiles: [minimal]"):              `"minimal" is not supported`,
		istio + with("revision: 1.30.3"):                 "spec.controlPlane.revision: it names the Istio revision",
		"controlPlane: {namespace: openshift-operators}": "the operator's namespace",
		`meshMemberRoll: [a, "*"], ` + inSystem:          "must be the only member",
		istio + `meshMemberRoll: ["*"], ` + inSystem:     `does not take "*"`,
		`meshMemberRoll: [a, B], ` + inSystem:            "spec.meshMemberRoll[1]",
		"trustDomain: a, meshConfig: {trustDomain: b}":   "differs from spec.meshConfig.trustDomain",
		"trustDomain: 'spiffe://a'":                      "spec.trustDomain",
		"operator: {installPlanApproval: manual}":        "use one of Automatic, Manual",
		"operator: {install: Always}":                    "use one of IfMissing, Never",
		"meshConfig: {proxyConfig: {accessLogging: {file: f, encoding: json}}}":       "use one of TEXT, JSON",
		"meshMemberRoll: [" + strings.Repeat("a,", mesh.MaxMembers) + "a]":            "more than 5000",
		with("peers: [" + strings.Repeat("{name: a},", mesh.MaxPeers) + "{name: a}]"): "more than 100",
	} {
		plan := decide(spec)
		wantText(t, plan.Findings.Only(finding.Refusal).String(), want)
		wantEqual(t, describe(plan.Objects()), "")
	}
}

func TestWhatIsNotAppliedIsAWarning(t *testing.T) {
	for spec, want := range map[string]string{
		inSystem:                                    "is superseded",
		with("version: v2.1"):                       "refuses v2.1",
		with("version: v1.29.2"):                    "has v1.29",
		with("revision: blue"):                      "has no revisions",
		istio + with("version: 1.13.2"):             "v1.13.2 is past its end of life",
		istio + with("components: [grafana]"):       "grafana is not applied",
		istio + with("profiles: [default, demo]"):   "only the first profile",
		istio + with("profiles: [ambient]"):         "ZTunnel",
		istio + with("peers: [{name: a}]"):          "does not federate",
		"operator: {startingCSV: one}, " + inSystem: "OLM will upgrade past",
		"meshConfig: {proxyConfig: {accessLogging: {encoding: JSON}}}, " + inSystem: "no access log without a file",
	} {
		plan := decide(spec)
		if wantText(t, plan.Findings.String(), want); plan.Findings.Refused() {
			t.Errorf("%s is refused: %s", spec, plan.Findings)
		}
	}
}
