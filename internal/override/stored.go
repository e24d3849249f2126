package override

import (
	"encoding/base64"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// IsUnsplit tells a workload that KubeEdge made whole from a copy that happens to have its name.
func IsUnsplit(stored metav1.Object) bool { return stored.GetLabels()[TargetLabel] == "" }

// Over returns what to apply over a stored object, which is nil if there is none.
func (o Object) Over(stored metav1.Object) *unstructured.Unstructured {
	want := o.Content.DeepCopy()
	if o.GroupKind == SecretKind {
		foldStringData(want)
	}
	if deployment, ok := stored.(*appsv1.Deployment); ok && isAdopted(deployment) {
		avoidRollout(&Workload{Unstructured: want, layout: layouts[deploymentKind]}, jsondoc.Tree(deployment))
	}
	return want
}

func isAdopted(deployment *appsv1.Deployment) bool {
	return deployment.Spec.Selector != nil && deployment.Spec.Selector.MatchLabels[TargetLabel] == ""
}

// Slim empties the large parts of a stored object that neither Over nor IsAvailable reads.
func Slim(stored any) {
	switch o := stored.(type) {
	case *appsv1.Deployment:
		if o.Status.Conditions = nil; !isAdopted(o) {
			o.Spec.Template = corev1.PodTemplateSpec{}
		}
	case *appsv1.StatefulSet:
		o.Spec.Template, o.Spec.VolumeClaimTemplates = corev1.PodTemplateSpec{}, nil
	case *appsv1.DaemonSet:
		o.Spec.Template = corev1.PodTemplateSpec{}
	case *corev1.ConfigMap:
		o.Data, o.BinaryData = nil, nil
	}
}

// foldStringData does what the API server would, so that the Secret can be compared with the stored one.
func foldStringData(secret *unstructured.Unstructured) {
	values, _ := secret.Object["stringData"].(map[string]any)
	for key, value := range values {
		text, _ := value.(string)
		store(secret.Object, []string{"data", key}, base64.StdEncoding.EncodeToString([]byte(text)))
	}
	delete(secret.Object, "stringData")
}

// avoidRollout fits a copy to a Deployment that KubeEdge made. Its selector cannot
// change, and the order that KubeEdge happened to give two lists is as good as any.
func avoidRollout(w *Workload, stored map[string]any) {
	unstructured.RemoveNestedField(w.Object, below(w.layout.selector, "matchLabels", TargetLabel)...)
	unstructured.RemoveNestedField(w.Object, below(w.layout.pod, "metadata", "labels", TargetLabel)...)
	keepOrder := func(list place, same func(a, b any) bool, harmless func([]any) bool) {
		order, _ := lookup(stored, list.path).([]any)
		if reordered, ok := inOrderOf(order, list.list(), same); ok && harmless(reordered) && harmless(list.list()) {
			list.set(reordered, "")
		}
	}
	for _, term := range w.pod().child(requiredTerms...).items() {
		keepOrder(term.child("matchExpressions"), jsondoc.Contains, func([]any) bool { return true })
	}
	for _, container := range w.containers() {
		keepOrder(container.child("env"), func(a, b any) bool { return nameOf(a) == nameOf(b) }, resolves)
	}
}

// inOrderOf sorts items like their counterparts in order, if the two lists pair up.
func inOrderOf(order, items []any, same func(a, b any) bool) ([]any, bool) {
	if len(items) == 0 || len(items) != len(order) {
		return nil, false
	}
	var sorted []any
	items = slices.Clone(items)
	for _, counterpart := range order {
		i := slices.IndexFunc(items, func(item any) bool { return same(counterpart, item) })
		if i < 0 {
			return nil, false
		}
		sorted = append(sorted, items[i])
		items = slices.Delete(items, i, i+1)
	}
	return sorted, true
}

// resolves reports whether no variable refers to one that comes after it.
func resolves(env []any) bool {
	for i, variable := range env {
		value, _ := lookup(variable, []string{"value"}).(string)
		if slices.ContainsFunc(env[i+1:], func(later any) bool { return strings.Contains(value, "$("+nameOf(later)+")") }) {
			return false
		}
	}
	return true
}
