package mesh

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
)

// The minor versions that the 2.6 operator takes. The newest is the default.
const (
	oldestOSSM2 = 3
	newestOSSM2 = 6
)

const (
	ossm2Package = "servicemeshoperator"
	kialiCSV     = "kiali-operator"
	jaegerCSV    = "jaeger-operator"
)

// The components that more than one backend knows.
const (
	componentIngress    = "istio-ingress"
	componentEgress     = "istio-egress"
	componentPrometheus = "prometheus"
	componentGrafana    = "grafana"
	componentKiali      = "kiali"
	componentTracing    = "tracing"
	component3scale     = "3scale"
)

var (
	ossm2Version    = regexp.MustCompile(`^v2\.(\d{1,2})$`)
	ossm2Components = []string{
		"istio-discovery", "mesh-config", "telemetry-common", componentIngress, componentEgress,
		componentPrometheus, componentGrafana, componentKiali, componentTracing,
	}
)

// ossm2 is OpenShift Service Mesh 2, which Maistra's operator runs.
type ossm2 struct{}

func (ossm2) name() string { return "OpenShift Service Mesh 2" }

func (ossm2) kind() Object { return &maistra.ServiceMeshControlPlane{} }

// ossm2Minor returns -1 for a version that is not v2.Y.
func ossm2Minor(version string) int {
	match := ossm2Version.FindStringSubmatch(version)
	if match == nil {
		return -1
	}
	minor, _ := strconv.Atoi(match[1]) // The pattern lets only digits through.
	return minor
}

func (b ossm2) parse(d *desired, found *finding.List) {
	plane := d.Spec.ControlPlane
	d.version = cmp.Or(plane.Version, fmt.Sprintf("v2.%d", newestOSSM2))
	switch minor := ossm2Minor(d.version); {
	case minor < 0:
		found.At(versionPath).Refuse(finding.InvalidValue, fmt.Sprintf("%q is not a version of this provider", finding.Shorten(d.version, 80)),
			"write it as v2.6 for OpenShift Service Mesh 2, or as v1.30-latest for 3")
	case minor < oldestOSSM2, minor > newestOSSM2:
		found.At(versionPath).Warn(ReasonUnsupportedVersion, "the 2.6 operator refuses "+d.version,
			fmt.Sprintf("use v2.%d to v2.%d, unless an older operator is installed", oldestOSSM2, newestOSSM2))
	}
	found.At("spec.meshProvider").Warn(ReasonLegacy, b.name()+" is superseded, and its Subscription breaks OpenShift's own Gateway API from 4.19 on",
		"for a new mesh, state an Istio version such as v1.30-latest")

	for i, profile := range plane.Profiles {
		required(found.At(profilesPath).Index(i), profile, validation.IsConfigMapKey)
	}
	for i, component := range plane.Components {
		if at := found.At(componentsPath).Index(i); component == component3scale {
			at.Refuse(finding.UnsupportedField, "3scale was removed in v2.1", "remove it")
		} else if !slices.Contains(ossm2Components, component) {
			at.RefuseValue(finding.Shorten(component, 80), ossm2Components...)
		}
	}
	if d.lists(componentKiali) && !d.lists(componentPrometheus) {
		found.At(componentsPath).Refuse(finding.InvalidValue, "kiali needs prometheus", "add it")
	}
	if plane.Revision != "" {
		found.At(revisionPath).Warn(finding.DroppedField, b.name()+" has no revisions", "remove it")
	}
	if len(d.members) > 1 && slices.Contains(d.members, anyName) {
		found.At(membersPath).Refuse(finding.InvalidValue, `"*" must be the only member`, "")
	}
	if d.planeNamespace == d.operators()[0].Namespace {
		refuseOperatorsNamespace(found)
	}
}

