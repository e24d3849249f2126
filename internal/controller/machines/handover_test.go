package machines_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

func TestAHandOverTakesFiveWritesEachWayAndChangesNothingElse(t *testing.T) {
	s := newScene(t)
	s.standIns.Stop()
	standIns, err := standin.StartMachines(s.Fleet, standin.Options{OnlyAcknowledge: true})
	s.Must(err)
	s.standIns = standIns
	m := s.Machine("worker", nil)
	s.Add(m)
	s.start().AwaitSettled(underMAPI, m)
	written := string(m.Spec.ProviderSpec.Value.Raw)

	for _, to := range []mapiv1.MachineAuthority{underCAPI, underMAPI} {
		s.keelson.Settle()
		s.HandOver(to, m)
		writes := s.keelson.Settle().Writes().Where(func(r cluster.Request) bool { return !r.Failed() })
		s.Check(len(writes) == 5, "to %s took %d writes:%s", to, len(writes), writes)
		for _, object := range s.Twins(m.Name)[1:] {
			s.Check(s.exists(object) && isPaused(object) == (to == underMAPI) && object.GetGeneration() == 1, "under %s, got %+v", to, object)
		}
		s.Check(string(m.Spec.ProviderSpec.Value.Raw) == written && string(m.Status.SynchronizedAPI) == string(to), "got %+v", m)
		s.quiet()
	}
}

func TestAHandOverWaitsForThePauseSaysSoAndCanBeCancelled(t *testing.T) {
	s := newScene(t)
	s.settings.StuckAfter = time.Millisecond
	m := s.Machine("worker", nil)
	s.Add(m)
	s.start().AwaitSettled(underMAPI, m)

	resume := s.standIns.Stall(standin.MachineAPI, m.Name)
	s.Must(s.Request(t.Context(), underCAPI, m))
	s.awaitCondition(m, pair.BlockedCondition, "AwaitingMachineAPIPause")
	mirror := s.CAPIMachine(m.Name)
	s.Check(m.Status.AuthoritativeAPI == "Migrating" && s.exists(mirror) && isPaused(mirror), "got %+v", m.Status)
	s.quiet()
	s.Check(len(s.events("HandOverBlocked")) == 1, "got %q", s.events("HandOverBlocked"))
	s.HandOver(underMAPI, m)
	s.awaitCondition(m, pair.BlockedCondition, "")
	resume()

	s.HandOver(underCAPI, m)
	s.keelson.Settle()
	s.Await(s.InfraMachine(m.Name), nil)
	s.awaitRunning(m.Name)
	s.standIns.Stall(standin.Provider, m.Name)
	s.Must(s.Request(t.Context(), underMAPI, m))
	s.awaitCondition(m, pair.BlockedCondition, "AwaitingProviderPause")
	s.HandOver(underCAPI, m)
	s.Check(s.exists(mirror) && !isPaused(mirror), "the cancelled hand-over left Cluster API paused")
	s.untouched()
}

// awaitRunning waits until Cluster API and the provider both report that they are in charge.
func (s *scene) awaitRunning(name string) {
	s.T.Helper()
	source, infraMachine := s.CAPIMachine(name), s.InfraMachine(name)
	s.Await(source, func() error {
		return cluster.Expect(condition.Status(source.Status.Conditions, "Paused") == "False", "Cluster API is paused")
	})
	s.Await(infraMachine, func() error {
		return cluster.Expect(infraMachine.Content().Condition("Paused") == "False", "the provider is paused")
	})
}

func TestAnEditDuringAHandOverIsCarriedAcross(t *testing.T) {
	s, m := withMachine(t)
	resume := s.standIns.Stall(standin.MachineAPI, m.Name)
	s.Must(s.Request(t.Context(), underCAPI, m))
	s.awaitMigrating(m)
	s.Edit(m, providerSpec(`{"instanceType": "m7i.large"}`))
	resume()
	s.AwaitSettled(underCAPI, m)
	s.awaitSpec(s.InfraMachine(m.Name), "m7i.large")
	s.Check(strings.Contains(string(m.Spec.ProviderSpec.Value.Raw), "m7i.large"), "the edit was lost")
	s.untouched()
}

func TestAnEarlierAcknowledgementDoesNotStartAHandOver(t *testing.T) {
	s, m := withMachine(t)
	s.HandOver(underCAPI, m)
	resume := s.standIns.Stall(standin.MachineAPI, m.Name)
	s.HandOver(underMAPI, m)
	s.Must(s.Request(t.Context(), underCAPI, m))
	s.Await(m, func() error {
		return cluster.Expect(m.Status.SynchronizedGeneration == m.Generation, "the request has not been seen")
	})
	s.keelson.Settle()
	s.AwaitSettled(underMAPI, m)
	resume()
	s.AwaitSettled(underCAPI, m)
	s.untouched()
}

