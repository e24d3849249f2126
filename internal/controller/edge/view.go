package edge

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/override"
)

// clusterView answers a rendering's questions.
type clusterView struct {
	*pass
	ctx context.Context
}

// HasGroup implements override.Cluster.
func (v clusterView) HasGroup(name string) bool {
	return !apierrors.IsNotFound(v.mgr.GetCache().Get(v.ctx, client.ObjectKey{Name: name}, &v1alpha1.NodeGroup{}, client.UnsafeDisableDeepCopy))
}

// IsClusterScoped implements override.Cluster. A kind that is not served fails when it is read.
func (v clusterView) IsClusterScoped(kind schema.GroupVersionKind) bool {
	namespaced, err := apiutil.IsGVKNamespaced(kind, v.mgr.GetRESTMapper())
	return err == nil && !namespaced
}

// HasUnsplit implements override.Cluster. One that is deleted by hand comes back as it was, and finds its volumes.
func (v clusterView) HasUnsplit(ref override.Ref) bool {
	object, err := v.find(v.ctx, ref)
	if err != nil {
		v.fail(failure(ref, "Read", err))
	}
	if _, onRecord := v.recorded[ref.ID]; object == nil {
		return onRecord && v.memory.pruned[ref.ID] == ""
	}
	return v.owns(object) && override.IsUnsplit(object)
}
