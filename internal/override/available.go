package override

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// IsAvailable reports whether a stored workload has rolled out and is ready. Any other object need only exist.
func IsAvailable(stored metav1.Object) bool {
	if stored == nil || stored.GetDeletionTimestamp() != nil {
		return false
	}
	reached := func(observed int64, wanted *int32, counts ...int32) bool {
		return observed >= stored.GetGeneration() && !slices.ContainsFunc(counts, func(count int32) bool { return count != ptr.Deref(wanted, 1) })
	}
	switch o := stored.(type) {
	case *appsv1.Deployment:
		return reached(o.Status.ObservedGeneration, o.Spec.Replicas, o.Status.Replicas, o.Status.UpdatedReplicas, o.Status.ReadyReplicas)
	case *appsv1.ReplicaSet:
		return reached(o.Status.ObservedGeneration, o.Spec.Replicas, o.Status.Replicas, o.Status.ReadyReplicas)
	case *appsv1.StatefulSet:
		return reached(o.Status.ObservedGeneration, o.Spec.Replicas, o.Status.Replicas, o.Status.ReadyReplicas) && o.Status.UpdatedReplicas >= podsToUpdate(o)
	case *appsv1.DaemonSet:
		return reached(o.Status.ObservedGeneration, &o.Status.DesiredNumberScheduled, o.Status.NumberReady) &&
			(o.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType || o.Status.UpdatedNumberScheduled == o.Status.DesiredNumberScheduled)
	case *batchv1.Job:
		return slices.ContainsFunc(o.Status.Conditions, func(c batchv1.JobCondition) bool {
			return c.Type == batchv1.JobComplete && c.Status == corev1.ConditionTrue
		})
	case *corev1.Pod:
		return o.Status.Phase == corev1.PodSucceeded || slices.ContainsFunc(o.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
	}
	return true
}

// podsToUpdate counts the pods that the set's controller replaces by itself.
func podsToUpdate(set *appsv1.StatefulSet) int32 {
	strategy := set.Spec.UpdateStrategy
	if strategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return 0
	}
	return ptr.Deref(set.Spec.Replicas, 1) - ptr.Deref(ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
}
