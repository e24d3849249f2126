package topology_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/topology/library"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
)

const (
	addOne   = `{op: add, path: /spec/template/spec/x, value: 1}`
	addedOne = `[{"op":"add","path":"/spec/template/spec/x","value":1}]`
)

func awaitReady(t *testing.T, stored *topologyv1.PatchLibrary, status metav1.ConditionStatus, reason, message string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		err := get(t, stored)
		got := meta.FindStatusCondition(stored.Status.Conditions, topologyv1.ReadyCondition)
		return errors.Join(err, cluster.Expect(got != nil && got.Status == status && got.Reason == reason && strings.Contains(got.Message, message) &&
			stored.Status.ObservedGeneration == stored.Generation, "Ready is %v", got))
	})
}

func TestReadySaysWhatIsWrongAndARestartWritesNothing(t *testing.T) {
	s := serve(t)
	awaitReady(t, createLibrary(t, "valid", addOne), metav1.ConditionTrue, "Valid", "")
	awaitReady(t, createLibrary(t, "unparsed", rendered("{{ if }}")), metav1.ConditionFalse, "InvalidTemplate", "jsonPatches[0].valueFrom.template")
	awaitReady(t, createLibrary(t, "undeclared", rendered("{{ .colour }}")), metav1.ConditionFalse, "UndeclaredVariable", "colour")
	awaitReady(t, createLibrary(t, "random", rendered("{{ randInt 1 9 }}")), metav1.ConditionFalse, "UnstableOutput", "randInt")
	s.Settle()
	if writes := s.Restart().Writes(); len(writes) > 0 {
		t.Errorf("a restart wrote:%s", writes)
	}
	s.Caller = connect(t)
	s.patches(request("valid"), addedOne)
	if requests := s.Take(); len(requests) > 0 {
		t.Errorf("serving a request made its own:%s", requests)
	}
}

func TestNoPartOfASpecCanChange(t *testing.T) {
	frozen := createLibrary(t, "frozen", `{op: add, path: /spec/template/spec/x, value: {deep: [1]}}`)
	for _, change := range []string{
		`"op": "replace", "path": "/spec/patches/0/name", "value": "other"`,
		`"op": "replace", "path": "/spec/patches/0/definitions/0/jsonPatches/0/value/deep/0", "value": 2`,
		`"op": "replace", "path": "/spec/variables/0/schema/openAPIV3Schema/properties/cores/type", "value": "string"`,
		`"op": "remove", "path": "/spec/variables"`,
	} {
		if err := api.Patch(t.Context(), frozen, client.RawPatch(types.JSONPatchType, []byte("[{"+change+"}]"))); err == nil || !strings.Contains(err.Error(), "new name") {
			t.Errorf("%s: got %v", change, err)
		}
	}
	frozen.Labels = map[string]string{"team": "platform"}
	cluster.Must(t, api.Update(t.Context(), frozen))
}

// Other output would replace machines, and Cluster API would go on with the old variables for ten minutes.
func TestANameThatAClassUsesKeepsItsMeaning(t *testing.T) {
	s := serve(t)
	class := &capiv1.ClusterClass{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "user"}}
	cluster.Must(t, yaml.UnmarshalStrict([]byte(`{infrastructure: &any {templateRef: {apiVersion: p.io/v1, kind: Template, name: t}}, controlPlane: *any,
		patches: [{name: p, external: {generatePatchesExtension: generate-patches.keelson, settings: {library: pinned}}}]}`), &class.Spec))
	cluster.Must(t, api.Create(t.Context(), class))
	stored := createLibrary(t, "pinned", rendered("{{ if }}"))
	awaitReady(t, stored, metav1.ConditionFalse, "InvalidTemplate", "")
	original := stored.DeepCopy()
	replace := func(change func(*topologyv1.PatchLibrarySpec), status metav1.ConditionStatus, reason string) {
		t.Helper()
		cluster.Must(t, api.Delete(t.Context(), stored))
		stored = &topologyv1.PatchLibrary{ObjectMeta: metav1.ObjectMeta{Name: stored.Name}, Spec: *original.Spec.DeepCopy()}
		stored.Spec.Patches[0].Definitions[0].JSONPatches[0].ValueFrom.Template = "1"
		change(&stored.Spec)
		cluster.Must(t, api.Create(t.Context(), stored))
		awaitReady(t, stored, status, reason, "")
	}
	// One that was never served can be mended.
	replace(func(*topologyv1.PatchLibrarySpec) {}, metav1.ConditionTrue, "Valid")
	cluster.Eventually(t, func() error {
		registered := config()
		return errors.Join(get(t, registered), cluster.Expect(len(library.PinsOf(registered)) == 1, "nothing is pinned"))
	})
	s.Settle()
	s.Restart()

	replace(func(spec *topologyv1.PatchLibrarySpec) { spec.Variables[0].Name = "other" }, metav1.ConditionFalse, "NameReused")
	if got := s.variables("pinned"); got.Status != hooksv1.ResponseStatusFailure || len(got.Variables) > 0 {
		t.Errorf("got %+v", got)
	}
	replace(func(*topologyv1.PatchLibrarySpec) {}, metav1.ConditionTrue, "Valid")
	s.patches(request("pinned"), addedOne)
	replace(func(spec *topologyv1.PatchLibrarySpec) {
		spec.Patches[0].Definitions[0].JSONPatches[0].ValueFrom.Template = "2"
	}, metav1.ConditionFalse, "NameReused")
	s.fails(request("pinned"), "earlier library")

	cluster.Must(t, api.Delete(t.Context(), class))
	awaitReady(t, stored, metav1.ConditionTrue, "Valid", "")
	s.patches(request("pinned"), strings.Replace(addedOne, "1", "2", 1))
}

