package machines_test

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/test/cluster"
)

const crowd = 24

func withCrowd(t *testing.T, workers int) (*scene, []client.Object) {
	t.Helper()
	s := newScene(t)
	s.settings.Workers = workers
	s.Must(s.AddSet(t.Context(), s.Set("crowd", crowd)))
	_, machines, err := s.Everything(t.Context())
	s.Must(err)
	return s, machines
}

// holdMachineWrites keeps the workers busy, so that a queue builds up, until release is called.
func (s *scene) holdMachineWrites() (release func()) {
	held := make(chan struct{})
	s.keelson.Intercept(func(r cluster.Request) *http.Response {
		if r.IsWrite() && r.Resource == "machines" {
			<-held
		}
		return nil
	})
	release = sync.OnceFunc(func() { close(held) })
	s.T.Cleanup(release)
	return release
}

// servedBefore counts the other Machines that were written to before one was.
func (s *scene) servedBefore(name string) int {
	s.T.Helper()
	writes := s.keelson.Settle().Writes().Where(func(r cluster.Request) bool { return r.Resource == "machines" && r.Name != "" })
	first := slices.IndexFunc(writes, func(r cluster.Request) bool { return r.Name == name })
	s.Check(first >= 0, "nothing was written for %s", name)
	others := sets.New[string]()
	for _, write := range writes[:first] {
		others.Insert(write.Name)
	}
	return others.Len()
}

func TestAnEditOvertakesAMassHandOver(t *testing.T) {
	s, machines := withCrowd(t, 1)
	s.start().AwaitSettled(underMAPI, machines...)
	s.keelson.Settle()

	release := s.holdMachineWrites()
	edited, moving := machines[0], machines[1:]
	s.Must(s.Request(t.Context(), underCAPI, moving...))
	s.Edit(edited, `{"metadata": {"labels": {"example.com/rack": "7"}}}`)
	release()
	s.AwaitSettled(underCAPI, moving...)
	before := s.servedBefore(edited.GetName())
	s.Check(before < crowd/2, "the edit waited for %d hand-overs", before)
}

func TestAHandOverOvertakesTheFirstMirroringOfAFleet(t *testing.T) {
	s, machines := withCrowd(t, 1)
	release := s.start().holdMachineWrites()
	s.AwaitSettled(underMAPI, s.MAPISet("crowd"))
	canary := machines[crowd-1]
	s.Must(s.Request(t.Context(), underCAPI, canary))
	release()
	s.AwaitSettled(underMAPI, machines[:crowd-1]...)
	before := s.servedBefore(canary.GetName())
	s.Check(before < crowd/4, "the hand-over waited for %d mirrors", before)
}

func TestWorkersWaitAsLongAsAnOverloadedAPIServerAsks(t *testing.T) {
	const workers = 2
	s, machines := withCrowd(t, workers)
	s.start().AwaitSettled(underMAPI, machines...)
	s.keelson.Settle()

	var refusals atomic.Int32
	s.keelson.Intercept(func(r cluster.Request) *http.Response {
		if !r.IsWrite() || refusals.Add(1) > 3*workers {
			return nil
		}
		answer := cluster.Answer(http.StatusTooManyRequests)
		answer.Header.Set("Retry-After", "1")
		return answer
	})
	s.Must(s.Request(t.Context(), underCAPI, machines...))
	s.AwaitSettled(underCAPI, machines...)
	tried := sets.New[string]()
	for _, refused := range s.keelson.Settle().Where(func(r cluster.Request) bool { return r.Code == http.StatusTooManyRequests }) {
		tried.Insert(refused.Name)
	}
	s.Check(tried.Len() == workers, "while it was told to wait, Keelson went on to %v", sets.List(tried))
	s.untouched()
}
