package apiserver_test

import (
	"maps"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
)

func (w *world) configMapSays(name, text string) {
	w.Helper()
	until(w, apiserver.Own(name), func(c *corev1.ConfigMap) bool { return strings.Contains(c.String(), text) })
}

func TestEveryInputIsWatched(t *testing.T) {
	w := serving(t)
	additional := client.ObjectKey{Namespace: apiserver.ConfigNamespace, Name: "registries"}
	w.add(controlplane.ConfigMap(additional, "registry.example.com", "first CA"))
	edit(w, controlplane.Cluster, func(i *configv1.Image) { i.Spec.AdditionalTrustedCA.Name = additional.Name })
	w.configMapSays(apiserver.ImageImportCAName, "first CA")
	edit(w, additional, func(c *corev1.ConfigMap) { c.Data["registry.example.com"] = "second CA" })
	w.configMapSays(apiserver.ImageImportCAName, "second CA")
	edit(w, apiserver.RegistryCAs, func(c *corev1.ConfigMap) { c.Data = nil })
	until(w, apiserver.Own(apiserver.ImageImportCAName), func(c *corev1.ConfigMap) bool { return len(c.Data) == 1 })

	edit(w, apiserver.EtcdEndpoints, func(c *corev1.ConfigMap) { c.Data["new"] = "10.0.0.4" })
	w.configMapSays(apiserver.ConfigName, "https://10.0.0.4:2379")
	edit(w, apiserver.EtcdCASource, func(c *corev1.ConfigMap) { c.Data["ca-bundle.crt"] = "rotated" })
	w.configMapSays(apiserver.EtcdCAName, "rotated")
	edit(w, controlplane.Cluster, func(p *configv1.Project) { p.Spec.ProjectRequestMessage = "ask first" })
	w.configMapSays(apiserver.ConfigName, "ask first")
	editStatus(w, controlplane.Cluster, func(g *configv1.FeatureGate) { g.Status.FeatureGates[0].Enabled[0].Name = "Another" })
	w.configMapSays(apiserver.ConfigName, "Another=true")

	variables := func(count int) func(*appsv1.Deployment) bool {
		return func(d *appsv1.Deployment) bool { return len(d.Spec.Template.Spec.Containers[1].Env) == count }
	}
	editStatus(w, controlplane.Cluster, func(p *configv1.Proxy) { p.Status.NoProxy = ".cluster.local" })
	until(w, deploymentKey, variables(3))
	editStatus(w, controlplane.Cluster, func(p *configv1.Proxy) { p.Status.NoProxy = "" })
	before := until(w, deploymentKey, variables(2))

	edit(w, apiserver.Own(apiserver.TrustedCAName), func(c *corev1.ConfigMap) { c.Data = map[string]string{"ca-bundle.crt": "injected"} })
	until(w, deploymentKey, func(d *appsv1.Deployment) bool {
		return !maps.Equal(d.Spec.Template.Annotations, before.Spec.Template.Annotations)
	})
	w.configMapSays(apiserver.TrustedCAName, "injected")
}

func TestStaticResourcesAreRestoredAndTheBudgetFollowsTheTopology(t *testing.T) {
	w := serving(t)
	binding := client.ObjectKey{Name: apiserver.BindingName}
	w.remove(get[rbacv1.ClusterRoleBinding](w, binding), get[corev1.ServiceAccount](w, apiserver.Own(apiserver.ServiceAccountName)))
	edit(w, apiserver.Own(apiserver.ServiceName), func(s *corev1.Service) { s.Spec.Selector["apiserver"] = "false" })
	get[rbacv1.ClusterRoleBinding](w, binding)
	get[corev1.ServiceAccount](w, apiserver.Own(apiserver.ServiceAccountName))
	until(w, apiserver.Own(apiserver.ServiceName), func(s *corev1.Service) bool { return s.Spec.Selector["apiserver"] == "true" })

	budget := apiserver.Own(apiserver.DisruptionBudgetName)
	w.remove(controlplane.Infrastructure(""))
	w.Settle()
	until(w, budget, func(b *policyv1.PodDisruptionBudget) bool { return b.Spec.MaxUnavailable.IntValue() == 1 })
	w.add(controlplane.Infrastructure(configv1.SingleReplicaTopologyMode))
	gone[policyv1.PodDisruptionBudget](w, budget)
}

