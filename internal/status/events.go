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
		recorder.Eventf(on, nil, corev1.EventTypeWarning, found.Reason(), "Reconcile", "%s", finding.Shorten(found.String(), apply.MaxEventNote))
	}
}
