package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
)

// The limits of one Mesh.
const (
	MaxMembers = 5000
	MaxPeers   = 100
)

const (
	defaultTrustDomain = "cluster.local"
	anyName            = "*"

	namespacePath  = "spec.controlPlane.namespace"
	versionPath    = "spec.controlPlane.version"
	profilesPath   = "spec.controlPlane.profiles"
	componentsPath = "spec.controlPlane.components"
	revisionPath   = "spec.controlPlane.revision"
	peersPath      = "spec.controlPlane.peers"
	membersPath    = "spec.meshMemberRoll"
)

// desired is a Mesh with its two shapes merged and its defaults filled in.
type desired struct {
	*meshv1.Mesh
	backend backend
	// planeNamespace and planeName are the control plane's.
	planeNamespace, planeName string
	version, trustDomain      string
	accessLog                 meshv1.AccessLogging
	// members is sorted, and lacks the control plane's namespace.
	members []string
	// adopted is the control plane, if someone else made it. It keeps what the Mesh does not state.
	adopted Object
}

// parse checks all that can be checked without a cluster. The result is nil if the Mesh is refused.
func parse(m *meshv1.Mesh) (*desired, finding.List) {
	var found finding.List
	d := &desired{Mesh: m, planeNamespace: m.Spec.ControlPlane.Namespace, planeName: m.Name}
	// The name is the value of a label on each of the Mesh's objects.
	required(found.At("metadata.name"), m.Name, func(name string) []string {
		return append(validation.IsDNS1123Subdomain(name), validation.IsValidLabelValue(name)...)
	})
	required(found.At(namespacePath), d.planeNamespace, validation.IsDNS1123Label)
	if len(m.Spec.ControlPlane.Peers) > MaxPeers {
		found.At(peersPath).Refuse(finding.InvalidValue, fmt.Sprintf("there are more than %d", MaxPeers), "")
	}
	d.parseTrustDomain(&found)
	d.parseMembers(found.At(membersPath))
	d.parseAccessLog(found.At("spec.meshConfig.proxyConfig.accessLogging"))
	checkOperator(m.Spec.Operator, found.At("spec.operator"))
	if d.backend = chooseBackend(m.Spec, &found); d.backend != nil {
		d.backend.parse(d, &found)
	}
	if found.Refused() {
		return nil, found
	}
	return d, found
}

func (d *desired) parseTrustDomain(found *finding.List) {
	outer, inner := d.Spec.TrustDomain, d.Spec.MeshConfig.TrustDomain
	optional(found.At("spec.trustDomain"), outer, validation.IsDNS1123Subdomain)
	optional(found.At("spec.meshConfig.trustDomain"), inner, validation.IsDNS1123Subdomain)
	if outer != "" && inner != "" && outer != inner {
		found.At("spec.trustDomain").Refuse(finding.InvalidValue, "it differs from spec.meshConfig.trustDomain", "keep one of them")
	}
	d.trustDomain = cmp.Or(d.statedTrustDomain(), defaultTrustDomain)
}

func (d *desired) statedTrustDomain() string {
	return cmp.Or(d.Spec.MeshConfig.TrustDomain, d.Spec.TrustDomain)
}

func (d *desired) parseMembers(at finding.Field) {
	if len(d.Spec.MeshMemberRoll) > MaxMembers {
		at.Refuse(finding.InvalidValue, fmt.Sprintf("there are more than %d", MaxMembers), "")
		return
	}
	for i, member := range d.Spec.MeshMemberRoll {
		required(at.Index(i), member, labelOrAny)
	}
	d.members = slices.DeleteFunc(sortedSet(d.Spec.MeshMemberRoll), func(member string) bool { return member == d.planeNamespace })
}

func (d *desired) parseAccessLog(at finding.Field) {
	log := d.Spec.MeshConfig.ProxyConfig.AccessLogging
	oneOf(at.Child("encoding"), log.Encoding, "TEXT", "JSON")
	if log.File != "" {
		d.accessLog = log
	} else if log != (meshv1.AccessLogging{}) {
		at.Warn(finding.DroppedField, "there is no access log without a file", "set file to /dev/stdout")
	}
}

func checkOperator(operator meshv1.Operator, at finding.Field) {
	oneOf(at.Child("install"), operator.Install, meshv1.InstallIfMissing, meshv1.InstallNever)
	oneOf(at.Child("installPlanApproval"), operator.InstallPlanApproval, string(olm.ApprovalAutomatic), string(olm.ApprovalManual))
	optional(at.Child("name"), operator.Name, validation.IsDNS1123Subdomain)
	optional(at.Child("source"), operator.Source, validation.IsDNS1123Subdomain)
	optional(at.Child("namespace"), operator.Namespace, validation.IsDNS1123Label)
	optional(at.Child("sourceNamespace"), operator.SourceNamespace, validation.IsDNS1123Label)
	if operator.StartingCSV != "" && operator.InstallPlanApproval != string(olm.ApprovalManual) {
		at.Child("startingCSV").Warn(finding.AssumedValue, "OLM will upgrade past this version", "set installPlanApproval to Manual to stay on it")
	}
}

// lists reports whether the Mesh names a component.
func (d *desired) lists(component string) bool {
	return slices.Contains(d.Spec.ControlPlane.Components, component)
}

// meta returns the metadata of an object that belongs to the Mesh.
func (d *desired) meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: OwnerLabels(keyOf(d))}
}

func (d *desired) owns(object metav1.Object) bool { return OwnerOf(object) == keyOf(d) }

// A rule returns what is wrong with a value, as package validation does.
type rule func(string) []string

func labelOrAny(value string) []string {
	if value == anyName {
		return nil
	}
	return validation.IsDNS1123Label(value)
}

func required(at finding.Field, value string, check rule) {
	if value == "" {
		at.Refuse(finding.MissingValue, "it is needed", "")
	}
	optional(at, value, check)
}

func optional(at finding.Field, value string, check rule) {
	if value == "" {
		return
	}
	if problems := check(value); len(problems) > 0 {
		problem, _, _ := strings.Cut(problems[0], " (e.g.")
		at.Refuse(finding.InvalidValue, fmt.Sprintf("%q is not valid: %s", finding.Shorten(value, 80), problem), "")
	}
}

func oneOf(at finding.Field, value string, allowed ...string) {
	if value != "" && !slices.Contains(allowed, value) {
		at.RefuseValue(finding.Shorten(value, 80), allowed...)
	}
}
