//go:build e2e

// These tests run the real binary beside the real Deployment and ReplicaSet controllers, with a stand-in kubelet.
package apiserver_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
	"github.com/keelson-operator/keelson/test/standin"
)

const quietSpell = 2 * time.Second

var (
	plane   controlplane.Plane
	kubelet *standin.Kubelet
	keelson *cluster.Process

	deploymentKey = apiserver.Own(apiserver.DeploymentName)
)

func TestMain(m *testing.M) {
	options := controlplane.Options()
	options.Bundled = true
	cluster.Main(m, options, func(ctx context.Context, c *cluster.Cluster) (err error) {
		plane = controlplane.Plane{Cluster: c}
		if _, err = c.RunControllerManager("deployment", "replicaset", "garbagecollector"); err != nil {
			return err
		}
		if kubelet, err = standin.StartKubelet(c, apiserver.Namespace); err != nil {
			return err
		}
		return plane.Add(ctx, controlplane.Objects()...)
	})
}

func TestTheLifeOfAServer(t *testing.T) {
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"first install", firstInstall},
		{"a new image is rolled one pod at a time", newImage},
		{"a rotated etcd certificate replaces every pod", rotatedCertificate},
		{"a Node that comes and goes disturbs no other pod", nodeAddedAndRemoved},
		{"a stuck rollout is reported and keeps the server up", stuckRollout},
		{"a hand-edited Deployment is restored", handEdit},
		{"a restart sends only lists", restart},
	} {
		if !t.Run(step.name, step.run) {
			t.Fatal("Keelson's log:\n" + keelson.Log())
		}
	}
}

func firstInstall(t *testing.T) {
	run(t)
	awaits(t, health.WorkloadDegraded, "True/MissingInput", apiserver.ServingCertName)
	cluster.Must(t, plane.Add(t.Context(), controlplane.ServingCert(), controlplane.Bootstrapped()))
	settled(t, 3, controlplane.Runs(controlplane.Image))
	cluster.Eventually(t, func() error { return plane.Reports(t.Context(), controlplane.Version) })
}

func newImage(t *testing.T) {
	defer keepsTwoPodsReady(t)()
	run(t, "--apiserver-image="+controlplane.NextImage, "--apiserver-version="+controlplane.NextVersion)
	settled(t, 3, controlplane.Runs(controlplane.NextImage))
	cluster.Eventually(t, func() error { return plane.Reports(t.Context(), controlplane.NextVersion) })
}

func rotatedCertificate(t *testing.T) {
	defer keepsTwoPodsReady(t)()
	before, old := deployment(t), pods(t)
	cluster.Must(t, plane.Update(t.Context(), controlplane.Secret(apiserver.EtcdClientSource, corev1.TLSPrivateKeyKey, "second")))
	settled(t, 3, func(d *appsv1.Deployment) bool { return d.Generation > before.Generation })
	for node, pod := range pods(t) {
		cluster.Must(t, cluster.Expect(old[node] != pod, "%s still has the old certificate", pod))
	}
}

func nodeAddedAndRemoved(t *testing.T) {
	before, added := pods(t), controlplane.Node(3)
	added.Spec.Unschedulable = true
	cluster.Must(t, plane.Add(t.Context(), added))
	awaits(t, health.DeploymentDegraded, "True/UnavailablePod", "is not scheduled")
	awaits(t, health.DeploymentProgressing, "False/AsExpected")
	cluster.Must(t, plane.Edit(t.Context(), client.ObjectKeyFromObject(added), added, func() { added.Spec.Unschedulable = false }))
	settled(t, 4, controlplane.Runs(controlplane.NextImage))
	grown := pods(t)
	delete(grown, added.Name)
	cluster.Must(t, cluster.Expect(maps.Equal(grown, before), "the pods went from %v to %v", before, grown))

	// Which pod goes when the set shrinks is the ReplicaSet controller's choice.
	cluster.Must(t, plane.Delete(t.Context(), added))
	cluster.Eventually(t, func() error { return cluster.Expect(pods(t)[added.Name] == "", "a pod is left on the Node") })
	settled(t, 3, controlplane.Runs(controlplane.NextImage))
}

func stuckRollout(t *testing.T) {
	defer keepsTwoPodsReady(t)()
	broken := "registry.example.com/openshift-apiserver" + standin.UnpullableTag
	run(t, "--apiserver-image="+broken, "--apiserver-version="+controlplane.Version)
	awaits(t, health.DeploymentProgressing, "True/PodsUpdating", "1 are updated and 2 available")
	// Ten minutes pass, as far as the Deployment controller can tell.
	cluster.Eventually(t, func() error {
		var d appsv1.Deployment
		cluster.Must(t, plane.EditStatus(t.Context(), deploymentKey, &d, func() {
			for i := range d.Status.Conditions {
				d.Status.Conditions[i].LastUpdateTime = metav1.Unix(1, 0)
			}
		}))
		return plane.Says(t.Context(), health.DeploymentDegraded, "True/ProgressDeadlineExceeded", "ImagePullBackOff")
	})
	cluster.Must(t, plane.Says(t.Context(), health.DeploymentAvailable, "True/AsExpected"))
	cluster.Must(t, plane.Reports(t.Context(), controlplane.NextVersion))

	run(t)
	settled(t, 3, controlplane.Runs(controlplane.Image))
}

