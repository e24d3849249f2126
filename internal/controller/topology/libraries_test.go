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
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
)

const (
	addOne   = `{op: add, path: /spec/template/spec/x, value: 1}`
	addedOne = `[{"op":"add","path":"/spec/template/spec/x","value":1}]`
)

func awaitReady(t *testing.T, library *topologyv1.PatchLibrary, status metav1.ConditionStatus, reason, message string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		err := get(t, library)
		got := meta.FindStatusCondition(library.Status.Conditions, topologyv1.ReadyCondition)
		return errors.Join(err, cluster.Expect(got != nil && got.Status == status && got.Reason == reason && strings.Contains(got.Message, message) &&
			library.Status.ObservedGeneration == library.Generation, "Ready is %v", got))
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
	library := createLibrary(t, "frozen", `{op: add, path: /spec/template/spec/x, value: {deep: [1]}}`)
	for _, change := range []string{
		`"op": "replace", "path": "/spec/patches/0/name", "value": "other"`,
		`"op": "replace", "path": "/spec/patches/0/definitions/0/jsonPatches/0/value/deep/0", "value": 2`,
		`"op": "replace", "path": "/spec/variables/0/schema/openAPIV3Schema/properties/cores/type", "value": "string"`,
		`"op": "remove", "path": "/spec/variables"`,
	} {
		if err := api.Patch(t.Context(), library, client.RawPatch(types.JSONPatchType, []byte("[{"+change+"}]"))); err == nil || !strings.Contains(err.Error(), "new name") {
			t.Errorf("%s: got %v", change, err)
		}
	}
	library.Labels = map[string]string{"team": "platform"}
	cluster.Must(t, api.Update(t.Context(), library))
}

func TestALibrarysVariablesAndPatchesAreServed(t *testing.T) {
	s := serve(t)
	createLibrary(t, "lists", `{op: append, path: /spec/template/spec/list, value: [b, c]}, {op: append, path: /spec/template/spec/new, value: [d]}`)
	s.patches(request("lists"), `[{"op":"add","path":"/spec/template/spec/list/-","value":"b"},{"op":"add","path":"/spec/template/spec/list/-","value":"c"},`+
		`{"op":"add","path":"/spec/template/spec/new","value":["d"]}]`)
	var got hooksv1.DiscoverVariablesResponse
	cluster.Must(t, s.Call(t.Context(), classes.DiscoverVariables, &hooksv1.DiscoverVariablesRequest{CommonRequest: request("lists").CommonRequest}, &got))
	if got.Status != hooksv1.ResponseStatusSuccess || len(got.Variables) != 1 || got.Variables[0].Schema.OpenAPIV3Schema.Properties["cores"].Type != "integer" {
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
		var got hooksv1.DiscoverVariablesResponse
		cluster.Must(t, s.Call(t.Context(), classes.DiscoverVariables, &hooksv1.DiscoverVariablesRequest{CommonRequest: request(name).CommonRequest}, &got))
		if got.Status != hooksv1.ResponseStatusFailure || !strings.Contains(got.Message, name) {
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
