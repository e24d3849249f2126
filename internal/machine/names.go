package machine

// Where the two APIs keep their objects, and the cluster-wide objects that describe them.
const (
	DefaultManagedNamespace     = "openshift-cluster-api"
	DefaultMAPIManagedNamespace = "openshift-machine-api"
	InfrastructureResourceName  = "cluster"
)

// SyncFinalizer keeps each twin until the other has been dealt with.
const SyncFinalizer = "sync.machine.openshift.io/finalizer"

// The Machine API's labels and annotations that have a meaning here.
const (
	MachineSetOpenshiftLabelKey = "machine.openshift.io/cluster-api-machineset"
	RoleLabel                   = "machine.openshift.io/cluster-api-machine-role"
	TypeLabel                   = "machine.openshift.io/cluster-api-machine-type"
	InstanceStateAnnotation     = "machine.openshift.io/instance-state"

	instanceTypeLabel = "machine.openshift.io/instance-type"
	regionLabel       = "machine.openshift.io/region"
	zoneLabel         = "machine.openshift.io/zone"
	osLabel           = "machine.openshift.io/os-id"
)

// Keelson's own keys. None of them is ever copied to a twin.
const (
	ownPrefix = "machine.keelson.dev/"

	// MirrorLabel marks an object that the sync holds back. Admission reads it,
	// and it tells the sync's pause from one that a user asked for.
	MirrorLabel = ownPrefix + "mirror"
	// OriginAnnotation records which Machine API keys a mirror's keys came from.
	OriginAnnotation = ownPrefix + "origin"
	// CreatedFromAnnotation holds the hash of the spec that an InfraMachine was created from.
	CreatedFromAnnotation = ownPrefix + "created-from"
	// ClusterSpecAnnotation carries cluster-wide values through an offline conversion.
	ClusterSpecAnnotation = ownPrefix + "cluster-spec"
	// InstancePathAnnotation is how a user confirms where a Machine's instance is, for a provider that would not find it elsewhere.
	InstancePathAnnotation = ownPrefix + "instance-path"
	// ConfirmedAnnotation lists, with commas, what a user has checked that Keelson cannot see.
	ConfirmedAnnotation = ownPrefix + "confirmed"
)

// The kinds, which both APIs name alike.
const (
	KindMachine    = "Machine"
	KindMachineSet = "MachineSet"
)

// DefaultUserDataSecret is what the Machine API's webhook fills in.
const DefaultUserDataSecret = "worker-user-data"

// ControlPlaneRole is the value of RoleLabel and TypeLabel on a control-plane Machine.
const ControlPlaneRole = "master"