func TestAHandOverSurvivesAFailureAtEveryWrite(t *testing.T) {
	s, m := withMachine(t)
	var writes atomic.Int32
	s.keelson.Intercept(func(r cluster.Request) *http.Response {
		if r.IsWrite() && writes.Add(1)%2 == 1 {
			return cluster.Answer(http.StatusServiceUnavailable)
		}
		return nil
	})
	s.HandOver(underCAPI, m)
	s.awaitRunning(m.Name)
	s.HandOver(underMAPI, m)
	s.untouched()
}

func TestAHandOverIsNotCommittedUntilTheNewSideRuns(t *testing.T) {
	t.Parallel()
	for _, resource := range []string{"machines", "awsmachines"} {
		t.Run(resource, func(t *testing.T) {
			s, m := withMachine(t)
			s.keelson.Settle()
			mend := s.failTwice(func(r cluster.Request) bool {
				return r.Verb == "patch" && r.Namespace == s.CAPI && r.Resource == resource && r.Subresource == ""
			}, func() { s.Must(s.Request(t.Context(), underCAPI, m)) })
			s.Check(s.exists(m) && m.Status.AuthoritativeAPI == mapiv1.MachineAuthorityMigrating, "with its twin paused, it is under %s", m.Status.AuthoritativeAPI)
			mend()
			s.AwaitSettled(underCAPI, m)
			s.awaitRunning(m.Name)
		})
	}
}

func TestAMachineWithNoInstanceYetIsNotHandedOver(t *testing.T) {
	s := newScene(t)
	s.settings.StuckAfter = time.Millisecond
	resume := s.standIns.Stall(standin.MachineAPI, "worker")
	m := s.Machine("worker", nil)
	m.Spec.ProviderID, m.Spec.AuthoritativeAPI, m.Status.Phase = nil, underCAPI, new(mapiv1.PhaseProvisioning)
	s.Add(m)
	s.start().awaitCondition(m, pair.BlockedCondition, "InstanceNotKnown")
	resume()
	s.AwaitSettled(underCAPI, m)
	s.awaitRunning(m.Name)
	s.keelson.Settle()
	s.Check(len(s.standIns.Cloud.Ledger().Created) == 1, "got %+v", s.standIns.Cloud.Ledger())
}

func TestASetIsHandedOverOnlyWhenEachMachineHasATwin(t *testing.T) {
	s, set := withSet(t)
	bad := s.Machine("bad", set)
	bad.Spec.ProviderSpec = fleet.ProviderSpec(func(c *mapiv1.AWSMachineProviderConfig) { c.DeviceIndex = 1 })
	s.Add(bad)
	s.awaitCondition(bad, pair.SynchronizedCondition, "FailedToConvertMAPIMachineToCAPI")
	s.Must(s.Request(t.Context(), underCAPI, set))
	s.awaitCondition(set, pair.BlockedCondition, "MachinesRefused", "bad")
	s.AwaitSettled(underMAPI, set)

	s.Edit(bad, providerSpec(`{"deviceIndex": 0}`))
	s.AwaitSettled(underCAPI, set)
	s.AwaitSettled(underMAPI, bad)
}

func TestAHandOverThatWasLeftMigratingAndRevertedRollsBack(t *testing.T) {
	s, m := withMachine(t)
	s.keelson.Stop()
	s.EditStatus(m, `{"authoritativeAPI": "Migrating", "synchronizedAPI": null}`)
	s.Edit(s.CAPIMachine(m.Name), `{"metadata": {"labels": {"stale": "mirror"}}}`)
	s.keelson.Start()
	s.AwaitSettled(underMAPI, m)
	s.Check(m.Labels["stale"] == "", "data flowed from the mirror: %v", m.Labels)
	s.untouched()
}

func TestAMachineThatCannotBeSeededCanBeHandedToTheMachineAPI(t *testing.T) {
	s := newScene(t).start()
	m := s.MAPIMachine("new")
	m.Spec = mapiv1.MachineSpec{AuthoritativeAPI: underCAPI, ProviderSpec: fleet.ProviderSpec(func(c *mapiv1.AWSMachineProviderConfig) { c.DeviceIndex = 1 })}
	s.Must(s.Create(t.Context(), m))
	s.awaitCondition(m, pair.SynchronizedCondition, "FailedToConvertMAPIMachineToCAPI", "deviceIndex")
	s.Must(s.Request(t.Context(), underMAPI, m))
	s.Await(m, func() error {
		return cluster.Expect(m.Spec.ProviderID != nil, "the Machine API has not started it: %+v", m.Status)
	})
}
