package override

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

const (
	// GeneratedLabel is on every generated object, so that Keelson need watch no others.
	GeneratedLabel = "keelson.dev/edge-object"
	// topologyAnnotation has KubeEdge's CloudCore keep a Service's traffic within each group.
	topologyAnnotation = "apps.kubeedge.io/service-topology"
)

// serverFields come with an export, and describe another object than the one to be made.
var serverFields = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink"}

// template is one manifest, ready to be copied.
type template struct {
	*unstructured.Unstructured
	layout  layout
	ordinal int
	size    int
}

func manifestRule(ordinal int) rule { return rule("spec.workloadTemplate").item("manifests", ordinal) }

// readTemplate returns false if it has refused the manifest.
func (r *renderer) readTemplate(ordinal int, manifest runtime.RawExtension) (template, bool) {
	var found finding.List
	defer func() { r.Findings = append(r.Findings, found...) }()
	at := found.At(string(manifestRule(ordinal)))
	t := template{Unstructured: &unstructured.Unstructured{Object: jsondoc.Tree(manifest)}, ordinal: ordinal, size: len(manifest.Raw)}
	kind := t.GroupVersionKind()
	if kind.Kind == "" || kind.Version == "" {
		at.Refuse(finding.MissingValue, "the manifest lacks apiVersion or kind", "")
		return t, false
	}
	t.layout = layouts[kind.GroupKind()]
	delete(t.Object, "status")
	if found = append(found, t.checkShape()...); found.Refused() {
		return t, false
	}
	r.checkIdentity(t, at)
	r.mark(t, at)
	t.keepFinishedJob(at)
	return t, !found.Refused()
}

// checkShape compares a manifest with its Go type, where Keelson has that.
func (t template) checkShape() finding.List {
	var found finding.List
	at := found.At(string(manifestRule(t.ordinal)))
	isSecret := t.GroupVersionKind().GroupKind() == SecretKind
	switch {
	case t.layout.check != nil:
		t.layout.check(jsondoc.Encode(t.Object), at)
	case isSecret:
		fits[corev1.Secret](jsondoc.Encode(t.Object), at)
	default:
		fits[metav1.ObjectMeta](jsondoc.Encode(t.Object["metadata"]), at.Child("metadata"))
	}
	for i, f := range found {
		if f.Reason == finding.UnknownField {
			found[i].Message = "Keelson does not know this field; it is left out if the API server does not either"
		} else if isSecret {
			found[i].Message = "the value, which is not shown, has the wrong type or is not base64"
		}
	}
	if replicas, _ := lookup(t.Object, []string{"spec", "replicas"}).(int64); t.layout.scales && replicas < 0 {
		at.Child("spec.replicas").Refuse(finding.InvalidValue, fmt.Sprintf("%d is no number of replicas", replicas), "use 0 or more")
	}
	return found
}

// checkIdentity keeps an application to its own namespace, and to the kinds that it may have.
func (r *renderer) checkIdentity(t template, at finding.Field) {
	kind, name := t.GroupVersionKind(), t.GetName()
	switch {
	case !r.Permits(r.app, kind.GroupKind()):
		at.Child("kind").Refuse(ForbiddenKind, "Keelson does not write "+quote(kind.GroupKind().String())+" with its own rights",
			"name a service account in the annotation "+AccountAnnotation+", or ask an administrator for --edge-allow-kinds")
	case IsBuiltIn(kind.GroupKind()) && kind.Version != "v1":
		at.Child("apiVersion").RefuseValue(t.GetAPIVersion(), kind.GroupKind().WithVersion("v1").GroupVersion().String())
	case !IsBuiltIn(kind.GroupKind()) && r.cluster.IsClusterScoped(kind):
		at.Child("kind").Refuse(ForbiddenKind, quote(kind.GroupKind().String())+" is cluster-scoped, so an application cannot own it", "create it apart from the application")
	}
	if namespace := t.GetNamespace(); namespace != "" && r.app.Namespace != "" && namespace != r.app.Namespace {
		at.Child("metadata.namespace").Refuse(ForbiddenNamespace, quote(namespace)+" is not the application's namespace", "remove it, or move the application there")
	}
	at = at.Child("metadata.name")
	switch {
	case name == "":
		at.Refuse(finding.MissingValue, "the manifest has no name", "")
	case len(name) > validation.DNS1123SubdomainMaxLength:
		at.Refuse(InvalidName, "the name "+quote(name)+" is invalid: "+validation.MaxLenError(validation.DNS1123SubdomainMaxLength), "")
	case !isPathSegment(name):
		at.Refuse(InvalidName, "the name "+quote(name)+" cannot be part of a URL", "")
	case IsBuiltIn(kind.GroupKind()) && !t.layout.workload && nameProblem(name, t.layout) != "":
		at.Refuse(InvalidName, nameProblem(name, t.layout), "")
	}
}

// keepFinishedJob leaves a Job as the record that it has run. One that removed itself would be made again, and run for ever.
func (t template) keepFinishedJob(at finding.Field) {
	const lifetime = "ttlSecondsAfterFinished"
	if t.GroupVersionKind().GroupKind() == jobKind && lookup(t.Object, []string{"spec", lifetime}) != nil {
		unstructured.RemoveNestedField(t.Object, "spec", lifetime)
		at.Child("spec."+lifetime).Warn(finding.DroppedField, "it is left out, since the Job would run again each time that it was removed", "remove it, or use a CronJob")
	}
}

func isPathSegment(name string) bool { return name != "" && len(content.IsPathSegmentName(name)) == 0 }

// mark makes a manifest the application's.
func (r *renderer) mark(t template, at finding.Field) {
	for _, name := range serverFields {
		unstructured.RemoveNestedField(t.Object, "metadata", name)
	}
	if r.app.Namespace != "" {
		t.SetNamespace(r.app.Namespace)
	}
	store(t.Object, []string{"metadata", "labels", GeneratedLabel}, "true")
	if t.GroupVersionKind().GroupKind() == serviceKind {
		store(t.Object, []string{"metadata", "annotations", topologyAnnotation}, "range-nodegroup")
	}

	owners := t.GetOwnerReferences()
	isApplication := func(owner metav1.OwnerReference) bool {
		return strings.HasPrefix(owner.APIVersion, v1alpha1.GroupVersion.Group+"/") && owner.Kind == v1alpha1.EdgeApplicationKind.Kind
	}
	for i, owner := range owners {
		if controls := owner.Controller != nil && *owner.Controller; controls != isApplication(owner) {
			at.Child("metadata.ownerReferences").Index(i).Refuse(finding.InvalidValue,
				fmt.Sprintf("%s %s has controller: %t, but the application must be the one controller", owner.Kind, quote(owner.Name), controls), "remove the reference")
		}
	}
	// An application that was read from a file has no UID to refer to.
	if owners = slices.DeleteFunc(owners, isApplication); r.app.UID != "" {
		owners = append(owners, *metav1.NewControllerRef(r.app, v1alpha1.EdgeApplicationKind))
	}
	if len(owners) == 0 {
		owners = nil
	}
	t.SetOwnerReferences(owners)
}
