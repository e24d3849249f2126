package render

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"

	edgev1alpha1 "github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/internal/override"
)

// edgeRenderer previews EdgeApplications, as on a cluster that has none of their objects yet.
type edgeRenderer struct {
	policy override.Policy
}

func (*edgeRenderer) Kind() schema.GroupKind { return edgev1alpha1.EdgeApplicationKind.GroupKind() }

func (r *edgeRenderer) AddFlags(flags *pflag.FlagSet) { r.policy.AddFlags(flags) }

func (r *edgeRenderer) Render(_ context.Context, subject manifest.Document, inputs *Inputs) Rendered {
	cluster := edgeInputs{inputs, len(inputs.Of(edgev1alpha1.NodeGroupKind.GroupKind())) > 0}
	var app edgev1alpha1.EdgeApplication
	rendered := Rendered{Findings: manifest.DecodeVersion(subject, edgev1alpha1.GroupVersion, &app)}
	if rendered.Findings.Refused() {
		return rendered
	}
	if len(app.Spec.WorkloadTemplate.Manifests) == 0 {
		rendered.Findings.At("spec.workloadTemplate.manifests").Warn(finding.MissingValue, "there are none, so nothing is made", "")
	}
	render := override.Render
	if inputs.Explain {
		render = override.Explain
	}
	rendering := render(&app, r.policy, cluster)
	rendered.Findings = append(rendered.Findings, rendering.Findings...)
	for _, object := range rendering.Objects {
		switch {
		case object.Content == nil:
		case object.GroupKind == override.SecretKind:
			rendered.Findings.In(object.String(), "").Warn(finding.DroppedField, "the controller makes it, but no Secret is printed", "")
		default:
			rendered.Objects = append(rendered.Objects, object.Content)
			if inputs.Explain {
				rendered.Explanation = append(rendered.Explanation, explainCopy(object)...)
			}
		}
	}
	return rendered
}

func explainCopy(object override.Object) []string {
	if object.Target == "" {
		return []string{object.String() + ", one for all targets"}
	}
	lines := []string{object.String() + ", for " + object.Target}
	for _, change := range object.Changes {
		lines = append(lines, fmt.Sprintf("  %s: %s -> %s  (%s)", change.Field, cmp.Or(change.Old, "unset"), cmp.Or(change.New, "unset"), change.Rule))
	}
	return lines
}

// edgeInputs answers for a cluster from the files.
type edgeInputs struct {
	*Inputs
	hasGroups bool
}

// HasGroup implements override.Cluster. Files with no NodeGroup at all say nothing about which there are.
func (in edgeInputs) HasGroup(name string) bool {
	return !in.hasGroups || len(in.Named(edgev1alpha1.NodeGroupKind.GroupKind(), name)) > 0
}

// HasUnsplit implements override.Cluster.
func (edgeInputs) HasUnsplit(override.Ref) bool { return false }

// clusterScopedKinds are those that applications commonly come with. Only a cluster knows them all.
var clusterScopedKinds = []string{
	"Namespace", "Node", "PersistentVolume", "NodeGroup.apps.kubeedge.io", "CustomResourceDefinition.apiextensions.k8s.io",
	"ClusterRole.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io",
	"PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io", "StorageClass.storage.k8s.io", "IngressClass.networking.k8s.io",
	"MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
}

// IsClusterScoped implements override.Cluster.
func (edgeInputs) IsClusterScoped(kind schema.GroupVersionKind) bool {
	return slices.Contains(clusterScopedKinds, kind.GroupKind().String())
}
