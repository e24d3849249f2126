package apiserver

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	controlplanev1 "github.com/openshift/api/openshiftcontrolplane/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// Group is an API group that the server can serve.
type Group = controlplanev1.OpenShiftAPIserverName

// Groups lists them all.
func Groups() []Group {
	return []Group{
		controlplanev1.OpenShiftAppsAPIserver, controlplanev1.OpenShiftAuthorizationAPIserver, controlplanev1.OpenShiftBuildAPIserver,
		controlplanev1.OpenShiftImageAPIserver, controlplanev1.OpenShiftProjectAPIserver, controlplanev1.OpenShiftQuotaAPIserver,
		controlplanev1.OpenShiftRouteAPIserver, controlplanev1.OpenShiftSecurityAPIserver, controlplanev1.OpenShiftTemplateAPIserver,
	}
}

// APIServiceName returns the name under which a group is registered.
func APIServiceName(group Group) string { return "v1." + string(group) }

// APIService returns a group's stored registration, or nil.
func (in *Inputs) APIService(group Group) *apiregistrationv1.APIService {
	return in.APIServices.Get(types.NamespacedName{Name: APIServiceName(group)})
}

// disabledGroups are those whose capability the cluster knows and has not enabled.
func (in *Inputs) disabledGroups() []Group {
	if in.ClusterVersion == nil {
		return nil
	}
	var disabled []Group
	capabilities := in.ClusterVersion.Status.Capabilities
	disable := func(capability configv1.ClusterVersionCapability, group Group) {
		if slices.Contains(capabilities.KnownCapabilities, capability) && !slices.Contains(capabilities.EnabledCapabilities, capability) {
			disabled = append(disabled, group)
		}
	}
	disable(configv1.ClusterVersionCapabilityBuild, controlplanev1.OpenShiftBuildAPIserver)
	disable(configv1.ClusterVersionCapabilityDeploymentConfig, controlplanev1.OpenShiftAppsAPIserver)
	return disabled
}

// ServedGroups are those that must be available. While the capabilities are unknown, that is those that are registered.
func (in *Inputs) ServedGroups() []Group {
	disabled := in.disabledGroups()
	return slices.DeleteFunc(Groups(), func(group Group) bool {
		return slices.Contains(disabled, group) || in.ClusterVersion == nil && in.APIService(group) == nil
	})
}

// RegistrationWaitsFor says why no group may be registered yet, or "". One that nothing serves would break discovery for every client.
func (in *Inputs) RegistrationWaitsFor() string {
	switch {
	case in.ClusterVersion == nil:
		return "ClusterVersion " + ClusterVersionName
	case in.Deployment == nil || in.Deployment.Status.AvailableReplicas == 0:
		return "a ready pod"
	case in.configMapData(Bootstrap)["status"] != "complete":
		return "ConfigMap " + Bootstrap.String() + " to say status: complete"
	}
	return ""
}

// APIServices returns the registrations to write, and those to delete. Their caBundle is the service CA operator's.
func APIServices(in *Inputs) (wanted, obsolete []Object) {
	for _, group := range in.ServedGroups() {
		if in.APIService(group) == nil && in.RegistrationWaitsFor() != "" {
			continue
		}
		wanted = append(wanted, &apiregistrationv1.APIService{
			ObjectMeta: metav1.ObjectMeta{Name: APIServiceName(group), Annotations: map[string]string{"service.alpha.openshift.io/inject-cabundle": "true"}},
			Spec: apiregistrationv1.APIServiceSpec{
				Group: string(group), Version: "v1", GroupPriorityMinimum: 9900, VersionPriority: 15,
				Service: &apiregistrationv1.ServiceReference{Namespace: Namespace, Name: ServiceName, Port: new(int32(servicePort))},
			},
		})
	}
	for _, group := range in.disabledGroups() {
		// Something else may serve the group now, such as a CRD.
		if stored := in.APIService(group); stored != nil && stored.Spec.Service != nil && stored.Spec.Service.Namespace == Namespace {
			obsolete = append(obsolete, stored)
		}
	}
	return wanted, obsolete
}
