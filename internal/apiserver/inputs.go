package apiserver

import (
	"cmp"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/keelson-operator/keelson/internal/finding"
)

// Inputs is all that the decisions read. What does not exist is nil.
// Each object that a pass writes is added, so that its later steps see it.
type Inputs struct {
	Operator *operatorv1.OpenShiftAPIServer
	// Chosen holds the parts of the release that flags or variables name.
	Chosen Release
	// Partial is set for files, where an absent object may well exist in the cluster.
	Partial bool

	ClusterVersion *configv1.ClusterVersion
	Infrastructure *configv1.Infrastructure
	FeatureGate    *configv1.FeatureGate
	APIServer      *configv1.APIServer
	Image          *configv1.Image
	Ingress        *configv1.Ingress
	Project        *configv1.Project
	Proxy          *configv1.Proxy

	// Upstream is the Deployment of the operator that Keelson replaces.
	Upstream, Deployment *appsv1.Deployment
	DisruptionBudget     *policyv1.PodDisruptionBudget
	ControlPlaneNodes    int32
	Pods                 []*corev1.Pod
	APIServices          Set[*apiregistrationv1.APIService]
	ConfigMaps           Set[*corev1.ConfigMap]
	Secrets              Set[*corev1.Secret]
}

// Set holds objects of one kind.
type Set[T Object] map[types.NamespacedName]T

// Get returns an object, or nil. One that names no namespace, as those in files often do, is in every namespace.
func (s Set[T]) Get(key types.NamespacedName) T {
	if object, found := s[key]; found {
		return object
	}
	return s[types.NamespacedName{Name: key.Name}]
}

func (s *Set[T]) add(object T) {
	if *s == nil {
		*s = Set[T]{}
	}
	(*s)[keyOf(object)] = object
}

func keyOf(object Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// Add keeps an object if it is an input. A Node is given as its metadata.
func (in *Inputs) Add(object Object) {
	cluster := types.NamespacedName{Name: ResourceName}
	switch object := object.(type) {
	case *operatorv1.OpenShiftAPIServer:
		keep(&in.Operator, object, cluster)
	case *configv1.ClusterVersion:
		keep(&in.ClusterVersion, object, types.NamespacedName{Name: ClusterVersionName})
	case *configv1.Infrastructure:
		keep(&in.Infrastructure, object, cluster)
	case *configv1.FeatureGate:
		keep(&in.FeatureGate, object, cluster)
	case *configv1.APIServer:
		keep(&in.APIServer, object, cluster)
	case *configv1.Image:
		keep(&in.Image, object, cluster)
	case *configv1.Ingress:
		keep(&in.Ingress, object, cluster)
	case *configv1.Project:
		keep(&in.Project, object, cluster)
	case *configv1.Proxy:
		keep(&in.Proxy, object, cluster)
	case *appsv1.Deployment:
		keep(&in.Deployment, object, Own(DeploymentName))
		keep(&in.Upstream, object, types.NamespacedName{Namespace: UpstreamName, Name: UpstreamName})
	case *policyv1.PodDisruptionBudget:
		keep(&in.DisruptionBudget, object, Own(DisruptionBudgetName))
	case *metav1.PartialObjectMetadata:
		if ControlPlaneSelector().AsSelector().Matches(labels.Set(object.Labels)) {
			in.ControlPlaneNodes++
		}
	case *corev1.Pod:
		in.Pods = append(in.Pods, object)
	case *apiregistrationv1.APIService:
		in.APIServices.add(object)
	case *corev1.ConfigMap:
		in.ConfigMaps.add(object)
	case *corev1.Secret:
		in.Secrets.add(object)
	}
}

func keep[T Object](field *T, object T, key types.NamespacedName) {
	if object.GetName() == key.Name && (key.Namespace == "" || cmp.Or(object.GetNamespace(), key.Namespace) == key.Namespace) {
		*field = object
	}
}

// Topology returns the control plane's topology, or "" while it is unknown.
func (in *Inputs) Topology() configv1.TopologyMode {
	if in.Infrastructure == nil {
		return ""
	}
	return in.Infrastructure.Status.ControlPlaneTopology
}

func (in *Inputs) configMapData(key types.NamespacedName) map[string]string {
	if configMap := in.ConfigMaps.Get(key); configMap != nil && len(configMap.Data) > 0 {
		return configMap.Data
	}
	return nil
}

func (in *Inputs) secretData(key types.NamespacedName) map[string][]byte {
	if secret := in.Secrets.Get(key); secret != nil && len(secret.Data) > 0 {
		return secret.Data
	}
	return nil
}

// lacks reports an input that the work can do without.
func (in *Inputs) lacks(at finding.Field, consequence string) {
	if in.Partial {
		at.Warn(MissingInput, "not among the inputs, so "+consequence, "")
	} else {
		at.Warn(MissingInput, "missing or empty, so "+consequence, "")
	}
}

// needs reports an input without which nothing is rolled out. A preview goes on, with the given consequence.
func (in *Inputs) needs(at finding.Field, provider, consequence string) {
	if in.Partial {
		in.lacks(at, consequence)
	} else {
		at.Refuse(MissingInput, "missing or empty, so the rollout is held", "it comes from "+provider)
	}
}

func aboutConfigMap(found *finding.List, key types.NamespacedName) finding.Field {
	return found.In("ConfigMap "+key.String(), "")
}

func aboutSecret(found *finding.List, key types.NamespacedName) finding.Field {
	return found.In("Secret "+key.String(), "")
}
