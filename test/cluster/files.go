package cluster

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/manifest"
)

// ApplyFiles applies manifests of the repository, as kubectl would.
func (c *Cluster) ApplyFiles(ctx context.Context, paths ...string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	for _, path := range paths {
		documents, problems := manifest.Read([]string{filepath.Join(root, path)}, nil)
		if err := errors.Join(append(problems, c.ApplyDocuments(ctx, documents))...); err != nil {
			return err
		}
	}
	return nil
}

// ApplyDocuments applies objects in order.
func (c *Cluster) ApplyDocuments(ctx context.Context, documents []manifest.Document) error {
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		err := object.UnmarshalJSON(document.JSON)
		if err == nil {
			err = c.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("kubectl"), client.ForceOwnership)
		}
		if err != nil {
			return fmt.Errorf("apply %s: %w", document, err)
		}
	}
	return nil
}
