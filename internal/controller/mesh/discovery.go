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

// discovery keeps a mirror for each control plane. It goes by lists, so it cannot miss a deletion.
type discovery struct{ *observer }

// Reconcile implements reconcile.Reconciler.
func (d *discovery) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	w, err := d.world(ctx)
	if err != nil {
		return ctrl.Result{}, err
	}
	options := apply.Options{Owns: func(m client.Object) bool {
		return m.GetNamespace() == d.namespace && m.GetAnnotations()[meshv1.MirrorOfAnnotation] != ""
	}}
	wanted := sets.New[string]()
	var failures []error
	for _, mirror := range mesh.Mirrors(w, d.namespace) {
		wanted.Insert(mirror.Name)
		_, _, err := apply.Apply(ctx, d.Applier, mirror, options)
		failures = append(failures, err)
	}
	unwanted := slices.DeleteFunc(w.Meshes, func(m *meshv1.Mesh) bool { return wanted.Has(m.Name) })
	return manager.Retry(append(failures, apply.Prune(ctx, d.Applier, options, unwanted...))...)
}
