package adapter

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

	// MoreToCAPI and MoreToMAPI, if there are any, add the fields that only this platform has.
	MoreToCAPI, MoreToMAPI func(StatusSync)
}

// StatusSync is a status on its way to the mirror, which has the shared fields already.
type StatusSync struct {
	From, To *Document
	// Spec is the InfraMachine's.
	Spec json.RawMessage
	Now  metav1.Time
}

// StatusFields is one API's side of a Status.
type StatusFields struct {
	ID, State string
	// Running is the state of an instance that runs.
	Running string
}

func (s Status) instanceID(providerID string) string {
	if s.IDPrefix != "" || providerID == "" {
		return strings.TrimPrefix(providerID, s.IDPrefix)
	}
	return path.Base(providerID)
}

// InfraStatus implements machine.Platform. Some providers find their instance by the ID written here.
func (s Status) InfraStatus(from *mapiv1.Machine, stored infra.Body, now metav1.Time) json.RawMessage {
	source, status := documentOf(Value(from.Status.ProviderStatus).Raw), documentOf(stored.Status)
	providerID, state := Value(from.Spec.ProviderID), Get[string](source, s.MAPI.State)
	if s.MAPI.State == "" {
		state = from.Annotations[machine.InstanceStateAnnotation]
	}
	ready := providerID != "" && (s.MAPI.Running == "" || state == s.MAPI.Running)
	if ready {
		state = s.CAPI.Running
	}
	addresses := machine.AddressesToCAPI(from.Status.Addresses)

	Set(status, "addresses", addresses[:min(len(addresses), cmp.Or(s.MaxAddresses, len(addresses)))])
	Set(status, s.CAPI.State, state)
	if !s.NoReady {
		Set(status, "ready", &ready)
	}
	if providerID != "" {
		Set(status, s.CAPI.ID, s.instanceID(providerID))
	}
	if providerID != "" && s.Initialization {
		Set(status, "initialization", map[string]bool{"provisioned": true})
	}
	if s.MoreToCAPI != nil {
		s.MoreToCAPI(StatusSync{From: source, To: status, Spec: stored.Spec, Now: now})
	}
	return status.bytes()
}

// ProviderStatus implements machine.Platform. An ID that is there stays, since MAPI spells some in another case.
func (s Status) ProviderStatus(from infra.Body, stored json.RawMessage, now metav1.Time) json.RawMessage {
	source, status := documentOf(from.Status), documentOf(stored)
	if Get[string](status, s.MAPI.ID) == "" {
		Set(status, s.MAPI.ID, s.instanceID(Get[string](documentOf(from.Spec), "providerID")))
	}
	Set(status, s.MAPI.State, s.instanceState(source))
	if s.MoreToMAPI != nil {
		s.MoreToMAPI(StatusSync{From: source, To: status, Spec: from.Spec, Now: now})
	}
	return status.bytes()
}

// InstanceState implements machine.Platform.
func (s Status) InstanceState(from infra.Body) string {
	return s.instanceState(documentOf(from.Status))
}

func (s Status) instanceState(status *Document) string {
	state := Get[string](status, s.CAPI.State)
	if s.CAPI.State == "" && Get[bool](status, "ready") || state != "" && state == s.CAPI.Running {
		return s.MAPI.Running
	}
	return state
}
