package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

const (
	ossm3Package = "servicemeshoperator3"
	sailPackage  = "sailoperator"

	componentIstiod = "istiod"
	componentCNI    = "cni"
)

// sailBackend is a distribution of the Sail operator.
type sailBackend struct {
	product  string
	operator operator
	// oldest is the oldest minor version of Istio that its operators install, and skipped a later one that none does.
	oldest, skipped int
	// openShift is set if it runs nowhere else.
	openShift bool
}

var (
	ossm3 = sailBackend{product: "OpenShift Service Mesh 3", oldest: 24, skipped: 29, openShift: true, operator: operator{
		Operator: redHatOperator(ossm3Package, "").Operator, csv: ossm3Package, rival: sailPackage,
	}}
	communitySail = sailBackend{product: "Sail", oldest: 28, operator: operator{
		Operator: meshv1.Operator{Name: sailPackage, Namespace: "sail-operator", Channel: "stable", Source: "operatorhubio-catalog", SourceNamespace: "olm"},
		csv:      sailPackage, rival: ossm3Package,
	}}

	istioProfiles   = []string{"ambient", "default", "demo", "empty", "external", "openshift", "openshift-ambient", "preview", "remote", "stable"}
	istioComponents = []string{"base", componentIstiod, componentCNI, componentIngress, componentEgress}
)

func (b sailBackend) name() string { return b.product }

func (sailBackend) kind() Object { return &sail.Istio{} }

func (b sailBackend) operators(*desired) []operator { return []operator{b.operator} }

func (b sailBackend) parse(d *desired, found *finding.List) {
	plane, nameAt := d.Spec.ControlPlane, found.At("metadata.name")
	if plane.Revision != "" {
		d.planeName, nameAt = plane.Revision, found.At(revisionPath)
	}
	if d.planeName != "" && len(validation.IsDNS1123Label(d.planeName))+len(validation.IsDNS1035Label("istiod-"+d.planeName)) > 0 {
		nameAt.Refuse(finding.InvalidValue, "it names the Istio revision, which has at most 56 lower-case letters, digits and dashes", "set "+revisionPath+" to such a name")
	}
	if plane.Version != "" {
		b.parseVersion(d, found.At(versionPath))
	}
	for i, profile := range plane.Profiles {
		switch at := found.At(profilesPath).Index(i); {
		case i > 0:
			at.Warn(finding.DroppedField, "Istio takes only the first profile", "remove the others")
		case !slices.Contains(istioProfiles, profile):
			at.RefuseValue(finding.Shorten(profile, 80), istioProfiles...)
		case strings.HasSuffix(profile, "ambient"):
			at.Warn(finding.UnsupportedField, "Keelson sets up sidecars only", "for ambient mode, create a ZTunnel and an ambient IstioCNI yourself")
		}
	}
	for i, component := range plane.Components {
		switch at := found.At(componentsPath).Index(i); {
		case slices.Contains(istioComponents, component):
		case slices.Contains(ossm2Components, component), component == component3scale, component == "istiod-remote":
			at.Warn(finding.DroppedField, fmt.Sprintf("%s is not applied, since %s has no such component", component, b.product), "")
		default:
			at.RefuseValue(finding.Shorten(component, 80), istioComponents...)
		}
	}
	if slices.Contains(d.members, anyName) {
		found.At(membersPath).Refuse(finding.InvalidValue, b.product+` does not take "*"`, "name the namespaces")
	}
	if len(plane.Peers) > 0 {
		found.At(peersPath).Warn(ReasonFederationUnsupported, b.product+" does not federate", "")
	}
}

func (b sailBackend) parseVersion(d *desired, at finding.Field) {
	d.version = "v" + strings.TrimPrefix(d.Spec.ControlPlane.Version, "v")
	switch minor := releaseOf(d.version).minor; {
	case minor == 0:
		at.Refuse(finding.InvalidValue, fmt.Sprintf("%q is not a version of Istio", finding.Shorten(d.Spec.ControlPlane.Version, 80)), "write it as v1.30.3 or v1.30-latest")
	case minor < b.oldest && b.openShift:
		at.Refuse(finding.InvalidValue, fmt.Sprintf("%s starts at v1.%d", b.product, b.oldest), "")
	case minor == b.skipped:
		at.Warn(ReasonUnsupportedVersion, fmt.Sprintf("no release of %s has v1.%d", b.product, minor), "use a neighbouring version")
	case minor < b.oldest:
		at.Warn(ReasonUnsupportedVersion, d.version+" is past its end of life, and a current operator will not install it", fmt.Sprintf("use v1.%d or later", b.oldest))
	}
}

