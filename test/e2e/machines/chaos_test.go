//go:build e2e

package machines_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
)

var (
	chaosSeed     = flag.Uint64("chaos.seed", 1, "seed of the chaos run")
	chaosMachines = flag.Int("chaos.machines", 20, "machines in the chaos run, ten to a set")
	chaosTrips    = flag.Int("chaos.trips", 2, "round trips in the chaos run")
	chaosKills    = flag.Int("chaos.kills", 10, "times that Keelson is killed")
)

// Each kill comes after a random number of Keelson's writes, so it falls in the middle of the work whatever the machine's speed.
func TestAMassHandOverSurvivesKillsAndAnAPIServerRestart(t *testing.T) {
	random := rand.New(rand.NewPCG(*chaosSeed, 0))
	var scenes []*scene
	var all []client.Object
	for i := range *chaosMachines / 10 {
		s := newScene(t, fmt.Sprint("chaos", i), 10)
		scenes, all = append(scenes, s), append(append(all, s.members()...), s.set)
	}
	s, legs := scenes[0], 2**chaosTrips
	for leg := range legs {
		to := []mapiv1.MachineAuthority{underCAPI, underMAPI}[leg%2]
		kills := *chaosKills*(leg+1)/legs - *chaosKills*leg/legs
		audit := s.Audit()
		keelson.Kill()
		patiently(s, func() error { return s.Request(t.Context(), to, all...) })
		for kill := range kills {
			s.Must(startKeelson())
			// A hand-over takes five writes, so the work outlasts all of a leg's kills.
			due := 1 + random.IntN(3*len(all)/kills)
			patiently(s, func() error {
				requests, err := audit.Next()
				due -= len(requests.Writes())
				return cluster.Expect(due <= 0 || allSettled(s, to, all) == nil, "%d writes to go: %v", due, err)
			})
			if kill == 0 && leg%(legs-1) == 0 {
				s.Must(s.RestartAPIServer())
			}
			keelson.Kill()
		}
		s.Must(startKeelson())
		patiently(s, func() error { return allSettled(s, to, all) })
	}
	// A restarted API server denies the creates that a policy compares with twins until it has discovered their kind.
	patiently(s, func() error {
		return errors.Join(s.Create(t.Context(), s.Set("probe", 0), client.DryRunAll), s.Create(t.Context(), s.Machine("probe", nil), client.DryRunAll))
	})
	s.quiet()
	for _, s := range scenes {
		s.awaitFleet(10, 0, 0)
		s.Remove(s.set)
	}
	for _, s := range scenes {
		s.AwaitGone(s.set)
		s.awaitFleet(0, 0, 10)
	}
}

// patiently allows for the back-off of every watch after the API server's restart.
func patiently(s *scene, check func() error) {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(s.T.Context(), 10*time.Minute)
	defer cancel()
	s.Must(cluster.Await(ctx, check))
}

func allSettled(s *scene, authority mapiv1.MachineAuthority, objects []client.Object) error {
	for _, object := range objects {
		if fleet.Settled(object, authority) == nil {
			continue
		}
		if err := cmp.Or(s.Get(s.T.Context(), client.ObjectKeyFromObject(object), object), fleet.Settled(object, authority)); err != nil {
			return err
		}
	}
	return nil
}
