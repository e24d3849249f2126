//go:build e2e

// Package edge_test runs the edge controller beside the real kube-controller-manager.
package edge_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/controller/edge"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/override"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/sites"
)

var api *cluster.Cluster

func TestMain(m *testing.M) {
	options := sites.Options()
	options.Bundled = true
	cluster.Main(m, options, func(ctx context.Context, c *cluster.Cluster) (err error) {
		api = c
		for _, site := range sites.Names(500) {
			err = errors.Join(err, c.Create(ctx, sites.Group(site)))
		}
		return err
	})
}

func start(t *testing.T, namespace string, controllers ...string) *cluster.Operator {
	cluster.Must(t, api.EnsureNamespaces(t.Context(), namespace))
	if len(controllers) > 0 {
		process, err := api.RunControllerManager(controllers...)
		cluster.Must(t, err)
		t.Cleanup(process.Kill)
	}
	return api.StartOperator(t, manager.Options{Controllers: []manager.Controller{&edge.Controller{KubeEdgeNamespace: "kubeedge"}}})
}

// patiently is cluster.Eventually for thousands of writes, with checks too large to repeat often.
func patiently(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.After(5 * cluster.Patience)
	for err := check(); err != nil; err = check() {
		select {
		case <-deadline:
			t.Fatal(err)
		case <-time.After(time.Second):
		}
	}
}

func deployments(t *testing.T, namespace string) []appsv1.Deployment {
	var list appsv1.DeploymentList
	cluster.Must(t, api.List(t.Context(), &list, client.InNamespace(namespace)))
	return list.Items
}

func TestTheGarbageCollectorRemovesAnApplicationsObjects(t *testing.T) {
	start(t, "collected", "garbagecollector")
	app := sites.Application("collected", "web", sites.Names(2)...)
	cluster.Must(t, api.Create(t.Context(), app))
	patiently(t, func() error { return cluster.Expect(len(deployments(t, "collected")) == 2, "the copies are missing") })
	cluster.Must(t, api.Delete(t.Context(), app, client.PropagationPolicy("Foreground")))
	patiently(t, func() error { return cluster.Expect(len(deployments(t, "collected")) == 0, "copies are left") })
}

func TestStatusWritesFollowRealChangesOfAThousandDeployments(t *testing.T) {
	const namespace, apps, groups = "busy", 100, 10
	operator := start(t, namespace, "deployment")
	for i := range apps {
		cluster.Must(t, api.Create(t.Context(), sites.Application(namespace, fmt.Sprint("app-", i), sites.Names(groups)...)))
	}
	all := func(holds func(appsv1.Deployment) bool) func() error {
		return func() error {
			count := 0
			for _, d := range deployments(t, namespace) {
				if d.Status.ObservedGeneration == d.Generation && holds(d) {
					count++
				}
			}
			return cluster.Expect(count == apps*groups, "only %d Deployments are there yet", count)
		}
	}
	expectAtMost := func(statuses, copies int) {
		t.Helper()
		counts := map[string]int{}
		for _, write := range operator.Settle().Writes() {
			counts[write.Resource+"/"+write.Subresource]++
		}
		if t.Log(counts); counts["edgeapplications/status"] > statuses || counts["deployments/"] > copies {
			t.Errorf("want at most %d status writes and %d of copies", statuses, copies)
		}
	}
	// Each Deployment's status is written several times, and none becomes ready.
	patiently(t, all(func(d appsv1.Deployment) bool { return len(d.Status.Conditions) == 2 }))
	expectAtMost(apps, apps*groups)

	// This stands in for the ReplicaSet controller and the kubelets.
	var sets appsv1.ReplicaSetList
	cluster.Must(t, api.List(t.Context(), &sets, client.InNamespace(namespace)))
	for i := range sets.Items {
		set := &sets.Items[i]
		before := set.DeepCopy()
		set.Status = appsv1.ReplicaSetStatus{ObservedGeneration: set.Generation, Replicas: 2, ReadyReplicas: 2, AvailableReplicas: 2}
		cluster.Must(t, api.Status().Patch(t.Context(), set, client.MergeFrom(before)))
	}
	for i := range apps {
		patiently(t, func() error {
			return sites.HasReason(t.Context(), api, sites.Application(namespace, fmt.Sprint("app-", i)), override.ReasonAvailable)
		})
	}
	expectAtMost(apps*groups, 0)
	cluster.Must(t, api.DeleteAllOf(t.Context(), &v1alpha1.EdgeApplication{}, client.InNamespace(namespace)))
}

func TestOneApplicationSpansFiveHundredGroups(t *testing.T) {
	operator := start(t, "wide")
	app := sites.Application("wide", "web", sites.Names(500)...)
	cluster.Must(t, api.Create(t.Context(), app))
	reaches := func(copies int) {
		patiently(t, func() error { return sites.HasReason(t.Context(), api, app, override.ReasonProgressing) })
		if made := len(deployments(t, "wide")); made != copies || len(app.Status.WorkloadStatus) != copies {
			t.Fatalf("got %d Deployments and %d entries, want %d", made, len(app.Status.WorkloadStatus), copies)
		}
	}
	reaches(500)
	operator.Settle()
	if writes := operator.Restart().Writes(); len(writes) > 0 {
		t.Errorf("a restart wrote:%s", writes)
	}
	app.Spec.WorkloadScope.TargetNodeGroups = app.Spec.WorkloadScope.TargetNodeGroups[:400]
	cluster.Must(t, api.Update(t.Context(), app))
	reaches(400)
}
