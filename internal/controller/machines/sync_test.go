package machines_test

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

func machineWrites(requests cluster.Requests) cluster.Requests {
	return requests.Writes().Where(func(r cluster.Request) bool { return strings.HasSuffix(r.Resource, "machines") && !r.Failed() })
}

func TestAMachineIsMirroredPausedInSixWrites(t *testing.T) {
	s, m := withMachine(t)
	writes := machineWrites(s.keelson.Settle())
	s.Check(len(writes) == 6, "got %d writes:%s", len(writes), writes)
	s.awaitCondition(m, pair.SynchronizedCondition, "ResourceSynchronized", "Successfully synchronized MAPI Machine to CAPI")

	mirror, infraMachine := s.CAPIMachine(m.Name), s.InfraMachine(m.Name)
	for _, object := range []client.Object{m, mirror, infraMachine} {
		s.Await(object, nil)
		s.Check(slices.Contains(object.GetFinalizers(), "sync.machine.openshift.io/finalizer"), "got %v", object.GetFinalizers())
	}
	s.Check(isPaused(mirror) && isPaused(infraMachine), "a mirror is not paused")
	s.Check(machine.IsClusterOwner(mirror.OwnerReferences[0]) && ownerUID(infraMachine) == mirror.UID, "got the owners %v", mirror.OwnerReferences)
	s.Check(mirror.Spec.ProviderID == *m.Spec.ProviderID && mirror.Status.Phase == "Running" && mirror.Status.NodeRef.Name == m.Status.NodeRef.Name, "got %+v", mirror)
	s.Check(infraMachine.Content().Condition("Ready") == "True" && m.Status.SynchronizedGeneration == m.Generation, "got %s", infraMachine.Content().Status)
	s.quiet()
	s.untouched()
}

func TestWhatIsRemovedFromAMachineLeavesItsMirrorButOthersKeysStay(t *testing.T) {
	s, m := withMachine(t, func(m *mapiv1.Machine) {
		m.Labels["team"], m.Annotations["machine.openshift.io/delete-machine"] = "db", "yes"
		m.Spec.LifecycleHooks.PreDrain = []mapiv1.LifecycleHook{{Name: "example.com/Backup", Owner: "backup"}}
	})
	mirror := s.CAPIMachine(m.Name)
	s.Edit(mirror, `{"metadata": {"labels": {"theirs": "x"}}}`)
	s.Check(mirror.Labels["team"] == "db" && len(mirror.Annotations) == 4, "got %v, %v", mirror.Labels, mirror.Annotations)

	s.Edit(m, `{"metadata": {"labels": {"team": null}, "annotations": {"machine.openshift.io/delete-machine": null}}, "spec": {"lifecycleHooks": null}}`)
	for _, object := range []client.Object{mirror, s.InfraMachine(m.Name)} {
		s.Await(object, func() error {
			return cluster.Expect(object.GetLabels()["team"] == "" && !strings.Contains(strings.Join(slices.Collect(maps.Keys(object.GetAnnotations())), " "), "delete"),
				"got %v, %v", object.GetLabels(), object.GetAnnotations())
		})
	}
	s.Check(mirror.Labels["theirs"] == "x", "got %v", mirror.Labels)
}

func TestAMutableFieldIsPatchedInPlace(t *testing.T) {
	s, m := withMachine(t)
	infraMachine := s.InfraMachine(m.Name)
	s.Await(infraMachine, nil)
	uid := infraMachine.GetUID()
	s.Edit(m, providerSpec(`{"tags": [{"name": "cost", "value": "42"}]}`))
	s.awaitSpec(infraMachine, `"cost":"42"`)
	s.Check(infraMachine.GetUID() == uid, "the InfraMachine was replaced")
}

func TestANewMachineGetsItsProviderIDInPlace(t *testing.T) {
	s := newScene(t).start()
	resume := s.standIns.Stall(standin.MachineAPI, "new")
	m, infraMachine := s.MAPIMachine("new"), s.InfraMachine("new")
	m.Spec.ProviderSpec = fleet.ProviderSpec()
	s.Must(s.Create(t.Context(), m))
	s.AwaitSettled(underMAPI, m)
	s.Await(infraMachine, nil)
	uid := infraMachine.GetUID()
	resume()
	s.awaitSpec(infraMachine, `"instanceID":"i-`)
	s.Check(infraMachine.GetUID() == uid && len(s.standIns.Cloud.Ledger().Created) == 1, "the InfraMachine was replaced, or the instance doubled")
}

