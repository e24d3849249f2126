package topology_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/controller/topology"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/topology/selector"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
)

// namespace is Keelson's own, and where the generated Role is created.
const namespace = "default"

var (
	api *cluster.Cluster
	// keelson has only the generated roles.
	keelson cluster.User
)

func TestMain(m *testing.M) {
	cluster.Main(m, classes.Options(classes.RuntimeAPI(), cluster.FromModule(cluster.CAPIModule, "core/config/crd/bases/*_clusterclasses.yaml")), func(ctx context.Context, c *cluster.Cluster) error {
		root, err := cluster.Root()
		if api = c; err != nil {
			return err
		}
		meta, subjects := metav1.ObjectMeta{Name: "topology", Namespace: namespace}, []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: cluster.OperatorUser}}
		keelson, err = c.AddUser(cluster.OperatorUser)
		return errors.Join(err, classes.Create(ctx, c, filepath.Join(root, "config/rbac/roles/topology.yaml")),
			c.Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name}}),
			c.Create(ctx, &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name}}))
	})
}

func config() *runtimev1.ExtensionConfig {
	return &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: topologyv1.ExtensionName}}
}

func secret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: topology.SecretName}}
}

func get(t *testing.T, object client.Object) error {
	return api.Get(t.Context(), client.ObjectKeyFromObject(object), object)
}

func freeAddress(t *testing.T) string {
	t.Helper()
	address, err := classes.FreeAddress(t.Context())
	cluster.Must(t, err)
	return address
}

// options takes the controller's flags, which must name an address, since the default is every interface.
func options(t *testing.T, address string, flags ...string) manager.Options {
	t.Helper()
	controller, set := &topology.Controller{}, pflag.NewFlagSet("run", pflag.ContinueOnError)
	controller.AddFlags(set)
	cluster.Must(t, set.Parse(append(flags, "--extension-bind-address="+address)))
	t.Cleanup(func() {
		for _, object := range []client.Object{config(), secret()} {
			cluster.Must(t, client.IgnoreNotFound(api.Delete(context.WithoutCancel(t.Context()), object)))
		}
	})
	return manager.Options{Settings: manager.Settings{Namespace: namespace}, Controllers: []manager.Controller{controller}}
}

func withElection(o manager.Options) manager.Options {
	o.Election = manager.Election{Enabled: true, Namespace: namespace, Name: "leader", LeaseDuration: time.Hour, RenewDeadline: 30 * time.Minute, RetryPeriod: time.Second}
	return o
}

type served struct {
	*testing.T
	*cluster.Operator
	classes.Caller
}

func serve(t *testing.T) served {
	t.Helper()
	address := freeAddress(t)
	return served{t, api.StartOperator(t, options(t, address, "--extension-url=https://"+address), keelson), connect(t)}
}

func connect(t *testing.T) (caller classes.Caller) {
	t.Helper()
	cluster.Eventually(t, func() (err error) {
		caller, err = classes.Connect(t.Context(), api)
		return err
	})
	return caller
}

// createLibrary makes one whose only patch has some operations for workers' machines.
func createLibrary(t *testing.T, name, operations string) *topologyv1.PatchLibrary {
	t.Helper()
	library := &topologyv1.PatchLibrary{ObjectMeta: metav1.ObjectMeta{Name: name}}
	cluster.Must(t, yaml.UnmarshalStrict(fmt.Appendf(nil, `
variables: [{name: size, required: false, schema: {openAPIV3Schema: {type: object, properties: {cores: {type: integer}}}}}]
patches:
- name: p
  definitions:
  - selector: {apiVersion: p.io/v1, kind: MachineTemplate, matchResources: {machineDeploymentClass: {names: ["*"]}}}
    jsonPatches: [%s]`, operations), &library.Spec))
	cluster.Must(t, api.Create(t.Context(), library))
	t.Cleanup(func() {
		cluster.Must(t, client.IgnoreNotFound(api.Delete(context.WithoutCancel(t.Context()), library)))
	})
	return library
}

func rendered(template string) string {
	return fmt.Sprintf(`{op: add, path: /spec/template/spec/x, valueFrom: {template: %q}}`, template)
}

func worker(name, apiVersion string) hooksv1.GeneratePatchesRequestItem {
	return classes.Worker(name, selector.WorkerInfrastructurePath, apiVersion, "MachineTemplate", `{"list": ["a"]}`)
}

func request(library string) *hooksv1.GeneratePatchesRequest {
	return classes.Request(library, []hooksv1.GeneratePatchesRequestItem{worker("web", "p.io/v1")})
}

// patches waits for a request to succeed with one patch, since a new library has yet to reach the cache.
func (s served) patches(request *hooksv1.GeneratePatchesRequest, want string) {
	s.Helper()
	cluster.Eventually(s.T, func() error {
		var got hooksv1.GeneratePatchesResponse
		err := s.Call(s.Context(), classes.GeneratePatches, request, &got)
		return errors.Join(err, cluster.Expect(got.Status == hooksv1.ResponseStatusSuccess && len(got.Items) == 1 &&
			got.Items[0].UID == request.Items[0].UID && string(got.Items[0].Patch) == want, "got %s %s", got.Message, got.Items))
	})
}

// fails waits for a message. No answer on the way may be a success.
func (s served) fails(request *hooksv1.GeneratePatchesRequest, message string) (whole string) {
	s.Helper()
	cluster.Eventually(s.T, func() error {
		var got hooksv1.GeneratePatchesResponse
		cluster.Must(s.T, s.Call(s.Context(), classes.GeneratePatches, request, &got))
		if whole = got.Message; got.Status != hooksv1.ResponseStatusFailure || len(got.Items) > 0 {
			s.Fatalf("the answer is %s with %d patches", got.Status, len(got.Items))
		}
		return cluster.Expect(strings.Contains(whole, message), "the message is %q", whole)
	})
	return whole
}

func (s served) variables(library string) (got hooksv1.DiscoverVariablesResponse) {
	s.Helper()
	cluster.Must(s.T, s.Call(s.Context(), classes.DiscoverVariables, &hooksv1.DiscoverVariablesRequest{CommonRequest: request(library).CommonRequest}, &got))
	return got
}
