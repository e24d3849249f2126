package edge

import (
	"context"
	"errors"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/override"
)

// kubeEdgeManager is the field manager of what KubeEdge has written: its program's name.
const kubeEdgeManager = "controllermanager"

// settle makes one object as it is rendered, and notes what came of it. An error ends the pass.
func (p *pass) settle(ctx context.Context, object override.Object) error {
	existing, err := p.find(ctx, object.Ref)
	if err != nil {
		p.fail(failure(object.Ref, "Read", err))
		return ctx.Err()
	}
	if last, known := p.memory.settled[object.ID]; known && existing != nil && last.version == existing.GetResourceVersion() {
		p.note(object, existing, last.found)
		return nil
	}
	result, found, err := p.write(ctx, object, existing)
	// It exists after all, though neither the cache nor the record has it.
	if existing == nil && apierrors.IsConflict(err) {
		if existing, err = p.read(ctx, object.Ref); err == nil {
			result, found, err = p.write(ctx, object, existing)
		}
	}
	switch {
	case err == nil:
		p.note(object, result, found)
	case apierrors.IsConflict(err), ctx.Err() != nil:
		return err
	case existing == nil:
		p.fail(failure(object.Ref, "Create", err))
	case len(immutableFields(err)) > 0:
		p.note(object, existing, immutable(object.Ref, err))
	default:
		p.fail(failure(object.Ref, "Update", err))
	}
	return nil
}

// note records a result that holds until the object or the application changes.
func (p *pass) note(object override.Object, result client.Object, found finding.List) {
	p.memory.settled[object.ID] = settlement{result.GetResourceVersion(), found}
	delete(p.memory.pruned, object.ID)
	p.outcome.Findings = append(p.outcome.Findings, found...)
	p.outcome.Available[object.ID] = !found.Refused() && override.IsAvailable(result)
}

// write applies an object, without the fields that the API server does not know: they would fail the whole apply.
func (p *pass) write(ctx context.Context, object override.Object, existing client.Object) (client.Object, finding.List, error) {
	want := object.Over(existing)
	found := object.LeaveOut(want, append(object.LeftOut(existing), p.unknown[object.Ordinal]...))
	result, err := p.apply(ctx, want, existing)
	if err != nil && strings.Contains(err.Error(), "field not declared in schema") {
		want = object.Over(existing)
		p.unknown[object.Ordinal] = p.unknownFields(ctx, want.DeepCopy())
		found = object.LeaveOut(want, p.unknown[object.Ordinal])
		// Taking over KubeEdge's fields may have moved the object on.
		if existing != nil {
			if existing, err = p.read(ctx, object.Ref); err != nil {
				return nil, nil, err
			}
		}
		result, err = p.apply(ctx, want, existing)
	}
	return result, found, err
}

func (p *pass) apply(ctx context.Context, want *unstructured.Unstructured, existing client.Object) (client.Object, error) {
	if existing != nil {
		existing, _ = existing.DeepCopyObject().(client.Object)
	}
	result, changed, err := apply.Over(ctx, p.applier(), existing, want, apply.Options{Owns: p.owns, Inherit: []string{kubeEdgeManager}})
	if changed && err == nil {
		p.memory.wrote(want.GroupVersionKind(), result)
	}
	if answer, generic := result.(*unstructured.Unstructured); generic && override.IsBuiltIn(want.GroupVersionKind().GroupKind()) {
		result = p.generated.empty(want.GroupVersionKind())
		err = errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(answer.Object, result))
	}
	return result, err
}

var unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)

// unknownFields asks with a strict dry run, which names them all where an apply names the first.
func (p *pass) unknownFields(ctx context.Context, want *unstructured.Unstructured) (fields []string) {
	if err := p.actor.Create(ctx, want, client.DryRunAll, client.FieldValidation("Strict")); err != nil {
		for _, match := range unknownField.FindAllStringSubmatch(err.Error(), -1) {
			fields = append(fields, match[1])
		}
	}
	return fields
}
