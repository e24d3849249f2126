package status

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/finding"
)

// Announce records one warning Event for each reason among some findings.
func Announce(recorder events.EventRecorder, on runtime.Object, news finding.List) {
	for _, found := range news.ByReason() {
		Warn(recorder, on, found.Reason(), found.String())
	}
}

// Warn records a warning Event.
func Warn(recorder events.EventRecorder, on runtime.Object, reason, note string) {
	recorder.Eventf(on, nil, corev1.EventTypeWarning, reason, "Reconcile", "%s", finding.Shorten(note, apply.MaxEventNote))
}
