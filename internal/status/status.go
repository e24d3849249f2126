// Package status writes what a reconciler has marked in memory.
package status

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// Write sends the difference between an object as it was read and as it was
// marked, in one request, and nothing if there is none. A merge patch replaces
// the whole list of conditions, so the write is locked: another writer's
// condition causes a conflict instead of being undone.
func Write(ctx context.Context, c client.StatusClient, read, marked client.Object) error {
	if jsondoc.Equal(read, marked) {
		return nil
	}
	if err := c.Status().Patch(ctx, marked, client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("write status: %w", err)
	}
	return nil
}
