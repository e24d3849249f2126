package plan_test

import (
	"fmt"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/batch"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/plan"
	"github.com/keelson-operator/keelson/internal/machine/platforms/aws"
	"github.com/keelson-operator/keelson/test/fleet"
)

type vetoing struct {
	machine.Platform
	sets bool
}

func (v vetoing) ToCAPI(from machine.MAPIInstance, cluster machine.Cluster, at machine.Fields) machine.CAPIInstance {
	instance := v.Platform.ToCAPI(from, cluster, at)
	if v.sets == (from.Name == "") {
		instance.Veto.At("").Refuse(machine.UnsafeAdoption, "the provider would rebuild the instance", "")
	}
	return instance
}

// twoSets is an empty set, a set of three, and a control-plane Machine.
func twoSets(platform machine.Platform) *plan.Fleet {
	f := fleet.Fleet{Namespaces: fleet.DefaultNamespaces}
	set := f.Set("w", 3)
	return &plan.Fleet{
		Sets:     []mapiv1.MachineSet{*f.Set("empty", 0), *set},
		Machines: []mapiv1.Machine{*f.Master("master"), *f.Machine("w-0", set), *f.Machine("w-1", set), *f.Machine("w-2", set)},
		Converter: func(pair.Object, *finding.List) (machine.Converter, bool) {
			return machine.Converter{Platform: platform, Cluster: machine.Cluster{Name: fleet.Name}, Namespaces: f.Namespaces}, true
		},
	}
}

func expect[T any](t *testing.T, got T, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func outcomes(items []plan.Item) (all []string) {
	for _, item := range items {
		all = append(all, item.Name+":"+map[plan.Verdict]string{plan.Ready: "moves", plan.Warning: "moves", plan.Blocked: "blocked", plan.Skipped: "skipped"}[item.Verdict])
	}
	return all
}

func TestAVetoBlocksMachinesAndTheirSet(t *testing.T) {
	expect(t, outcomes(plan.Make(twoSets(vetoing{aws.Platform, false}), lifecycle.ClusterAPI)), "[empty:moves w:blocked master:skipped w-0:blocked w-1:blocked w-2:blocked]")
}

func TestASetsOwnVetoBlocksItButNotItsMachines(t *testing.T) {
	expect(t, outcomes(plan.Make(twoSets(vetoing{aws.Platform, true}), lifecycle.ClusterAPI)), "[empty:blocked w:blocked master:skipped w-0:moves w-1:moves w-2:moves]")
}

func TestAMachineWithNoInstanceYetHoldsBackItsWholeSet(t *testing.T) {
	f := twoSets(aws.Platform)
	f.Machines[2].Spec.ProviderID, f.Machines[2].Status.Phase = nil, new(mapiv1.PhaseProvisioning)
	items := plan.Make(f, lifecycle.ClusterAPI)
	expect(t, outcomes(items), "[empty:moves w:blocked master:skipped w-0:moves w-1:blocked w-2:moves]")
	expect(t, batch.Migration(items, lifecycle.ClusterAPI, 10).Refs(), "[MachineSet/empty]")
}

func TestASelectorLeavesASetBehindWithAnyOfItsMachines(t *testing.T) {
	f := twoSets(aws.Platform)
	f.Machines[2].Labels["keep"] = "true"
	selector, _ := labels.Parse("keep!=true")
	items, err := plan.Selection{Selector: selector}.Of(plan.Make(f, lifecycle.ClusterAPI))
	expect(t, err, "<nil>")
	expect(t, outcomes(items), "[empty:moves master:skipped w-0:moves w-2:moves]")
}

func TestWhatIsUnderWayGoesFirstThenACanaryAndLastTheSets(t *testing.T) {
	f := twoSets(aws.Platform)
	f.Machines[3].Spec.AuthoritativeAPI = mapiv1.MachineAuthorityClusterAPI
	items := plan.Make(f, lifecycle.ClusterAPI)
	var order []string
	for _, b := range batch.Migration(items, lifecycle.ClusterAPI, 2).Batches {
		order = append(order, fmt.Sprint(b.Purpose, b.Refs()))
	}
	expect(t, order, "[Resume[Machine/w-2] Canary[Machine/w-0] Machines[Machine/w-1] Sets[MachineSet/empty MachineSet/w]]")
	expect(t, batch.Cancellation(items, "", 2).Refs(), "[Machine/w-2]")
}
