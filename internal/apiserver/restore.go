package apiserver

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// rolloutAnnotation is the Deployment controller's own.
const rolloutAnnotation = "deployment.kubernetes.io/revision"

// Restored returns what undoes an edit or a deletion of the last good Deployment, or nil if there was none.
// Another hash is no edit: it is a later write of Keelson's, whose answer was lost.
func Restored(good, stored *appsv1.Deployment) *appsv1.Deployment {
	if good == nil || stored != nil &&
		(stored.Annotations[SpecHashAnnotation] != good.Annotations[SpecHashAnnotation] || equality.Semantic.DeepEqual(stored.Spec, good.Spec)) {
		return nil
	}
	want := &appsv1.Deployment{ObjectMeta: ownMeta(DeploymentName), Spec: *good.Spec.DeepCopy()}
	want.Labels, want.Annotations = maps.Clone(good.Labels), maps.Clone(good.Annotations)
	delete(want.Annotations, rolloutAnnotation)
	return want
}
