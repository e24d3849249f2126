package edge_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/override"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/sites"
)

// asKubeEdge stands in for KubeEdge's controller manager: it creates objects as that does, and records them.
func (s *site) asKubeEdge(app *v1alpha1.EdgeApplication, manifests ...string) (made []*unstructured.Unstructured) {
	s.must(api.Create(s.Context(), app))
	var inventory []v1alpha1.ResourceIdentifier
	for _, text := range manifests {
		object := s.object(text)
		object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(app, v1alpha1.EdgeApplicationKind)})
		object.SetAnnotations(map[string]string{"apps.kubeedge.io/last-applied-template": string(jsondoc.Encode(object))})
		s.must(api.Create(s.Context(), object, client.FieldOwner("controllermanager")))
		kind := object.GroupVersionKind()
		inventory = append(inventory, v1alpha1.ResourceIdentifier{Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Namespace: s.namespace, Name: object.GetName()})
		made = append(made, object)
	}
	s.edit(app, func() {
		app.Annotations = map[string]string{override.InventoryAnnotation: string(jsondoc.Encode(inventory))}
	})
	return made
}

func TestKeelsonStandsByAndThenAdoptsWithoutARollout(t *testing.T) {
	s := newSite(t)
	incumbent := s.object(strings.Replace(web, "name: web", "name: kubeedge-controller-manager", 1))
	s.must(api.Create(t.Context(), incumbent))
	const env, shuffled = `env: [{name: A, value: a}, {name: B}], args: [old], image:`, `env: [{name: B}, {name: A, value: a}], args: [old], image:`
	copied := func(name, placement string) string {
		return strings.NewReplacer("name: web", "name: "+name, "containers:", placement+", containers:", "image:", shuffled).Replace(web)
	}
	const single = `{apiVersion: v1, kind: Pod, metadata: {name: single}, spec: {containers: [{name: main, image: "app:1"}]}}`
	app := s.app(strings.NewReplacer("image:", env, "containers:", "ports: [80], containers:").Replace(web), database, service, job, single)
	app.Spec.WorkloadScope = v1alpha1.WorkloadScope{
		TargetNodeGroups: []v1alpha1.TargetNodeGroup{{Name: "north"}},
		TargetNodeLabels: []v1alpha1.TargetNodeLabel{{LabelSelector: metav1.LabelSelector{MatchLabels: map[string]string{"tier": "gold", "site": "north"}}}},
	}
	made := s.asKubeEdge(app, settings, database, service, job, single,
		copied("web-north", `nodeSelector: {apps.kubeedge.io/belonging-to: north}`),
		copied("web-ls-3451a9c2", `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [
			{key: tier, operator: In, values: [gold]}, {key: site, operator: In, values: [north]}]}]}}}`))

	s.start(override.Policy{}).AwaitLog("standing by")
	s.expectNone(s.Take().Writes())
	s.tamper(incumbent, `{spec: {replicas: 0}}`)
	s.await(app, progressing)
	s.awaitGone("settings", &corev1.ConfigMap{})
	for _, before := range made[1:] {
		after := before.DeepCopy()
		s.must(s.get(before.GetName(), after))
		s.expect(after.GetUID() == before.GetUID() && after.GetLabels()[override.GeneratedLabel] != "" && equality.Semantic.DeepEqual(after.Object["spec"], before.Object["spec"]),
			"%v\nbecame %v", before, after)
	}
	s.Settle()
	s.expectNone(s.Restart().Writes())

	// What KubeEdge wrote can be removed.
	s.edit(app, func() { app.Spec.WorkloadTemplate.Manifests[0] = s.raw(web) })
	s.await(app, progressing)
	main := s.deployment("web-north").Spec.Template.Spec.Containers[0]
	s.expect(len(main.Args)+len(main.Env) == 0, "got %+v", main)
}

func TestKubeEdgeIsFoundWhereItsBindingSaysAndNowhereElse(t *testing.T) {
	s, elsewhere := started(t), newSite(t)
	elsewhere.must(api.Create(t.Context(), elsewhere.object(strings.Replace(web, "name: web", "name: kubeedge-controller-manager", 1))))
	app := s.app(settings)
	s.create(app, available)

	binding := &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "controller-manager"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "controller-manager"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: elsewhere.namespace, Name: "controller-manager"}},
	}
	s.must(api.Create(t.Context(), binding))
	t.Cleanup(func() { s.must(api.Delete(context.WithoutCancel(t.Context()), binding)) })
	s.AwaitLog("standing by while Deployment " + elsewhere.namespace)
	s.Settle()
	s.must(api.Delete(t.Context(), s.object(settings)))
	s.expectNone(s.Settle().Writes())
}

