// Package lifecycle decides the next write for a pair of twins: one function
// for Machines and sets, for both directions, and for sync, hand-over and
// deletion. It sees facts, not objects, so its every state can be explored.
//
// Each step is one write, and after each of them:
//   - at most one API's controllers act on an instance;
//   - an InfraMachine that Keelson deletes is paused;
//   - only the authoritative controller removes its own finalizer;
//   - a crash loses nothing, since the next step follows from what is stored.
package lifecycle

import "slices"

// API is a value of spec.authoritativeAPI or status.authoritativeAPI.
type API string

// The authorities. Migrating is valid only in status.
const (
	MachineAPI API = "MachineAPI"
	ClusterAPI API = "ClusterAPI"
	Migrating  API = "Migrating"
)

// State is what is known of the objects that share one name.
type State struct {
	// IsSet is true for MachineSets, whose Infra is the template.
	IsSet bool

	// Requested and Authority are the MAPI object's spec and status.
	Requested, Authority API
	// Source is the last stable authority, from which data flows.
	Source API

	MAPI, CAPI, Infra Object
	Conversion        Conversion

	// Recorded is true once a synchronized generation is stored.
	Recorded bool
	// RecordedAhead is true if that generation is above the source's, which was therefore recreated.
	RecordedAhead bool
	// Teardown is true while the mirror's Cluster, namespace or CRD is being deleted.
	Teardown bool

	// Provisioning is true for a Machine whose instance may exist but has no ID yet.
	Provisioning bool
	// Vetoed is true if CAPI could not safely take over this object, or one of its Machines.
	Vetoed bool
	// OwnersDiffer is true if the mirror's owners are not the twins of the source's.
	OwnersDiffer bool
	// Sets are the twin sets of a Machine.
	Sets Sets

	// Members are the Machines of a set.
	Members []Member
	// Strays is true if a set selects Machines that neither twin owns.
	Strays bool
	// OldTemplates are a set's labelled templates, but for the one that it needs.
	OldTemplates Life
}

// Object is what is known of one object.
type Object struct {
	Life Life
	// Held and Guarded say that it carries the sync's finalizer, and its own controller's.
	Held, Guarded bool
	// Orphaning is true while the garbage collector frees its dependents.
	Orphaning bool
	// Paused and Marked say that it carries CAPI's paused annotation, and Keelson's mirror label.
	Paused, Marked bool
	Ack            Ack
	// Owner is the state of the set that owns it.
	Owner Owner

	// Drift and StatusDrift compare a mirror with its source.
	Drift       Drift
	StatusDrift bool
}

func (o Object) exists() bool   { return o.Life != Absent }
func (o Object) deleting() bool { return o.Life == Deleting }

// quiet reports whether a CAPI object's controller is kept from acting.
func (o Object) quiet() bool { return !o.exists() || o.Paused && o.Ack != AckRunning }

// Life says whether an object exists.
type Life uint8

// The stages of an object's life.
const (
	Absent Life = iota
	Present
	Deleting
)

// Ack is an object's Paused condition, which only its own controller writes.
type Ack uint8

// The condition is absent, False or True.
const (
	AckNone Ack = iota
	AckRunning
	AckPaused
)

// Owner is the state of a Machine's set, found by UID.
type Owner uint8

// A Machine whose owner is OwnerDeleting or OwnerGone is due for garbage collection.
const (
	NoOwner Owner = iota
	OwnerPresent
	OwnerDeleting
	OwnerGone
)

// Drift is how a mirror's spec and metadata differ from its source's.
type Drift uint8

// An Immutable difference needs a new object.
const (
	NoDrift Drift = iota
	Mutable
	Immutable
)

// Conversion says whether the source can be expressed in the other API.
type Conversion uint8

// Refused covers inputs that are missing as well as those that are wrong.
const (
	Converts Conversion = iota
	Refused
)

// Sets describes the two sets of a Machine's owner's name.
type Sets struct {
	MAPI, CAPI Life
	Source     API
}

// detaching reports whether only the MAPI mirror of a running CAPI set is being deleted.
func (s Sets) detaching() bool {
	return s.MAPI == Deleting && s.CAPI == Present && s.Source == ClusterAPI
}

// Member is a Machine that either twin of a set owns.
type Member struct {
	MAPI, CAPI Membership
	// Current is true if both twins are synchronized, match their set's selector and are not being deleted.
	Current bool
	// Refused is true if the Machine will not become current until a user acts.
	Refused bool
	// Exposed is true if deleting the MAPI Machine could end the instance.
	Exposed bool
}

// Ready reports whether either set would count this Machine.
func (m Member) Ready() bool { return m.MAPI == Owned && m.CAPI == Owned && m.Current }

// Membership is how one twin of a Machine stands to the set on its side.
type Membership uint8

// A twin is missing, exists without that owner, or is owned.
const (
	Missing Membership = iota
	Disowned
	Owned
)

// Seeding reports whether CAPI is in charge of objects that have yet to be made from the MAPI one.
func (s *State) Seeding() bool {
	return s.MAPI.exists() && s.Source == ClusterAPI && (!s.CAPI.exists() || !s.IsSet && !s.Infra.exists() && !s.Recorded)
}

// released reports whether a hand-over has already let CAPI run.
func (s *State) released() bool { return s.CAPI.exists() && !s.CAPI.Paused && !s.CAPI.Marked }

func (s *State) deleting() bool { return s.MAPI.deleting() || s.CAPI.deleting() }

// ownerGoing reports whether a set of this Machine is being deleted, on either side.
func (s *State) ownerGoing() bool {
	return s.MAPI.Owner >= OwnerDeleting || s.CAPI.Owner >= OwnerDeleting || s.Sets.MAPI == Deleting || s.Sets.CAPI == Deleting
}

func (s *State) anyMember(matches func(Member) bool) bool {
	return slices.ContainsFunc(s.Members, matches)
}

func (s *State) object(target Target) Object {
	switch target {
	case MAPI:
		return s.MAPI
	case CAPI:
		return s.CAPI
	default:
		return s.Infra
	}
}

// sides returns the authoritative twin and the mirror.
func (s *State) sides() (source, mirror Target) {
	if s.Source == ClusterAPI {
		return CAPI, MAPI
	}
	return MAPI, CAPI
}

// onCAPISide returns the first step that decide gives for an object that can be paused. A template cannot.
func (s *State) onCAPISide(decide func(Target, Object) Step) Step {
	if s.CAPI.exists() {
		if step := decide(CAPI, s.CAPI); step != none {
			return step
		}
	}
	if s.Infra.exists() && !s.IsSet {
		return decide(Infra, s.Infra)
	}
	return none
}
