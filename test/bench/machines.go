package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

const (
	machinesPerSet = 20
	edits          = 21
	addedLatency   = 10 * time.Millisecond
	onlyMachines   = "--controllers=machines"

	underMAPI = mapiv1.MachineAuthorityMachineAPI
	underCAPI = mapiv1.MachineAuthorityClusterAPI
)

// machinesWorkload measures the floor and then each operator.
func machinesWorkload(ctx context.Context, all *results) error {
	err := all.onFleet(ctx, operator{name: floor}, *scale, func(m *machines) { m.floor(ctx) })
	for _, o := range beside(*machinesPeer, onlyMachines) {
		err = errors.Join(err, all.onFleet(ctx, o, *scale, func(m *machines) {
			m.mirror(ctx, "mirror")
			m.measure(ctx, "restart", m.restart)
			m.edit(ctx)
			m.move(ctx, "migrate", underCAPI)
			m.move(ctx, "back", underMAPI)
		}))
	}
	return err
}

// latencyWorkload puts a network between each operator and the API server.
func latencyWorkload(ctx context.Context, all *results) (err error) {
	for _, o := range beside(*machinesPeer, onlyMachines) {
		o.latency = addedLatency
		err = errors.Join(err, all.onFleet(ctx, o, *scale, func(m *machines) {
			m.mirror(ctx, "mirror")
			m.edit(ctx)
			m.move(ctx, "migrate", underCAPI)
			m.move(ctx, "back", underMAPI)
		}))
	}
	return err
}

// growthWorkload mirrors fleets of several sizes.
func growthWorkload(ctx context.Context, all *results) (err error) {
	for _, size := range []int{*scale / 10, *scale, *scale * 3, *scale * 10} {
		err = errors.Join(err, all.onFleet(ctx, keelsonWith(onlyMachines), size, func(m *machines) {
			m.mirror(ctx, sized("mirror", size))
			// While it waits for a long list, a process looks idle too. An edit shows that it has started.
			m.measure(ctx, sized("restart and edit", size), func(ctx context.Context) error {
				if err := m.start(ctx); err != nil {
					return err
				}
				_, err := m.timeEdit(ctx, m.bystander, "restarted")
				return errors.Join(err, m.idle(ctx))
			})
		}))
	}
	return err
}

func sized(phase string, size int) string { return fmt.Sprint(phase, " ", size) }

// machines is a subject with a fleet.
type machines struct {
	*subject
	fleet   fleet.Fleet
	watcher *watcher
	// workers are the Machines that move. The bystander is one more, which stays with the Machine API.
	workers   []client.Object
	bystander client.Object
}

// tlsProfile is the kind from which OpenShift's operators take theirs. Some do not start without it.
var tlsProfile = cluster.FromModule("github.com/openshift/api", "config/v1/zz_generated.crd-manifests/*_apiservers-TechPreviewNoUpgrade.crd.yaml")

func (all *results) onFleet(ctx context.Context, o operator, size int, use func(*machines)) error {
	return all.on(cluster.Options{CRDs: append(fleet.CRDs(), tlsProfile)}, o, func(s *subject) {
		f, err := fleet.New(ctx, s.Cluster, fleet.DefaultNamespaces)
		s.err = errors.Join(err, fleet.Configure(ctx, s.Cluster), f.AddCluster(ctx), s.Create(ctx, &configv1.APIServer{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}))
		use(s.addMachines(ctx, f, size, standin.Options{OnlyAcknowledge: true}))
	})
}

func (s *subject) addMachines(ctx context.Context, f fleet.Fleet, size int, options standin.Options) *machines {
	m := &machines{subject: s, fleet: f, bystander: f.Machine(fleet.Name+"-bystander", nil)}
	for i := range setCount(size) {
		m.prepare(func() error { return f.AddSet(ctx, f.Set(setName(i), machinesPerSet)) })
	}
	m.prepare(func() (err error) {
		_, m.workers, err = f.Everything(ctx)
		return errors.Join(err, f.CreateWithStatus(ctx, m.bystander))
	})
	m.prepare(func() error {
		standIns, err := standin.StartMachines(f, options)
		if err == nil {
			m.watcher, err = watch(ctx, standIns.Cache)
		}
		return err
	})
	return m
}

func setCount(size int) int { return max(1, size/machinesPerSet) }

func setName(number int) string { return fmt.Sprint(fleet.Name, "-worker-", number) }

func (m *machines) mirror(ctx context.Context, phase string) {
	m.measure(ctx, phase, func(ctx context.Context) error {
		if err := m.start(ctx); err != nil {
			return err
		}
		return m.watcher.awaitAll(ctx, underMAPI, len(m.workers)+1)
	})
}

func (m *machines) edit(ctx context.Context) {
	var times []time.Duration
	r := m.measure(ctx, "edit", func(ctx context.Context) error {
		for _, edited := range m.workers[:min(edits, len(m.workers))] {
			took, err := m.timeEdit(ctx, edited, "yes")
			if times = append(times, took); err != nil {
				return err
			}
		}
		return nil
	})
	if slices.Sort(times); m.err == nil {
		r.Seconds, r.Note = times[len(times)/2].Seconds(), fmt.Sprint("the median of ", len(times))
	}
}

// timeEdit returns how long a label takes to reach the mirror.
func (m *machines) timeEdit(ctx context.Context, edited client.Object, value string) (time.Duration, error) {
	started := time.Now()
	err := m.Patch(ctx, edited, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, editLabel, value)))
	if err == nil {
		err = m.watcher.await(ctx, func() bool { return m.watcher.edited[edited.GetName()] == value })
	}
	return time.Since(started), err
}

// move hands every worker over, and edits the bystander meanwhile.
func (m *machines) move(ctx context.Context, phase string, to mapiv1.MachineAuthority) {
	var slowest time.Duration
	r := m.measure(ctx, phase, func(ctx context.Context) error {
		editing, stop := context.WithCancel(ctx)
		var editor errgroup.Group
		editor.Go(func() error {
			for i := 0; pause(editing, 3*time.Second) == nil; i++ {
				took, err := m.timeEdit(editing, m.bystander, fmt.Sprint(phase, i))
				if slowest = max(slowest, took); err != nil && editing.Err() == nil {
					return err
				}
			}
			return nil
		})
		err, count := m.fleet.Request(ctx, to, m.workers...), len(m.workers)
		if to == underMAPI {
			count++
		}
		if err == nil {
			err = m.watcher.awaitAll(ctx, to, count)
		}
		stop()
		return errors.Join(err, editor.Wait())
	})
	if m.err == nil {
		r.Harmed = m.watcher.harmed()
		m.results.add(m.name, row{Phase: "edit during " + phase, Seconds: slowest.Seconds(), Note: "the slowest"})
	}
}
