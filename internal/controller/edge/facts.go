package edge

import (
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/manager/lean"
	"github.com/keelson-operator/keelson/internal/override"
)

// keepWhatIsRead drops pod templates and data: apply tells drift by the managed fields.
func keepWhatIsRead(object any) (any, error) {
	override.Slim(object)
	return compact(object)
}

// compact ends a cache's transform. The copies of a workload, like a site's Nodes, have most of their strings in common.
func compact(object any) (any, error) {
	object, err := manager.KeepOwnFields(object)
	if err != nil {
		return nil, err
	}
	return lean.Share(object)
}

// facts are all of a generated object that a pass depends on. Whoever edits one
// of Keelson's fields takes it over, so most status updates change none of them.
type facts struct {
	uid, owner             types.UID
	generation             int64
	annotations, ownFields string
	available, deleting    bool
}

func factsOf(object client.Object) facts {
	f := facts{
		uid: object.GetUID(), owner: ownerOf(object), generation: object.GetGeneration(), annotations: fmt.Sprint(object.GetAnnotations()),
		available: override.IsAvailable(object), deleting: object.GetDeletionTimestamp() != nil,
	}
	for _, entry := range object.GetManagedFields() {
		if entry.FieldsV1 != nil {
			f.ownFields += entry.FieldsV1.String()
		}
	}
	return f
}
