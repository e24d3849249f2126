package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
)

var topologyPart = part{name: "topology", cluster: classes.ExampleOptions(), play: playTopology}

func playTopology(ctx context.Context, s *stage) error {
	const example = "examples/topology"
	address, err := classes.FreeAddress(ctx)
	if err != nil {
		return err
	}
	step := func(file string, object client.Object, condition string) func() error {
		return func() error {
			return inOrder(
				func() error { return s.kubectl(ctx, "apply", "-f", filepath.Join(example, file)) },
				func() error {
					return s.await(ctx, func() error { return classes.HasCondition(ctx, s, object, condition) })
				})
		}
	}
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
	}
	s.say("A ClusterClass with a patch of its own and a shared library. First a preview, with no cluster.")
	return inOrder(
		func() error { return s.keelson(ctx, "render", "-f", example, "--explain") },
		func() error { return s.start(classes.Flags(address)...) },
		step("library.yaml", &topologyv1.PatchLibrary{ObjectMeta: named("baseline-v1")}, topologyv1.ReadyCondition),
		func() error { return startClusterAPI(ctx, s) },
		func() error { return s.kubectl(ctx, "get", "patchlibraries,extensionconfigs") },
		step("class.yaml", &capiv1.ClusterClass{ObjectMeta: named("harbour")}, capiv1.ClusterClassVariablesReadyCondition),
		step("cluster.yaml", &capiv1.Cluster{ObjectMeta: named("pier-one")}, capiv1.ClusterTopologyReconciledCondition),
		func() error {
			return s.kubectl(ctx, "get", "kubeadmconfigtemplates", "-l", capiv1.ClusterNameLabel+"=pier-one", "-ocustom-columns=NAME:.metadata.name,"+
				"KUBELET ARGS:..kubeletExtraArgs[*].name,VALUES:..kubeletExtraArgs[*].value,FILES:.spec.template.spec.files[*].path")
		},
		func() error { return compareWithPreview(ctx, s, example) })
}

func startClusterAPI(ctx context.Context, s *stage) error {
	s.say("Cluster API's real manager starts. No provider runs, and the AWS CRDs are stand-ins.")
	if _, err := s.RunClusterAPI(classes.FeatureGates); err != nil {
		return err
	}
	config := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: topologyv1.ExtensionName}}
	return s.await(ctx, func() error {
		return classes.HasCondition(ctx, s, config, runtimev1.ExtensionConfigDiscoveredCondition)
	})
}

func compareWithPreview(ctx context.Context, s *stage, example string) error {
	rendered, err := exec.CommandContext(ctx, s.binary, "render", "-f", example).Output()
	if err != nil {
		return err
	}
	created, err := classes.Created(ctx, s, string(rendered))
	if err != nil {
		return err
	}
	fmt.Printf("\nAll %d objects that Cluster API made from templates hold what the preview showed.\n", len(created))
	return cluster.Expect(len(created) > 0, "the preview was empty")
}
