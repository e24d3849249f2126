// Package pair joins conversion and lifecycle: from the observed objects of one
// name it gives the next write, in full. It is pure, so whatever previews a
// decision uses the code that the controller runs.
package pair

import (
	"slices"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
)

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Pair is Machines or Sets. Deciding never changes the objects in it, so they may be a cache's own.
type Pair interface {
	// Store replaces an observed object with what a write returned, or forgets it if it is gone.
	Store(target lifecycle.Target, object Object, gone bool)

	view(now metav1.Time) *view
}

// Surroundings is what Machines and sets observe alike.
type Surroundings struct {
	Converter machine.Converter
	// Cluster is nil while there is none.
	Cluster *capiv1.Cluster
	// Teardown is true if the mirror's namespace or CRD is being deleted.
	Teardown bool
}

// The reasons for findings about a pair, beyond those of the conversion.
const (
	MissingObject finding.Reason = "MissingObject"
	NameConflict  finding.Reason = "NameConflict"
	NotStored     finding.Reason = "NotStored"
)

// view is a pair of either kind, ready for a decision.
type view struct {
	kind     string
	state    lifecycle.State
	findings finding.List

	// have are the observed objects, and want are the mirrors as they should be, but for owners, pause and finalizers.
	have, want objects
	// status are the observed mirrors with their source's status.
	status objects
	// owners are the mirror's owners as they should be.
	owners []metav1.OwnerReference

	// guards are the controllers' finalizers that must be in place before those controllers take over an instance.
	guards map[lifecycle.Target]string

	// veto says why CAPI must not take over.
	veto finding.List
	// infraDelegates is true if deleting the InfraMachine's dependents would end the instance.
	infraDelegates bool
	// infraMustVanish is true if its provider could see it being deleted before seeing the Machine's pause, and end the instance.
	infraMustVanish bool

	oldTemplate Object
	// setProblem says why a Machine's set has no twin. It is empty while one is on its way.
	setProblem string
	// laggards names a set's Machines that are not ready for a hand-over.
	laggards []string
	// inherited is true if the Machine's warnings are those of its set.
	inherited bool
}

// objects holds nil for an object that does not exist.
type objects struct {
	mapi, capi Object
	infra      infra.Object
}

func (o objects) get(target lifecycle.Target) Object {
	switch target {
	case lifecycle.MAPI:
		return o.mapi
	case lifecycle.CAPI:
		return o.capi
	default:
		return o.infra
	}
}

// orNil keeps a nil pointer from becoming an Object that is not nil.
func orNil[T any, P interface {
	*T
	Object
}](object P) Object {
	if object == nil {
		return nil
	}
	return object
}

// stored is what Store keeps of a write's result.
func stored[T Object](object Object, gone bool) (kept T) {
	if !gone {
		kept, _ = object.(T)
	}
	return kept
}

func clone[T Object](object T) T {
	copied, _ := object.DeepCopyObject().(T)
	return copied
}

// observe fills in the facts that do not depend on the kind.
func (v *view) observe(around *Surroundings) {
	s := &v.state
	s.MAPI, s.CAPI, s.Infra = factsOf(v.have.mapi), factsOf(v.have.capi), factsOf(v.have.infra)
	s.Source = lifecycle.ClusterAPI
	if v.have.mapi != nil {
		authority := AuthorityOf(v.have.mapi)
		s.Requested, s.Authority, s.Source = authority.Requested(), authority.Current(), authority.Source()
		s.Recorded = *authority.generation > 0
		if source := v.source(); source != nil {
			s.RecordedAhead = *authority.generation > source.GetGeneration()
		}
	}
	s.Teardown = around.Teardown || s.Source == lifecycle.MachineAPI && v.have.capi != nil && around.collects(v.have.capi)
}

func (v *view) source() Object {
	if v.state.Source == lifecycle.ClusterAPI {
		return v.have.capi
	}
	return v.have.mapi
}

