// Package override decides what an EdgeApplication consists of: a copy of each
// workload for each target, changed by that target's rules, and its other objects.
package override

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// The kinds that get special treatment.
var (
	deploymentKind = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	jobKind        = schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}
	serviceKind    = schema.GroupKind{Kind: "Service"}
	// SecretKind's values appear in no message and no output.
	SecretKind = schema.GroupKind{Kind: "Secret"}
)

// layout says where a kind keeps what the overriders change.
type layout struct {
	// check reports what in a manifest does not fit the kind.
	check func(raw []byte, at finding.Field) bool
	// pod leads to the pod's metadata and spec, and selector to what selects the pods.
	pod, selector []string
	workload      bool
	scales        bool
	// maxName is the longest name that the kind takes.
	maxName int
}

func fits[T any](raw []byte, at finding.Field) bool {
	return jsondoc.Decode(raw, new(T), jsondoc.ExactCase, at)
}

// controller is the layout of a kind that makes pods, and has its template and selector in spec.
func controller[T any](scales bool, maxName int, spec ...string) layout {
	return layout{check: fits[T], workload: true, scales: scales, maxName: maxName, pod: below(spec, "template"), selector: below(spec, "selector")}
}

// layouts holds the kinds that Keelson writes with its own rights, all of version v1.
var layouts = map[schema.GroupKind]layout{
	deploymentKind: controller[appsv1.Deployment](true, 253, "spec"),
	// Its pods get a label that holds the name and a hash.
	{Group: appsv1.GroupName, Kind: "StatefulSet"}: controller[appsv1.StatefulSet](true, 52, "spec"),
	{Group: appsv1.GroupName, Kind: "ReplicaSet"}:  controller[appsv1.ReplicaSet](true, 253, "spec"),
	{Group: appsv1.GroupName, Kind: "DaemonSet"}:   controller[appsv1.DaemonSet](false, 253, "spec"),
	jobKind: controller[batchv1.Job](false, 63, "spec"),
	{Group: batchv1.GroupName, Kind: "CronJob"}: controller[batchv1.CronJob](false, 52, "spec", "jobTemplate", "spec"),
	{Kind: "Pod"}:       {check: fits[corev1.Pod], workload: true, maxName: 253},
	{Kind: "ConfigMap"}: {check: fits[corev1.ConfigMap], maxName: 253},
	serviceKind:         {check: fits[corev1.Service], maxName: 63},
}

// IsBuiltIn reports whether a kind is one that every application may have.
func IsBuiltIn(kind schema.GroupKind) bool {
	_, known := layouts[kind]
	return known
}
