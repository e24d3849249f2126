package main

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
	"github.com/keelson-operator/keelson/test/standin"
)

var apiServerPart = part{name: "apiserver", cluster: controlplane.Options(), play: playAPIServer}

// apiServerStage is a stage with a control plane on it.
type apiServerStage struct {
	*stage
	plane   controlplane.Plane
	kubelet *standin.Kubelet
}

func playAPIServer(ctx context.Context, s *stage) (err error) {
	s.say("A control plane of three Nodes, with the real Deployment and ReplicaSet controllers.\nA stand-in plays the scheduler and the kubelets, so no container runs.")
	a := &apiServerStage{stage: s, plane: controlplane.Plane{Cluster: s.Cluster}}
	if _, err = s.RunControllerManager("deployment", "replicaset"); err != nil {
		return err
	}
	if a.kubelet, err = standin.StartKubelet(s.Cluster, apiserver.Namespace); err != nil {
		return err
	}
	defer a.kubelet.Stop()
	return inOrder(
		func() error { return a.plane.Add(ctx, append(controlplane.Objects(), controlplane.ServingCert())...) },
		func() error { return a.takeOver(ctx) },
		func() error { return a.refuseBadOverride(ctx) },
		func() error { return a.rotateCertificate(ctx) })
}

func (a *apiServerStage) takeOver(ctx context.Context) error {
	return inOrder(
		func() error { return a.Update(ctx, controlplane.Upstream(1)) },
		func() error { return a.start("--controllers=apiserver") },
		func() error { return a.showCondition(ctx, apiserver.InCharge, "False/UpstreamRunning") },
		func() error {
			a.say("The override is there already, which leaves the second step.")
			return a.kubectl(ctx, "scale", "deployment", apiserver.UpstreamName, "-n", apiserver.UpstreamName, "--replicas=0")
		},
		func() error { return a.await(ctx, func() error { return a.plane.Reports(ctx, controlplane.Version) }) },
		func() error { return a.showPods(ctx) },
		func() error {
			return a.kubectl(ctx, "get", "clusteroperator", apiserver.Namespace, "-ocustom-columns=NAME:.metadata.name,VERSIONS:.status.versions[*].version")
		})
}

func (a *apiServerStage) refuseBadOverride(ctx context.Context) error {
	patch := func(overrides string) error {
		return a.kubectl(ctx, "patch", "openshiftapiserver", apiserver.ResourceName, "--type=merge", "-p", `{"spec": {"unsupportedConfigOverrides": `+overrides+`}}`)
	}
	a.say("A malformed override is named, and the pods are left alone.")
	return inOrder(
		func() error { return patch(`{"apiServerArguments": {"audit-log-maxsize": 200}}`) },
		func() error { return a.showCondition(ctx, health.WorkloadDegraded, "True/InvalidValue") },
		func() error { return a.plane.RolledOut(ctx, 3, atGeneration(1)) },
		func() error { return patch("null") })
}

func (a *apiServerStage) rotateCertificate(ctx context.Context) error {
	a.say("The etcd client certificate is rotated in openshift-config.")
	a.kubelet.FewestReady()
	return inOrder(
		func() error {
			return a.Update(ctx, controlplane.Secret(apiserver.EtcdClientSource, corev1.TLSPrivateKeyKey, "second"))
		},
		func() error { return a.await(ctx, func() error { return a.plane.RolledOut(ctx, 3, atGeneration(2)) }) },
		func() error { return a.showPods(ctx) },
		func() error {
			fewest := a.kubelet.FewestReady()
			fmt.Printf("\nEvery pod is new, and never fewer than %d of 3 were ready.\n", fewest)
			return cluster.Expect(fewest == 2, "the pods did not roll one at a time")
		})
}

func atGeneration(generation int64) func(*appsv1.Deployment) bool {
	return func(d *appsv1.Deployment) bool { return d.Generation == generation }
}

func (a *apiServerStage) showCondition(ctx context.Context, conditionType, state string) error {
	if err := a.await(ctx, func() error { return a.plane.Says(ctx, conditionType, state) }); err != nil {
		return err
	}
	at := fmt.Sprintf(`.status.conditions[?(@.type==%q)]`, conditionType)
	return a.kubectl(ctx, "get", "openshiftapiserver", apiserver.ResourceName,
		fmt.Sprintf("-ocustom-columns=CONDITION:%[1]s.type,STATUS:%[1]s.status,REASON:%[1]s.reason,MESSAGE:%[1]s.message", at))
}

func (a *apiServerStage) showPods(ctx context.Context) error {
	return a.kubectl(ctx, "get", "pods", "-n", apiserver.Namespace, "-ocustom-columns=NAME:.metadata.name,NODE:.spec.nodeName,PHASE:.status.phase,IMAGE:.spec.containers[0].image")
}