func TestAnInfraMachineIsReplacedOnlyOnceItsProviderHasPaused(t *testing.T) {
	s := newScene(t)
	resume := s.standIns.Stall(standin.Provider, "worker")
	m, infraMachine := s.Machine("worker", nil), s.InfraMachine("worker")
	s.Add(m)
	s.start().AwaitSettled(underMAPI, m)

	s.keelson.Stop()
	s.Edit(infraMachine, `{"metadata": {"annotations": {"cluster.x-k8s.io/paused": null}}}`)
	s.Edit(m, providerSpec(`{"instanceType": "m7i.large"}`))
	uid := infraMachine.GetUID()
	s.keelson.Start()
	s.awaitCondition(m, pair.SynchronizedCondition, "ProgressingToCreateCAPIInfraMachine")
	s.Await(infraMachine, nil)
	s.Check(infraMachine.GetUID() == uid && isPaused(infraMachine) && infraMachine.GetDeletionTimestamp() == nil, "got %+v", infraMachine)

	resume()
	s.awaitSpec(infraMachine, "m7i.large")
	s.AwaitSettled(underMAPI, m)
	s.Check(infraMachine.GetUID() != uid && isPaused(infraMachine), "got %+v", infraMachine)
	s.untouched()
}

func TestADeletedMirrorInfraMachineComesBack(t *testing.T) {
	s, m := withMachine(t)
	infraMachine := s.InfraMachine(m.Name)
	s.Await(infraMachine, nil)
	uid := infraMachine.GetUID()
	s.Remove(infraMachine)
	s.Await(infraMachine, func() error { return cluster.Expect(infraMachine.GetUID() != uid, "it is still the old one") })
	s.untouched()
}

func TestABadProviderSpecMarksOneMachineAndKeepsItsMirror(t *testing.T) {
	s, m := withMachine(t)
	s.Edit(m, providerSpec(`{"instanceType": 5, "publicIp": "maybe"}`))
	s.awaitCondition(m, pair.SynchronizedCondition, "FailedToConvertMAPIMachineToCAPI", "value.instanceType", "value.publicIp")
	s.awaitSpec(s.InfraMachine(m.Name), "m6i.xlarge")

	other := s.Machine("other", nil)
	s.Add(other)
	s.AwaitSettled(underMAPI, other)
	s.Must(s.Request(t.Context(), underCAPI, m))
	s.awaitCondition(m, pair.BlockedCondition, "NotSynchronized")
	s.Check(m.Status.AuthoritativeAPI == underMAPI && m.Status.SynchronizedGeneration == 1, "got %+v", m.Status)
	s.quiet()
	s.Check(len(s.events("FailedToConvertMAPIMachineToCAPI")) == 1, "got %q", s.events("FailedToConvertMAPIMachineToCAPI"))

	s.Remove(m)
	s.AwaitGone(s.Twins(m.Name)...)
}

func TestAWarningIsOneEvent(t *testing.T) {
	s, _ := withMachine(t, func(m *mapiv1.Machine) {
		m.Spec.ProviderSpec = fleet.ProviderSpec(func(c *mapiv1.AWSMachineProviderConfig) { c.BlockDevices[0].EBS.VolumeSize = nil })
	})
	s.quiet()
	warnings := s.events("ConversionWarning")
	s.Check(len(warnings) == 1 && strings.Contains(warnings[0], "volumeSize"), "got %q", warnings)
}

func TestAControlPlaneMachineIsNotMirrored(t *testing.T) {
	s := newScene(t)
	m := s.Master("master")
	m.OwnerReferences = []metav1.OwnerReference{{APIVersion: "machine.openshift.io/v1", Kind: "ControlPlaneMachineSet", Name: "cluster", UID: "1"}}
	s.Add(m)
	s.start().awaitCondition(m, pair.SynchronizedCondition, "FailedToConvertMAPIMachineToCAPI", "ControlPlaneMachineSet")
	s.Check(!s.exists(s.CAPIMachine(m.Name)) && slices.Contains(m.Finalizers, machine.SyncFinalizer), "got a mirror, or no finalizer")
	s.quiet()
}

