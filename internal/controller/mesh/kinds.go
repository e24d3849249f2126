package mesh

import (
	"reflect"
	"slices"
	"sync"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

var everywhere = []string{metav1.NamespaceAll}

// apis returns the kinds that the controller reads, in groups that are of use only together.
var apis = sync.OnceValue(func() [][]manager.Cache {
	all := func(kind client.Object) manager.Cache { return manager.Cache{Object: kind, Namespaces: everywhere} }
	owned := func(kind client.Object) manager.Cache {
		return manager.Cache{Object: kind, Namespaces: everywhere, Label: whereLabel(meshv1.OwnerNameLabel, selection.Exists)}
	}
	return [][]manager.Cache{
		{all(&meshv1.Mesh{}), {Object: &corev1.Namespace{}}},
		{
			all(&olm.Subscription{}), all(&olmv1.OperatorGroup{}),
			{Object: &olm.InstallPlan{}, Namespaces: everywhere, Transform: keepWhatIsRead},
			// OLM copies an operator's ClusterServiceVersion into every namespace.
			{Object: &olm.ClusterServiceVersion{}, Namespaces: everywhere, Transform: keepWhatIsRead, Label: whereLabel(olm.CopiedLabelKey, selection.DoesNotExist)},
		},
		{all(&maistra.ServiceMeshControlPlane{}), all(&maistra.ServiceMeshMemberRoll{})},
		{all(&maistra.ServiceMeshPeer{}), all(&maistra.ExportedServiceSet{}), all(&maistra.ImportedServiceSet{}), owned(&corev1.ConfigMap{})},
		{
			{Object: &sail.Istio{}}, {Object: &sail.IstioCNI{}}, owned(&appsv1.Deployment{}),
			owned(&corev1.Service{}), owned(&corev1.ServiceAccount{}), owned(&rbacv1.Role{}), owned(&rbacv1.RoleBinding{}),
		},
	}
})

func allKinds() []client.Object {
	var kinds []client.Object
	for _, api := range apis() {
		for _, kind := range api {
			kinds = append(kinds, kind.Object)
		}
	}
	return kinds
}

func isCachedByLabel(object client.Object) bool {
	return slices.ContainsFunc(slices.Concat(apis()...), func(cache manager.Cache) bool {
		return cache.Label != nil && reflect.TypeOf(cache.Object) == reflect.TypeOf(object)
	})
}

// published selects what control planes publish for their peers: root certificates and addresses.
func published() []manager.Cache {
	return []manager.Cache{
		{Object: &corev1.ConfigMap{}, Namespaces: everywhere, Field: manager.Named(maistra.RootCertConfigMap), Transform: keepWhatIsRead},
		{Object: &corev1.Service{}, Namespaces: everywhere, Label: whereLabel(maistra.IngressForLabel, selection.Exists)},
	}
}

func deploymentMetadata() *metav1.PartialObjectMetadata {
	return manager.MetadataOf(appsv1.SchemeGroupVersion.WithKind("Deployment"))
}

func bearing(signature mesh.Signature) manager.Cache {
	cache := manager.Cache{Object: deploymentMetadata(), Namespaces: everywhere, Label: signature.Labels.AsSelector(), Transform: keepWhatIsRead}
	if signature.Name != "" {
		cache.Field = manager.Named(signature.Name)
	}
	return cache
}

func whereLabel(key string, operator selection.Operator) labels.Selector {
	requirement, err := labels.NewRequirement(key, operator, nil)
	utilruntime.Must(err) // The keys are constants.
	return labels.NewSelector().Add(*requirement)
}

// keepWhatIsRead slims kinds that are only read. A ClusterServiceVersion or an InstallPlan holds a whole operator.
func keepWhatIsRead(object any) (any, error) {
	switch object := object.(type) {
	case *olm.ClusterServiceVersion:
		object.Spec = olm.ClusterServiceVersionSpec{}
		object.Status = olm.ClusterServiceVersionStatus{Phase: object.Status.Phase, Reason: object.Status.Reason, Message: object.Status.Message}
	case *olm.InstallPlan:
		object.Status = olm.InstallPlanStatus{Phase: object.Status.Phase}
	case *corev1.ConfigMap:
		object.Data, object.BinaryData = map[string]string{maistra.RootCertKey: object.Data[maistra.RootCertKey]}, nil
	}
	if accessor, ok := object.(metav1.Object); ok {
		accessor.SetAnnotations(nil)
		accessor.SetManagedFields(nil)
	}
	return object, nil
}
