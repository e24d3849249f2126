package apiserver

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/manager"
)

// source is one object, or some of one kind. Caches, watches and reads all
// come from the one list of sources, so no input can go unwatched.
type source struct {
	object client.Object
	// key has no name where there are several.
	key    client.ObjectKey
	labels labels.Set
	// counted objects matter only by their number, so their heartbeats start no pass.
	counted bool
}

func named(object client.Object, key client.ObjectKey) source {
	return source{object: object, key: key}
}

func clusterWide(object client.Object, name string) source {
	return named(object, client.ObjectKey{Name: name})
}

func within(namespace string, object client.Object) source {
	return named(object, client.ObjectKey{Namespace: namespace})
}

// revisionSources hold every revision.
func revisionSources() []source {
	return []source{
		within(apiserver.Namespace, &corev1.ConfigMap{}),
		within(apiserver.Namespace, &corev1.Secret{}),
	}
}

// sources returns empty objects, ready to be read into.
func sources() []source {
	all := append(revisionSources(),
		clusterWide(&operatorv1.OpenShiftAPIServer{}, apiserver.ResourceName),
		clusterWide(&configv1.ClusterVersion{}, apiserver.ClusterVersionName),
		clusterWide(&configv1.Infrastructure{}, apiserver.ResourceName),
		clusterWide(&configv1.FeatureGate{}, apiserver.ResourceName),
		clusterWide(&configv1.APIServer{}, apiserver.ResourceName),
		clusterWide(&configv1.Image{}, apiserver.ResourceName),
		clusterWide(&configv1.Ingress{}, apiserver.ResourceName),
		clusterWide(&configv1.Project{}, apiserver.ResourceName),
		clusterWide(&configv1.Proxy{}, apiserver.ResourceName),
		// The Image may name any of them.
		within(apiserver.ConfigNamespace, &corev1.ConfigMap{}),
		named(&corev1.ConfigMap{}, apiserver.RegistryCAs),
		named(&corev1.ConfigMap{}, apiserver.EtcdEndpoints),
		named(&corev1.ConfigMap{}, apiserver.Bootstrap),
		named(&corev1.Secret{}, apiserver.EtcdClientSource),
		named(&corev1.Secret{}, apiserver.EncryptionSource),
		named(&appsv1.Deployment{}, upstreamKey),
		source{object: manager.MetadataOf(corev1.SchemeGroupVersion.WithKind("Node")), labels: apiserver.ControlPlaneSelector(), counted: true},
		source{object: &corev1.Pod{}, key: apiserver.Own(""), labels: apiserver.PodSelector()},

		clusterWide(&corev1.Namespace{}, apiserver.Namespace),
		clusterWide(&rbacv1.ClusterRoleBinding{}, apiserver.BindingName),
		clusterWide(&configv1.ClusterOperator{}, apiserver.Namespace),
		named(&corev1.ServiceAccount{}, apiserver.Own(apiserver.ServiceAccountName)),
		named(&corev1.Service{}, apiserver.Own(apiserver.ServiceName)),
		named(&policyv1.PodDisruptionBudget{}, apiserver.Own(apiserver.DisruptionBudgetName)),
		named(&appsv1.Deployment{}, apiserver.Own(apiserver.DeploymentName)),
		within(apiserver.Namespace, &networkingv1.NetworkPolicy{}))
	for _, group := range apiserver.Groups() {
		all = append(all, clusterWide(&apiregistrationv1.APIService{}, apiserver.APIServiceName(group)))
	}
	return all
}

func (s source) cache() manager.Cache {
	cache := manager.Cache{Object: s.object}
	if s.key.Namespace != "" {
		cache.Namespaces = []string{s.key.Namespace}
	}
	if s.key.Name != "" {
		cache.Field = manager.Named(s.key.Name)
	}
	if s.labels != nil {
		cache.Label = s.labels.AsSelector()
	}
	return cache
}

// predicate repeats the cache's selection, which other controllers may have widened.
func (s source) predicate() predicate.Predicate {
	selector := s.labels.AsSelector()
	selects := func(object client.Object) bool {
		return object.GetNamespace() == s.key.Namespace && (s.key.Name == "" || object.GetName() == s.key.Name) &&
			selector.Matches(labels.Set(object.GetLabels()))
	}
	filter := predicate.NewPredicateFuncs(selects)
	filter.UpdateFunc = func(e event.UpdateEvent) bool {
		was, is := selects(e.ObjectOld), selects(e.ObjectNew)
		return was != is || is && !s.counted
	}
	return filter
}

// gather adds what exists of some sources to the inputs.
func gather(ctx context.Context, reader client.Reader, scheme *runtime.Scheme, in *apiserver.Inputs, sources []source) error {
	for _, s := range sources {
		objects, err := s.read(ctx, reader, scheme)
		if err != nil {
			return fmt.Errorf("read %T %s: %w", s.object, s.key, err)
		}
		for _, object := range objects {
			in.Add(object)
		}
	}
	return nil
}

func (s source) read(ctx context.Context, reader client.Reader, scheme *runtime.Scheme) ([]client.Object, error) {
	if s.key.Name == "" {
		return manager.List(ctx, reader, scheme, s.object, client.InNamespace(s.key.Namespace), client.MatchingLabels(s.labels))
	}
	if err := reader.Get(ctx, s.key, s.object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return []client.Object{s.object}, nil
}
