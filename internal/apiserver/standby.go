package apiserver

import (
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-operator/keelson/internal/condition"
)

// InCharge is the condition that says whether Keelson runs the server. Its name
// has none of the suffixes that upstream would fold into the ClusterOperator.
const InCharge = "KeelsonInCharge"

const addOverride = "append {kind: Deployment, group: apps, namespace: " + UpstreamName + ", name: " + UpstreamName +
	", unmanaged: true} to spec.overrides of ClusterVersion " + ClusterVersionName

// TakeOver tells an administrator how to stop upstream for good.
const TakeOver = addOverride + ", then scale that Deployment to zero"

// Standby says why Keelson leaves the server to upstream.
type Standby struct {
	Reason, Message string
	// For is set if the reason ends by itself.
	For time.Duration
}

// UpstreamMayAct returns why an upstream operator that has no pods is not gone yet, or nil.
func UpstreamMayAct(in *Inputs, lease *coordinationv1.Lease, now time.Time) *Standby {
	if in.Upstream != nil && in.ClusterVersion != nil && !isOverridden(in.ClusterVersion) {
		return &Standby{Reason: "UpstreamWillReturn",
			Message: "standing by, since the cluster-version operator will scale " + UpstreamName + " up again; to take over, " + addOverride}
	}
	if holder := ptr.Deref(lease.Spec.HolderIdentity, ""); holder != "" && lease.Spec.RenewTime != nil {
		expiry := lease.Spec.RenewTime.Add(time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second)
		if expiry.After(now) {
			return &Standby{Reason: "UpstreamHoldsLease", For: expiry.Sub(now),
				Message: fmt.Sprintf("standing by until Lease %s, which %s holds, is released or expires", UpstreamLease, holder)}
		}
	}
	return nil
}

// isOverridden goes by the first entry that matches, as the cluster-version operator does.
func isOverridden(version *configv1.ClusterVersion) bool {
	i := slices.IndexFunc(version.Spec.Overrides, func(o configv1.ComponentOverride) bool {
		return o.Kind == "Deployment" && o.Group == "apps" && o.Namespace == UpstreamName && o.Name == UpstreamName
	})
	return i >= 0 && version.Spec.Overrides[i].Unmanaged
}

// NeedsKMS returns why the server's encryption rules out a take-over, or nil. Once Keelson
// is in charge, asking for KMS changes nothing, so it carries on and reports the request.
func NeedsKMS(in *Inputs) *Standby {
	inCharge := condition.Status(in.Operator.Status.Conditions, InCharge) == metav1.ConditionTrue
	used := slices.ContainsFunc(in.encryptionCandidates(), func(keys map[string][]byte) bool {
		return slices.Contains(providersOf(keys), configv1.EncryptionTypeKMS)
	})
	if used || !inCharge && in.requestedEncryption() == configv1.EncryptionTypeKMS {
		return &Standby{Reason: string(KMSEncryption), Message: noKMS + "; " + handBack}
	}
	return nil
}
