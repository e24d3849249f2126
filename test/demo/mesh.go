package main

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

const (
	meshHome    = "keelson-system"
	meshExample = "examples/mesh/federation.yaml"
)

var meshPart = part{name: "mesh", cluster: servicemesh.Cluster(), play: playMesh}

func playMesh(ctx context.Context, s *stage) error {
	s.say("A cluster with OLM's CRDs and no mesh operator. Stand-ins play OLM and OpenShift Service Mesh 2.")
	standIns := &servicemesh.StandIns{Cluster: s.Cluster}
	until := func(check func() error) func() error {
		return func() error { return s.await(ctx, func() error { return errors.Join(standIns.Step(ctx), check()) }) }
	}
	both := func(conditionType string, holds bool) func() error {
		return func() error { return meshesAre(ctx, s, conditionType, holds) }
	}
	kubectl := func(args ...string) func() error { return func() error { return s.kubectl(ctx, args...) } }
	return inOrder(
		func() error { return s.EnsureNamespaces(ctx, meshHome, "shop-front", "depot-stock") },
		func() error { return s.keelson(ctx, "render", "-f", "examples/mesh/ossm3.yaml") },
		func() error { return s.start("--controllers=mesh", "--namespace="+meshHome) },
		kubectl("apply", "-f", meshExample),
		func() error { return s.await(ctx, both(meshv1.ConditionOperatorInstalled, false)) },
		kubectl("get", "meshes", "-n", meshHome, "-owide"),
		func() error {
			s.say("OLM and the mesh operator go to work. Their CRDs arrive while Keelson runs.")
			return nil
		},
		until(both(meshv1.ConditionPeersConnected, true)),
		until(both(meshv1.ConditionReady, true)),
		kubectl("get", "meshes", "-n", meshHome),
		kubectl("get", "servicemeshpeers", "-A", "-ocustom-columns=NAMESPACE:.metadata.namespace,PEER:.metadata.name,ADDRESS:.spec.remote.addresses[*],"+
			"CLIENT:.spec.security.clientID,CONNECTED:.status.discoveryStatus.active[*].watch.connected"),
		kubectl("delete", "--wait=false", "-f", meshExample),
		until(func() error {
			var meshes meshv1.MeshList
			var planes maistra.ServiceMeshControlPlaneList
			err := errors.Join(s.List(ctx, &meshes), s.List(ctx, &planes))
			return errors.Join(err, cluster.Expect(len(meshes.Items)+len(planes.Items) == 0, "%d Meshes and %d control planes are left", len(meshes.Items), len(planes.Items)))
		}),
		func() error { s.say("The meshes are gone. The operator and the namespaces stay."); return nil },
		kubectl("get", "subscription/servicemeshoperator", "namespace/shop-system", "namespace/depot-system", "-n", "openshift-operators", "-oname"))
}

func meshesAre(ctx context.Context, s *stage, conditionType string, holds bool) error {
	for _, name := range []string{"shop", "depot"} {
		var m meshv1.Mesh
		if err := s.Get(ctx, client.ObjectKey{Namespace: meshHome, Name: name}, &m); err != nil {
			return err
		}
		if c := meta.FindStatusCondition(m.Status.Conditions, conditionType); c == nil || (c.Status == "True") != holds {
			return fmt.Errorf("%s of %s is %v", conditionType, name, c)
		}
	}
	return nil
}
