package mesh

import (
	"cmp"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// A change wakes the Meshes that are interested in one of its topics.
const everyone = "everyone"

func uses(namespace string) string    { return "uses/" + namespace }
func livesIn(namespace string) string { return "in/" + namespace }
func names(name string) string        { return "names/" + name }

func interestsOf(m client.Object) []string {
	return append(topicsOf(m), everyone, livesIn(m.GetNamespace()))
}

func topicsOf(object client.Object) []string {
	topics := []string{names(mesh.OwnerOf(object).Name)}
	usesAll := func(namespaces ...string) {
		for _, namespace := range namespaces {
			topics = append(topics, uses(namespace))
		}
	}
	switch object := object.(type) {
	case *olm.Subscription, *olm.InstallPlan, *olm.ClusterServiceVersion, *olmv1.OperatorGroup, *metav1.PartialObjectMetadata, *sail.IstioCNI:
		return []string{everyone} // Operators and the IstioCNI are shared.
	case *sail.Istio:
		return append(topics, names(object.Name), uses(object.Spec.Namespace))
	case *meshv1.Mesh:
		plane := object.Spec.ControlPlane
		topics = []string{names(object.Name), names(cmp.Or(plane.Revision, object.Name)), uses(plane.Namespace)}
		usesAll(object.Spec.MeshMemberRoll...)
		for _, peer := range plane.Peers {
			topics = append(topics, names(peer.Name))
		}
	case *corev1.Namespace:
		return append(topics, uses(object.Name), livesIn(object.Name))
	case *maistra.ServiceMeshMemberRoll:
		usesAll(object.Namespace)
		usesAll(object.Spec.Members...)
		usesAll(object.Status.Members...)
	default:
		usesAll(object.GetNamespace())
	}
	return topics
}

// neighboursOf is topicsOf for a ConfigMap that a peer may name.
func neighboursOf(object client.Object) []string { return []string{livesIn(object.GetNamespace())} }
