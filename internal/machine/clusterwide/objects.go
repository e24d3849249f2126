// Package clusterwide decides what Cluster API needs once for the whole cluster,
// and what the ClusterOperator says about it.
package clusterwide

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	cpmsv1 "github.com/openshift/api/machine/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
)

// infraClusterManager is the name of the operator that Keelson replaces, so that either can carry on from the other.
const infraClusterManager = "cluster-capi-operator-infracluster-controller"

// Endpoint is where the cluster's own nodes reach the API server.
func Endpoint(infrastructure *configv1.Infrastructure) (capiv1.APIEndpoint, finding.List) {
	var found finding.List
	parsed, err := url.Parse(infrastructure.Status.APIServerInternalURL)
	var port int64
	if err == nil {
		port, err = strconv.ParseInt(cmp.Or(parsed.Port(), "443"), 10, 32)
	}
	if err != nil || parsed.Hostname() == "" {
		found.In("Infrastructure/"+infrastructure.Name, "status.apiServerInternalURI").Refuse(finding.InvalidValue, "this is not a URL with a host", "")
		return capiv1.APIEndpoint{}, found
	}
	return capiv1.APIEndpoint{Host: parsed.Hostname(), Port: int32(port)}, nil
}

// IsMaster reports whether a Machine may describe the control plane.
func IsMaster(m metav1.Object) bool {
	return m.GetLabels()[machine.RoleLabel] == machine.ControlPlaneRole && m.GetLabels()[machine.TypeLabel] == machine.ControlPlaneRole
}

// ControlPlane returns the providerSpec of the active set, which may be nil, or else of the newest master, and names its holder.
func ControlPlane(set *cpmsv1.ControlPlaneMachineSet, machines []mapiv1.Machine) (spec mapiv1.ProviderSpec, holder string) {
	if set != nil && set.Spec.State == cpmsv1.ControlPlaneMachineSetStateActive && set.Spec.Template.OpenShiftMachineV1Beta1Machine != nil {
		return set.Spec.Template.OpenShiftMachineV1Beta1Machine.Spec.ProviderSpec, "ControlPlaneMachineSet/" + set.Name
	}
	masters := slices.DeleteFunc(slices.Clone(machines), func(m mapiv1.Machine) bool { return !IsMaster(&m) })
	if len(masters) == 0 {
		return spec, ""
	}
	newest := slices.MaxFunc(masters, func(a, b mapiv1.Machine) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	return newest.Spec.ProviderSpec, "Machine/" + newest.Name
}

// InfraCluster returns the provider's description of the cluster, with the status to write, and the objects that it refers to.
// Its annotation tells the provider that the network and load balancers are not its to manage.
func InfraCluster(c machine.Converter, from Source) (Described, finding.List) {
	endpoint, found := Endpoint(c.Cluster.Infrastructure)
	if from.ControlPlane.Value == nil {
		found.At("").Refuse(finding.MissingValue, "neither an active ControlPlaneMachineSet nor a master Machine describes the cluster", "create the InfraCluster yourself")
		return Described{}, found
	}
	made := c.Platform.InfraCluster(machine.ClusterSource{
		Infrastructure: c.Cluster.Infrastructure, Endpoint: endpoint, ControlPlane: from.ControlPlane.Value.Raw,
		Namespace: c.Namespaces.CAPI, Credentials: from.Credentials, Stored: c.Cluster.InfraClusterSpec,
	}, found.In(from.Holder, "providerSpec.value"))

	managed := func(kind infra.Kind, body infra.Body) infra.Object {
		object := kind.New()
		object.SetNamespace(c.Namespaces.CAPI)
		object.SetName(c.Cluster.Name)
		object.SetAnnotations(map[string]string{capiv1.ManagedByAnnotation: infraClusterManager})
		*object.Content() = body
		return object
	}
	traits := c.Platform.Traits()
	described := Described{InfraCluster: managed(traits.Kinds.Cluster, made.Body), Secret: made.Secret}
	if traits.ManagesCluster {
		described.InfraCluster.SetAnnotations(nil)
	}
	if made.Identity != nil {
		described.Identity = managed(*traits.Kinds.Identity, infra.Body{Spec: made.Identity})
	}
	if made.Secret != nil {
		made.Secret.Namespace = c.Namespaces.CAPI
	}
	return described, found
}

// Source is what describes the cluster, besides its Infrastructure.
type Source struct {
	// ControlPlane and Holder are what ControlPlane returns.
	ControlPlane mapiv1.ProviderSpec
	Holder       string
	// Credentials is the data of the Secret that the platform's traits name.
	Credentials map[string][]byte
}

// Described is an InfraCluster. Identity and Secret are nil unless it needs them.
type Described struct {
	InfraCluster, Identity infra.Object
	Secret                 *corev1.Secret
}

// IsManaged reports whether an InfraCluster is the operator's. Any other is left as it is.
func IsManaged(infraCluster metav1.Object) bool {
	return infraCluster.GetAnnotations()[capiv1.ManagedByAnnotation] == infraClusterManager
}

// Cluster returns the Cluster that every mirror belongs to.
func Cluster(c machine.Converter) (*capiv1.Cluster, finding.List) {
	endpoint, found := Endpoint(c.Cluster.Infrastructure)
	return &capiv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespaces.CAPI, Name: c.Cluster.Name},
		Spec:       capiv1.ClusterSpec{ControlPlaneEndpoint: endpoint, InfrastructureRef: machine.RefTo(c.Platform.Traits().Kinds.Cluster, c.Cluster.Name)},
	}, found
}

// MarkInitialized tells CAPI not to wait for a control plane that it does not run.
func MarkInitialized(cluster *capiv1.Cluster, now metav1.Time) {
	if condition.Status(cluster.Status.Conditions, capiv1.ClusterControlPlaneInitializedCondition) != metav1.ConditionTrue {
		condition.Set(&cluster.Status.Conditions, now, metav1.Condition{
			Type: capiv1.ClusterControlPlaneInitializedCondition, Status: metav1.ConditionTrue, Reason: capiv1.ClusterControlPlaneInitializedReason,
		})
	}
	if older := []capiv1.Condition(cluster.GetV1Beta1Conditions()); condition.Status(older, capiv1.ControlPlaneInitializedV1Beta1Condition) != metav1.ConditionTrue {
		condition.Set(&older, now, capiv1.Condition{Type: capiv1.ControlPlaneInitializedV1Beta1Condition, Status: corev1.ConditionTrue})
		cluster.SetV1Beta1Conditions(older)
	}
}
