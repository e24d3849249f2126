package metrics

import (
	"context"
	"errors"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

const censusTimeout = 5 * time.Second

// census counts the cached Machines and sets when it is scraped, so it holds nothing that could go stale.
type census struct {
	cache     client.Reader
	namespace string
}

type series struct {
	metric      *prometheus.Desc
	kind, label string
}

// Describe implements prometheus.Collector.
func (census) Describe(out chan<- *prometheus.Desc) {
	for _, metric := range []*prometheus.Desc{byAuthority, bySync, byRefusal, byStep, byBlocker} {
		out <- metric
	}
}

// Collect implements prometheus.Collector. It leaves a gap, not zeros, if the cache cannot be read.
func (c census) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), censusTimeout)
	defer cancel()
	var machines mapiv1.MachineList
	var sets mapiv1.MachineSetList
	options := []client.ListOption{client.InNamespace(c.namespace), client.UnsafeDisableDeepCopy}
	if errors.Join(c.cache.List(ctx, &machines, options...), c.cache.List(ctx, &sets, options...)) != nil {
		return
	}
	counts := zeros()
	for _, s := range standing.All(sets.Items, machines.Items) {
		counts[series{byAuthority, s.Kind, string(s.Authority)}]++
		counts[series{bySync, s.Kind, string(s.Sync)}]++
		if s.Sync == standing.Refused {
			counts[series{byRefusal, s.Kind, s.SyncCondition.Reason}]++
		}
		if s.Step != "" {
			counts[series{byStep, s.Kind, string(s.Step)}]++
		}
		if s.IsBlocked() {
			counts[series{byBlocker, s.Kind, s.Blocked.Reason}]++
		}
	}
	for s, count := range counts {
		out <- prometheus.MustNewConstMetric(s.metric, prometheus.GaugeValue, count, s.kind, s.label)
	}
}

// zeros lets a graph tell "none" from "not scraped".
func zeros() map[series]float64 {
	counts := map[series]float64{}
	for _, kind := range []string{machine.KindMachine, machine.KindMachineSet} {
		for _, authority := range []lifecycle.API{lifecycle.MachineAPI, lifecycle.ClusterAPI, lifecycle.Migrating} {
			counts[series{byAuthority, kind, string(authority)}] = 0
		}
		for _, state := range []standing.Sync{standing.Synchronized, standing.Pending, standing.Refused, standing.Exempt} {
			counts[series{bySync, kind, string(state)}] = 0
		}
		for _, step := range []standing.Step{standing.Requested, standing.Pausing, standing.Releasing, standing.RollingBack} {
			counts[series{byStep, kind, string(step)}] = 0
		}
	}
	return counts
}
