//go:build e2e

// Package topology_test has Cluster API's real manager and webhooks call the real binary.
package topology_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/topology/capi"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
)

var api *cluster.Cluster

func TestMain(m *testing.M) {
	options := classes.ExampleOptions()
	options.Bundled = true
	cluster.Main(m, options, func(_ context.Context, c *cluster.Cluster) error {
		api = c
		capi.EnableFeatures()
		return c.ServeClusterAPIWebhooks()
	})
}

type world struct {
	*testing.T
	binary, example, address string
	caller                   classes.Identity
	keelson                  *cluster.Process
	cluster                  *capiv1.Cluster
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

func (w *world) await(object client.Object, condition string) {
	w.Helper()
	cluster.Eventually(w, func() error { return classes.HasCondition(w.Context(), api, object, condition) })
}

func (w *world) create(file string) {
	w.Helper()
	cluster.Must(w, classes.Create(w.Context(), api, filepath.Join(w.example, file)))
}

func (w *world) startKeelson() {
	var err error
	w.keelson, err = api.RunKeelson(w.binary, append(classes.Flags(w.address), "--extension-client-ca-file="+w.caller.CertFile)...)
	cluster.Must(w, err)
}

// pass changes the Cluster in a way that no patch reads, and waits for Cluster API to have reconciled that.
func (w *world) pass(replicas string, status metav1.ConditionStatus, message string) {
	w.Helper()
	change := `[{"op": "replace", "path": "/spec/topology/workers/machineDeployments/0/replicas", "value": ` + replicas + `}]`
	cluster.Eventually(w, func() error {
		return api.Patch(w.Context(), w.cluster, client.RawPatch(types.JSONPatchType, []byte(change)))
	})
	cluster.Eventually(w, func() error {
		err := api.Get(w.Context(), client.ObjectKeyFromObject(w.cluster), w.cluster)
		got := meta.FindStatusCondition(w.cluster.Status.Conditions, capiv1.ClusterTopologyReconciledCondition)
		return errors.Join(err, cluster.Expect(got != nil && got.ObservedGeneration == w.cluster.Generation && got.Status == status && strings.Contains(got.Message, message), "the condition is %v", got))
	})
}

// generations identifies the specs of what was made from the predicted templates. Cluster API replaces a template to change it.
func (w *world) generations(rendered string) map[types.UID]int64 {
	w.Helper()
	created, err := classes.Created(w.Context(), api, rendered)
	cluster.Must(w, err)
	generations := map[types.UID]int64{}
	for _, object := range created {
		generations[object.GetUID()] = object.GetGeneration()
	}
	return generations
}

func TestClusterAPICreatesWhatRenderPredictsAndKeepsIt(t *testing.T) {
	binary, errBinary := cluster.Binary()
	example, errExample := classes.Example()
	address, errAddress := classes.FreeAddress(t.Context())
	caller, errCaller := classes.NewIdentity(t.TempDir())
	cluster.Must(t, errors.Join(errBinary, errExample, errAddress, errCaller))
	w := &world{T: t, binary: binary, example: example, address: address, caller: caller, cluster: &capiv1.Cluster{ObjectMeta: named("pier-one")}}
	render := exec.CommandContext(t.Context(), binary, "render", "-f", example)
	render.Stderr = os.Stderr
	output, err := render.Output()
	cluster.Must(t, err)
	rendered := string(output)
	if !strings.Contains(rendered, "max-pods") {
		t.Fatalf("the preview lacks the library's work:\n%s", rendered)
	}

	w.startKeelson()
	manager, err := api.RunClusterAPI(classes.FeatureGates, "--runtime-extension-client-cert-file="+caller.CertFile, "--runtime-extension-client-key-file="+caller.KeyFile)
	cluster.Must(t, err)
	t.Cleanup(func() {
		if log := manager.Log(); t.Failed() {
			t.Logf("Keelson:\n%s\nCluster API:\n%s", w.keelson.Log(), log[max(0, len(log)-6000):])
		}
	})
	w.create("library.yaml")
	library := &topologyv1.PatchLibrary{ObjectMeta: named("baseline-v1")}
	w.await(library, topologyv1.ReadyCondition)
	w.await(&runtimev1.ExtensionConfig{ObjectMeta: named(topologyv1.ExtensionName)}, runtimev1.ExtensionConfigDiscoveredCondition)
	w.create("class.yaml")
	w.await(&capiv1.ClusterClass{ObjectMeta: named("harbour")}, capiv1.ClusterClassVariablesReadyCondition)
	w.create("cluster.yaml")
	w.await(w.cluster, capiv1.ClusterTopologyReconciledCondition)
	first := w.generations(rendered)
	if len(first) != 7 {
		t.Fatalf("%d objects were made from the 7 uses of templates", len(first))
	}
	unchanged := func(after string) {
		t.Helper()
		if now := w.generations(rendered); !maps.Equal(now, first) {
			t.Fatalf("after %s the objects are %v, and were %v", after, now, first)
		}
	}

	w.pass("3", metav1.ConditionTrue, "")
	unchanged("a second pass")

	w.keelson.Stop()
	w.pass("4", metav1.ConditionFalse, "generate-patches.keelson")
	unchanged("a pass with Keelson down")

	cluster.Must(t, api.Delete(t.Context(), library))
	w.startKeelson()
	cluster.Eventually(t, func() error {
		_, err := classes.Connect(t.Context(), api, caller)
		return err
	})
	w.pass("5", metav1.ConditionFalse, `PatchLibrary "baseline-v1" does not exist`)
	unchanged("a pass with the library gone")

	w.create("library.yaml")
	w.pass("6", metav1.ConditionTrue, "")
	unchanged("the library's return")
}
