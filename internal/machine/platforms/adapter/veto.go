package adapter

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
)

// Replace and Leave are the ways round most vetoes.
const (
	Leave   = "leave it with the Machine API"
	Replace = Leave + ", or replace it with a Machine that Cluster API creates"
)

// VetoAlways keeps an object from Cluster API, though it converts and has a mirror.
func (f *Forward) VetoAlways(at finding.Field, cause, fix string) {
	f.veto.Beside(at).Refuse(machine.UnsafeAdoption, cause, fix)
}

// Veto keeps a running instance from the provider. A Machine with no instance has nothing to lose.
func (f *Forward) Veto(at finding.Field, cause, fix string) {
	if f.ProviderID != "" {
		f.VetoAlways(at, cause, fix)
	}
}

// VetoNew keeps the provider from making instances unlike the Machine API's. It holds back a set, and a Machine with no instance.
func (f *Forward) VetoNew(at finding.Field, cause, fix string) {
	if f.ProviderID == "" {
		f.VetoAlways(at, cause, fix)
	}
}

// Loses is VetoNew, and a warning for a running instance, which keeps what its mirror lacks.
func (f *Forward) Loses(at finding.Field, cause, fix string) {
	f.differs(at, finding.DroppedField, cause, fix)
}

// Guesses is Loses for a value that Cluster API needs and the providerSpec does not give.
func (f *Forward) Guesses(at finding.Field, cause, fix string) {
	f.differs(at, finding.AssumedValue, cause, fix)
}

func (f *Forward) differs(at finding.Field, reason finding.Reason, cause, fix string) {
	if f.VetoNew(at, cause, fix); f.ProviderID != "" {
		at.Warn(reason, cause, fix)
	}
}

// VetoNameless is for a platform on which only the Machine API names a new RHCOS node. Keelson cannot see what else would, so a user confirms that.
func (f *Forward) VetoNameless(cause string) {
	const topic = "host-name"
	if !f.Windows && !slices.Contains(strings.Split(strings.ReplaceAll(f.Confirmed, " ", ""), ","), topic) {
		f.VetoNew(f.At, cause, "see that DHCP or the user data gives each node its Machine's name, then add "+topic+
			" to the annotation "+machine.ConfirmedAnnotation+" of the set's template, or of a lone Machine")
	}
}

// CheckNamespace vetoes a Secret that is not beside its Machine, since another of the same name would be used.
func (f *Forward) CheckNamespace(secret corev1.SecretReference, at finding.Field) {
	if !slices.Contains([]string{"", f.Namespace, machine.DefaultMAPIManagedNamespace}, secret.Namespace) {
		f.VetoAlways(at.Child("namespace"), "Cluster API would use a Secret of this name from another namespace", "keep the Secret beside the Machine")
	}
}
