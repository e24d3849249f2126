package mesh

// Why a Mesh is accepted or refused, besides the reasons of package finding.
const (
	ReasonAccepted            = "Accepted"
	ReasonMirror              = "Mirror"
	ReasonNamespaceNotAllowed = "NamespaceNotAllowed"
	ReasonOtherCluster        = "OtherCluster"
	ReasonNamespaceConflict   = "NamespaceConflict"
	ReasonNameConflict        = "NameConflict"
	ReasonImmutable           = "Immutable"
)

// Warnings.
const (
	ReasonLegacy                 = "Legacy"
	ReasonUnsupportedVersion     = "UnsupportedVersion"
	ReasonOperatorConfigConflict = "OperatorConfigConflict"
)

// The states of any stage. The operators' and OLM's own reasons are passed on too.
const (
	ReasonReady         = "Ready"
	ReasonProgressing   = "Progressing"
	ReasonWaiting       = "Waiting"
	ReasonWaitingForAPI = "WaitingForAPI"
	ReasonWriteFailed   = "WriteFailed"
	ReasonNotOwned      = "NotOwned"
	ReasonDeleting      = "Deleting"
)

// The states of one stage.
const (
	ReasonOLMMissing            = "OLMMissing"
	ReasonInstalling            = "Installing"
	ReasonInstallFailed         = "InstallFailed"
	ReasonApprovalRequired      = "ApprovalRequired"
	ReasonControlPlaneMissing   = "ControlPlaneMissing"
	ReasonMembersMissing        = "MembersMissing"
	ReasonMemberConflict        = "MemberConflict"
	ReasonPeerDetailsMissing    = "PeerDetailsMissing"
	ReasonPeerInvalid           = "PeerInvalid"
	ReasonPeerNotConnected      = "NotConnected"
	ReasonFederationUnsupported = "FederationUnsupported"
)
