package cluster

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// AllButSecrets returns, by kind, every object as JSON, without the values of Secrets.
func (c *Cluster) AllButSecrets(ctx context.Context) (map[string]string, error) {
	apis, err := discovery.NewDiscoveryClientForConfig(c.Config)
	if err != nil {
		return nil, err
	}
	// An aggregated API with no server fails here, and holds nothing.
	served, _ := apis.ServerPreferredResources()
	texts := map[string]string{}
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, served) {
		for _, resource := range group.APIResources {
			kind, list := schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind), &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(kind)
			err = errors.Join(err, c.List(ctx, list))
			if kind.Kind == "Secret" {
				for _, secret := range list.Items {
					delete(secret.Object, "data")
				}
			}
			texts[kind.GroupKind().String()] = string(jsondoc.Encode(list))
		}
	}
	return texts, errors.Join(err, Expect(texts["Event"] != "" && texts["Secret"] != "", "Events and Secrets were not found"))
}

// Shows returns the surroundings of a value that is in a text: as it is, in hexadecimal, or in base64 at any offset.
func Shows(text, value string) string {
	forms := []string{value, hex.EncodeToString([]byte(value))}
	for offset := range 3 {
		whole := value[offset:]
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	for _, form := range forms {
		if at := strings.Index(text, form); at >= 0 {
			return text[max(0, at-300):min(len(text), at+len(form)+50)]
		}
	}
	return ""
}