func handEdit(t *testing.T) {
	before := deployment(t)
	for _, change := range []func(*appsv1.DeploymentSpec){
		func(spec *appsv1.DeploymentSpec) {
			spec.Replicas, spec.Strategy.RollingUpdate.MaxSurge = new(int32(2)), new(intstr.FromInt32(1))
			spec.Template.Spec.Tolerations, spec.Template.Spec.Containers[0].LivenessProbe = nil, nil
		},
		func(spec *appsv1.DeploymentSpec) {
			spec.Paused, spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"] = true, "now"
			spec.Template.Spec.Containers = append(spec.Template.Spec.Containers, corev1.Container{Name: "debug", Image: "busybox"})
		},
	} {
		var edited appsv1.Deployment
		cluster.Must(t, plane.Edit(t.Context(), deploymentKey, &edited, func() { change(&edited.Spec) }))
		settled(t, 3, func(d *appsv1.Deployment) bool { return equality.Semantic.DeepEqual(d.Spec, before.Spec) })
	}
	cluster.Must(t, plane.Delete(t.Context(), before))
	settled(t, 3, func(d *appsv1.Deployment) bool { return d.UID != before.UID })
}

func restart(t *testing.T) {
	audit := plane.Audit()
	_, err := audit.UntilQuiet(t.Context(), quietSpell)
	cluster.Must(t, err)
	run(t)
	// An edit that needs one status write shows that passes have run.
	var operator operatorv1.OpenShiftAPIServer
	cluster.Must(t, plane.Edit(t.Context(), controlplane.Cluster, &operator, func() { operator.Spec.OperatorLogLevel = operatorv1.Debug }))
	cluster.Eventually(t, func() error {
		cluster.Must(t, plane.Get(t.Context(), controlplane.Cluster, &operator))
		return cluster.Expect(operator.Status.ObservedGeneration == operator.Generation, "the edit is not observed")
	})
	requests, err := audit.UntilQuiet(t.Context(), quietSpell)
	cluster.Must(t, err)
	others := requests.Where(func(r cluster.Request) bool { return r.Verb != "list" && !r.Failed() })
	cluster.Must(t, cluster.Expect(len(others) == 1 && others[0].Subresource == "status", "Keelson sent:%s", others))
	cpu, memory, err := keelson.Usage()
	t.Logf("%d requests, %s of CPU, %d MiB (%v)", len(requests), cpu, memory>>20, err)
}

// run starts Keelson in place of the one that runs.
func run(t *testing.T, flags ...string) {
	t.Helper()
	if keelson != nil {
		keelson.Stop()
	}
	binary, err := cluster.Binary()
	cluster.Must(t, err)
	keelson, err = plane.RunKeelson(binary, append(flags, "--controllers=apiserver", "--leader-elect=false")...)
	cluster.Must(t, err)
}

func awaits(t *testing.T, conditionType, state string, texts ...string) {
	t.Helper()
	cluster.Eventually(t, func() error { return plane.Says(t.Context(), conditionType, state, texts...) })
}

func settled(t *testing.T, replicas int32, accepts func(*appsv1.Deployment) bool) {
	t.Helper()
	cluster.Eventually(t, func() error { return plane.RolledOut(t.Context(), replicas, accepts) })
	for _, conditionType := range []string{health.DeploymentProgressing, health.DeploymentDegraded, health.WorkloadDegraded} {
		awaits(t, conditionType, "False/AsExpected")
	}
	cluster.Eventually(t, func() error { return cluster.Expect(len(pods(t)) == int(replicas), "the pods are on %v", pods(t)) })
}

// keepsTwoPodsReady returns a check that, of three pods, one went down at a time.
func keepsTwoPodsReady(t *testing.T) func() {
	kubelet.FewestReady()
	return func() {
		if fewest := kubelet.FewestReady(); fewest != 2 {
			t.Errorf("at worst %d pods were ready", fewest)
		}
	}
}

func deployment(t *testing.T) *appsv1.Deployment {
	t.Helper()
	d := &appsv1.Deployment{}
	cluster.Must(t, plane.Get(t.Context(), deploymentKey, d))
	return d
}

// pods returns the pod on each Node.
func pods(t *testing.T) map[string]string {
	t.Helper()
	var list corev1.PodList
	cluster.Must(t, plane.List(t.Context(), &list, client.InNamespace(apiserver.Namespace)))
	byNode := map[string]string{}
	for _, pod := range slices.DeleteFunc(list.Items, func(p corev1.Pod) bool { return p.Spec.NodeName == "" }) {
		cluster.Must(t, cluster.Expect(byNode[pod.Spec.NodeName] == "", "%s has two pods", pod.Spec.NodeName))
		byNode[pod.Spec.NodeName] = pod.Name
	}
	return byNode
}