func TestEncryptionReachesThePodsWithItsKeysInOneRollout(t *testing.T) {
	w := serving(t)
	check, before := w.undisturbed(), w.deployment()
	first := get[corev1.ConfigMap](w, apiserver.Own("audit-1"))
	mend := w.failing(func(r cluster.Request) bool { return r.Name == "encryption-config-2" })
	w.add(controlplane.EncryptionKeys("aescbc"))
	w.awaits(health.RevisionDegraded, "True/SyncError", "encryption-config-2")
	check()
	w.configMapSays("revision-status-2", "operator.openshift.io/revision-ready:false")

	mend()
	until(w, controlplane.Cluster, func(o *operatorv1.OpenShiftAPIServer) bool { return o.Status.LatestAvailableRevision == 2 })
	w.configMapSays(apiserver.ConfigName, "encryption-provider-config")
	status, keys := get[corev1.ConfigMap](w, apiserver.Own("revision-status-2")), get[corev1.Secret](w, apiserver.Own("encryption-config-2"))
	w.expect(status.Annotations["operator.openshift.io/revision-ready"] == "true" && keys.OwnerReferences[0].UID == status.UID, "the revision is unfinished")
	w.awaits(health.Warnings, "True/EncryptionNotManaged")

	w.remove(controlplane.EncryptionKeys(""), get[corev1.Secret](w, apiserver.Own(apiserver.EncryptionName)))
	get[corev1.Secret](w, apiserver.Own(apiserver.EncryptionName))
	w.Settle()
	after := w.deployment()
	w.expect(after.Generation == before.Generation+1 && after.Spec.Template.Labels["revision"] == "2", "generation %d runs revision %s", after.Generation, after.Labels["revision"])
	w.expect(get[corev1.ConfigMap](w, apiserver.Own("audit-1")).ResourceVersion == first.ResourceVersion, "a finished revision was edited")
}

func TestGroupsAreRegisteredOnceTheyCanBeServedAndFollowTheCapabilities(t *testing.T) {
	w := newWorld(t)
	routes, builds := client.ObjectKey{Name: "v1.route.openshift.io"}, client.ObjectKey{Name: "v1.build.openshift.io"}
	w.start()
	w.awaits(health.APIServicesAvailable, "False/PreconditionNotReady", "a ready pod")
	w.finishRollout()
	w.awaits(health.APIServicesAvailable, "False/PreconditionNotReady", "kube-system/bootstrap")
	gone[apiregistrationv1.APIService](w, routes)

	w.add(controlplane.Bootstrapped())
	get[apiregistrationv1.APIService](w, builds)
	get[apiregistrationv1.APIService](w, routes)
	edit(w, routes, func(s *apiregistrationv1.APIService) { s.Spec.CABundle, s.Spec.VersionPriority = []byte("injected"), 1 })
	restored := until(w, routes, func(s *apiregistrationv1.APIService) bool { return s.Spec.VersionPriority == 15 })
	w.expect(string(restored.Spec.CABundle) == "injected", "the CA bundle was lost")

	editStatus(w, versionKey, func(v *configv1.ClusterVersion) {
		v.Status.Capabilities.EnabledCapabilities = []configv1.ClusterVersionCapability{configv1.ClusterVersionCapabilityDeploymentConfig}
	})
	gone[apiregistrationv1.APIService](w, builds)
	w.configMapSays(apiserver.ConfigName, "build.openshift.io")
	get[apiregistrationv1.APIService](w, client.ObjectKey{Name: "v1.apps.openshift.io"})
}
