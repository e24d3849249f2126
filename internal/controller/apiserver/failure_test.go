package apiserver_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
)

func TestAMalformedConfigNamesItsKeyAndLeavesThePodsAlone(t *testing.T) {
	w := serving(t)
	check := w.undisturbed()
	good := get[operatorv1.OpenShiftAPIServer](w, controlplane.Cluster)

	w.editSpec(func(spec *operatorv1.OperatorSpec) {
		spec.LogLevel, spec.UnsupportedConfigOverrides.Raw = operatorv1.Debug, []byte(`{"apiServerArguments": {"audit-log-maxsize": 5}}`)
	})
	w.awaits(health.WorkloadDegraded, "True/InvalidValue", "spec.unsupportedConfigOverrides.apiServerArguments[audit-log-maxsize]: must be a list")
	w.awaits(health.ConfigProgressing, "True/NewGeneration")
	check()

	w.editSpec(func(spec *operatorv1.OperatorSpec) {
		spec.UnsupportedConfigOverrides.Raw, spec.ObservedConfig.Raw = nil, []byte(`{"storageConfig": {"urls": "etcd"}}`)
	})
	w.awaits(health.WorkloadDegraded, "True/PreconditionNotFulfilled", "spec.observedConfig.storageConfig.urls: must be a list")
	check()
	observed := get[operatorv1.OpenShiftAPIServer](w, controlplane.Cluster).Status.ObservedGeneration
	w.expect(observed == good.Generation, "observedGeneration went from %d to %d on failed passes", good.Generation, observed)

	w.editSpec(func(spec *operatorv1.OperatorSpec) { spec.ObservedConfig.Raw = nil })
	until(w, deploymentKey, func(d *appsv1.Deployment) bool {
		return strings.Contains(d.Spec.Template.Spec.Containers[0].Args[0], "-v=4")
	})
	w.awaits(health.WorkloadDegraded, "False/AsExpected")
}

func TestWhileARolloutIsHeldTheLastGoodDeploymentIsRestored(t *testing.T) {
	w := serving(t)
	good := w.deployment()
	isGood := func(d *appsv1.Deployment) bool { return equality.Semantic.DeepEqual(d.Spec, good.Spec) }
	// The hold begins while Keelson is down, so it has only the cluster to go by.
	w.Stop()
	w.editSpec(func(spec *operatorv1.OperatorSpec) {
		spec.LogLevel, spec.UnsupportedConfigOverrides.Raw = operatorv1.Debug, []byte(`{"apiServerArguments": 7}`)
	})
	w.Start()
	w.awaits(health.WorkloadDegraded, "True/InvalidValue")

	edit(w, deploymentKey, func(d *appsv1.Deployment) {
		d.Spec.Replicas = new(int32(0))
		d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, corev1.Container{Name: "debug", Image: "busybox"})
	})
	until(w, deploymentKey, isGood)
	w.remove(good)
	until(w, deploymentKey, func(d *appsv1.Deployment) bool { return d.UID != good.UID && isGood(d) })
	w.Settle()
	w.awaits(health.WorkloadDegraded, "True/InvalidValue")

	w.editSpec(func(spec *operatorv1.OperatorSpec) { spec.LogLevel, spec.UnsupportedConfigOverrides.Raw = "", nil })
	w.awaits(health.WorkloadDegraded, "False/AsExpected")
	w.expect(isGood(w.deployment()), "the end of the hold rolled the pods")
}

func TestAConfigThatCannotBeWrittenHoldsTheRolloutAndTheVersion(t *testing.T) {
	w := serving(t)
	check := w.undisturbed()
	mend := w.failing(func(r cluster.Request) bool { return r.Name == apiserver.ConfigName })
	edit(w, controlplane.Cluster, func(i *configv1.Ingress) { i.Spec.AppsDomain = "other.example.com" })
	w.awaits(health.WorkloadDegraded, "True/SyncError", "ConfigMap openshift-apiserver/config")
	edit(w, upstreamKey, func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Env[2].Value = controlplane.NextVersion })
	w.Take()
	w.eventually(func() error { return cluster.Expect(len(w.Take()) > 0, "the write is not retried") })
	check()
	w.must(plane.Reports(t.Context(), controlplane.Version))

	mend()
	until(w, deploymentKey, func(d *appsv1.Deployment) bool { return d.Generation > d.Status.ObservedGeneration })
	w.awaits(health.WorkloadDegraded, "False/AsExpected")
}

func TestAFailedReadLeavesAHealthyServerAvailable(t *testing.T) {
	w := serving(t)
	check := w.undisturbed()
	mend := w.failing(func(r cluster.Request) bool { return !r.IsWrite() })
	edit(w, controlplane.Cluster, func(a *configv1.APIServer) { a.Spec.Audit.Profile = configv1.WriteRequestBodiesAuditProfileType })
	w.awaits(health.RevisionDegraded, "True/SyncError")
	w.awaits(health.WorkloadDegraded, "True/SyncError", "the rollout is held")
	check()

	mend()
	until(w, deploymentKey, func(d *appsv1.Deployment) bool { return d.Spec.Template.Labels["revision"] == "2" })
}

