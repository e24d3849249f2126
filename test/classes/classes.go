// Package classes sets up ClusterClasses and the runtime extension, for tests, the demo and the benchmark.
package classes

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/test/cluster"
)

// FeatureGates is the flag that Cluster API's manager needs.
const FeatureGates = "--feature-gates=ClusterTopology=true,RuntimeSDK=true"

// Options describe a cluster with the PatchLibrary CRD and some others.
func Options(crds ...cluster.CRDs) cluster.Options {
	return cluster.Options{
		CRDs:        append(crds, cluster.FromModule("github.com/keelson-operator/keelson", "config/crd/bases/topology.*.yaml")),
		AddToScheme: []func(*runtime.Scheme) error{topologyv1.AddToScheme, runtimev1.AddToScheme},
	}
}

// RuntimeAPI is the ExtensionConfig CRD alone.
func RuntimeAPI() cluster.CRDs {
	return cluster.FromModule(cluster.CAPIModule, "core/config/crd/bases/runtime.*.yaml")
}

// ExampleOptions describe a cluster for examples/topology: the real CRDs of Cluster API and kubeadm, and stand-ins for those of AWS.
func ExampleOptions() cluster.Options {
	var standIns []cluster.StandInCRD
	for _, kind := range []string{"AWSCluster", "AWSClusterTemplate", "AWSMachine", "AWSMachineTemplate"} {
		standIns = append(standIns, cluster.StandInCRD{Kind: schema.FromAPIVersionAndKind("infrastructure.cluster.x-k8s.io/v1beta2", kind)})
	}
	return Options(cluster.ClusterAPI(), underContract(cluster.StandIns(standIns...)),
		underContract(cluster.FromModule(cluster.CAPIModule, "*/kubeadm/config/crd/bases/*.yaml")))
}

func underContract(load cluster.CRDs) cluster.CRDs {
	return func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
		crds, err := load()
		for _, crd := range crds {
			metav1.SetMetaDataLabel(&crd.ObjectMeta, capiv1.GroupVersion.String(), capiv1.GroupVersion.Version)
		}
		return crds, err
	}
}

// Example returns the folder of the example.
func Example() (string, error) {
	root, err := cluster.Root()
	return filepath.Join(root, "examples", "topology"), err
}

// Create creates the objects in files, in the default namespace.
func Create(ctx context.Context, c client.Client, paths ...string) error {
	documents, problems := manifest.Read(paths, nil)
	for _, d := range documents {
		object := &unstructured.Unstructured{Object: jsondoc.Tree(d.JSON)}
		object.SetNamespace(metav1.NamespaceDefault)
		problems = append(problems, c.Create(ctx, object))
	}
	return errors.Join(problems...)
}

// FreeAddress returns a port on loopback that nothing listens on.
func FreeAddress(ctx context.Context) (string, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// Flags run the extension alone, on an address.
func Flags(address string) []string {
	return []string{"--controllers=topology", "--extension-bind-address=" + address, "--extension-url=https://" + address}
}

// HasCondition returns an error unless an object, which it reads, has a condition that is true.
func HasCondition(ctx context.Context, c client.Reader, object client.Object, conditionType string) error {
	if err := c.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return err
	}
	conditions := jsondoc.Lenient[struct {
		Status struct{ Conditions []metav1.Condition }
	}](jsondoc.Encode(object)).Status.Conditions
	return cluster.Expect(meta.IsStatusConditionTrue(conditions, conditionType), "%s is not %s: %v", object.GetName(), conditionType, meta.FindStatusCondition(conditions, conditionType))
}

// Created returns what Cluster API has made of each template that "keelson render" printed, or an error if any holds something else.
func Created(ctx context.Context, c client.Reader, rendered string) ([]*unstructured.Unstructured, error) {
	documents, problems := manifest.Read([]string{manifest.Stdin}, strings.NewReader(rendered))
	var created []*unstructured.Unstructured
	for _, d := range documents {
		object, err := holder(ctx, c, &unstructured.Unstructured{Object: jsondoc.Tree(d.JSON)})
		created, problems = append(created, object), append(problems, err)
	}
	return created, errors.Join(problems...)
}

func holder(ctx context.Context, c client.Reader, predicted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind, want := predicted.GroupVersionKind(), predicted.Object
	// What becomes an object has its labels inside the template.
	becomesObject := len(predicted.GetLabels()) == 0
	if becomesObject {
		kind.Kind = strings.TrimSuffix(kind.Kind, "Template")
		want, _, _ = unstructured.NestedMap(want, "spec", "template")
	}
	labels := (&unstructured.Unstructured{Object: want}).GetLabels()
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(kind)
	if err := c.List(ctx, &list, client.InNamespace(predicted.GetNamespace()), client.MatchingLabels(labels)); err != nil {
		return nil, err
	}
	for _, object := range list.Items {
		if len(object.GetLabels()) != len(labels) {
			continue
		}
		// Cluster API fills in a control plane's version, replicas and machines.
		if !jsondoc.Contains(object.Object["spec"], want["spec"]) || !becomesObject && !jsondoc.Contains(want["spec"], object.Object["spec"]) {
			return nil, fmt.Errorf("%s %s holds %s, not %s", kind.Kind, object.GetName(), jsondoc.Encode(object.Object["spec"]), jsondoc.Encode(want["spec"]))
		}
		return &object, nil
	}
	return nil, fmt.Errorf("there is no %s with the labels %v", kind.Kind, labels)
}
