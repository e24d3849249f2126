// Package metrics holds the Prometheus metrics of machines. No label names an
// object, so the number of series does not grow with the fleet.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	handOverDuration = promauto.With(ctrlmetrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "keelson_hand_over_duration_seconds", Help: "Time from the request for a hand-over until it was completed or cancelled.",
		Buckets: []float64{0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 900},
	}, []string{"kind", "to", "outcome"})

	byAuthority = gauge("keelson_machine_authority", "Machines and sets, by the API in charge.", "authority")
	bySync      = gauge("keelson_machine_sync", "Machines and sets, by the state of their mirror.", "state")
	byRefusal   = gauge("keelson_machine_refusals", "Machines and sets whose sync is refused, by the reason of their Synchronized condition.", "reason")
	byStep      = gauge("keelson_hand_overs", "Hand-overs under way, by step.", "step")
	byBlocker   = gauge("keelson_hand_overs_blocked", "Hand-overs that are refused or overdue, by the reason of their HandOverBlocked condition.", "blocker")
)

func gauge(name, help, label string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, []string{"kind", label}, nil)
}
