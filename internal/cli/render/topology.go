package render

import (
	"context"
	"time"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/internal/topology/preview"
)

// topologyTimeout is the longest that Cluster API waits for any extension.
const topologyTimeout = 30 * time.Second

// topologyRenderer previews the patched templates of a Cluster that has a ClusterClass.
type topologyRenderer struct {
	defaultNamespace string

	inputs    *Inputs
	previewer *preview.Previewer
}

func (*topologyRenderer) Kind() schema.GroupKind {
	return capiv1.GroupVersion.WithKind("Cluster").GroupKind()
}

func (r *topologyRenderer) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&r.defaultNamespace, "default-namespace", metav1.NamespaceDefault, "namespace of the Clusters, ClusterClasses and templates that name none")
}

func (r *topologyRenderer) Render(ctx context.Context, subject manifest.Document, inputs *Inputs) Rendered {
	if r.inputs != inputs {
		named := func(kind schema.GroupKind, name string) (documents []preview.Document) {
			for _, d := range inputs.Named(kind, name) {
				documents = append(documents, previewDocument(d))
			}
			return documents
		}
		r.inputs, r.previewer = inputs, preview.New(preview.Files{Named: named, DefaultNamespace: r.defaultNamespace}, inputs.Explain)
	}
	ctx, cancel := context.WithTimeout(ctx, topologyTimeout)
	defer cancel()
	result := r.previewer.Render(ctx, previewDocument(subject))
	rendered := Rendered{Findings: result.Findings, Explanation: result.Explanation, Idle: len(result.Templates) == 0}
	for _, template := range result.Templates {
		rendered.Objects = append(rendered.Objects, template)
	}
	return rendered
}

func previewDocument(d manifest.Document) preview.Document {
	return preview.Document{APIVersion: d.APIVersion, Namespace: d.Namespace, Name: d.Name, JSON: d.JSON}
}
