// Package sites builds nodes, NodeGroups and EdgeApplications for the tests, the demo and the benchmark.
package sites

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/test/cluster"
)

// CRDs are Keelson's own.
func CRDs() cluster.CRDs {
	return cluster.FromModule("github.com/keelson-operator/keelson", "config/crd/bases/apps.kubeedge.io_*.yaml")
}

// KubeEdgeCRDs are KubeEdge's, or where those are not at hand, Keelson's without what it adds.
func KubeEdgeCRDs() cluster.CRDs {
	if cluster.HasRealCRDs() {
		return cluster.External("kubeedge")
	}
	return func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
		crds, err := CRDs()()
		for _, crd := range crds {
			status := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"]
			delete(status.Properties, "conditions")
			delete(status.Properties, "observedGeneration")
		}
		return crds, err
	}
}

// Options describe a cluster that serves the two kinds.
func Options() cluster.Options {
	return cluster.Options{CRDs: []cluster.CRDs{CRDs()}, AddToScheme: []func(*runtime.Scheme) error{v1alpha1.AddToScheme}}
}

// Node returns a ready node of a site.
func Node(name, site string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"site": site}},
		Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}

// Group returns the group of a site's nodes.
func Group(site string) *v1alpha1.NodeGroup {
	return &v1alpha1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: site}, Spec: v1alpha1.NodeGroupSpec{MatchLabels: map[string]string{"site": site}}}
}

// Names returns those of some sites.
func Names(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("site-", i)
	}
	return names
}

// Deployment returns the manifest of one whose container is called main.
func Deployment(name, tag string) runtime.RawExtension {
	return runtime.RawExtension{Raw: fmt.Appendf(nil, `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": %[1]q}, "spec": {
		"selector": {"matchLabels": {"app": %[1]q}},
		"template": {"metadata": {"labels": {"app": %[1]q}}, "spec": {"containers": [{
			"name": "main", "image": "registry.example/team/app:%[2]s", "args": ["--serve"],
			"env": [{"name": "MODE", "value": "edge"}], "resources": {"limits": {"memory": "64Mi"}}}]}}}}`, name, tag)}
}

// Application returns one with a Deployment of its own name, and five overriders for each site.
func Application(namespace, name string, sites ...string) *v1alpha1.EdgeApplication {
	app := &v1alpha1.EdgeApplication{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	app.Spec.WorkloadTemplate.Manifests = []runtime.RawExtension{Deployment(name, "1")}
	for _, site := range sites {
		app.Spec.WorkloadScope.TargetNodeGroups = append(app.Spec.WorkloadScope.TargetNodeGroups, v1alpha1.TargetNodeGroup{Name: site, Overriders: v1alpha1.Overriders{
			Replicas:        new(2),
			ImageOverriders: []v1alpha1.ImageOverrider{{Component: v1alpha1.Registry, Operator: v1alpha1.Replace, Value: site + ".example"}},
			ArgsOverriders:  []v1alpha1.CommandArgsOverrider{{ContainerName: "main", Operator: v1alpha1.Add, Value: []string{"--site=" + site}}},
			EnvOverriders:   []v1alpha1.EnvOverrider{{ContainerName: "main", Operator: v1alpha1.Add, Value: []v1alpha1.EnvVar{{Name: "SITE", Value: site}}}},
			ResourcesOverriders: []v1alpha1.ResourcesOverrider{
				{ContainerName: "main", Value: v1alpha1.ResourceRequirements{Limits: map[string]v1alpha1.Quantity{"memory": "128Mi"}}},
			},
		}})
	}
	return app
}

// HasReason reads an application or a group, and returns an error unless Ready has a reason for its present generation.
func HasReason(ctx context.Context, c client.Reader, object client.Object, reason string) error {
	var summary *v1alpha1.Summary
	key := client.ObjectKeyFromObject(object)
	switch object := object.(type) {
	case *v1alpha1.EdgeApplication:
		*object, summary = v1alpha1.EdgeApplication{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}, &object.Status.Summary
	case *v1alpha1.NodeGroup:
		*object, summary = v1alpha1.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: key.Name}}, &object.Status.Summary
	}
	if err := c.Get(ctx, key, object); err != nil {
		return err
	}
	ready := meta.FindStatusCondition(summary.Conditions, v1alpha1.ReadyCondition)
	return cluster.Expect(ready != nil && ready.Reason == reason && summary.ObservedGeneration == object.GetGeneration(),
		"%s of generation %d has %+v, not the reason %s", key.Name, object.GetGeneration(), ready, reason)
}
