package mesh_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// decode reads the inside of a YAML flow mapping.
func decode[T any](text string) *T {
	var value T
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &value); err != nil {
		panic(fmt.Errorf("%s: %w", text, err))
	}
	return &value
}

func newMesh(name, spec string) *meshv1.Mesh {
	return decode[meshv1.Mesh]("metadata: {namespace: home, name: " + name + "}, spec: {" + spec + "}")
}

// mains is the labels of an object that belongs to the Mesh main.
const mains = meshv1.OwnerNamespaceLabel + ": home, " + meshv1.OwnerNameLabel + ": main"

// worldOf returns a cluster that serves every kind and has some objects. Its Meshes are as old as their order says.
func worldOf(objects ...mesh.Object) *mesh.World {
	w := &mesh.World{Allowed: sets.New("home"), Namespaces: map[string]*corev1.Namespace{}, Served: sets.New(
		"Namespace", "OperatorGroup", "Subscription", "ServiceMeshControlPlane", "ServiceMeshMemberRoll", "ConfigMap", "ServiceMeshPeer",
		"ExportedServiceSet", "ImportedServiceSet", "Istio", "IstioCNI", "ServiceAccount", "Role", "RoleBinding", "Service", "Deployment")}
	for i, object := range objects {
		switch object := object.(type) {
		case *meshv1.Mesh:
			object.CreationTimestamp = metav1.NewTime(time.Unix(int64(i), 0))
			w.Meshes = append(w.Meshes, object)
		case *corev1.Namespace:
			w.Namespaces[object.Name] = object
		case *corev1.ConfigMap:
			w.ConfigMaps = append(w.ConfigMaps, object)
		case *olmv1.OperatorGroup:
			w.Groups = append(w.Groups, object)
		case *olm.Subscription:
			w.Subscriptions = append(w.Subscriptions, object)
		case *olm.InstallPlan:
			w.InstallPlans = append(w.InstallPlans, object)
		case *olm.ClusterServiceVersion:
			w.CSVs = append(w.CSVs, object)
		case *maistra.ServiceMeshControlPlane:
			w.SMCPs = append(w.SMCPs, object)
		case *maistra.ServiceMeshMemberRoll:
			w.Rolls = append(w.Rolls, object)
		case *sail.Istio:
			w.Istios = append(w.Istios, object)
		case *metav1.PartialObjectMetadata:
			w.Operators = append(w.Operators, object)
		case *sail.IstioCNI:
			w.CNIs = append(w.CNIs, object)
		}
		if mesh.OwnerOf(object).Name == "main" {
			w.Owned = append(w.Owned, object)
		}
	}
	return w
}

// decide plans the Mesh main, which is younger than any among the objects.
func decide(spec string, objects ...mesh.Object) *mesh.Plan {
	m := newMesh("main", spec)
	return mesh.Decide(m, worldOf(append(objects, m)...))
}

func describe(objects []mesh.Object) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = mesh.Describe(object)
	}
	return strings.Join(names, ", ")
}

func all[T mesh.Object](plan *mesh.Plan) []T {
	var found []T
	for _, object := range plan.Objects() {
		if typed, ok := object.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func stateOf(plan *mesh.Plan, condition string) mesh.State {
	if i := slices.IndexFunc(plan.Stages, func(stage mesh.Stage) bool { return stage.Condition == condition }); i >= 0 {
		return plan.Stages[i].State()
	}
	return mesh.State{}
}

// wantJSON compares a value with the inside of a YAML flow mapping.
func wantJSON[T any](t *testing.T, got T, want string) {
	t.Helper()
	if got, want := string(jsondoc.Encode(jsondoc.Tree(got))), string(jsondoc.Encode(decode[map[string]any](want))); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func wantText(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("got %q, want it to have %q", got, part)
	}
}

func wantEqual(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
