package edge_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/controller/edge"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/internal/override"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/sites"
)

var (
	api *cluster.Cluster
	// keelson has the shipped role and no other right.
	keelson cluster.User
	tests   atomic.Int32
)

func TestMain(m *testing.M) {
	cluster.Main(m, sites.Options(), func(ctx context.Context, c *cluster.Cluster) (err error) {
		api = c
		if keelson, err = c.AddUser("keelson"); err == nil {
			err = install(ctx, "config/rbac/roles/edge.yaml", "config/addons/edge-impersonation/rbac.yaml")
		}
		for _, object := range []client.Object{sites.Group("north"), sites.Group("south"), &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "edge"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "edge"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "keelson"}},
		}} {
			if err == nil {
				err = c.Create(ctx, object)
			}
		}
		return err
	})
}

func install(ctx context.Context, paths ...string) error {
	for i := range paths {
		paths[i] = filepath.Join("..", "..", "..", paths[i])
	}
	documents, problems := manifest.Read(paths, nil)
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		if err := errors.Join(object.UnmarshalJSON(document.JSON), api.Create(ctx, object)); err != nil {
			return err
		}
	}
	return errors.Join(problems...)
}

// site is one test's namespace and operator.
type site struct {
	*testing.T
	*cluster.Operator
	namespace string
}

func newSite(t *testing.T) *site {
	s := &site{T: t, namespace: fmt.Sprint("shop-", tests.Add(1))}
	cluster.Must(t, api.EnsureNamespaces(t.Context(), s.namespace))
	t.Cleanup(func() {
		cluster.Must(t, api.DeleteAllOf(context.WithoutCancel(t.Context()), &v1alpha1.EdgeApplication{}, client.InNamespace(s.namespace)))
	})
	return s
}

func (s *site) start(policy override.Policy, beside ...manager.Controller) *site {
	controller := &edge.Controller{Policy: policy, KubeEdgeNamespace: s.namespace}
	s.Operator = api.StartOperator(s.T, manager.Options{Controllers: append(beside, controller)}, keelson)
	return s
}

func started(t *testing.T) *site { return newSite(t).start(override.Policy{}) }

func (s *site) must(err error) {
	s.Helper()
	cluster.Must(s.T, err)
}

func (s *site) eventually(check func() error) {
	s.Helper()
	cluster.Eventually(s.T, check)
}

func (s *site) raw(text string) runtime.RawExtension {
	s.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	s.must(err)
	return runtime.RawExtension{Raw: raw}
}

// object returns one in the test's namespace.
func (s *site) object(text string) *unstructured.Unstructured {
	s.Helper()
	object := &unstructured.Unstructured{}
	s.must(object.UnmarshalJSON(s.raw(text).Raw))
	object.SetNamespace(s.namespace)
	return object
}

// app returns an application called web, for north and south. Its default manifest is a Deployment of that name.
func (s *site) app(manifests ...string) *v1alpha1.EdgeApplication {
	app := sites.Application(s.namespace, "web", "north", "south")
	if len(manifests) > 0 {
		app.Spec.WorkloadTemplate.Manifests = nil
	}
	for _, text := range manifests {
		app.Spec.WorkloadTemplate.Manifests = append(app.Spec.WorkloadTemplate.Manifests, s.raw(text))
	}
	return app
}

func (s *site) create(object client.Object, reason string) {
	s.Helper()
	s.must(api.Create(s.Context(), object))
	s.await(object, reason)
}

func (s *site) await(object client.Object, reason string) {
	s.Helper()
	s.eventually(func() error { return sites.HasReason(s.Context(), api, object, reason) })
}

func (s *site) edit(object client.Object, change func()) {
	s.Helper()
	before, _ := object.DeepCopyObject().(client.Object)
	change()
	s.must(api.Patch(s.Context(), object, client.MergeFrom(before)))
}

func (s *site) tamper(object client.Object, patch string) {
	s.Helper()
	s.must(api.Patch(s.Context(), object, client.RawPatch(types.StrategicMergePatchType, s.raw(patch).Raw)))
}

func (s *site) get(name string, object client.Object) error {
	return api.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, object)
}

func (s *site) deployment(name string) *appsv1.Deployment {
	s.Helper()
	deployment := &appsv1.Deployment{}
	s.must(s.get(name, deployment))
	return deployment
}

func (s *site) awaitGone(name string, object client.Object) {
	s.Helper()
	s.eventually(func() error {
		return cluster.Expect(apierrors.IsNotFound(s.get(name, object)), "%s is still there", name)
	})
}

func (s *site) awaitEvent(reason, text string) {
	s.Helper()
	s.eventually(func() error {
		var events eventsv1.EventList
		err := api.List(s.Context(), &events, client.InNamespace(s.namespace))
		found := slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool { return e.Reason == reason && strings.Contains(e.Note, text) })
		return errors.Join(err, cluster.Expect(found, "no Event %s with %q among %d", reason, text, len(events.Items)))
	})
}

func (s *site) expectNone(requests cluster.Requests) {
	s.Helper()
	if len(requests) > 0 {
		s.Errorf("unexpected requests:%s", requests)
	}
}

func (s *site) expect(holds bool, format string, args ...any) {
	s.Helper()
	s.must(cluster.Expect(holds, format, args...))
}

func writesTo(resource string) func(cluster.Request) bool {
	return func(r cluster.Request) bool { return r.IsWrite() && r.Resource == resource }
}

// entries returns the status as name=state.
func entries(app *v1alpha1.EdgeApplication) string {
	var all []string
	for _, entry := range app.Status.WorkloadStatus {
		all = append(all, entry.Identifier.Name+"="+string(entry.Condition))
	}
	return strings.Join(all, " ")
}

const (
	pod       = `{metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "app:1"}]}}`
	selecting = `spec: {selector: {matchLabels: {app: web}}, template: ` + pod + `}}`
	web       = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, ` + selecting
	database  = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, ` + selecting
	oneOff    = `{template: {spec: {restartPolicy: Never, containers: [{name: main, image: "app:1"}]}}}`
	job       = `{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: ` + oneOff + `}`
	service   = `{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {selector: {app: web}, ports: [{port: 80}]}}`
	settings  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: edge}}`

	progressing, available = override.ReasonProgressing, override.ReasonAvailable
)
