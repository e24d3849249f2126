package mesh_test

import (
	"bytes"
	"flag"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

func TestMain(m *testing.M) {
	utilruntime.Must(flag.Set("rapid.seed", "1"))
	utilruntime.Must(flag.Set("rapid.nofailfile", "true"))
	m.Run()
}

// crowds draws Meshes that want the same few namespaces and names.
func crowds(t *rapid.T) []mesh.Object {
	namespace, name := rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"}), rapid.SampledFrom([]string{"p", "q", "r", "s"})
	var meshes []mesh.Object
	for _, own := range rapid.SliceOfNDistinct(name, 1, 4, rapid.ID).Draw(t, "names") {
		m := newMesh(own, "")
		m.Spec.MeshMemberRoll = rapid.SliceOfN(namespace, 0, 4).Draw(t, "members")
		m.Spec.ControlPlane = meshv1.ControlPlane{
			Namespace: namespace.Draw(t, "namespace"), Revision: name.Draw(t, "revision"), Peers: []meshv1.Peer{{Name: name.Draw(t, "peer")}},
			Version: rapid.SampledFrom([]string{"", "v2.5", "v1.30.3"}).Draw(t, "version"),
		}
		meshes = append(meshes, m)
	}
	return meshes
}

func TestNoNamespaceOrObjectIsEverPlannedForTwoMeshes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := worldOf(crowds(t)...)
		w.Preview = true
		holders := map[string]string{}
		for _, m := range w.Meshes {
			for _, object := range mesh.Decide(m, w).Objects() {
				var claims []string
				switch object := object.(type) {
				case *maistra.ServiceMeshMemberRoll:
					claims = object.Spec.Members
				case *smcp:
					claims = []string{object.Namespace}
				case *corev1.Namespace:
					claims = []string{object.Name}
				case *sail.IstioCNI:
				default:
					claims = []string{mesh.Describe(object)}
				}
				for _, claim := range claims {
					if other := holders[claim]; other != "" && other != m.Name && claim != sail.CNINamespace {
						t.Fatalf("%s is planned for %s and %s", claim, other, m.Name)
					}
					holders[claim] = m.Name
				}
			}
		}
	})
}

func TestAPlanDependsOnNoOrderAndChangesNoInput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := worldOf(crowds(t)...)
		before, shuffled := jsondoc.Encode(w.Meshes), worldOf()
		for _, m := range rapid.Permutation(w.Meshes).Draw(t, "order") {
			m = m.DeepCopy()
			slices.Reverse(m.Spec.MeshMemberRoll)
			shuffled.Meshes = append(shuffled.Meshes, m)
		}
		for _, m := range w.Meshes {
			if a, b := jsondoc.Encode(mesh.Decide(m, w)), jsondoc.Encode(mesh.Decide(m, shuffled)); !bytes.Equal(a, b) {
				t.Fatalf("the plans differ:\n%s\n%s", a, b)
			}
		}
		if !bytes.Equal(before, jsondoc.Encode(w.Meshes)) {
			t.Fatal("a Mesh was changed")
		}
	})
}

func TestAnySpecGetsAStatusThatTheServerWouldTake(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newMesh("main", "")
		if m.Spec = rapid.Make[meshv1.MeshSpec]().Draw(t, "spec"); rapid.Bool().Draw(t, "only the peers are odd") {
			peers := m.Spec.ControlPlane.Peers
			m.Spec = meshv1.MeshSpec{ControlPlane: meshv1.ControlPlane{Namespace: "system", Peers: peers[:min(len(peers), mesh.MaxPeers)]}}
		}
		plan := mesh.Decide(m, worldOf(m))
		plan.Report(m, metav1.Now())
		if problems := metavalidation.ValidateConditions(m.Status.Conditions, nil); len(problems) > 0 {
			t.Fatal(problems)
		}
		if plan.Findings.Refused() == (len(plan.Objects()) > 0) {
			t.Fatalf("the findings are %q, and the objects %q", plan.Findings, describe(plan.Objects()))
		}
	})
}
