package mesh_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	controller "github.com/keelson-operator/keelson/internal/controller/mesh"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

var (
	api      *cluster.Cluster
	standIns *servicemesh.StandIns
	// keelson has the generated role and no more.
	keelson cluster.User
	tests   int
)

func TestMain(m *testing.M) {
	cluster.Main(m, servicemesh.Cluster(), func(ctx context.Context, c *cluster.Cluster) (err error) {
		api, standIns = c, &servicemesh.StandIns{Cluster: c}
		if keelson, err = c.AddUser("keelson"); err != nil {
			return err
		}
		var role rbacv1.ClusterRole
		text, err := os.ReadFile(filepath.Join("..", "..", "..", "config", "rbac", "roles", "mesh.yaml"))
		if err = errors.Join(err, yaml.Unmarshal(text, &role)); err != nil {
			return err
		}
		return errors.Join(c.Create(ctx, &role), c.EnsureNamespaces(ctx, "openshift-operators"), c.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: role.Name},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: "keelson"}},
		}))
	})
}

// harness gives a test a cluster with no mesh objects. Namespaces cannot be
// deleted here, so "$" in any text stands for a prefix that is the test's own.
type harness struct {
	*testing.T
	*cluster.Operator
	prefix  string
	workers int
}

// The conditions, for short.
const (
	ready     = meshv1.ConditionReady
	accepted  = meshv1.ConditionAccepted
	installed = meshv1.ConditionOperatorInstalled
	plane     = meshv1.ConditionControlPlaneReady
	members   = meshv1.ConditionMembersReady
	peers     = meshv1.ConditionPeersConnected
)

// lean keeps Kiali's operator out of a test.
const lean = "components: [istio-discovery]"

// prepare returns a harness whose operator has yet to be run.
func prepare(t *testing.T, namespaces ...string) *harness {
	tests++
	h := &harness{T: t, prefix: fmt.Sprintf("t%d-", tests)}
	t.Cleanup(h.wipe)
	h.namespaces(append(namespaces, "$home")...)
	return h
}

func (h *harness) run(clusterName string) *harness {
	h.Operator = api.StartOperator(h.T, manager.Options{
		Settings:    manager.Settings{Namespace: h.x("$home"), Workers: h.workers},
		Controllers: []manager.Controller{&controller.Controller{ClusterName: clusterName}},
	}, keelson)
	return h
}

// start runs the operator on a cluster that has every CRD.
func start(t *testing.T, namespaces ...string) *harness {
	h := prepare(t, namespaces...)
	h.installCRDs()
	return h.run("")
}

func (h *harness) installCRDs() {
	for kind, crds := range map[client.ObjectList]cluster.CRDs{
		&olm.SubscriptionList{}: servicemesh.OLMCRDs, &maistra.ServiceMeshControlPlaneList{}: servicemesh.MaistraCRDs,
		&maistra.ServiceMeshPeerList{}: servicemesh.FederationCRDs, &sail.IstioList{}: servicemesh.SailCRDs,
	} {
		if api.List(h.Context(), kind) != nil {
			h.must(api.Install(crds))
		}
	}
}

func (h *harness) uninstall(sources ...cluster.CRDs) {
	for _, source := range sources {
		crds, err := source()
		h.must(err)
		for _, crd := range crds {
			h.must(client.IgnoreNotFound(api.Delete(h.Context(), crd)))
			h.eventually(func() error { return h.isGone(crd) })
		}
	}
}

