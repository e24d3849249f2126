//go:build e2e

package machines_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/test/cluster"
)

// moveAll hands over the Machines and the set. Admission turns down a Machine that has no instance yet.
func (s *scene) moveAll(to mapiv1.MachineAuthority) {
	s.T.Helper()
	all := append(s.members(), s.set)
	cluster.Eventually(s.T, func() error { return s.Request(s.T.Context(), to, all...) })
	s.AwaitSettled(to, all...)
}

func (s *scene) scale(set client.Object, replicas int) {
	s.T.Helper()
	s.Edit(set, fmt.Sprintf(`{"spec": {"replicas": %d}}`, replicas))
}

func TestASetScalesUnderEachAuthorityAndIsQuietBetween(t *testing.T) {
	s := newScene(t, "scaling", 2)
	s.scale(s.set, 3)
	s.awaitFleet(3, 1, 0)
	s.scale(s.set, 2)
	s.awaitFleet(2, 1, 1)
	s.quiet()

	s.moveAll(underCAPI)
	source := s.CAPISet(s.name)
	s.Await(source, func() error {
		return cluster.Expect(source.Status.ObservedGeneration == source.Generation && condition.Status(source.Status.Conditions, "MachinesReady") == "True", "got %+v", source.Status)
	})
	s.scale(source, 4)
	s.awaitFleet(4, 3, 1)
	s.scale(source, 3)
	s.awaitFleet(3, 3, 2)
	s.Await(s.set, func() error {
		return cluster.Expect(*s.set.Spec.Replicas == 3 && s.set.Status.ReadyReplicas == 3, "got %+v", s.set.Status)
	})
	s.quiet()

	s.moveAll(underMAPI)
	s.quiet()
	s.awaitFleet(3, 3, 2)
}

func TestAMixedSetScalesDownThroughItsMirrors(t *testing.T) {
	s := newScene(t, "mixed", 3)
	moved := s.MAPIMachine("mixed-0")
	s.HandOver(underCAPI, moved)
	s.Edit(s.CAPIMachine(moved.Name), `{"metadata": {"annotations": {"cluster.x-k8s.io/delete-machine": "yes"}}}`)
	s.Await(moved, func() error {
		return cluster.Expect(moved.Annotations["machine.openshift.io/delete-machine"] != "", "it is not marked")
	})
	s.scale(s.set, 2)
	s.awaitFleet(2, 0, 1)
	s.Check(s.ledger().Terminated[0] == moved.Name, "got %+v", s.ledger())

	// Cluster API's set writes its template onto paused Machines too, and Keelson must not write it back.
	s.Edit(s.set, `{"spec": {"minReadySeconds": 1, "template": {"metadata": {"labels": {"team": "set"}}}}}`)
	s.Edit(s.MAPIMachine("mixed-1"), `{"metadata": {"labels": {"team": "machine"}}}`)
	s.HandOver(underCAPI, s.set)
	s.quiet()
	s.scale(s.CAPISet(s.name), 1)
	s.awaitFleet(1, 0, 2)
}

func TestASetMayMakeMachinesThatClusterAPIRuns(t *testing.T) {
	s := newScene(t, "seeding", 0)
	s.Edit(s.set, `{"spec": {"replicas": 2, "template": {"spec": {"authoritativeAPI": "ClusterAPI"}}}}`)
	s.awaitFleet(2, 2, 0)
	s.AwaitSettled(underCAPI, s.members()...)
	s.quiet()
}

func TestTaintsThatTheWebhookRefusesAreReported(t *testing.T) {
	s := newScene(t, "tainted", 0)
	s.Edit(s.set, `{"spec": {"template": {"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}}}}`)
	s.Await(s.set, func() error {
		synchronized := pair.AuthorityOf(s.set).Condition(pair.SynchronizedCondition)
		return cluster.Expect(synchronized.Status == corev1.ConditionFalse && strings.Contains(synchronized.Message, "MachineTaintPropagation"), "got %+v", synchronized)
	})
	s.Remove(s.set)
	s.AwaitGone(s.set, s.CAPISet(s.name))
}

func TestEveryDeletion(t *testing.T) {
	for _, authority := range []mapiv1.MachineAuthority{underMAPI, underCAPI} {
		for side, api := range []string{"mapi", "capi"} {
			name := api + "-first-under-" + strings.ToLower(string(authority))
			t.Run("a Machine, "+name, func(t *testing.T) {
				t.Parallel()
				s := newScene(t, "one-"+name, 1)
				s.moveAll(authority)
				s.Remove(s.Twins(s.name + "-0")[side])
				s.AwaitGone(s.Twins(s.name + "-0")...)
				s.awaitFleet(1, 1, 1)
			})
			t.Run("a set, "+name, func(t *testing.T) {
				t.Parallel()
				s := newScene(t, "set-"+name, 2)
				// The first Machine is run by the other API.
				moved := s.members()[:1]
				if authority == underCAPI {
					moved = slices.Concat(s.members()[1:], []client.Object{s.set})
				}
				s.HandOver(underCAPI, moved...)
				s.Remove([]client.Object{s.set, s.CAPISet(s.name)}[side])
				if s.AwaitGone(s.set); authority == underCAPI && api == "mapi" {
					s.detached()
					return
				}
				s.AwaitGone(s.CAPISet(s.name))
				s.awaitFleet(0, 0, 2)
			})
		}
	}
}

// detached checks that a CAPI set and all its instances outlive the MAPI set.
func (s *scene) detached() {
	s.T.Helper()
	s.AwaitGone(s.MAPIMachine(s.name + "-1"))
	s.AwaitSettled(underMAPI, s.MAPIMachine(s.name+"-0"))
	for _, survivor := range []client.Object{s.CAPISet(s.name), s.CAPIMachine(s.name + "-0"), s.CAPIMachine(s.name + "-1")} {
		s.Await(survivor, nil)
		s.Check(survivor.GetDeletionTimestamp() == nil, "%s is being deleted", survivor.GetName())
	}
	s.Must(s.ledger().Untouched())
}

func TestAnOrphaningIsCarriedAcrossEvenIfKeelsonMissedIt(t *testing.T) {
	for side, api := range []string{"mapi", "capi"} {
		s := newScene(t, "orphaned-from-"+api, 2)
		s.HandOver(underCAPI, s.members()[0])
		keelson.Kill()
		deleted := []client.Object{s.set, s.CAPISet(s.name)}[side]
		s.Remove(deleted, client.PropagationPolicy(metav1.DeletePropagationOrphan))
		s.Await(deleted, func() error {
			return cluster.Expect(!strings.Contains(fmt.Sprint(deleted.GetFinalizers()), metav1.FinalizerOrphanDependents), "the garbage collector has not finished")
		})
		s.Must(startKeelson())
		s.AwaitGone(s.set, s.CAPISet(s.name))
		s.quiet()
		s.awaitFleet(2, 0, 0)
	}
}