func TestAFailedStatusWriteIsRetried(t *testing.T) {
	w := serving(t)
	w.Rest()
	mend := w.failing(func(r cluster.Request) bool { return r.Subresource == "status" })
	w.editSpec(func(spec *operatorv1.OperatorSpec) { spec.OperatorLogLevel = operatorv1.Trace })
	w.AwaitLog("write status")
	mend()
	until(w, controlplane.Cluster, func(o *operatorv1.OpenShiftAPIServer) bool { return o.Status.ObservedGeneration == o.Generation })
}

func TestLostSourcesCostNoCopyAndNoPod(t *testing.T) {
	additional := controlplane.ConfigMap(client.ObjectKey{Namespace: apiserver.ConfigNamespace, Name: "registries"}, "registry.example.com", "a CA")
	w := newWorld(t)
	w.add(additional)
	edit(w, controlplane.Cluster, func(i *configv1.Image) { i.Spec.AdditionalTrustedCA.Name = additional.Name })
	w.start()
	w.finishRollout()
	check := w.undisturbed()

	w.remove(additional, controlplane.Secret(apiserver.EtcdClientSource, "", ""), controlplane.ConfigMap(apiserver.EtcdEndpoints, "", ""),
		&configv1.FeatureGate{ObjectMeta: controlplane.Meta(controlplane.Cluster)})
	w.awaits(health.WorkloadDegraded, "True/MissingInput", "ConfigMap openshift-config/registries")
	w.awaits(health.ResourceSyncDegraded, "True/MissingInput", "Secret openshift-config/etcd-client")
	w.awaits(health.ObservationDegraded, "True/MissingInput", "etcd-endpoints", "FeatureGate")
	check()
	w.expect(len(get[corev1.Secret](w, apiserver.Own(apiserver.EtcdClientName)).Data) > 0, "the etcd credentials are gone")

	for i := range 3 {
		edit(w, client.ObjectKeyFromObject(controlplane.Node(i)), func(n *corev1.Node) { n.Labels = nil })
	}
	w.awaits(health.WorkloadDegraded, "True/NoControlPlaneNodes")
	w.expect(*w.deployment().Spec.Replicas > 0, "the server was scaled to zero")
}

func TestNothingIsRolledOutUntilEveryMountExists(t *testing.T) {
	w := newWorld(t)
	w.remove(controlplane.ServingCert(), controlplane.ConfigMap(apiserver.EtcdCASource, "", ""))
	w.start()
	w.awaits(health.WorkloadDegraded, "True/MissingInput", "Secret openshift-apiserver/serving-cert", "ConfigMap openshift-apiserver/etcd-serving-ca")
	w.awaits(health.DeploymentAvailable, "False/NoDeployment")
	gone[appsv1.Deployment](w, deploymentKey)

	w.add(controlplane.ServingCert(), controlplane.ConfigMap(apiserver.EtcdCASource, "ca-bundle.crt", "the etcd CA"))
	w.awaits(health.DeploymentAvailable, "False/NoPod")
}

func TestTrafficIsNeverDeniedBeforeItIsAllowed(t *testing.T) {
	w := serving(t)
	w.failing(func(r cluster.Request) bool { return r.Name == "allow-apiserver" })
	w.remove(get[networkingv1.NetworkPolicy](w, apiserver.Own("allow-apiserver")))
	w.awaits(health.StaticResourcesDegraded, "True/SyncError", "allow-apiserver")
	w.remove(get[networkingv1.NetworkPolicy](w, apiserver.Own("default-deny")))
	// A policy that cannot be written holds no rollout, and this one shows that a later pass has run.
	w.editSpec(func(spec *operatorv1.OperatorSpec) { spec.LogLevel = operatorv1.Debug })
	w.awaits(health.DeploymentProgressing, "True/NewGeneration")
	gone[networkingv1.NetworkPolicy](w, apiserver.Own("default-deny"))
}

func TestRemovedIsRefusedAndUnmanagedIsObeyed(t *testing.T) {
	w := serving(t)
	w.Rest()
	check := w.undisturbed()
	w.editSpec(func(spec *operatorv1.OperatorSpec) {
		spec.ManagementState, spec.LogLevel = operatorv1.Removed, operatorv1.Debug
	})
	w.awaits(health.WorkloadDegraded, "True/RemovalRefused", "spec.managementState")

	w.editSpec(func(spec *operatorv1.OperatorSpec) { spec.ManagementState = operatorv1.Unmanaged })
	until(w, operatorKey, func(o *configv1.ClusterOperator) bool {
		available := condition.Find(o.Status.Conditions, configv1.OperatorAvailable)
		return available.Status == configv1.ConditionUnknown && available.Reason == "Unmanaged"
	})
	others := w.Settle().Where(func(r cluster.Request) bool { return r.Subresource != "status" })
	w.expect(len(others) == 0, "more than status was written:%s", others)
	check()
}
