package mesh

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
)

// survey is what stays the same for one run of the controller.
type survey struct {
	cluster, namespace string
	openShift          bool
	served             sets.Set[string]
	// certificateNamespaces may hold the ConfigMaps that peers name. It is empty until the cluster can federate.
	certificateNamespaces []string
}

func (c *Controller) survey(ctx context.Context, gate *manager.Gate) (s survey, err error) {
	s = survey{cluster: c.ClusterName, namespace: gate.Settings.Namespace, served: sets.New[string]()}
	for _, api := range apis() {
		if err := s.add(ctx, gate, api); err != nil {
			return s, err
		}
	}
	crd := manager.MetadataOf(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	if s.openShift, err = gate.Find(ctx, client.ObjectKey{Name: openShiftCRD}, crd); err != nil || !s.federates() {
		return s, err
	}
	if err := gate.Watch(ctx, &corev1.Namespace{}); err != nil {
		return s, err
	}
	namespaces, err := manager.List(ctx, gate.Manager().GetClient(), gate.Manager().GetScheme(), &corev1.Namespace{})
	s.certificateNamespaces = sets.List(s.allowed(namespaces))
	return s, err
}

// add counts an API as served only if all of its kinds are: a kind that cannot be listed must not look empty.
func (s *survey) add(ctx context.Context, gate *manager.Gate, api []manager.Cache) error {
	kinds := make([]string, len(api))
	for i, kind := range api {
		if served, err := gate.Serves(ctx, kind.Object); err != nil || !served {
			return err
		}
		kinds[i] = mesh.KindOf(kind.Object)
	}
	s.served.Insert(kinds...)
	return nil
}

func (s *survey) serves(kind client.Object) bool { return s.served.Has(mesh.KindOf(kind)) }

func (s *survey) federates() bool { return s.serves(&maistra.ServiceMeshPeer{}) }

// kinds returns an empty object of each kind that is served.
func (s *survey) kinds() []client.Object {
	return slices.DeleteFunc(allKinds(), func(kind client.Object) bool { return !s.serves(kind) })
}

func (s *survey) allowed(namespaces []*corev1.Namespace) sets.Set[string] {
	allowed := sets.New(s.namespace)
	for _, namespace := range namespaces {
		if namespace.Labels[meshv1.AllowedLabel] == "true" {
			allowed.Insert(namespace.Name)
		}
	}
	return allowed
}