func (sailBackend) conflicts(d *desired, w *World, found *finding.List) {
	const fix = "choose another in " + revisionPath
	at := found.At("")
	if other := w.roster().istios[d.planeName]; other != nil && !d.isPlane(other) {
		at.Refuse(ReasonNameConflict, fmt.Sprintf("the name is taken by %s in namespace %s", Describe(other), other.Spec.Namespace), fix)
	} else if elder := w.roster().istioNames[d.planeName]; elder != nil {
		at.Refuse(ReasonNameConflict, fmt.Sprintf("the name of the Istio is taken by Mesh %s", keyOf(elder)), fix)
	}
	if d.planeName == sail.DefaultRevision && len(w.SMCPs) > 0 {
		at.Refuse(ReasonNameConflict, "an Istio named default would inject the pods of OpenShift Service Mesh 2 as well", fix)
	}
}

func (b sailBackend) plan(p *Plan, d *desired, w *World) {
	want := b.istio(d, w)
	// The control plane's own namespace must match its discovery selector.
	task := Task{Writes: append([]Write{labelled(d, d.planeNamespace)}, own(want)...), State: Progressing(want)}
	revision := d.planeName
	if istio := stored(w, want); istio != nil {
		task.State, p.readiness = inspect(istio)
		revision = revisionOf(istio)
	}
	tasks := []Task{task}
	if b.usesCNI(d, w) {
		tasks = []Task{cniTask(d, w, &p.Findings), task}
		p.note(componentCNI, tasks[0].State)
	}
	p.add(Stage{Condition: meshv1.ConditionControlPlaneReady, Gate: true, Tasks: tasks})
	p.add(Stage{Condition: meshv1.ConditionGatewaysReady, Tasks: gatewayTasks(p, d, w, revision)})
	p.add(Stage{Condition: meshv1.ConditionMembersReady, Tasks: labelTasks(d, w, revision)})
	if len(d.Spec.ControlPlane.Peers) > 0 {
		p.add(Stage{Condition: meshv1.ConditionPeersConnected, Tasks: []Task{{State: Unmet(ReasonFederationUnsupported, "%s does not federate", b.product)}}})
	}
}

// usesCNI ignores the components on OpenShift, where pods may not set up their own networking.
func (b sailBackend) usesCNI(d *desired, w *World) bool {
	return b.openShift || w.OpenShift || d.lists(componentCNI)
}

func (b sailBackend) istio(d *desired, w *World) *sail.Istio {
	spec := sail.Spec{Namespace: d.planeNamespace, Version: d.version, Values: sail.Values{MeshConfig: sail.MeshConfig{
		TrustDomain: d.trustDomain, AccessLogFile: d.accessLog.File, AccessLogEncoding: d.accessLog.Encoding, AccessLogFormat: d.accessLog.Format,
		DiscoverySelectors: []metav1.LabelSelector{{MatchLabels: map[string]string{sail.DiscoveryLabel: d.planeName}}},
	}}}
	if theirs, adopted := d.adopted.(*sail.Istio); adopted {
		config := &spec.Values.MeshConfig
		config.TrustDomain = d.statedTrustDomain()
		config.DiscoverySelectors = widened(theirs.Spec.Values.MeshConfig.DiscoverySelectors, config.DiscoverySelectors[0])
	}
	if profiles := d.Spec.ControlPlane.Profiles; len(profiles) > 0 {
		spec.Profile = profiles[0]
	}
	if d.lists(componentCNI) && !b.openShift && !w.OpenShift {
		spec.Values.Pilot.CNI.Enabled = new(true)
	}
	return typed(sail.V1, &sail.Istio{ObjectMeta: d.meta("", d.planeName), Spec: spec})
}

// widened hides no namespace that an istiod sees. With no selector it sees them all.
func widened(selectors []metav1.LabelSelector, more metav1.LabelSelector) []metav1.LabelSelector {
	if len(selectors) == 0 || slices.ContainsFunc(selectors, func(s metav1.LabelSelector) bool { return s.String() == more.String() }) {
		return selectors
	}
	return append(slices.Clone(selectors), more)
}

// revisionOf differs from the name once someone has chosen revision-based updates.
func revisionOf(istio *sail.Istio) string { return cmp.Or(istio.Status.ActiveRevisionName, istio.Name) }