func TestAClusterAPIMachineThatOnlySharesTheNameIsLeftAlone(t *testing.T) {
	s := newScene(t)
	theirs := s.CAPIMachine("worker")
	theirs.Spec = capiv1.MachineSpec{ClusterName: fleet.Name, ProviderID: fleet.ProviderID("i-other"), Bootstrap: capiv1.Bootstrap{DataSecretName: new("x")}, InfrastructureRef: machine.RefTo(fleet.Kinds.Machine, "worker")}
	s.Must(s.Create(t.Context(), theirs))
	m := s.Machine("worker", nil)
	s.Add(m)
	s.start().awaitCondition(m, pair.SynchronizedCondition, "FailedToConvertMAPIMachineToCAPI", "i-other")
	s.Remove(m)
	s.AwaitGone(m)
	s.Check(s.exists(theirs) && !isPaused(theirs) && theirs.DeletionTimestamp == nil, "got %+v", theirs)
}

func TestAFailedWriteShowsAndIsRetried(t *testing.T) {
	s := newScene(t).start()
	s.keelson.Intercept(func(r cluster.Request) *http.Response {
		if r.Verb == "create" && r.Resource == "awsmachines" {
			return cluster.Answer(http.StatusInternalServerError)
		}
		return nil
	})
	m := s.Machine("worker", nil)
	s.Add(m)
	s.awaitCondition(m, pair.SynchronizedCondition, "FailedToCreateCAPIMachine")
	s.keelson.Intercept(nil)
	s.AwaitSettled(underMAPI, m)
}

func TestUnderClusterAPIEveryEditAndStatusReachesTheMachineAPI(t *testing.T) {
	s, m := withMachine(t)
	s.HandOver(underCAPI, m)
	source, infraMachine := s.CAPIMachine(m.Name), s.InfraMachine(m.Name)
	s.Edit(infraMachine, `{"spec": {"additionalTags": {"cost": "42"}}}`)
	s.Edit(source, `{"metadata": {"labels": {"team": "db"}, "annotations": {
		"pre-drain.delete.hook.machine.cluster.x-k8s.io/one": "first", "pre-drain.delete.hook.machine.cluster.x-k8s.io/two": "second"}},
		"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule", "propagation": "Always"}]}}`)
	s.EditStatus(source, `{"addresses": [{"type": "ExternalIP", "address": "192.0.2.1"}]}`)
	s.standIns.Stall(standin.Provider, m.Name)
	s.keelson.Settle()
	s.EditStatus(infraMachine, `{"instanceState": "stopped"}`)
	s.Await(m, func() error {
		return cluster.Expect(m.Labels["team"] == "db" && len(m.Spec.LifecycleHooks.PreDrain) == 2 && len(m.Spec.Taints) == 1 &&
			strings.Contains(string(m.Spec.ProviderSpec.Value.Raw), `"cost"`) && strings.Contains(string(m.Status.ProviderStatus.Raw), "stopped") &&
			slices.Equal(m.Status.Addresses, []corev1.NodeAddress{{Type: "ExternalIP", Address: "192.0.2.1"}}) &&
			m.Status.SynchronizedGeneration == source.Generation, "got %+v", m)
	})
	s.Check(condition.Status(m.Status.Conditions, "Paused") == "True", "another writer's condition was lost: %v", m.Status.Conditions)

	s.Edit(m, `{"metadata": {"labels": {"team": "edited-on-the-mirror"}}}`)
	s.Await(m, func() error { return cluster.Expect(m.Labels["team"] == "db", "got %v", m.Labels) })
	s.quiet()
}