func TestALibrarysVariablesAndPatchesAreServed(t *testing.T) {
	s := serve(t)
	createLibrary(t, "lists", `{op: append, path: /spec/template/spec/list, value: [b, c]}, {op: append, path: /spec/template/spec/new, value: [d]}`)
	s.patches(request("lists"), `[{"op":"add","path":"/spec/template/spec/list/-","value":"b"},{"op":"add","path":"/spec/template/spec/list/-","value":"c"},`+
		`{"op":"add","path":"/spec/template/spec/new","value":["d"]}]`)
	if got := s.variables("lists"); got.Status != hooksv1.ResponseStatusSuccess || len(got.Variables) != 1 || got.Variables[0].Schema.OpenAPIV3Schema.Properties["cores"].Type != "integer" {
		t.Errorf("got %+v", got)
	}
}

func TestAMissingOrInvalidLibraryIsAFailure(t *testing.T) {
	s := serve(t)
	s.fails(request(""), "external.settings.library")
	s.fails(request("absent"), `PatchLibrary "absent" does not exist`)
	broken := createLibrary(t, "renewed", rendered("{{ if }}"))
	s.fails(request("renewed"), `PatchLibrary "renewed" is invalid`)
	for _, name := range []string{"absent", "renewed"} {
		if got := s.variables(name); got.Status != hooksv1.ResponseStatusFailure || !strings.Contains(got.Message, name) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
	cluster.Must(t, api.Delete(t.Context(), broken))
	createLibrary(t, "renewed", addOne)
	s.patches(request("renewed"), addedOne)
}

func TestAFailuresMessageIsTheSameInAnyOrder(t *testing.T) {
	s := serve(t)
	createLibrary(t, "stale", addOne)
	moved := classes.Request("stale", []hooksv1.GeneratePatchesRequestItem{worker("web", "p.io/v2"), worker("batch", "p.io/v2"), worker("fine", "p.io/v1")})
	first := s.fails(moved, "selects apiVersion p.io/v1, but the template is p.io/v2")
	slices.Reverse(moved.Items)
	for i := range moved.Items {
		moved.Items[i].UID, moved.Items[i].HolderReference.Name = moved.Items[i].UID+"-new", "generated"
	}
	if second := s.fails(moved, ""); second != first {
		t.Errorf("the message was %q, and is %q", first, second)
	}
	moved.Items[0].Object.Raw = []byte(`"text"`)
	s.fails(moved, "no Kubernetes object")
}

func TestRunawayTemplatesStopNothingElse(t *testing.T) {
	s := serve(t)
	createLibrary(t, "runaway", rendered("{{ range 1000000000000 }}{{ end }}"))
	s.fails(request("runaway"), "loops too long")
	var calls sync.WaitGroup
	defer calls.Wait()
	for range 8 {
		calls.Go(func() {
			var got hooksv1.GeneratePatchesResponse
			if err := s.Call(t.Context(), classes.GeneratePatches, request("runaway"), &got); err != nil || got.Status != hooksv1.ResponseStatusFailure {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
	awaitReady(t, createLibrary(t, "sound", addOne), metav1.ConditionTrue, "Valid", "")
	s.patches(request("sound"), addedOne)
}
