//go:build e2e

// Package machines_test runs the real binary with Cluster API's real manager and
// webhooks and the real garbage collector. The Machine API and the cloud are stand-ins.
package machines_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

const (
	underMAPI = mapiv1.MachineAuthorityMachineAPI
	underCAPI = mapiv1.MachineAuthorityClusterAPI

	quietSpell = 3 * time.Second
)

var (
	shared   fleet.Fleet
	standIns *standin.Machines
	keelson  *cluster.Process
)

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{CRDs: fleet.CRDs(), Bundled: true}, func(ctx context.Context, c *cluster.Cluster) (err error) {
		if shared, err = fleet.Install(ctx, c, 0, 0); err != nil {
			return err
		}
		if err := c.ServeClusterAPIWebhooks(); err != nil {
			return err
		}
		_, capiErr := c.RunClusterAPI()
		_, collectorErr := c.RunControllerManager("garbage-collector-controller")
		standIns, err = standin.StartMachines(shared, standin.Options{RealClusterAPI: true, Scale: true})
		return errors.Join(capiErr, collectorErr, err, startKeelson())
	})
}

func startKeelson() error {
	binary, err := cluster.Binary()
	if err == nil {
		keelson, err = shared.RunKeelson(binary, "--controllers=machines,cluster,admission", "--leader-elect=false")
	}
	return err
}

// scene is one set. Its instances are told from the other tests' by its name.
type scene struct {
	*fleet.Test
	name string
	set  *mapiv1.MachineSet
}

func newScene(t *testing.T, name string, replicas int32) *scene {
	t.Helper()
	s := &scene{Test: shared.For(t), name: name, set: shared.Set(name, replicas)}
	t.Cleanup(func() {
		if doubled := s.ledger().DoublyOwned; len(doubled) > 0 {
			t.Errorf("two controllers acted on %v at once", doubled)
		}
		if log := keelson.Log(); t.Failed() {
			t.Log(log[max(0, len(log)-4000):])
		}
	})
	// The set's controller would make Machines of its own while these are being added.
	resume := standIns.Stall(standin.MachineAPI, name)
	s.Must(s.AddSet(t.Context(), s.set))
	resume()
	s.AwaitSettled(underMAPI, append(s.members(), s.set)...)
	return s
}

func (s *scene) ledger() standin.Ledger { return standIns.Cloud.Ledger().Of(s.name + "-") }

func (s *scene) selector() client.MatchingLabels {
	return client.MatchingLabels{machine.MachineSetOpenshiftLabelKey: s.name}
}

func (s *scene) members() []client.Object {
	s.T.Helper()
	var list mapiv1.MachineList
	s.Must(s.List(s.T.Context(), &list, s.selector()))
	members := make([]client.Object, len(list.Items))
	for i := range list.Items {
		members[i] = &list.Items[i]
	}
	return members
}

// awaitFleet waits for a number of instances, each with a Machine on both sides and nothing left over.
func (s *scene) awaitFleet(running, created, terminated int) {
	s.T.Helper()
	cluster.Eventually(s.T, func() error {
		ledger := s.ledger()
		var mapi, capi []string
		for _, member := range s.members() {
			mapi = append(mapi, member.GetName())
		}
		var twins capiv1.MachineList
		err := s.List(s.T.Context(), &twins, s.selector())
		for _, twin := range twins.Items {
			capi = append(capi, twin.Name)
		}
		return errors.Join(err, cluster.Expect(slices.Equal(mapi, ledger.Running) && slices.Equal(capi, ledger.Running) &&
			fmt.Sprint(len(ledger.Running), len(ledger.Created), len(ledger.Terminated)) == fmt.Sprint(running, created, terminated),
			"want %d running, %d created and %d terminated; got %+v with the Machines %v and %v", running, created, terminated, ledger, mapi, capi))
	})
}

// quiet returns once Keelson has stopped writing, and checks that it stays so through a restart.
func (s *scene) quiet() {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(s.T.Context(), cluster.Patience)
	defer cancel()
	audit := s.Audit()
	_, err := audit.UntilQuiet(ctx, quietSpell)
	keelson.Kill()
	s.Must(errors.Join(err, startKeelson()))
	cluster.Eventually(s.T, func() error {
		return cluster.Expect(strings.Count(keelson.Log(), "Starting workers") >= 5, "it has not started")
	})
	requests, err := audit.UntilQuiet(ctx, quietSpell)
	writes := requests.Writes().Where(func(r cluster.Request) bool { return r.Resource != "selfsubjectreviews" })
	s.Must(errors.Join(err, cluster.Expect(len(writes) == 0, "a settled fleet was written to:%s", writes)))
}
