package conformance_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
	clustercontroller "github.com/keelson-operator/keelson/internal/controller/cluster"
	"github.com/keelson-operator/keelson/internal/controller/machines"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

const (
	underMAPI = mapiv1.MachineAuthorityMachineAPI
	underCAPI = mapiv1.MachineAuthorityClusterAPI
)

// scene is a cluster on one platform, with a set of one Machine. There is one Infrastructure, so scenes take turns.
type scene struct {
	*fleet.Test
	*platformCase
	standIns *standin.Machines
	cloud    *standin.Cloud
	keelson  *cluster.Operator
	set      *mapiv1.MachineSet
	worker   *mapiv1.Machine
	// credentials is nil if the provider needs none from Keelson.
	credentials *corev1.Secret
}

// newScene needs a name, since namespaces outlive a test.
func newScene(t *testing.T, c *platformCase, name string) *scene {
	t.Helper()
	f, err := fleet.New(t.Context(), api, machine.Namespaces{MAPI: name + "-mapi-" + c.Folder, CAPI: name + "-capi-" + c.Folder})
	cluster.Must(t, err)
	s := &scene{Test: f.For(t), platformCase: c, set: c.setWith(`{}`)}
	s.set.Namespace = f.MAPI
	s.Must(client.IgnoreNotFound(f.Delete(t.Context(), c.infrastructure())))
	s.Add(c.infrastructure(), s.set)
	s.worker = c.running(f, worker, s.set)
	master := f.Master("master")
	master.Spec.ProviderSpec = c.spec(`{}`)
	s.Add(s.worker, master)
	if source := c.Platform.Traits().Credentials; source.Name != "" {
		s.credentials = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: f.CAPI, Name: source.Name}, Data: c.Credentials}
		if source.InMAPI {
			s.credentials.Namespace = f.MAPI
		}
		s.Must(f.Create(t.Context(), s.credentials))
	}
	s.standIns, err = standin.StartMachines(f, standin.Options{Platform: c.Platform})
	s.Must(err)
	t.Cleanup(s.standIns.Stop)
	if s.cloud = s.standIns.Cloud; c.address != "" {
		s.cloud.Place(c.address, c.providerID)
	}
	s.keelson = api.StartOperator(t, manager.Options{Settings: f.Settings(), Controllers: []manager.Controller{machines.Controller{}, clustercontroller.Controller{}}})
	s.AwaitSettled(underMAPI, s.set, s.worker)
	return s
}

func TestAMachineIsMirroredHandedOverAndBackAndDeletedOnEveryPlatform(t *testing.T) {
	forEachPlatform(t, func(t *testing.T, c *platformCase) {
		s := newScene(t, c, "life")
		s.credentialsFollowARotation()
		s.providersDefaultsAreNoDrift()
		for _, edit := range c.vetoed[:min(1, len(c.vetoed))] {
			s.vetoBlocks(edit)
		}
		s.editProviderSpec(c.edit)
		s.awaitInSpec(s.infraMachine(), "edited")
		if c.address != "" {
			s.handOverAndBack()
		}
		s.Must(s.cloud.Ledger().Untouched())

		s.Remove(s.worker)
		s.AwaitGone(s.worker, s.CAPIMachine(worker), s.infraMachine())
		// With no Machine, even a bare-metal set may move.
		s.HandOver(underCAPI, s.set)
		s.HandOver(underMAPI, s.set)
		ledger := s.cloud.Ledger()
		s.Check(slices.Equal(ledger.Terminated, []string{worker}) && len(ledger.Created) == 0, "got %+v", ledger)
		s.keelson.Settle()
		writes := s.keelson.Restart().Writes()
		s.Check(len(writes) == 0, "a restart wrote:%s", writes)
	})
}

func (s *scene) credentialIsShownNowhere() {
	places, err := api.AllButSecrets(s.T.Context())
	s.Must(err)
	places["the log"] = s.keelson.Log()
	for place, text := range places {
		around := cluster.Shows(text, password)
		s.Check(around == "", "%s has the credential: %s", place, around)
	}
}

func (s *scene) object(kind infra.Kind, name string) infra.Object {
	object := kind.New()
	object.SetNamespace(s.CAPI)
	object.SetName(name)
	return object
}

func (s *scene) infraMachine() infra.Object {
	return s.object(s.Platform.Traits().Kinds.Machine, worker)
}

func (s *scene) editProviderSpec(edit string) {
	s.T.Helper()
	s.Edit(s.worker, `{"spec": {"providerSpec": {"value": `+edit+`}}}`)
}

func (s *scene) awaitInSpec(object infra.Object, text string) {
	s.T.Helper()
	s.Await(object, func() error {
		return cluster.Expect(bytes.Contains(object.Content().Spec, []byte(text)), "%s lacks %s", object.Content().Spec, text)
	})
}

func (s *scene) credentialsFollowARotation() {
	if s.credentials == nil {
		return
	}
	const rotated = password + "-rotated"
	for key, value := range s.Credentials {
		if string(value) == password {
			s.Edit(s.credentials, `{"stringData": {"`+key+`": "`+rotated+`"}}`)
		}
	}
	cluster.Eventually(s.T, func() error {
		var copies corev1.SecretList
		err := s.List(s.T.Context(), &copies, client.InNamespace(s.CAPI), client.HasLabels{apply.ManagedByLabel})
		return errors.Join(err, cluster.Expect(slices.ContainsFunc(copies.Items, func(secret corev1.Secret) bool {
			return slices.ContainsFunc(slices.Collect(maps.Values(secret.Data)), func(value []byte) bool { return string(value) == rotated })
		}), "no Secret of Keelson's has the new credential"))
	})
	s.keelson.Settle()
	s.credentialIsShownNowhere()
}

