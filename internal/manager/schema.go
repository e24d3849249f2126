package manager

import (
	"context"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// crdSchema is what HasField remembers of a CRD.
type crdSchema struct {
	resourceVersion string
	has             map[string]bool
}

// HasField reports whether a CRD's stored version has a field, given as a dotted path.
func (g *Gate) HasField(ctx context.Context, crdName, path string) (bool, error) {
	cached := MetadataOf(crdKind)
	if err := g.Get(ctx, client.ObjectKey{Name: crdName}, cached); err != nil {
		return false, err
	}
	if g.schemas[crdName].resourceVersion != cached.ResourceVersion {
		g.schemas[crdName] = crdSchema{cached.ResourceVersion, map[string]bool{}}
	}
	answers := g.schemas[crdName].has
	if _, known := answers[path]; !known {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := g.mgr.GetAPIReader().Get(ctx, client.ObjectKey{Name: crdName}, &crd); err != nil {
			return false, fmt.Errorf("read CRD %s: %w", crdName, err)
		}
		answers[path] = hasField(&crd, path)
	}
	return answers[path], nil
}

func hasField(crd *apiextensionsv1.CustomResourceDefinition, path string) bool {
	var node apiextensionsv1.JSONSchemaProps
	for _, version := range crd.Spec.Versions {
		if version.Storage && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			node = *version.Schema.OpenAPIV3Schema
		}
	}
	for name := range strings.SplitSeq(path, ".") {
		child, found := node.Properties[name]
		if !found {
			return node.XPreserveUnknownFields != nil && *node.XPreserveUnknownFields
		}
		node = child
	}
	return true
}