func TestAnUnsplitStatefulSetComesBackUntilItsAuthorSplitsIt(t *testing.T) {
	s := newSite(t)
	app := s.app(database)
	made := s.asKubeEdge(app, database)
	s.start(override.Policy{}).awaitEvent(string(override.WorkloadNotSplit), `"db"`)
	s.await(app, progressing)
	s.must(api.Delete(t.Context(), made[0]))
	s.eventually(func() error { return s.get("db", &appsv1.StatefulSet{}) })

	s.edit(app, func() { app.Annotations[override.SplitAnnotation] = "true" })
	s.awaitGone("db", &appsv1.StatefulSet{})
	s.must(s.get("db-north", &appsv1.StatefulSet{}))
}

func TestUnderKubeEdgesCRDsKeelsonWorksAndGoesQuiet(t *testing.T) {
	s := newSite(t)
	s.must(api.Install(sites.KubeEdgeCRDs()))
	t.Cleanup(func() { s.must(api.Install(sites.CRDs())) })
	app, group := sites.Application(s.namespace, "web", "bare", "absent"), sites.Group("bare")
	for _, object := range []client.Object{sites.Node("bare-1", "bare"), group, app} {
		s.must(api.Create(t.Context(), object))
	}
	s.start(override.Policy{}).awaitEvent(string(override.NodeGroupMissing), `"absent"`)
	s.eventually(func() error {
		s.must(s.get("web", app))
		s.must(api.Get(t.Context(), client.ObjectKeyFromObject(group), group))
		return cluster.Expect(len(app.Status.WorkloadStatus) == 2 && len(group.Status.NodeStatuses) == 1, "got %+v and %+v", app.Status, group.Status)
	})
	s.expect(len(app.Status.Conditions)+len(group.Status.Conditions) == 0, "got %+v and %+v", app.Status, group.Status)
	s.Settle()
	s.expectNone(s.Restart().Writes())

	s.must(api.Install(sites.CRDs()))
	s.await(app, progressing)
}

func TestKeelsonsCRDsAcceptAllThatKubeEdgesDo(t *testing.T) {
	ours, err := sites.CRDs()()
	cluster.Must(t, err)
	theirs, err := sites.KubeEdgeCRDs()()
	cluster.Must(t, err)
	for _, crd := range theirs {
		i := slices.IndexFunc(ours, func(own *apiextensionsv1.CustomResourceDefinition) bool { return own.Name == crd.Name })
		if !equality.Semantic.DeepEqual(crd.Spec.Names, ours[i].Spec.Names) || crd.Spec.Scope != ours[i].Spec.Scope {
			t.Errorf("got %+v", ours[i].Spec.Names)
		}
		expectSameRules(t, crd.Name, *ours[i].Spec.Versions[0].Schema.OpenAPIV3Schema, *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	}
}

// expectSameRules lets ours have more properties, and nothing else that limits a value.
func expectSameRules(t *testing.T, path string, ours, theirs apiextensionsv1.JSONSchemaProps) {
	for name, property := range theirs.Properties {
		expectSameRules(t, path+"."+name, ours.Properties[name], property)
	}
	if theirs.Items != nil && ours.Items != nil {
		expectSameRules(t, path+"[]", *ours.Items.Schema, *theirs.Items.Schema)
	}
	if theirs.AdditionalProperties != nil && ours.AdditionalProperties != nil {
		expectSameRules(t, path+"{}", *ours.AdditionalProperties.Schema, *theirs.AdditionalProperties.Schema)
	}
	for _, schema := range []*apiextensionsv1.JSONSchemaProps{&ours, &theirs} {
		schema.Description, schema.Properties, schema.Items, schema.AdditionalProperties = "", nil, nil, nil
		if schema.XIntOrString {
			schema.AnyOf = nil // It says the same again.
		}
	}
	if !equality.Semantic.DeepEqual(ours, theirs) {
		t.Errorf("%s is %s, and KubeEdge has %s", path, jsondoc.Encode(ours), jsondoc.Encode(theirs))
	}
}
