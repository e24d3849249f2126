package apiserver

import (
	"context"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/finding"
)

// OpenShiftAPIServerWorkload is the server's Deployment, with its configuration.
type OpenShiftAPIServerWorkload struct{ writer }

// PreconditionFulfilled reports whether a server could start with the observed configuration, and if not, why.
func (w OpenShiftAPIServerWorkload) PreconditionFulfilled() (bool, finding.List) {
	unfulfilled := apiserver.Preconditions(w.in.Operator)
	return len(unfulfilled) == 0, unfulfilled
}

// WorkloadDeleted is never true: no cluster can do without this server.
func (OpenShiftAPIServerWorkload) WorkloadDeleted() bool { return false }

// Sync writes the workload and reports whether all of it is in place. A refusal
// writes nothing, and a ConfigMap that cannot be written holds the Deployment.
func (w OpenShiftAPIServerWorkload) Sync(ctx context.Context) (bool, finding.List, error) {
	workload, found := apiserver.Render(w.in)
	if workload == nil {
		return false, found, nil
	}
	err := w.write(ctx, workload.Objects()...)
	return err == nil, found, err
}
