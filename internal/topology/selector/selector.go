// Package selector says whether a ClusterClass patch selects a template, as Cluster API does, and why not.
package selector

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	strictjson "sigs.k8s.io/json"
)

// The kinds that hold templates. The control plane, of any kind, does too.
const (
	Cluster           = "Cluster"
	MachineDeployment = "MachineDeployment"
	MachinePool       = "MachinePool"
)

// The fields in which they hold them.
const (
	InfrastructurePath             = "spec.infrastructureRef"
	ControlPlanePath               = "spec.controlPlaneRef"
	ControlPlaneMachinePath        = "spec.machineTemplate.spec.infrastructureRef"
	ControlPlaneMachinePathV1Beta1 = "spec.machineTemplate.infrastructureRef"
	WorkerBootstrapPath            = "spec.template.spec.bootstrap.configRef"
	WorkerInfrastructurePath       = "spec.template.spec.infrastructureRef"
)

// Target is one use of a template.
type Target struct {
	APIVersion, Kind string
	Holder           hooksv1.HolderReference
	worker           worker
}

type worker struct {
	// Class stays JSON, because that is what Cluster API compares.
	Class        json.RawMessage `json:"class"`
	TopologyName string          `json:"topologyName"`
}

// TargetOf describes a request item, from its own variables alone.
func TargetOf(kind schema.GroupVersionKind, holder hooksv1.HolderReference, variables []hooksv1.Variable) Target {
	target := Target{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Holder: holder}
	for _, variable := range variables {
		if variable.Name != hooksv1.BuiltinsName || !target.IsWorker() {
			continue
		}
		var builtin struct {
			Deployment worker `json:"machineDeployment"`
			Pool       worker `json:"machinePool"`
		}
		_ = strictjson.UnmarshalCaseSensitivePreserveInts(variable.Value.Raw, &builtin) // Without a class, no name matches.
		if target.worker = builtin.Deployment; holder.Kind == MachinePool {
			target.worker = builtin.Pool
		}
	}
	return target
}

// IsWorker reports whether the template is a MachineDeployment's or a MachinePool's.
func (t *Target) IsWorker() bool {
	return (t.Holder.Kind == MachineDeployment || t.Holder.Kind == MachinePool) &&
		(t.Holder.FieldPath == WorkerBootstrapPath || t.Holder.FieldPath == WorkerInfrastructurePath)
}

func (t *Target) isInfrastructure() bool {
	return t.Holder.Kind == Cluster && t.Holder.FieldPath == InfrastructurePath
}

// IsControlPlane reports whether the template is that of the control plane object itself.
func (t *Target) IsControlPlane() bool {
	return t.Holder.Kind == Cluster && t.Holder.FieldPath == ControlPlanePath
}

func (t *Target) isControlPlaneMachine() bool {
	return t.Holder.FieldPath == ControlPlaneMachinePath || t.Holder.FieldPath == ControlPlaneMachinePathV1Beta1
}

// Use names the template's role. It holds no generated name, so it is the same on every pass.
func (t *Target) Use() string {
	switch {
	case t.isInfrastructure():
		return "infrastructure cluster"
	case t.IsControlPlane():
		return "control plane"
	case t.isControlPlaneMachine():
		return "control plane machines"
	case !t.IsWorker():
		return t.Holder.Kind + " " + t.Holder.FieldPath
	case t.Holder.FieldPath == WorkerBootstrapPath:
		return t.Holder.Kind + " " + t.worker.TopologyName + " bootstrap"
	default:
		return t.Holder.Kind + " " + t.worker.TopologyName + " infrastructure"
	}
}

func (t *Target) String() string { return t.Use() + " (" + t.Kind + ")" }

// Verdict is a match, or the reason for a miss.
type Verdict int

// OtherVersion means that nothing but the apiVersion differs.
const (
	Match Verdict = iota
	OtherKind
	OtherUse
	OtherVersion
)

