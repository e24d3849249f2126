// Package metrics holds Keelson's own Prometheus metrics. No label names an
// object, so the number of series does not grow with the fleet.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/keelson-operator/keelson/internal/manager/heartbeat"
)

var (
	controllerState = promauto.With(ctrlmetrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "keelson_controller_state", Help: "1 for the state that a controller is in, and 0 for the others.",
	}, []string{"controller", "state"})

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

// SetControllerState records what a controller is doing.
func SetControllerState(controller string, current heartbeat.State) {
	for _, state := range heartbeat.States {
		value := 0.0
		if state == current {
			value = 1
		}
		controllerState.WithLabelValues(controller, string(state)).Set(value)
	}
}
