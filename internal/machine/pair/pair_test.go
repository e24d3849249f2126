package pair_test

import (
	"bytes"
	"strings"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/platforms/aws"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
)

var (
	offline = fleet.Fleet{Namespaces: fleet.DefaultNamespaces}
	around  = pair.Surroundings{
		Converter: machine.Converter{Platform: aws.Platform, Namespaces: offline.Namespaces, Cluster: machine.Cluster{Name: fleet.Name, InfraClusterSpec: []byte(`{}`)}},
		Cluster:   &capiv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: fleet.Name, UID: "cluster"}},
	}
)

// settle takes steps up to the Report. store is the API server's say in each object that is created.
func settle(t testing.TB, p pair.Pair, store func(pair.Object)) pair.Decision {
	t.Helper()
	for range 20 {
		decision, err := pair.Decide(p, false, metav1.Now())
		cluster.Must(t, err)
		switch {
		case decision.Verb == lifecycle.Report:
			return decision
		case decision.Verb == lifecycle.Delete:
			t.Fatalf("it would delete the %s object", decision.Target)
		case decision.Before == nil:
			decision.After.SetGeneration(1)
			store(decision.After)
		}
		p.Store(decision.Target, decision.After, false)
	}
	t.Fatal("it does not settle")
	return pair.Decision{}
}

func TestAnInfraMachineThatTheServerAltersIsNeverReplaced(t *testing.T) {
	for altered, want := range map[string]string{
		`"instanceType":"m6i.xlarge","sshKeyName":"a default"`: "Successfully",
		`"instanceType":"m6i.xlarge","future":"a default"`:     "Successfully",
		`"instanceType":"rewritten"`:                           "did not keep instanceType",
	} {
		p := &pair.Machines{Surroundings: around, Name: "worker", MAPI: offline.Machine("worker", nil)}
		report := settle(t, p, func(created pair.Object) {
			if object, ok := created.(infra.Object); ok {
				object.Content().Spec = bytes.Replace(object.Content().Spec, []byte(`"instanceType":"m6i.xlarge"`), []byte(altered), 1)
				object.Content().Status = []byte(`{"conditions": [{"type": "Paused", "status": "True"}]}`)
			}
		})
		if got := pair.AuthorityOf(report.After).Condition(pair.SynchronizedCondition).Message; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", altered, got, want)
		}
	}
}

// cluster-capi-operator gives this set's template the same name.
func TestATemplatesNameIsStable(t *testing.T) {
	p := &pair.Sets{Surroundings: around, TwinSets: pair.TwinSets{MAPI: offline.Set("workers", 1)}, Templates: map[string]infra.Object{}}
	settle(t, p, func(pair.Object) {})
	if name := p.CAPI.Spec.Template.Spec.InfrastructureRef.Name; name != "workers-b56ebcd8" || p.Templates[name] == nil {
		t.Fatalf("got %s", name)
	}
}

func TestASetsCountsDoNotConcernItsMachines(t *testing.T) {
	before := offline.Set("workers", 1)
	after := offline.Set("workers", 5)
	after.Generation++
	if pair.SetFacts(before) != pair.SetFacts(after) {
		t.Error("scaling would bring a pass for every Machine")
	}
	if after.Status.AuthoritativeAPI = mapiv1.MachineAuthorityClusterAPI; pair.SetFacts(before) == pair.SetFacts(after) {
		t.Error("a hand-over would bring none")
	}
}

// The Machine's twin may be on its way, with the twin set as its owner.
func TestAnOrphaningIsCarriedAcrossBeforeTheSetsOnlyMachineHasATwin(t *testing.T) {
	set := offline.Set("workers", 1)
	set.UID = "set"
	for name, row := range map[string]struct {
		owners []metav1.OwnerReference
		orphan bool
	}{"orphaned": {nil, true}, "still owned": {offline.Machine("", set).OwnerReferences, false}} {
		p := &pair.Sets{Surroundings: around, TwinSets: pair.TwinSets{MAPI: set.DeepCopy()}, Templates: map[string]infra.Object{}}
		settle(t, p, func(pair.Object) {})
		member := offline.Machine("worker", set)
		member.OwnerReferences, p.MAPI.DeletionTimestamp = row.owners, new(metav1.Now())
		p.Members = map[string]pair.TwinMachines{member.Name: {MAPI: member}}
		if decision, _ := pair.Decide(p, false, metav1.Now()); decision.Verb != lifecycle.Delete || decision.Orphan != row.orphan {
			t.Errorf("%s: got %+v", name, decision.Step)
		}
	}
}

func BenchmarkASettledMachine(b *testing.B) {
	p := &pair.Machines{Surroundings: around, Name: "worker", MAPI: offline.Machine("worker", nil)}
	p.Store(lifecycle.MAPI, settle(b, p, func(pair.Object) {}).After, false)
	for b.Loop() {
		if decision, _ := pair.Decide(p, false, metav1.Now()); decision.After != nil {
			b.Fatalf("it would %s", decision.Verb)
		}
	}
}
