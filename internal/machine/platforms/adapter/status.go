package adapter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
)

// Status says where each API keeps an instance's state and ID. A name is empty if there is no such field.
type Status struct {
	// MAPI names fields of the providerStatus, and CAPI those of the InfraMachine's status.
	MAPI, CAPI StatusFields
	// IDPrefix is what a providerID has before the ID. Without one, the ID is its last segment.
	IDPrefix string
	// Initialization is true if the provider has initialization.provisioned, and NoReady if it lacks ready.
	Initialization, NoReady bool
	// MaxAddresses is the CRD's limit, if it has one.
	MaxAddresses int
}

// StatusFields is one API's side of a Status.
type StatusFields struct {
	ID, State string
	// Running is the state of an instance that runs.
	Running string
}

// document is a status, of which only the named fields are touched.
type document map[string]any

func (d document) text(name string) string {
	text, _ := d[name].(string)
	return text
}

func (d document) setText(name, value string) {
	if name != "" && value != "" {
		d[name] = value
	}
}

// edited returns the very bytes that are stored unless change alters them.
func edited(stored json.RawMessage, change func(document)) json.RawMessage {
	status := document{}
	maps.Copy(status, jsondoc.Tree(stored))
	before := jsondoc.Encode(status)
	change(status)
	if after := jsondoc.Encode(jsondoc.Tree(status)); !bytes.Equal(before, after) {
		return after
	}
	return stored
}

func (s Status) instanceID(providerID string) string {
	if s.IDPrefix != "" || providerID == "" {
		return strings.TrimPrefix(providerID, s.IDPrefix)
	}
	return path.Base(providerID)
}

// InfraStatus implements machine.Platform. Some providers find their instance by the ID written here.
func (s Status) InfraStatus(from *mapiv1.Machine, stored infra.Body, _ metav1.Time) json.RawMessage {
	source := document(jsondoc.Lenient[map[string]any](Value(from.Status.ProviderStatus).Raw))
	providerID := Value(from.Spec.ProviderID)
	state := cmp.Or(source.text(s.MAPI.State), from.Annotations[machine.InstanceStateAnnotation])
	ready := providerID != "" && (s.MAPI.Running == "" || state == s.MAPI.Running)
	if ready {
		state = s.CAPI.Running
	}
	addresses := machine.AddressesToCAPI(from.Status.Addresses)
	addresses = addresses[:min(len(addresses), cmp.Or(s.MaxAddresses, len(addresses)))]

	return edited(stored.Status, func(status document) {
		status.setText(s.CAPI.ID, s.instanceID(providerID))
		status.setText(s.CAPI.State, state)
		if !s.NoReady {
			status["ready"] = ready
		}
		if s.Initialization && providerID != "" {
			status["initialization"] = document{"provisioned": true}
		}
		if delete(status, "addresses"); len(addresses) > 0 {
			status["addresses"] = addresses
		}
	})
}

// ProviderStatus implements machine.Platform. An ID that is there stays, since MAPI spells some in another case.
func (s Status) ProviderStatus(from infra.Body, stored json.RawMessage, _ metav1.Time) json.RawMessage {
	return edited(stored, func(status document) {
		status.setText(s.MAPI.ID, cmp.Or(status.text(s.MAPI.ID), s.instanceID(providerIDOf(from.Spec))))
		status.setText(s.MAPI.State, s.InstanceState(from))
	})
}

// InstanceState implements machine.Platform.
func (s Status) InstanceState(from infra.Body) string {
	status := document(jsondoc.Tree(from.Status))
	state := status.text(s.CAPI.State)
	if s.CAPI.State == "" && status["ready"] == true || state != "" && state == s.CAPI.Running {
		return s.MAPI.Running
	}
	return state
}
