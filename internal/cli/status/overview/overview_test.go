package overview_test

import (
	"fmt"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson-operator/keelson/internal/cli/status/overview"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manager/heartbeat"
)

func TestEachCapabilityIsJudgedByItsOwnConditions(t *testing.T) {
	for _, c := range []struct{ kind, conditions, want string }{
		{"Mesh", `{"type": "Ready", "status": "True"}`, "True 0"},
		{"Mesh", ``, "Unknown 0"},
		{"EdgeApplication", `{"type": "Ready", "status": "True", "observedGeneration": 1}`, "Unknown 0"},
		{"PatchLibrary", `{"type": "Ready", "status": "False"}`, "False 1"},
		{"OpenShiftAPIServer", `{"type": "APIServicesAvailable", "status": "True"}, {"type": "KeelsonInCharge", "status": "False"}`, "True 0"},
		{"OpenShiftAPIServer", `{"type": "APIServicesAvailable", "status": "True"}, {"type": "AuditPolicyDegraded", "status": "True"}`, "False 1"},
	} {
		object := unstructured.Unstructured{Object: jsondoc.Lenient[map[string]any](fmt.Appendf(nil, `{"kind": %q, "status": {"conditions": [%s]}}`, c.kind, c.conditions))}
		object.SetGeneration(2)
		o := overview.Of(overview.Inputs{Resources: []unstructured.Unstructured{object}}, time.Time{})
		if got := fmt.Sprintf("%s %d", o.Resources[0].Ready, len(o.Stuck)); got != c.want {
			t.Errorf("%s with %s: ready and stuck are %s, want %s", c.kind, c.conditions, got, c.want)
		}
	}
}

func TestTheStatesOnALapsedLeaseAreNotBelieved(t *testing.T) {
	renewed := metav1.NewMicroTime(time.Unix(1e9, 0))
	lease := coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{HolderIdentity: new("pod"), RenewTime: &renewed, LeaseDurationSeconds: new(int32(60))}}
	heartbeat.Stamp(&lease, []heartbeat.Controller{{Name: "machines", State: heartbeat.Running}})
	in := overview.Inputs{Leases: []coordinationv1.Lease{lease}}
	if o := overview.Of(in, renewed.Add(time.Second)); len(o.Controllers) != 1 || len(o.Stuck) != 0 {
		t.Errorf("while it is held: %+v", o)
	}
	if o := overview.Of(in, renewed.Add(time.Hour)); len(o.Controllers) != 0 || len(o.Stuck) != 1 {
		t.Errorf("once it has lapsed: %+v", o)
	}
}
