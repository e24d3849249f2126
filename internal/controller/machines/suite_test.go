package machines_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

var (
	api    *cluster.Cluster
	fleets atomic.Int32
)

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{CRDs: fleet.CRDs()}, func(ctx context.Context, c *cluster.Cluster) error {
		api = c
		return fleet.Configure(ctx, c)
	})
}

// scene is a test's own namespaces, with stand-ins and, once started, Keelson.
type scene struct {
	*fleet.Test
	standIns *standin.Machines
	keelson  *cluster.Operator
	settings manager.Settings
}

func newScene(t *testing.T) *scene {
	t.Helper()
	t.Parallel()
	n := fleets.Add(1)
	f, err := fleet.New(t.Context(), api, machine.Namespaces{MAPI: fmt.Sprint("mapi-", n), CAPI: fmt.Sprint("capi-", n)})
	cluster.Must(t, err)
	cluster.Must(t, f.AddCluster(t.Context()))
	s := &scene{Test: f.For(t), settings: f.Settings()}
	s.standIns, err = standin.StartMachines(f, standin.Options{})
	cluster.Must(t, err)
	t.Cleanup(func() {
		s.standIns.Stop()
		if doubled := s.standIns.Cloud.Ledger().DoublyOwned; len(doubled) > 0 {
			t.Errorf("two controllers acted on %v at once", doubled)
		}
	})
	return s
}

func (s *scene) start() *scene {
	s.T.Helper()
	s.keelson = api.StartOperator(s.T, manager.Options{Settings: s.settings, Controllers: []manager.Controller{machines.Controller{}}})
	return s
}

// withMachine starts with one mirrored Machine that has no set.
func withMachine(t *testing.T, edits ...func(*mapiv1.Machine)) (*scene, *mapiv1.Machine) {
	t.Helper()
	s := newScene(t)
	m := s.Machine("worker", nil)
	for _, edit := range edits {
		edit(m)
	}
	s.Add(m)
	s.start().AwaitSettled(underMAPI, m)
	return s, m
}

// withSet starts with a mirrored set of two.
func withSet(t *testing.T) (*scene, *mapiv1.MachineSet) {
	t.Helper()
	s := newScene(t)
	set := s.Set("workers", 2)
	cluster.Must(t, s.AddSet(t.Context(), set))
	s.start().AwaitSettled(underMAPI, set, s.MAPIMachine("workers-0"), s.MAPIMachine("workers-1"))
	return s, set
}

// untouched checks, once Keelson is quiet, that no instance was created or ended.
func (s *scene) untouched() {
	s.T.Helper()
	s.keelson.Settle()
	cluster.Must(s.T, s.standIns.Cloud.Ledger().Untouched())
}

// quiet checks that Keelson stops writing, and writes nothing after a restart.
func (s *scene) quiet() {
	s.T.Helper()
	s.keelson.Settle()
	if writes := s.keelson.Restart().Writes(); len(writes) > 0 {
		s.T.Fatalf("a restart wrote:%s", writes)
	}
}

// failTwice has some requests fail until mend is called, and returns once what start set off has tried again.
func (s *scene) failTwice(matches func(cluster.Request) bool, start func()) (mend func()) {
	s.T.Helper()
	var failures atomic.Int32
	s.keelson.Intercept(func(r cluster.Request) *http.Response {
		if !matches(r) {
			return nil
		}
		failures.Add(1)
		return cluster.Answer(http.StatusServiceUnavailable)
	})
	start()
	cluster.Eventually(s.T, func() error { return cluster.Expect(failures.Load() >= 2, "it was not tried again") })
	return func() { s.keelson.Intercept(nil) }
}

// awaitCondition waits for a condition's reason, and texts in its message.
func (s *scene) awaitCondition(object client.Object, conditionType mapiv1.ConditionType, reason string, texts ...string) {
	s.T.Helper()
	s.Await(object, func() error {
		have := pair.AuthorityOf(object).Condition(conditionType)
		return cluster.Expect(have.Reason == reason && !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(have.Message, text) }),
			"want %s with %q, got %+v", reason, texts, have)
	})
}

func (s *scene) awaitMigrating(object client.Object) {
	s.T.Helper()
	s.Await(object, func() error {
		return cluster.Expect(pair.AuthorityOf(object).Current() == "Migrating", "it is under %s", pair.AuthorityOf(object).Current())
	})
}

func (s *scene) awaitSpec(object infra.Object, text string) {
	s.T.Helper()
	s.Await(object, func() error {
		return cluster.Expect(strings.Contains(string(object.Content().Spec), text), "%s lacks %s", object.Content().Spec, text)
	})
}

func (s *scene) events(reason string) []string {
	s.T.Helper()
	var events corev1.EventList
	cluster.Must(s.T, s.List(s.T.Context(), &events, client.MatchingFields{"reason": reason}))
	var messages []string
	for _, event := range events.Items {
		if event.Namespace == s.MAPI || event.Namespace == s.CAPI {
			messages = append(messages, event.Message)
		}
	}
	return messages
}

func (s *scene) templates() []string {
	s.T.Helper()
	list := fleet.Kinds.Template.NewList()
	cluster.Must(s.T, s.List(s.T.Context(), list, client.InNamespace(s.CAPI)))
	var names []string
	for _, template := range list.Objects() {
		names = append(names, template.GetName())
	}
	return names
}

func (s *scene) exists(object client.Object) bool {
	s.T.Helper()
	err := s.Get(s.T.Context(), client.ObjectKeyFromObject(object), object)
	cluster.Must(s.T, client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err)
}

func isPaused(object client.Object) bool {
	_, paused := object.GetAnnotations()[capiv1.PausedAnnotation]
	return paused
}

func ownerUID(object client.Object) types.UID {
	if owners := object.GetOwnerReferences(); len(owners) == 1 {
		return owners[0].UID
	}
	return ""
}

func providerSpec(patch string) string { return `{"spec": {"providerSpec": {"value": ` + patch + `}}}` }

func templateProviderSpec(patch string) string {
	return `{"spec": {"template": ` + providerSpec(patch) + `}}`
}
