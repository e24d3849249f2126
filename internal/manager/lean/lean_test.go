package lean_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/keelson-operator/keelson/internal/manager/lean"
)

func through(t *testing.T, contentType, body string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	c, err := rest.HTTPClientFor(lean.Config(&rest.Config{}))
	if err != nil {
		t.Fatal(err)
	}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL, nil)
	response, err := c.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(read)
}

const (
	managed = `[{"manager":"a ] \" }","fieldsV1":{"f:spec":{}}}]`
	// machine has look-alikes in an annotation and in its providerSpec.
	machine = `{"apiVersion":"v1","metadata":{"annotations":{"note":"\"managedFields\":[1]"},"managedFields":FIELDS,"name":"a"},` +
		`"spec":{"providerSpec":{"value":{"metadata":{"managedFields":[2]}}}}}`
)

func TestOnlyAnObjectsOwnManagedFieldsAreDropped(t *testing.T) {
	event := `{"type":"ADDED","object":` + machine + "}\n"
	for name, shape := range map[string]string{
		"an object":             machine + "\n",
		"one with no line end":  machine,
		"watch events":          event + `{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"7"}}}` + "\n" + event,
		"a list":                `{"items":[` + machine + `,{"metadata":{}},` + machine + `],"metadata":{"continue":"x"}}`,
		"metadata before items": `{"metadata":{"continue":"x"},"items":[` + machine + `]}`,
		"a long list":           `{"items":[` + strings.Repeat(machine+",", 2000) + machine + `]}`,
		"a failure":             `{"kind":"Status","metadata":{},"message":"metadata.managedFields is wrong"}`,
		"nothing":               "",
	} {
		if got, want := through(t, "application/json", strings.ReplaceAll(shape, "FIELDS", managed)), strings.ReplaceAll(shape, "FIELDS", "null"); got != want {
			t.Errorf("%s:\n got %.300s\nwant %.300s", name, got, want)
		}
	}
}

func TestOtherEncodingsPassUnchanged(t *testing.T) {
	compact := strings.ReplaceAll(machine, "FIELDS", managed)
	indented, _ := json.MarshalIndent(json.RawMessage(`{"items":[`+compact+`]}`), "", "  ")
	for contentType, body := range map[string]string{"application/vnd.kubernetes.protobuf": compact, "application/json": string(indented)} {
		if got := through(t, contentType, body); got != body {
			t.Errorf("%s became %s", contentType, got)
		}
	}
}

func TestAResponseThatWasCutOffStaysInvalid(t *testing.T) {
	whole := strings.ReplaceAll(machine, "FIELDS", managed)
	for length := 1; length < len(whole); length++ {
		if got := through(t, "application/json", whole[:length]); json.Valid([]byte(got)) {
			t.Fatalf("%s became %s", whole[:length], got)
		}
	}
}

func TestEqualValuesAreSharedAndNoneChanges(t *testing.T) {
	worker := func(name string) *mapiv1.Machine {
		return &mapiv1.Machine{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"zone": strings.Clone("north"), "name": name}, CreationTimestamp: metav1.Unix(1, 0)},
			Spec:       mapiv1.MachineSpec{ProviderSpec: mapiv1.ProviderSpec{Value: &runtime.RawExtension{Raw: []byte(`{"size": 1}`)}}},
		}
	}
	// Two values may fall into one slot, which costs memory and nothing else. So most must be shared, not all.
	var texts, documents int
	previous := worker("first")
	for name := range strings.FieldsSeq("a b c d e f g h") {
		next := worker(name)
		if _, err := lean.Share(next); err != nil || !reflect.DeepEqual(next, worker(name)) {
			t.Fatalf("got %+v, %v", next, err)
		}
		if unsafe.StringData(next.Labels["zone"]) == unsafe.StringData(previous.Labels["zone"]) {
			texts++
		}
		if &next.Spec.ProviderSpec.Value.Raw[0] == &previous.Spec.ProviderSpec.Value.Raw[0] {
			documents++
		}
		previous = next
	}
	if texts < 4 || documents != 7 {
		t.Errorf("%d labels and %d providerSpecs of 7 are shared", texts, documents)
	}
}
