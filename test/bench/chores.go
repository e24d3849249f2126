package main

import (
	"context"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/sites"
	"github.com/keelson-operator/keelson/test/standin"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

// choresWorkload times the operator's other work, none of which has a target.
func choresWorkload(ctx context.Context, all *results) error {
	meshes := servicemesh.Cluster()
	meshes.CRDs = append(meshes.CRDs, servicemesh.MaistraCRDs)
	return errors.Join(
		all.on(cluster.Options{CRDs: fleet.CRDs()}, keelsonWith("--controllers=machines,cluster,admission"), func(s *subject) { s.tendFleet(ctx) }),
		all.on(sites.Options(), keelsonWith("--controllers=edge"), func(s *subject) { s.groupNodes(ctx, *scale*5) }),
		all.on(meshes, keelsonWith("--controllers=mesh", "--namespace="+cluster.Namespace), func(s *subject) { s.installMeshes(ctx, *scale/10) }),
		all.on(controlplane.Options(), keelsonWith("--controllers=apiserver"), func(s *subject) { s.reconfigureAPIServer(ctx) }))
}

func (s *subject) tendFleet(ctx context.Context) {
	var f fleet.Fleet
	f, s.err = fleet.Install(ctx, s.Cluster, 0, 0)
	m := s.addMachines(ctx, f, *scale, standin.Options{})
	m.mirror(ctx, "mirror under admission policies")
	connected := " --kubeconfig " + s.Kubeconfig
	s.prepare(func() error {
		return errors.Join(s.results.command(ctx, "plan", "live", "plan"+connected), s.results.command(ctx, "status", "live", "status"+connected),
			s.results.command(ctx, "migrate one set", "", "migrate --to ClusterAPI --yes --check-nodes=false --set "+setName(0)+connected))
	})

	added := *scale / 10
	s.measure(ctx, sized("scale a set by", added), func(ctx context.Context) error {
		set := f.MAPISet(setName(setCount(*scale) - 1))
		err := f.Get(ctx, client.ObjectKeyFromObject(set), set)
		for i := 0; err == nil && i < added; i++ {
			err = f.CreateWithStatus(ctx, f.Machine(fmt.Sprint(set.Name, "-new-", i), set))
		}
		if err != nil {
			return err
		}
		return m.watcher.awaitAll(ctx, underMAPI, len(m.workers)+1-machinesPerSet+added)
	})
	s.measure(ctx, "delete every Machine", func(ctx context.Context) error {
		_, workers, err := f.Everything(ctx)
		deleters := cluster.Workers()
		for _, worker := range workers {
			deleters.Go(func() error { return f.Delete(ctx, worker) })
		}
		if err := errors.Join(err, deleters.Wait()); err != nil {
			return err
		}
		return m.watcher.await(ctx, func() bool { return m.watcher.gone == len(workers)*len(f.Twins("")) })
	})
}

func (s *subject) groupNodes(ctx context.Context, count int) {
	creators := cluster.Workers()
	for i := range count {
		creators.Go(func() error { return s.Create(ctx, sites.Node(fmt.Sprint("node-", i), "all")) })
	}
	s.err = creators.Wait()
	s.measure(ctx, sized("start, with Nodes:", count), s.restart)
	s.measure(ctx, sized("a NodeGroup over Nodes:", count), func(ctx context.Context) error {
		group := sites.Group("all")
		if err := s.Create(ctx, group); err != nil {
			return err
		}
		return cluster.Await(ctx, func() error {
			err := s.Get(ctx, client.ObjectKeyFromObject(group), group)
			return errors.Join(err, cluster.Expect(len(group.Status.NodeStatuses) == count, "it has %d Nodes", len(group.Status.NodeStatuses)))
		})
	})
}

func (s *subject) installMeshes(ctx context.Context, count int) {
	s.err = s.addMeshes(ctx, count)
	s.measure(ctx, sized("install Meshes:", count), func(ctx context.Context) error {
		if err := s.start(ctx); err != nil {
			return err
		}
		return s.awaitMeshes(ctx)
	})
}

func (s *subject) addMeshes(ctx context.Context, count int) error {
	err := s.EnsureNamespaces(ctx, cluster.Namespace)
	for i := 0; err == nil && i < count; i++ {
		m := &meshv1.Mesh{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: fmt.Sprint("mesh-", i)}}
		m.Spec = jsondoc.Lenient[meshv1.MeshSpec](fmt.Appendf(nil,
			`{"controlPlane": {"namespace": "system-%d", "version": "v2.6", "components": ["istio-discovery"]}, "meshMemberRoll": ["app-%[1]d"]}`, i))
		err = errors.Join(s.EnsureNamespaces(ctx, fmt.Sprint("app-", i)), s.Create(ctx, m))
	}
	return err
}

// awaitMeshes plays OLM and the mesh operator until every Mesh is ready.
func (s *subject) awaitMeshes(ctx context.Context) error {
	standIns := &servicemesh.StandIns{Cluster: s.Cluster}
	return cluster.Await(ctx, func() error {
		var meshes meshv1.MeshList
		err := errors.Join(standIns.Step(ctx), s.List(ctx, &meshes))
		for _, m := range meshes.Items {
			if !meta.IsStatusConditionTrue(m.Status.Conditions, meshv1.ConditionReady) {
				return errors.Join(err, fmt.Errorf("%s says %v", m.Name, m.Status.Conditions))
			}
		}
		return err
	})
}

func (s *subject) reconfigureAPIServer(ctx context.Context) {
	plane := controlplane.Plane{Cluster: s.Cluster}
	reaches := func(generation int64) error {
		return cluster.Await(ctx, func() error {
			return errors.Join(standin.RollOut(ctx, s, apiserver.Namespace), plane.RolledOut(ctx, 3, func(d *appsv1.Deployment) bool { return d.Generation == generation }))
		})
	}
	s.err = plane.Complete(ctx)
	s.measure(ctx, "start, and deploy the API server", func(ctx context.Context) error { return errors.Join(s.start(ctx), reaches(1)) })
	s.measure(ctx, "change the API server's config", func(ctx context.Context) error {
		ingress := &configv1.Ingress{}
		return errors.Join(plane.Edit(ctx, controlplane.Cluster, ingress, func() { ingress.Spec.AppsDomain = "shop.example.com" }), reaches(2))
	})
}
