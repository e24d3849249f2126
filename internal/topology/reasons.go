// Package topology names the findings about ClusterClass patches. The packages below it make them.
package topology

import "github.com/keelson-operator/keelson/internal/finding"

// The reasons, which docs/topology.md explains.
const (
	InvalidTemplate     finding.Reason = "InvalidTemplate"
	LimitExceeded       finding.Reason = "LimitExceeded"
	MissingObject       finding.Reason = "MissingObject"
	PatchFailed         finding.Reason = "PatchFailed"
	RefusedByClusterAPI finding.Reason = "RefusedByClusterAPI"
	StaleAPIVersion     finding.Reason = "StaleAPIVersion"
	UndeclaredVariable  finding.Reason = "UndeclaredVariable"
	UnstableOutput      finding.Reason = "UnstableOutput"
	VariableConflict    finding.Reason = "VariableConflict"
	VariablesNotSent    finding.Reason = "VariablesNotSent"
	NameReused          finding.Reason = "NameReused"

	EarlyUpgrade finding.Reason = "EarlyUpgrade"
	NestedList   finding.Reason = "NestedList"
	NoEffect     finding.Reason = "NoEffect"
	NotEvaluated finding.Reason = "NotEvaluated"
	Overwritten  finding.Reason = "Overwritten"
	SuspectValue finding.Reason = "SuspectValue"
)