func (h *harness) wipe() {
	ctx := context.WithoutCancel(h.Context())
	for _, list := range []client.ObjectList{
		&meshv1.MeshList{}, &maistra.ServiceMeshControlPlaneList{}, &maistra.ServiceMeshMemberRollList{}, &maistra.ServiceMeshPeerList{},
		&sail.IstioList{}, &sail.IstioCNIList{}, &olm.SubscriptionList{}, &olm.InstallPlanList{}, &olm.ClusterServiceVersionList{}, &olmv1.OperatorGroupList{},
	} {
		if api.List(ctx, list) != nil {
			continue // Its CRD is not installed.
		}
		h.must(meta.EachListItem(list, func(item runtime.Object) (err error) {
			object, _ := item.(client.Object)
			if len(object.GetFinalizers()) > 0 {
				err = api.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`)))
			}
			return errors.Join(err, client.IgnoreNotFound(api.Delete(ctx, object)))
		}))
	}
}

func (h *harness) x(text string) string { return strings.ReplaceAll(text, "$", h.prefix) }

func (h *harness) must(err error) { h.Helper(); cluster.Must(h.T, err) }

func (h *harness) expect(holds bool, format string, args ...any) {
	h.Helper()
	h.must(cluster.Expect(holds, format, args...))
}

func (h *harness) eventually(check func() error) { h.Helper(); cluster.Eventually(h.T, check) }

// stepping is eventually, with the stand-ins at work.
func (h *harness) stepping(check func() error) {
	h.Helper()
	h.eventually(func() error { return errors.Join(standIns.Step(h.Context()), check()) })
}

func (h *harness) namespaces(names ...string) {
	for _, name := range names {
		h.must(api.EnsureNamespaces(h.Context(), h.x(name)))
	}
}

// create makes an object from YAML.
func (h *harness) create(text string) *unstructured.Unstructured {
	h.Helper()
	object := &unstructured.Unstructured{}
	h.must(yaml.Unmarshal([]byte(h.x(text)), object))
	h.must(api.Create(h.Context(), object))
	return object
}

// mesh makes a Mesh in Keelson's namespace.
func (h *harness) mesh(name, spec string) *meshv1.Mesh {
	h.Helper()
	return h.meshWith("namespace: $home, name: "+name, spec)
}

func (h *harness) meshWith(metadata, spec string) *meshv1.Mesh {
	h.Helper()
	made := h.create(fmt.Sprintf("{apiVersion: %s, kind: Mesh, metadata: {%s}, spec: {%s}}", meshv1.GroupVersion, metadata, spec))
	return ref[meshv1.Mesh](h, made.GetNamespace(), made.GetName())
}

// ref returns an object that has only a name.
func ref[T any, P interface {
	*T
	client.Object
}](h *harness, namespace, name string) P {
	object := P(new(T))
	object.SetNamespace(h.x(namespace))
	object.SetName(h.x(name))
	return object
}

// read fills an object afresh.
func (h *harness) read(object client.Object) error {
	key := client.ObjectKeyFromObject(object)
	if _, generic := object.(runtime.Unstructured); !generic {
		reflect.ValueOf(object).Elem().SetZero()
		object.SetNamespace(key.Namespace)
		object.SetName(key.Name)
	}
	return api.Get(h.Context(), key, object)
}

// until reads an object until something holds of it.
func (h *harness) until(object client.Object, holds func() bool) {
	h.Helper()
	h.eventually(func() error {
		if err := h.read(object); err != nil {
			return err
		}
		return cluster.Expect(holds(), "%s is not as expected: %+v", mesh.Describe(object), object)
	})
}

func (h *harness) isGone(object client.Object) error {
	if err := h.read(object); !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
		return errors.Join(err, fmt.Errorf("%s is there", mesh.Describe(object)))
	}
	return nil
}

func (h *harness) patch(object client.Object, patch string) {
	h.Helper()
	h.must(h.tryPatch(object, patch))
}

func (h *harness) tryPatch(object client.Object, patch string) error {
	body, err := yaml.YAMLToJSON([]byte(h.x(patch)))
	h.must(err)
	return api.Patch(h.Context(), object, client.RawPatch(types.MergePatchType, body))
}

func (h *harness) patchStatus(object client.Object, status string) {
	h.Helper()
	body, err := yaml.YAMLToJSON([]byte(h.x("{status: " + status + "}")))
	h.must(err)
	h.must(api.Status().Patch(h.Context(), object, client.RawPatch(types.MergePatchType, body)))
}

// says checks a condition of the present generation for its reason, and for parts of its message.
func (h *harness) says(m *meshv1.Mesh, conditionType, reason string, parts ...string) func() error {
	return func() error {
		if err := h.read(m); err != nil {
			return err
		}
		c := meta.FindStatusCondition(m.Status.Conditions, conditionType)
		return cluster.Expect(c != nil && c.ObservedGeneration == m.Generation && c.Reason == reason &&
			!slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(c.Message, h.x(part)) }),
			"%s of %s is %+v, want %s with %q", conditionType, m.Name, c, reason, parts)
	}
}

// see waits for a condition while the stand-ins rest, and reach while they work.
func (h *harness) see(m *meshv1.Mesh, conditionType, reason string, parts ...string) {
	h.Helper()
	h.eventually(h.says(m, conditionType, reason, parts...))
}

func (h *harness) reach(m *meshv1.Mesh, conditionType, reason string, parts ...string) {
	h.Helper()
	h.stepping(h.says(m, conditionType, reason, parts...))
}

func (h *harness) remove(m *meshv1.Mesh) {
	h.Helper()
	h.must(api.Delete(h.Context(), m))
	h.stepping(func() error { return h.isGone(m) })
}

func (h *harness) awaitEvent(m *meshv1.Mesh, eventType, reason string) {
	h.Helper()
	h.eventually(func() error {
		var events eventsv1.EventList
		err := api.List(h.Context(), &events, client.InNamespace(m.Namespace))
		return errors.Join(err, cluster.Expect(slices.ContainsFunc(events.Items, func(e eventsv1.Event) bool {
			return e.Regarding.Name == m.Name && e.Type == eventType && e.Reason == reason
		}), "%s has no %s Event %s", m.Name, eventType, reason))
	})
}

// failWrites answers the writes to one resource with an error.
func (h *harness) failWrites(resource string) {
	h.Intercept(func(r cluster.Request) *http.Response {
		if r.IsWrite() && r.Resource == resource && r.Subresource == "" {
			return cluster.Answer(http.StatusInternalServerError)
		}
		return nil
	})
}

// staysQuiet checks that not even a restart causes a write.
func (h *harness) staysQuiet() {
	h.Helper()
	h.Settle()
	writes := h.Restart().Writes()
	h.expect(len(writes) == 0, "a restart wrote:%s", writes)
}

// onlyWritesTo settles, and checks that nothing else has been written since the start.
func (h *harness) onlyWritesTo(resources ...string) {
	h.Helper()
	others := h.Settle().Writes().Where(func(r cluster.Request) bool { return !slices.Contains(resources, r.Resource) })
	h.expect(len(others) == 0, "it wrote:%s", others)
}

// written lists the resources that some requests changed with a verb, in the order of their first change.
func written(requests cluster.Requests, verb string) []string {
	var resources []string
	for _, r := range requests {
		if r.Verb == verb && !r.Failed() && r.Resource != "meshes" && r.Resource != "events" && !slices.Contains(resources, r.Resource) {
			resources = append(resources, r.Resource)
		}
	}
	return resources
}
