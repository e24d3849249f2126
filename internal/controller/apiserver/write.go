package apiserver

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/apply"
)

// writer keeps the inputs of a pass up to date with what it writes.
type writer struct {
	apply.Applier
	in *apiserver.Inputs
}

// options adopt whatever has one of upstream's names: those objects belong to the operator in charge.
func (w writer) options() apply.Options {
	return apply.Options{Adopt: apply.Any, EventsOn: w.in.Operator}
}

// write applies objects in order, and stops at the first that fails.
func (w writer) write(ctx context.Context, objects ...apiserver.Object) error {
	for _, want := range objects {
		options := w.options()
		options.Replace = w.replaced(want)
		stored, _, err := apply.Apply[client.Object](ctx, w.Applier, want, options)
		if err != nil {
			return err
		}
		w.in.Add(stored)
	}
	return nil
}

// replaced names the part of an object that someone may have added to, and that has no room for additions.
func (w writer) replaced(want apiserver.Object) string {
	_, isDeployment := want.(*appsv1.Deployment)
	switch {
	case isDeployment && w.in.Deployment != nil && !health.IsAsLastWritten(w.in, want):
		return "spec"
	case w.in.HasSurplusData(want):
		return "data"
	}
	return ""
}

func (w writer) delete(ctx context.Context, objects []apiserver.Object) error {
	return apply.Prune(ctx, w.Applier, apply.Options{Owns: apply.Any, EventsOn: w.in.Operator}, objects...)
}
