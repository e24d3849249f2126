package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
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
)

// machinesWorkload measures the floor and then the operator, each on a cluster of its own.
func machinesWorkload(ctx context.Context, command []string) ([]row, error) {
	var rows []row
	err := withFleet(ctx, func(f fleet.Fleet, _ *watcher) (err error) {
		rows, err = measureFloor(ctx, f)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = withFleet(ctx, func(f fleet.Fleet, w *watcher) error {
		s, err := newSubject(f.Cluster, command, "--controllers=machines")
		if err == nil {
			err = measureMachines(ctx, s, f, w, rows[0].Seconds)
		}
		rows = append(rows, s.rows...)
		return err
	})
	return rows, err
}

// tlsProfile is the kind from which OpenShift's operators take theirs. Some do not start without it.
var tlsProfile = cluster.FromModule("github.com/openshift/api", "config/v1/zz_generated.crd-manifests/*_apiservers-TechPreviewNoUpgrade.crd.yaml")

func withFleet(ctx context.Context, use func(fleet.Fleet, *watcher) error) (err error) {
	c, err := cluster.Start(cluster.Options{CRDs: append(fleet.CRDs(), tlsProfile), Audit: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	f, err := fleet.New(ctx, c, fleet.DefaultNamespaces)
	err = errors.Join(err, fleet.Configure(ctx, c), f.AddCluster(ctx), c.Create(ctx, &configv1.APIServer{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}))
	for i := 0; err == nil && i < setCount(); i++ {
		err = f.AddSet(ctx, f.Set(fmt.Sprintf("%s-worker-%d", fleet.Name, i), machinesPerSet))
	}
	if err != nil {
		return err
	}
	standIns, err := standin.StartMachines(f, standin.Options{OnlyAcknowledge: true})
	if err != nil {
		return err
	}
	w, err := watch(ctx, standIns.Cache)
	if err != nil {
		return err
	}
	return use(f, w)
}

func setCount() int { return max(1, *scale/machinesPerSet) }

func measureMachines(ctx context.Context, s *subject, f fleet.Fleet, w *watcher, floor float64) error {
	_, machines, err := f.Everything(ctx)
	if err != nil {
		return err
	}
	perMachine := func(r *row) string { return fmt.Sprintf("%.2f writes each", float64(r.Writes)/float64(len(machines))) }

	r, err := s.measure(ctx, "mirror", func(ctx context.Context) error {
		return errors.Join(s.start(), w.awaitAll(ctx, mapiv1.MachineAuthorityMachineAPI, len(machines)))
	})
	if err != nil {
		return err
	}
	r.Note += fmt.Sprintf("%s; %.2f times the floor", perMachine(r), r.Seconds/floor)

	if r, err = s.measure(ctx, "restart", func(ctx context.Context) error { return errors.Join(s.start(), idle(ctx, s.process)) }); err != nil {
		return err
	}
	r.Note += "until it is idle"

	var median time.Duration
	if r, err = s.measure(ctx, "edit", func(ctx context.Context) (err error) {
		median, err = medianEdit(ctx, f, w, machines)
		return err
	}); err != nil {
		return err
	}
	r.Seconds, r.Note = median.Seconds(), r.Note+fmt.Sprintf("the median of %d", edits)

	for _, move := range []struct {
		phase string
		to    mapiv1.MachineAuthority
	}{{"migrate", mapiv1.MachineAuthorityClusterAPI}, {"back", mapiv1.MachineAuthorityMachineAPI}} {
		if r, err = s.measure(ctx, move.phase, func(ctx context.Context) error {
			return errors.Join(f.Request(ctx, move.to, machines...), w.awaitAll(ctx, move.to, len(machines)))
		}); err != nil {
			return err
		}
		r.Note += fmt.Sprintf("%s; %s", perMachine(r), w.harm())
	}
	return nil
}

// idle returns once a process has all but stopped using the CPU.
func idle(ctx context.Context, process *cluster.Process) error {
	const window = 500 * time.Millisecond
	for before := -window; ; {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(window):
		}
		cpu, _, err := process.Usage()
		if err != nil || cpu-before < window/25 {
			return err
		}
		before = cpu
	}
}

func medianEdit(ctx context.Context, f fleet.Fleet, w *watcher, machines []client.Object) (time.Duration, error) {
	var times []time.Duration
	for _, edited := range machines[:min(edits, len(machines))] {
		started := time.Now()
		if err := f.Patch(ctx, edited, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"`+editLabel+`": "yes"}}}`))); err != nil {
			return 0, err
		}
		if err := w.await(ctx, func() bool { return w.edited.Has(edited.GetName()) }); err != nil {
			return 0, err
		}
		times = append(times, time.Since(started))
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}