func TestAMachineBornUnderClusterAPIIsSeededAfterTheMachineAPIHasPaused(t *testing.T) {
	s := newScene(t).start()
	resume := s.standIns.Stall(standin.MachineAPI, "new")
	m := s.MAPIMachine("new")
	m.Spec = mapiv1.MachineSpec{AuthoritativeAPI: underCAPI, ProviderSpec: fleet.ProviderSpec()}
	s.Must(s.Create(t.Context(), m))
	s.Await(m, func() error {
		return cluster.Expect(slices.Contains(m.Finalizers, machine.SyncFinalizer), "no finalizer yet")
	})
	s.keelson.Settle()
	s.Check(!s.exists(s.CAPIMachine("new")), "it was seeded before the pause")

	// The seeding is cut short between the Machine and its InfraMachine.
	s.keelson.Intercept(func(r cluster.Request) *http.Response {
		if r.Resource == "awsmachines" && r.IsWrite() {
			return cluster.Answer(http.StatusServiceUnavailable)
		}
		return nil
	})
	resume()
	s.Await(s.CAPIMachine("new"), nil)
	s.keelson.Stop()
	s.keelson.Intercept(nil)
	s.keelson.Start()
	s.Await(m, func() error { return cluster.Expect(m.Spec.ProviderID != nil, "no instance yet") })
	s.AwaitSettled(underCAPI, m)
	s.Check(slices.Equal(s.standIns.Cloud.Ledger().Created, []string{"new"}), "got %+v", s.standIns.Cloud.Ledger())
	s.quiet()
}

func TestAForciblyRemovedClusterAPIMachineIsSeededAgainWithItsInstance(t *testing.T) {
	s, m := withMachine(t)
	s.HandOver(underCAPI, m)
	source := s.CAPIMachine(m.Name)
	s.Edit(source, `{"spec": {"minReadySeconds": 5}}`)
	s.Await(m, func() error { return cluster.Expect(m.Status.SynchronizedGeneration == 2, "got %+v", m.Status) })

	s.keelson.Stop()
	s.standIns.Stall(standin.ClusterAPI, m.Name)
	cluster.Eventually(t, func() error {
		if s.exists(source) {
			s.Edit(source, `{"metadata": {"finalizers": null}}`)
			return errors.Join(client.IgnoreNotFound(s.Delete(t.Context(), source)), errors.New("it is still there"))
		}
		return nil
	})
	s.keelson.Start()
	s.Await(source, nil)
	s.Await(m, func() error {
		return errors.Join(fleet.Settled(m, underCAPI), cluster.Expect(m.Status.SynchronizedGeneration == 1, "got %+v", m.Status))
	})
	s.untouched()
}

func TestTheSyncWaitsForTheInfraClusterAndDeletionDoesNot(t *testing.T) {
	s, m := withMachine(t)
	infraCluster := fleet.Kinds.Cluster.New()
	s.Must(s.Get(t.Context(), client.ObjectKey{Namespace: s.CAPI, Name: fleet.Name}, infraCluster))
	s.Remove(infraCluster)
	other := s.Machine("other", nil)
	s.Add(other)
	s.awaitCondition(other, pair.SynchronizedCondition, "FailedToGetCAPIInfraResources", "AWSCluster")
	s.Remove(m)
	s.AwaitGone(s.Twins(m.Name)...)

	infraCluster.SetResourceVersion("")
	s.Must(s.Create(t.Context(), infraCluster))
	s.AwaitSettled(underMAPI, other)
}

func TestAFinalizerThatIsAddedAtTheSameMomentIsKept(t *testing.T) {
	s := newScene(t).start()
	var once sync.Once
	s.keelson.Intercept(func(r cluster.Request) *http.Response {
		if r.Verb == "patch" && r.Resource == "machines" {
			once.Do(func() { s.Edit(s.MAPIMachine("worker"), `{"metadata": {"finalizers": ["example.com/theirs"]}}`) })
		}
		return nil
	})
	m := s.Machine("worker", nil)
	s.Add(m)
	s.AwaitSettled(underMAPI, m)
	s.Check(slices.Contains(m.Finalizers, "example.com/theirs"), "got %v", m.Finalizers)
}

func TestAnInfraMachineThatVanishesDuringItsReplacementIsNoFailure(t *testing.T) {
	s, m := withMachine(t)
	s.keelson.Intercept(func(r cluster.Request) *http.Response {
		if r.Verb == "delete" {
			s.Edit(s.InfraMachine(m.Name), `{"metadata": {"finalizers": null}}`)
			s.Remove(s.InfraMachine(m.Name))
		}
		return nil
	})
	s.Edit(m, providerSpec(`{"instanceType": "m7i.large"}`))
	s.awaitSpec(s.InfraMachine(m.Name), "m7i.large")
	s.AwaitSettled(underMAPI, m)
	s.untouched()
	s.Check(len(s.events("FailedToUpdateCAPIInfraMachine")) == 0, "it was reported as a failure")
}