// toCAPI reports whether data flows from MAPI to CAPI.
func (v *view) toCAPI() bool { return v.state.Source == lifecycle.MachineAPI || v.state.Seeding() }

// collects reports whether a CAPI object is being deleted along with its Cluster.
func (s *Surroundings) collects(object Object) bool {
	if s.Cluster != nil && s.Cluster.DeletionTimestamp != nil {
		return true
	}
	return machine.OwnerSet(object) == nil && slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return machine.IsClusterOwner(owner) && (s.Cluster == nil || owner.UID != s.Cluster.UID)
	})
}

// requireCluster refuses to convert without the cluster-wide objects.
func (s *Surroundings) requireCluster(found *finding.List) {
	const fix = "run the cluster controller, or create it"
	name := s.Converter.Cluster.Name
	if s.Cluster == nil {
		found.In("Cluster/"+name, "").Refuse(MissingObject, "not found", fix)
	} else if s.Cluster.DeletionTimestamp != nil {
		found.In("Cluster/"+name, "").Refuse(MissingObject, "it is being deleted", "")
	}
	if s.Converter.Cluster.InfraClusterSpec == nil {
		found.In(s.kinds().Cluster.Kind+"/"+name, "").Refuse(MissingObject, "not found", fix)
	}
}

func (s *Surroundings) kinds() infra.Kinds { return s.Converter.Platform.Traits().Kinds }

func (s *Surroundings) clusterOwner() []metav1.OwnerReference {
	if s.Cluster == nil {
		return nil
	}
	return []metav1.OwnerReference{{
		APIVersion: capiv1.GroupVersion.String(), Kind: capiv1.ClusterKind, Name: s.Cluster.Name, UID: s.Cluster.UID,
		Controller: new(false), BlockOwnerDeletion: new(true),
	}}
}

func factsOf(object Object) lifecycle.Object {
	if object == nil {
		return lifecycle.Object{}
	}
	finalizers := object.GetFinalizers()
	_, paused := object.GetAnnotations()[capiv1.PausedAnnotation]
	_, marked := object.GetLabels()[machine.MirrorLabel]
	return lifecycle.Object{
		Life:      lifeOf(object),
		Held:      slices.Contains(finalizers, machine.SyncFinalizer),
		Guarded:   slices.ContainsFunc(finalizers, isControllerFinalizer),
		Orphaning: slices.Contains(finalizers, metav1.FinalizerOrphanDependents),
		Paused:    paused,
		Marked:    marked,
		Ack:       ackOf(object),
	}
}

func lifeOf(object Object) lifecycle.Life {
	switch {
	case object == nil:
		return lifecycle.Absent
	case object.GetDeletionTimestamp() != nil:
		return lifecycle.Deleting
	default:
		return lifecycle.Present
	}
}

// isControllerFinalizer recognises the finalizers of MAPI, of core CAPI and of any provider.
func isControllerFinalizer(name string) bool {
	return name == mapiv1.MachineFinalizer || name == capiv1.MachineSetFinalizer || strings.HasSuffix(name, ".cluster.x-k8s.io") ||
		strings.HasPrefix(name, infra.Group+"/")
}

func ackOf(object Object) lifecycle.Ack {
	var paused metav1.ConditionStatus
	switch object := object.(type) {
	case infra.Object:
		paused = object.Content().Condition(capiv1.PausedCondition)
	case interface{ GetConditions() []metav1.Condition }:
		paused = condition.Status(object.GetConditions(), capiv1.PausedCondition)
	default:
		paused = condition.Status(*AuthorityOf(object).conditions, capiv1.PausedCondition)
	}
	switch paused {
	case metav1.ConditionTrue:
		return lifecycle.AckPaused
	case "":
		return lifecycle.AckNone
	default:
		return lifecycle.AckRunning
	}
}

func selects(selector *metav1.LabelSelector) func(Object) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return func(object Object) bool { return err == nil && parsed.Matches(labels.Set(object.GetLabels())) }
}
