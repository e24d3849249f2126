package lifecycle

// Step is one write, or a Report, which ends the pass.
type Step struct {
	Verb   Verb
	Target Target

	// Live asks that the step be decided again from live reads before it is
	// taken, because a stale cache could make it end or duplicate an instance.
	Live bool
	// To is the authority that a Claim or Commit records.
	To API
	// Orphan makes a Delete spare the target's dependents.
	Orphan bool

	// Outcome and Blocker belong to a Report.
	Outcome Outcome
	Blocker Blocker
}

var none Step

// Verb is a kind of write. Each is locked to the version of the target that was observed.
type Verb string

// The verbs.
const (
	// Claim fills in an empty status.authoritativeAPI.
	Claim Verb = "Claim"
	// Hold adds the sync's finalizer. Drop removes it. Strip also removes the
	// finalizer of the target's paused controller.
	Hold  Verb = "Hold"
	Drop  Verb = "Drop"
	Strip Verb = "Strip"

	// Create makes a mirror. Seed makes a CAPI object that is in charge from the start.
	Create       Verb = "Create"
	Seed         Verb = "Seed"
	Update       Verb = "Update"
	UpdateStatus Verb = "UpdateStatus"
	// Reown gives a mirror the twins of its source's owners. Disown takes a Machine out of its set.
	Reown  Verb = "Reown"
	Disown Verb = "Disown"
	Delete Verb = "Delete"

	// Pause adds the paused annotation and the mirror label. Unpause removes
	// both, and gives an InfraMachine its provider's finalizer: were it deleted
	// before the provider got round to that, the instance would be left running.
	Pause   Verb = "Pause"
	Unpause Verb = "Unpause"
	// Announce records the synchronized generation and enters Migrating. Commit leaves it.
	Announce Verb = "Announce"
	Commit   Verb = "Commit"

	// Report brings the MAPI object's status up to date, if it is not.
	Report Verb = "Report"
)

// Target is the object that a step writes.
type Target string

// The targets.
const (
	MAPI        Target = "MAPI"
	CAPI        Target = "CAPI"
	Infra       Target = "Infra"
	OldTemplate Target = "OldTemplate"
)

// Outcome is what a Report says in the Synchronized condition.
type Outcome string

// Unchanged leaves the condition as it is.
const (
	Unchanged     Outcome = ""
	Synchronized  Outcome = "Synchronized"
	Unconvertible Outcome = "Unconvertible"
	Replacing     Outcome = "Replacing"
	AwaitingSet   Outcome = "AwaitingSet"
)

// Blocker is what a hand-over waits for. It is the reason of the HandOverBlocked condition.
type Blocker string

// The blockers.
const (
	NotSynchronized    Blocker = "NotSynchronized"
	AwaitingMAPIPause  Blocker = "AwaitingMachineAPIPause"
	AwaitingCAPIPause  Blocker = "AwaitingClusterAPIPause"
	AwaitingInfraPause Blocker = "AwaitingProviderPause"
	StalePause         Blocker = "AwaitingResume"
	AwaitingMachines   Blocker = "AwaitingMachines"
	MachinesRefused    Blocker = "MachinesRefused"
	InstanceNotKnown   Blocker = "InstanceNotKnown"
	AdoptionVetoed     Blocker = "AdoptionVetoed"
	DeletionUnderWay   Blocker = "DeletionUnderWay"
)

func do(verb Verb, target Target) Step { return Step{Verb: verb, Target: target} }

func doLive(verb Verb, target Target) Step { return Step{Verb: verb, Target: target, Live: true} }

func report(outcome Outcome, blocker Blocker) Step {
	return Step{Verb: Report, Target: MAPI, Outcome: outcome, Blocker: blocker}
}

// wait ends a pass with nothing new to say.
var wait = report(Unchanged, "")

// when returns step if it is due.
func when(due bool, step Step) Step {
	if due {
		return step
	}
	return none
}