func (s *scene) providersDefaultsAreNoDrift() {
	if s.webhook == "" {
		return
	}
	defaulted, later := s.infraMachine(), s.infraMachine()
	s.Edit(defaulted, `{"spec": `+s.webhook+`}`)
	s.keelson.Settle()
	s.Await(later, nil)
	s.Check(later.GetUID() == defaulted.GetUID() && later.GetGeneration() == defaulted.GetGeneration(), "it was rewritten to %s", later.Content().Spec)
}

func (s *scene) awaitVeto(object client.Object, text string) {
	s.T.Helper()
	s.Await(object, func() error {
		blocked := pair.AuthorityOf(object).Condition(pair.BlockedCondition)
		return cluster.Expect(blocked.Reason == "AdoptionVetoed" && strings.Contains(blocked.Message, text), "got %+v", blocked)
	})
}

// vetoBlocks shows that a veto holds back the Machine, its set, and a copy of it that is born with Cluster API in charge.
func (s *scene) vetoBlocks(edit string) {
	s.editProviderSpec(edit)
	born := s.running(s.Fleet, "born", nil)
	born.Spec.ProviderSpec, born.Spec.AuthoritativeAPI, born.Status, born.Finalizers = s.spec(edit), underCAPI, mapiv1.MachineStatus{}, nil
	s.Must(errors.Join(s.Create(s.T.Context(), born), s.Request(s.T.Context(), underCAPI, s.worker)))
	s.awaitVeto(s.worker, "provider")
	s.awaitVeto(born, "provider")
	s.Must(s.Request(s.T.Context(), underCAPI, s.set))
	s.awaitVeto(s.set, "Machine/"+worker)
	s.Check(s.worker.Status.AuthoritativeAPI == underMAPI && s.set.Status.AuthoritativeAPI == underMAPI, "a vetoed hand-over began")
	s.AwaitGone(s.CAPIMachine(born.Name))

	s.HandOver(underMAPI, s.worker, s.set)
	s.Must(s.Patch(s.T.Context(), s.worker, client.RawPatch("application/json-patch+json",
		fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/providerSpec/value", "value": %s}]`, s.spec(`{}`).Value.Raw))))
}

func (s *scene) handOverAndBack() {
	delegate := s.addPausedDelegate()
	s.HandOver(underCAPI, s.worker, s.set)
	s.checkPaused(delegate, false)
	cluster.Eventually(s.T, func() error {
		return cluster.Expect(s.cloud.IsRunBy(standin.Provider, s.providerID), "the provider has not adopted the instance: %+v", s.cloud.Ledger())
	})
	before := bytes.Count(s.worker.Spec.ProviderSpec.Value.Raw, []byte("edited"))
	s.Edit(s.infraMachine(), `{"spec": `+s.editBack+`}`)
	s.Await(s.worker, func() error {
		written := s.worker.Spec.ProviderSpec.Value.Raw
		return cluster.Expect(bytes.Count(written, []byte("edited")) > before, "the edit is not in %s", written)
	})
	s.keelson.Settle()
	// A provider that reports no pause could be overtaken, which Keelson cannot prevent and this test must not depend on.
	resume := s.standIns.Stall(standin.MachineAPI, worker)
	acknowledge := s.standIns.Stall(standin.ClusterAPI, worker)
	s.Must(s.Request(s.T.Context(), underMAPI, s.set, s.worker))
	cluster.Eventually(s.T, func() error {
		return cluster.Expect(!s.cloud.IsRunBy(standin.Provider, s.providerID), "the provider has not stopped")
	})
	s.remakeDelegate(delegate)
	acknowledge()
	resume()
	s.AwaitSettled(underMAPI, s.set, s.worker)
	s.checkPaused(delegate, true)

	// This replaces an InfraMachine that the provider has run.
	s.remakeDelegate(delegate)
	if s.Folder == "nutanix" {
		defer s.expectToVanishAtOnce()()
	}
	s.editProviderSpec(strings.ReplaceAll(s.edit, "edited", "replaced"))
	s.awaitInSpec(s.infraMachine(), "replaced")
	s.checkPaused(delegate, true)
}

// expectToVanishAtOnce is for a provider that reads the Machine's pause, of which it may learn after a deletion. Call check once it has gone.
func (s *scene) expectToVanishAtOnce() (check func()) {
	stored := s.infraMachine()
	s.Await(stored, nil)
	events, err := api.Watch(s.T.Context(), s.Platform.Traits().Kinds.Machine.NewList(), client.InNamespace(s.CAPI),
		client.MatchingFields{"metadata.name": worker}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: stored.GetResourceVersion()}})
	s.Must(err)
	return func() {
		defer events.Stop()
		for event := range events.ResultChan() {
			if event.Type == watch.Deleted {
				return
			}
			object, isObject := event.Object.(client.Object)
			s.Check(isObject && object.GetDeletionTimestamp() == nil, "the provider could see %+v", event.Object)
		}
	}
}
