package adapter

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
)

// Forward is one conversion to Cluster API.
type Forward struct {
	machine.MAPIInstance
	Cluster machine.Cluster
	// At is the providerSpec.
	At, AtProviderID finding.Field

	// The mapping fills these in.
	FailureDomain string
	ClusterSpec   json.RawMessage

	veto finding.List
}

// ClusterWide returns a value that Cluster API holds once for all machines, and refuses one that the cluster contradicts.
func (f *Forward) ClusterWide(field, written, actual string) string {
	if written != "" && actual != "" && !strings.EqualFold(written, actual) {
		f.At.Child(field).Refuse(finding.InvalidValue, fmt.Sprintf("Cluster API has one value for the whole cluster, %s, not %s", actual, written), "use the cluster's")
	}
	return cmp.Or(written, actual)
}

// Back is one conversion to the Machine API.
type Back struct {
	machine.CAPIInstance
	Cluster    machine.Cluster
	ProviderID string
	// At is the InfraMachine's spec, and AtCluster the InfraCluster's.
	At, AtCluster finding.Field

	// The mapping fills these in, for the Machine's labels.
	InstanceType, Region, Zone string
}

// RequireOwnName is for a platform on which the Machine API finds an instance by the Machine's name alone.
func (b *Back) RequireOwnName() {
	if instance := path.Base(b.ProviderID); b.Name != "" && b.ProviderID != "" && !strings.EqualFold(instance, b.Name) {
		b.At.Child("providerID").Refuse(finding.InvalidValue, "the Machine API would look for an instance named "+b.Name+", and miss "+instance, "leave it with Cluster API")
	}
}

// Loses reports what the Machine API would leave out of a new instance. That refuses a set. A Machine keeps its instance, and gets a warning.
func (b *Back) Loses(at finding.Field, cause, fix string) {
	if b.Name == "" {
		at.Refuse(finding.UnsupportedField, cause, fix)
	} else {
		at.Warn(finding.DroppedField, cause, fix)
	}
}
