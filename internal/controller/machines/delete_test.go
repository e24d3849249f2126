package machines_test

import (
	"slices"
	"strings"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

func (s *scene) terminated(names ...string) {
	s.T.Helper()
	ledger := s.standIns.Cloud.Ledger()
	s.Check(slices.Equal(ledger.Terminated, names) && len(ledger.Created) == 0, "want %v terminated, got %+v", names, ledger)
}

func TestDeletingEitherTwinEndsTheInstanceOnceItsHooksAreGone(t *testing.T) {
	t.Parallel()
	for _, authority := range []mapiv1.MachineAuthority{underMAPI, underCAPI} {
		for first, side := range []string{"MAPI", "CAPI"} {
			t.Run(side+" first under "+string(authority), func(t *testing.T) {
				s, m := withMachine(t, func(m *mapiv1.Machine) {
					m.Spec.LifecycleHooks.PreTerminate = []mapiv1.LifecycleHook{{Name: "backup", Owner: "backup"}}
				})
				s.HandOver(authority, m)
				s.Remove(s.Twins(m.Name)[first])

				twin := s.CAPIMachine(m.Name)
				s.Await(twin, func() error {
					return cluster.Expect(twin.Status.Phase == "Deleting", "got the phase %s", twin.Status.Phase)
				})
				s.Await(m, func() error {
					return cluster.Expect(m.DeletionTimestamp != nil && *m.Status.Phase == "Deleting", "got %+v", m.Status)
				})
				s.untouched()

				if authority == underMAPI {
					s.Edit(m, `{"spec": {"lifecycleHooks": null}}`)
				} else {
					s.Edit(twin, `{"metadata": {"annotations": {"pre-terminate.delete.hook.machine.cluster.x-k8s.io/backup": null}}}`)
				}
				s.AwaitGone(s.Twins(m.Name)...)
				s.terminated(m.Name)
			})
		}
	}
}

func TestADeletionBeforeTheProviderHasWokenStillEndsTheInstance(t *testing.T) {
	s, m := withMachine(t)
	resume := s.standIns.Stall(standin.Provider, m.Name)
	s.HandOver(underCAPI, m)
	s.Remove(m)
	infraMachine := s.InfraMachine(m.Name)
	s.Await(infraMachine, func() error {
		return cluster.Expect(infraMachine.GetDeletionTimestamp() != nil, "it is not being deleted")
	})
	s.keelson.Settle()
	resume()
	s.AwaitGone(s.Twins(m.Name)...)
	s.terminated(m.Name)
}

func TestADeletionDuringAHandOverRollsItBackFirst(t *testing.T) {
	s, m := withMachine(t)
	resume := s.standIns.Stall(standin.MachineAPI, m.Name)
	s.Must(s.Request(t.Context(), underCAPI, m))
	s.awaitMigrating(m)
	s.Remove(s.CAPIMachine(m.Name))
	s.Await(m, func() error {
		return cluster.Expect(m.DeletionTimestamp != nil && m.Status.AuthoritativeAPI == underMAPI, "got %+v", m.Status)
	})
	resume()
	s.AwaitGone(s.Twins(m.Name)...)
	s.terminated(m.Name)
}

func TestOthersFinalizersAreLeft(t *testing.T) {
	s, m := withMachine(t)
	mirror := s.CAPIMachine(m.Name)
	s.Edit(mirror, `{"metadata": {"finalizers": ["example.com/theirs", "sync.machine.openshift.io/finalizer", "machine.cluster.x-k8s.io"]}}`)
	s.Remove(m)
	s.AwaitGone(m)
	s.Check(s.exists(mirror) && slices.Equal(mirror.Finalizers, []string{"example.com/theirs"}), "got %v", mirror.Finalizers)

	// The leftover is no request to delete a new Machine of the same name.
	again := s.Machine(m.Name, nil)
	s.Add(again)
	s.keelson.Settle()
	s.Edit(mirror, `{"metadata": {"finalizers": null}}`)
	s.AwaitSettled(underMAPI, again)
	s.Check(again.DeletionTimestamp == nil, "the new Machine is being deleted")
}

func TestLoneObjectsAreAlwaysReleased(t *testing.T) {
	s, set := withSet(t)
	m := s.Machine("worker", nil)
	s.Add(m)
	s.AwaitSettled(underMAPI, m)
	s.keelson.Stop()
	s.standIns.Stop()
	for _, forced := range []client.Object{m, set} {
		s.Edit(forced, `{"metadata": {"finalizers": null}}`)
		s.Remove(forced)
	}
	leftovers := []client.Object{s.CAPIMachine(m.Name), s.CAPISet(set.Name)}
	for _, leftover := range leftovers {
		s.Remove(leftover)
	}
	logged := len(s.keelson.Log())
	s.keelson.Start()
	s.AwaitGone(append(leftovers, s.InfraMachine(m.Name))...)
	s.keelson.Settle()
	s.Check(!strings.Contains(s.keelson.Log()[logged:], "Reconciler error"), "a release that worked was reported as a failure")
}

func TestAMachineUnderClusterAPIWithNoTwinCanBeDeleted(t *testing.T) {
	s := newScene(t).start()
	m := s.MAPIMachine("new")
	m.Finalizers = []string{mapiv1.MachineFinalizer}
	m.Spec.AuthoritativeAPI = underCAPI
	s.Must(s.Create(t.Context(), m))
	s.awaitCondition(m, pair.SynchronizedCondition, "FailedToConvertMAPIMachineToCAPI", "no providerSpec")
	s.Remove(m)
	s.AwaitGone(m)
}

func TestDeletingASetTakesItsTwinAndTemplates(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		authority mapiv1.MachineAuthority
		first     string
	}{{underMAPI, "MAPI"}, {underMAPI, "CAPI"}, {underCAPI, "CAPI"}} {
		t.Run(row.first+" first under "+string(row.authority), func(t *testing.T) {
			s, set := withSet(t)
			s.HandOver(row.authority, set)
			twins := map[string]client.Object{"MAPI": set, "CAPI": s.CAPISet(set.Name)}
			s.Remove(twins[row.first])
			s.AwaitGone(twins["MAPI"], twins["CAPI"])
			s.Check(len(s.templates()) == 0, "got %v", s.templates())
		})
	}
}

