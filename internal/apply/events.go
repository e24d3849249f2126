package apply

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/finding"
)

// MaxEventNote is the API's limit.
const MaxEventNote = 1024

func (a Applier) succeeded(options Options, kind, verb string, object client.Object) {
	if !options.OnlyFailures {
		a.record(options, object, corev1.EventTypeNormal, kind+verb+"d", verb, verb+"d "+describe(kind, object))
	}
}

func (a Applier) failed(options Options, kind, verb string, object client.Object, err error) error {
	if !apierrors.IsConflict(err) && !errors.Is(err, context.Canceled) {
		a.record(options, object, corev1.EventTypeWarning, kind+verb+"Failed", verb, describe(kind, object)+": "+err.Error())
	}
	return err
}

// record names the object as related too, or Events about several objects on one owner would merge into a series.
func (a Applier) record(options Options, object client.Object, eventType, reason, action, note string) {
	if a.Events == nil {
		return
	}
	var regarding, related runtime.Object = object, nil
	if options.EventsOn != nil {
		regarding, related = options.EventsOn, object
	}
	a.Events.Eventf(regarding, related, eventType, reason, action, "%s", finding.Shorten(note, MaxEventNote))
}

func describe(kind string, object client.Object) string {
	return kind + " " + strings.TrimPrefix(client.ObjectKeyFromObject(object).String(), "/")
}
