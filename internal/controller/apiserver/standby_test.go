package apiserver_test

import (
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
)

func (w *world) scaleUpstream(replicas int32) {
	edit(w, upstreamKey, func(d *appsv1.Deployment) { d.Spec.Replicas = &replicas })
}

func (w *world) wroteOnlyItsCondition() {
	w.Helper()
	others := w.Settle().Writes().Where(func(r cluster.Request) bool { return r.Resource != "openshiftapiservers" || r.Subresource != "status" })
	w.expect(len(others) == 0, "standing by, Keelson wrote:%s", others)
}

func TestKeelsonStandsByUntilUpstreamIsGoneForGoodAndYieldsWhenItReturns(t *testing.T) {
	w := newWorld(t)
	pod := &corev1.Pod{ObjectMeta: controlplane.Meta(upstreamKey), Spec: controlplane.Upstream(1).Spec.Template.Spec}
	pod.Labels = controlplane.Upstream(1).Spec.Template.Labels
	w.add(pod, &coordinationv1.Lease{ObjectMeta: controlplane.Meta(apiserver.UpstreamLease), Spec: coordinationv1.LeaseSpec{
		HolderIdentity: new("upstream"), RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(3600)),
	}})
	w.scaleUpstream(1)
	edit(w, versionKey, func(v *configv1.ClusterVersion) { v.Spec.Overrides[0].Group = "apps/v1" })
	editStatus(w, controlplane.Cluster, func(o *operatorv1.OpenShiftAPIServer) {
		condition.Set(&o.Status.Conditions, metav1.NewTime(time.Now().Add(-time.Hour)),
			operatorv1.OperatorCondition{Type: "EncryptionKeyControllerDegraded", Status: operatorv1.ConditionTrue, Reason: "Frozen"})
	})
	w.start()
	w.awaits(apiserver.InCharge, "False/UpstreamRunning", "spec.overrides", "scale that Deployment to zero")
	w.AwaitLog("to take over")

	w.scaleUpstream(0)
	w.wroteOnlyItsCondition()
	w.must(plane.Says(t.Context(), apiserver.InCharge, "False/UpstreamRunning"))
	w.remove(pod)
	w.awaits(apiserver.InCharge, "False/UpstreamWillReturn")
	edit(w, versionKey, func(v *configv1.ClusterVersion) { v.Spec.Overrides = append(v.Spec.Overrides, controlplane.Override()) })
	w.awaits(apiserver.InCharge, "False/UpstreamHoldsLease")
	w.wroteOnlyItsCondition()

	// No event tells of the expiry.
	edit(w, apiserver.UpstreamLease, func(l *coordinationv1.Lease) {
		l.Spec.RenewTime, l.Spec.LeaseDurationSeconds = new(metav1.NowMicro()), new(int32(1))
	})
	w.awaits(apiserver.InCharge, "True/AsExpected")
	w.finishRollout()
	w.must(plane.Says(t.Context(), "EncryptionKeyControllerDegraded", "True/Frozen"))
	degraded := condition.Status(get[configv1.ClusterOperator](w, operatorKey).Status.Conditions, configv1.OperatorDegraded)
	w.expect(degraded == metav1.ConditionFalse, "a frozen condition made Degraded %s", degraded)

	w.scaleUpstream(1)
	w.awaits(apiserver.InCharge, "False/UpstreamRunning")
	w.Settle()
	edit(w, deploymentKey, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(7)) })
	w.wroteOnlyItsCondition()
}

func TestKMSRulesOutATakeOver(t *testing.T) {
	w := newWorld(t)
	w.add(controlplane.EncryptionKeys("kms"))
	w.start()
	w.awaits(apiserver.InCharge, "False/KMSEncryption")
	w.wroteOnlyItsCondition()
}

func TestAHostedControlPlaneIsLeftAloneAndSoIsOneWhoseUpstreamCannotBeSeen(t *testing.T) {
	w := newWorld(t)
	w.remove(controlplane.Infrastructure(""))
	w.add(controlplane.Infrastructure(configv1.ExternalTopologyMode))
	w.start()
	w.AwaitLog("hosted elsewhere")
	w.Stop()
	w.remove(controlplane.Infrastructure(""))
	w.failing(func(r cluster.Request) bool { return r.Namespace == apiserver.UpstreamName })
	w.Start()
	w.AwaitLog("Cannot tell whether to run")
	writes := w.Settle().Writes()
	w.expect(len(writes) == 0, "Keelson wrote:%s", writes)
}

func TestATakeOverKeepsTheRevisionAndLeavesNothingOfUpstreamsInThePods(t *testing.T) {
	w := serving(t, controlplane.EncryptionKeys("aesgcm"))
	w.Stop()
	// Upstream writes the same objects with a few fields of its own, and records the generation.
	ours := w.deployment()
	theirs := &appsv1.Deployment{ObjectMeta: controlplane.Meta(deploymentKey), Spec: *ours.Spec.DeepCopy()}
	theirs.Annotations = map[string]string{apiserver.SpecHashAnnotation: "upstream's", "example.com/note": "kept"}
	theirs.Spec.Template.Annotations["operator.openshift.io/dep-desired.generation"] = "4"
	theirs.Spec.Template.Spec.Containers[0].Env = append(theirs.Spec.Template.Spec.Containers[0].Env, corev1.EnvVar{Name: "HTTP_PROXY", Value: "old"})
	authorities := get[corev1.ConfigMap](w, apiserver.Own(apiserver.ImageImportCAName))
	w.remove(ours, authorities)
	authorities.ObjectMeta, authorities.Data["distrusted"] = controlplane.Meta(client.ObjectKeyFromObject(authorities)), "a CA"
	w.add(theirs, authorities)
	editStatus(w, controlplane.Cluster, func(o *operatorv1.OpenShiftAPIServer) { o.Status.Generations[0].LastGeneration = theirs.Generation })

	w.Start()
	taken := until(w, deploymentKey, func(d *appsv1.Deployment) bool { return d.Generation > theirs.Generation })
	w.awaits(health.DeploymentProgressing, "True/NewGeneration")
	w.Settle()
	w.expect(equality.Semantic.DeepEqual(taken.Spec, ours.Spec), "the spec is\n%s\nnot\n%s", &taken.Spec, &ours.Spec)
	w.expect(w.deployment().Generation == theirs.Generation+1, "the take-over took more than one rollout")
	w.expect(taken.Annotations["example.com/note"] == "kept", "a foreign annotation was removed")
	w.expect(!strings.Contains(get[corev1.ConfigMap](w, client.ObjectKeyFromObject(authorities)).String(), `distrusted`), "a CA without a source is still trusted")
	gone[corev1.ConfigMap](w, apiserver.Own("revision-status-2"))
}