func (ossm2) conflicts(d *desired, w *World, found *finding.List) {
	if other := find(w.roster().clusterWide, func(smcp *maistra.ServiceMeshControlPlane) bool { return !d.isPlane(smcp) }); other != nil {
		found.At("").Refuse(ReasonNamespaceConflict, Describe(other)+" is cluster-wide, and allows no other control plane", "")
	}
	if subscription := w.subscriptionTo(d.operators()[0].Name); subscription != nil && subscription.Namespace == d.planeNamespace {
		refuseOperatorsNamespace(found)
	}
}

func refuseOperatorsNamespace(found *finding.List) {
	found.At(namespacePath).Refuse(finding.InvalidValue, "a control plane cannot run in the operator's namespace", "choose another")
}

func (ossm2) operators(d *desired) []operator {
	plane := d.Spec.ControlPlane
	// Every stock profile but one has Kiali. They have Jaeger too, but from v2.6 on the operator turns it off unless it is asked for.
	byProfile := len(plane.Components) == 0 && !slices.Contains(plane.Profiles, "gateway-controller")
	all := []operator{redHatOperator(ossm2Package, ossm2Package)}
	if d.lists(componentKiali) || byProfile {
		all = append(all, redHatOperator("kiali-ossm", kialiCSV))
	}
	if d.lists(componentTracing) || byProfile && ossm2Minor(d.version) < newestOSSM2 {
		all = append(all, redHatOperator("jaeger-product", jaegerCSV))
	}
	return all
}

func (ossm2) plan(p *Plan, d *desired, w *World) {
	peers := peerTasks(p, d, w)
	want := controlPlane(d, peers)
	task := Task{Writes: append(ensureNamespace(w, d.planeNamespace), own(want)...), State: Progressing(want)}
	if smcp := stored(w, want); smcp != nil {
		task.State, p.readiness = inspect(smcp)
	}
	p.add(Stage{Condition: meshv1.ConditionControlPlaneReady, Gate: true, Tasks: []Task{task}})
	p.add(Stage{Condition: meshv1.ConditionMembersReady, Tasks: rollTasks(d, w)})
	p.add(Stage{Condition: meshv1.ConditionPeersConnected, Tasks: peers})
}

func controlPlane(d *desired, peers []Task) *maistra.ServiceMeshControlPlane {
	spec := maistra.ControlPlaneSpec{Version: d.Spec.ControlPlane.Version, Profiles: d.Spec.ControlPlane.Profiles}
	spec.Security.Trust.Domain = d.statedTrustDomain()
	if d.adopted == nil {
		spec.Version, spec.Security.Trust.Domain = d.version, d.trustDomain
		if len(spec.Profiles) == 0 {
			spec.Profiles = []string{"default"}
		}
	}
	spec.Proxy.AccessLogging.File = maistra.LogFile{Name: d.accessLog.File, Encoding: d.accessLog.Encoding, Format: d.accessLog.Format}
	// The profiles turn most things on, so what is not listed is turned off by name.
	if len(d.Spec.ControlPlane.Components) > 0 {
		listed := func(component string) maistra.Switch { return enabled(d.lists(component)) }
		spec.Addons = maistra.Addons{Prometheus: listed(componentPrometheus), Grafana: listed(componentGrafana), Kiali: listed(componentKiali)}
		spec.Gateways.Ingress, spec.Gateways.Egress = listed(componentIngress), listed(componentEgress)
		if spec.Tracing.Type = "None"; d.lists(componentTracing) {
			spec.Tracing.Type = "Jaeger"
		}
		if d.lists(componentIngress) || d.lists(componentEgress) {
			spec.Gateways.Switch = enabled(true)
		}
	}
	for _, task := range peers {
		if task.peer != "" {
			addPeerGateways(&spec.Gateways, task.peer)
		}
	}
	return typed(maistra.V2, &maistra.ServiceMeshControlPlane{ObjectMeta: d.meta(d.planeNamespace, d.planeName), Spec: spec})
}

func enabled(on bool) maistra.Switch { return maistra.Switch{Enabled: &on} }
