package manager

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Incumbent is the Deployment of a component that a controller replaces.
type Incumbent struct {
	Namespace, Name string
	// PodLabels find its pods, even after the Deployment has been deleted.
	PodLabels labels.Set
	// TakeOver tells an administrator how to stop it for good.
	TakeOver string
}

var podKind = corev1.SchemeGroupVersion.WithKind("Pod")

// Caches returns what Running reads. A pod that has ended does nothing, however long it lingers.
func (i Incumbent) Caches() []Cache {
	return []Cache{
		{Object: &appsv1.Deployment{}, Namespaces: []string{i.Namespace}, Field: Named(i.Name)},
		{
			Object: MetadataOf(podKind), Namespaces: []string{i.Namespace}, Label: i.PodLabels.AsSelector(),
			Field: fields.AndSelectors(
				fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed)),
				fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded))),
		},
	}
}

// Running reports whether the incumbent has replicas or pods. A free lease would say less: every restart frees it.
func (g *Gate) Running(ctx context.Context, incumbent Incumbent) (bool, error) {
	var deployment appsv1.Deployment
	found, err := g.Find(ctx, client.ObjectKey{Namespace: incumbent.Namespace, Name: incumbent.Name}, &deployment)
	if err != nil {
		return false, err
	}
	if found && (ptr.Deref(deployment.Spec.Replicas, 1) > 0 || deployment.Status.Replicas > 0) {
		return true, nil
	}
	if err := g.Watch(ctx, MetadataOf(podKind)); err != nil {
		return false, err
	}
	pods, err := List(ctx, g.mgr.GetCache(), g.mgr.GetScheme(), MetadataOf(podKind), client.InNamespace(incumbent.Namespace), client.MatchingLabels(incumbent.PodLabels))
	return len(pods) > 0, err
}

// StandBy waits for as long as the incumbent runs.
func (g *Gate) StandBy(ctx context.Context, incumbent Incumbent) error {
	running, err := g.Running(ctx, incumbent)
	if running {
		return &WaitError{Reason: incumbent.Standby(), StandsBy: true}
	}
	return err
}

// Standby is what a controller says while the incumbent runs.
func (i Incumbent) Standby() string {
	return fmt.Sprintf("standing by while Deployment %s/%s has replicas or pods; to take over, %s", i.Namespace, i.Name, i.TakeOver)
}