// MatchesSelector judges a selector. Explain puts its verdict into words.
func MatchesSelector(s *capiv1.PatchSelector, t *Target) Verdict {
	switch {
	case s.Kind != t.Kind:
		return OtherKind
	case !MatchesInfrastructure(s, t) && !MatchesControlPlane(s, t) && !MatchesMachineDeploymentClass(s, t) && !MatchesMachinePoolClass(s, t):
		return OtherUse
	case !MatchesGVK(s, t):
		return OtherVersion
	default:
		return Match
	}
}

// MatchesGVK compares apiVersion and kind exactly.
func MatchesGVK(s *capiv1.PatchSelector, t *Target) bool {
	return s.APIVersion == t.APIVersion && s.Kind == t.Kind
}

// MatchesInfrastructure is the branch infrastructureCluster.
func MatchesInfrastructure(s *capiv1.PatchSelector, t *Target) bool {
	return ptr.Deref(s.MatchResources.InfrastructureCluster, false) && t.isInfrastructure()
}

// MatchesControlPlane is the branch controlPlane, which includes its machines under either contract.
func MatchesControlPlane(s *capiv1.PatchSelector, t *Target) bool {
	return ptr.Deref(s.MatchResources.ControlPlane, false) && (t.IsControlPlane() || t.isControlPlaneMachine())
}

// MatchesMachineDeploymentClass is the branch machineDeploymentClass.
func MatchesMachineDeploymentClass(s *capiv1.PatchSelector, t *Target) bool {
	return t.Holder.Kind == MachineDeployment && t.hasClassAmong(classNames(s, MachineDeployment))
}

// MatchesMachinePoolClass is the branch machinePoolClass.
func MatchesMachinePoolClass(s *capiv1.PatchSelector, t *Target) bool {
	return t.Holder.Kind == MachinePool && t.hasClassAmong(classNames(s, MachinePool))
}

func classNames(s *capiv1.PatchSelector, holderKind string) []string {
	switch resources := s.MatchResources; {
	case holderKind == MachineDeployment && resources.MachineDeploymentClass != nil:
		return resources.MachineDeploymentClass.Names
	case holderKind == MachinePool && resources.MachinePoolClass != nil:
		return resources.MachinePoolClass.Names
	default:
		return nil
	}
}

func (t *Target) hasClassAmong(names []string) bool {
	return t.worker.Class != nil && slices.ContainsFunc(names, func(name string) bool {
		if name == "*" {
			return true
		}
		class, _ := strconv.Unquote(string(t.worker.Class)) // What is no string counts as empty.
		suffix, starFirst := strings.CutPrefix(name, "*")
		prefix, starLast := strings.CutSuffix(name, "*")
		return starFirst && strings.HasSuffix(class, suffix) || starLast && strings.HasPrefix(class, prefix) ||
			class == name && string(t.worker.Class) == strconv.Quote(name)
	})
}

// Explain says why a selector misses a template, and nothing if it matches.
func Explain(s *capiv1.PatchSelector, t *Target) string {
	switch verdict, names := MatchesSelector(s, t), classNames(s, t.Holder.Kind); {
	case verdict == Match:
		return ""
	case verdict == OtherKind:
		return "selects kind " + s.Kind
	case verdict == OtherVersion:
		return fmt.Sprintf("selects apiVersion %s, but the template is %s", s.APIVersion, t.APIVersion)
	case t.isInfrastructure():
		return "infrastructureCluster is not true"
	case t.IsControlPlane(), t.isControlPlaneMachine():
		return "controlPlane is not true"
	case !t.IsWorker():
		return "no selector reaches " + t.Use()
	case len(names) == 0:
		return "selects no " + t.Holder.Kind + " class"
	case t.worker.Class == nil:
		return "the builtin variable names no " + t.Holder.Kind + " class"
	default:
		return fmt.Sprintf("class %s is not among %q", t.worker.Class, names)
	}
}