func TestASetOutlastsATemplateThatCannotBeDeleted(t *testing.T) {
	s, set := withSet(t)
	mend := s.failTwice(func(r cluster.Request) bool { return r.Verb == "delete" && r.Resource == "awsmachinetemplates" }, func() { s.Remove(set) })
	s.Check(s.exists(set), "the set has gone, and nothing would collect its template")
	s.keelson.AwaitLog("Reconciler error")
	mend()
	s.AwaitGone(set)
	s.Check(len(s.templates()) == 0, "got %v", s.templates())
}

func TestDeletingTheMirrorOfAClusterAPISetOnlyDetachesIt(t *testing.T) {
	s, set := withSet(t)
	moved, stayed := s.MAPIMachine("workers-0"), s.MAPIMachine("workers-1")
	s.HandOver(underCAPI, set, moved)
	s.Remove(set)
	s.AwaitGone(set)
	s.Check(s.exists(stayed) && len(stayed.OwnerReferences) == 0, "the garbage collector would end the instance: %v", stayed.OwnerReferences)

	s.Remove(moved) // As the garbage collector does.
	s.AwaitGone(moved)
	for _, survivor := range []client.Object{s.CAPISet(set.Name), s.CAPIMachine(moved.Name), s.InfraMachine(moved.Name)} {
		s.Check(s.exists(survivor) && survivor.GetDeletionTimestamp() == nil && !slices.Contains(survivor.GetFinalizers(), machine.SyncFinalizer), "got %+v", survivor)
	}
	s.Check(len(s.templates()) == 1, "got %v", s.templates())
	s.untouched()
}

func TestMirrorsThatGoWithTheirClusterOrNamespaceEndNoInstance(t *testing.T) {
	t.Parallel()
	for name, doomed := range map[string]func(*scene) client.Object{
		"Cluster": func(s *scene) client.Object {
			return &capiv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: s.CAPI, Name: fleet.Name}}
		},
		"namespace": func(s *scene) client.Object { return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.CAPI}} },
	} {
		t.Run(name, func(t *testing.T) {
			s, m := withMachine(t)
			s.Remove(doomed(s))
			mirror := s.CAPIMachine(m.Name)
			s.Remove(mirror) // As the garbage collector and the namespace controller do.
			s.AwaitGone(mirror)
			s.Check(s.exists(m) && m.DeletionTimestamp == nil, "the Machine is being deleted")
			s.untouched()
		})
	}
}
