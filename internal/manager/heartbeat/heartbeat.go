// Package heartbeat carries the controllers' states from the operator to its
// users. They ride on the renewals of its Lease, and so cost no request.
package heartbeat

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

const annotation = "keelson.dev/controllers"

// Labels find Keelson's Lease, whatever its name and namespace.
var Labels = map[string]string{"keelson.dev/heartbeat": "true"}

// State is what a controller is doing.
type State string

// Waiting lacks something, StandingBy leaves the work to another operator, and Failing is retrying after an error.
const (
	Running    State = "Running"
	Waiting    State = "Waiting"
	StandingBy State = "StandingBy"
	Failing    State = "Failing"
)

// States lists them all.
var States = []State{Running, Waiting, StandingBy, Failing}

// Controller is one controller's state.
type Controller struct {
	Name   string      `json:"name"`
	State  State       `json:"state"`
	Reason string      `json:"reason,omitempty"`
	Since  metav1.Time `json:"since"`
}

// Stamp writes the states onto a Lease that is about to be sent.
func Stamp(lease *coordinationv1.Lease, controllers []Controller) {
	for key, value := range Labels {
		metav1.SetMetaDataLabel(&lease.ObjectMeta, key, value)
	}
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, annotation, string(jsondoc.Encode(controllers)))
}

// Read returns the states on a Lease, and false if its holder has let it go or run out.
func Read(lease *coordinationv1.Lease, now time.Time) ([]Controller, bool) {
	spec := &lease.Spec
	lasts := time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0)) * time.Second
	if ptr.Deref(spec.HolderIdentity, "") == "" || spec.RenewTime == nil || now.After(spec.RenewTime.Add(lasts)) {
		return nil, false
	}
	return jsondoc.Lenient[[]Controller]([]byte(lease.Annotations[annotation])), true
}
