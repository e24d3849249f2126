package mesh

import (
	"context"
	"errors"
	"fmt"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/mesh"
)

// carryOut sends the stages' writes in order, and leaves in each task the state that they led to.
// A task that fails stops no other.
func (p *pass) carryOut(ctx context.Context, stages []mesh.Stage) (failed error) {
	var waitingFor string
	for _, stage := range stages {
		for i := range stage.Tasks {
			failed = errors.Join(failed, p.do(ctx, &stage.Tasks[i], waitingFor))
		}
		if waitingFor == "" && stage.Gate && !stage.State().Met {
			waitingFor = stage.Condition
		}
	}
	return failed
}

func (p *pass) do(ctx context.Context, task *mesh.Task, waitingFor string) error {
	for _, write := range task.Writes {
		if write.Stored == nil && waitingFor != "" {
			task.State = mesh.Unmet(mesh.ReasonWaiting, "waiting for %s", waitingFor)
			continue
		}
		stored, err := p.write(ctx, write)
		switch {
		case errors.Is(err, apply.ErrNotOwned):
			task.State = mesh.Unmet(mesh.ReasonNotOwned, "%s exists, and is not this Mesh's; remove it, or set spec.adopt", mesh.Describe(write.Object))
			return nil
		case err != nil:
			task.State = mesh.Unmet(mesh.ReasonWriteFailed, "%v", err)
			return err
		case task.State.Met && write.Stored != nil && stored.GetGeneration() != write.Stored.GetGeneration():
			task.State = mesh.Progressing(write.Object) // What was ready is an earlier spec.
		}
	}
	return nil
}

func (p *pass) write(ctx context.Context, write mesh.Write) (mesh.Object, error) {
	want := write.Object
	if write.Access == mesh.Amend {
		want.SetLabels(labels.Merge(want.GetLabels(), mesh.OwnerLabels(client.ObjectKeyFromObject(p.mesh))))
	} else if mesh.OwnerOf(want).Name != "" {
		want.SetLabels(labels.Merge(want.GetLabels(), labels.Set{apply.ManagedByLabel: apply.ManagedByValue}))
	}
	if group, ok := want.(*olmv1.OperatorGroup); ok && write.Stored == nil {
		if err := p.confirmNoGroup(ctx, group); err != nil {
			return nil, err
		}
	}
	options := apply.Options{EventsOn: p.mesh, CachedByLabel: isCachedByLabel(want), Owns: func(stored client.Object) bool {
		return write.Access == mesh.Amend ||
			write.Access == mesh.Own && mesh.OwnerOf(stored) == mesh.OwnerOf(want) && mesh.IsAdopted(stored) == mesh.IsAdopted(want)
	}}
	stored, _, err := apply.Apply(ctx, p.Applier, want, options)
	switch {
	case !errors.Is(err, apply.ErrNotOwned):
	case write.Access == mesh.Ensure:
		return want, nil
	case mesh.IsRemovable(want):
		// It may have been adopted, or be up for adoption. The annotation keeps it from being torn down.
		want.SetAnnotations(map[string]string{meshv1.AdoptedAnnotation: "true"})
		options.Adopt = func(stored client.Object) bool { return p.world.MayAdopt(p.mesh, stored) }
		stored, _, err = apply.Apply(ctx, p.Applier, want, options)
	}
	return stored, err
}

// confirmNoGroup reads live, because a second OperatorGroup breaks every operator in its namespace.
func (p *pass) confirmNoGroup(ctx context.Context, want *olmv1.OperatorGroup) error {
	groups, err := manager.List(ctx, p.Live, p.Client.Scheme(), &olmv1.OperatorGroup{}, client.InNamespace(want.Namespace))
	if len(groups) > 0 {
		return apierrors.NewConflict(olmv1.Resource("operatorgroups"), want.Name, fmt.Errorf("%s has just appeared", mesh.Describe(groups[0])))
	}
	return err
}

// remove deletes objects, but only takes its labels off a Namespace.
func (p *pass) remove(ctx context.Context, objects []mesh.Object) (failed error) {
	options := apply.Options{EventsOn: p.mesh, Owns: apply.Any}
	var doomed []mesh.Object
	for _, object := range objects {
		if _, stays := object.(*corev1.Namespace); stays {
			failed = errors.Join(failed, apply.Release(ctx, p.Applier, object, mesh.NamespaceLabels, options))
		} else {
			doomed = append(doomed, object)
		}
	}
	return errors.Join(failed, apply.Prune(ctx, p.Applier, options, doomed...))
}
