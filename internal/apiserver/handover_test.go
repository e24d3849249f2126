package apiserver_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/test/controlplane"
)

func TestUpstreamIsGoneOnlyWithTheExactOverrideAndAFreeLease(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	managed := controlplane.Override()
	managed.Unmanaged = false
	for name, c := range map[string]struct {
		overrides []configv1.ComponentOverride
		holder    string
		renewed   time.Duration
		want      apiserver.Standby
	}{
		"no override":             {want: apiserver.Standby{Reason: "UpstreamWillReturn"}},
		"the first entry decides": {overrides: []configv1.ComponentOverride{managed, controlplane.Override()}, want: apiserver.Standby{Reason: "UpstreamWillReturn"}},
		"a held lease":            {[]configv1.ComponentOverride{controlplane.Override()}, "pod", 37 * time.Second, apiserver.Standby{Reason: "UpstreamHoldsLease", For: 100 * time.Second}},
		"an expired lease":        {[]configv1.ComponentOverride{controlplane.Override()}, "pod", 138 * time.Second, apiserver.Standby{}},
		"a released lease":        {overrides: []configv1.ComponentOverride{controlplane.Override()}},
	} {
		lease := &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &c.holder, LeaseDurationSeconds: new(int32(137)), RenewTime: new(metav1.NewMicroTime(now.Add(-c.renewed))),
		}}
		var got apiserver.Standby
		if standby := apiserver.UpstreamMayAct(fresh(func(in *inputs) { in.ClusterVersion.Spec.Overrides = c.overrides }), lease, now); standby != nil {
			got = apiserver.Standby{Reason: standby.Reason, For: standby.For}
		}
		if got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestARequestForKMSStopsATakeOverButNotAServerInKeelsonsCharge(t *testing.T) {
	in := fresh(func(in *inputs) { in.APIServer.Spec.Encryption.Type = configv1.EncryptionTypeKMS })
	if apiserver.NeedsKMS(in) == nil {
		t.Error("Keelson would take over")
	}
	in.Operator.Status.Conditions = []operatorv1.OperatorCondition{{Type: apiserver.InCharge, Status: operatorv1.ConditionTrue}}
	if apiserver.NeedsKMS(in) != nil {
		t.Error("Keelson would abandon the server")
	}
}

func TestRevisionsCarryOnFromWhereTheOtherOperatorStopped(t *testing.T) {
	left := func(number int32, finished bool) func(*inputs) {
		return with((&apiserver.Revision{Number: number}).Status(finished))
	}
	for name, c := range map[string]struct {
		edit func(*inputs)
		want int32
	}{
		"nothing has changed":         {with(), 0},
		"its copy was deleted":        {func(in *inputs) { delete(in.ConfigMaps, apiserver.Own("audit-1")) }, 2},
		"the status is ahead":         {func(in *inputs) { in.Operator.Status.LatestAvailableRevision = 7 }, 8},
		"the status is behind":        {left(4, true), 5},
		"one was left unfinished":     {func(in *inputs) { left(2, false)(in); in.Add(controlplane.EncryptionKeys("aescbc")) }, 2},
		"the policy's source is lost": {func(in *inputs) { delete(in.ConfigMaps, apiserver.Own(apiserver.AuditName)) }, 0},
	} {
		in := fresh()
		render(t, in)
		c.edit(in)
		var got int32
		if next := apiserver.NextRevision(in); next != nil {
			got = next.Number
		}
		if got != c.want {
			t.Errorf("%s: the next revision is %d", name, got)
		}
	}
}
