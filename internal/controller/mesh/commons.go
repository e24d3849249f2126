package mesh

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/mesh"
)

// commons looks after what is no one Mesh's. It goes by lists, so it cannot miss a deletion.
type commons struct{ *observer }

// Reconcile implements reconcile.Reconciler.
func (c commons) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	w, err := c.world(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	if cni := mesh.UpgradedCNI(w); cni != nil {
		_, _, err = apply.Apply(ctx, c.Applier, cni, apply.Options{})
	}
	return manager.Retry(append(c.mirror(ctx, w), err)...)
}

// mirror keeps a Mesh for each control plane that has none.
func (c commons) mirror(ctx context.Context, w *mesh.World) (failures []error) {
	options := apply.Options{Owns: func(m client.Object) bool {
		return m.GetNamespace() == c.namespace && m.GetAnnotations()[meshv1.MirrorOfAnnotation] != ""
	}}
	wanted := sets.New[string]()
	for _, mirror := range mesh.Mirrors(w, c.namespace) {
		wanted.Insert(mirror.Name)
		_, _, err := apply.Apply(ctx, c.Applier, mirror, options)
		failures = append(failures, err)
	}
	unwanted := slices.DeleteFunc(w.Meshes, func(m *meshv1.Mesh) bool { return wanted.Has(m.Name) })
	return append(failures, apply.Prune(ctx, c.Applier, options, unwanted...))
}
