package apply_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/test/cluster"
)

var api *cluster.Cluster

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{}, func(_ context.Context, c *cluster.Cluster) error { api = c; return nil })
}

// harness counts applies, and reads live where a controller would read its cache.
type harness struct {
	*testing.T
	apply.Applier
	recorder *events.FakeRecorder
	applies  int
	hidden   bool
}

func newHarness(t *testing.T) *harness {
	h := &harness{T: t, recorder: events.NewFakeRecorder(20)}
	h.Applier = apply.Applier{Live: api, Events: h.recorder, Client: interceptor.NewClient(api, interceptor.Funcs{
		Apply: func(ctx context.Context, c client.WithWatch, object runtime.ApplyConfiguration, options ...client.ApplyOption) error {
			h.applies++
			return c.Apply(ctx, object, options...)
		},
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
			if h.hidden {
				key.Name = "not-in-the-cache"
			}
			return c.Get(ctx, key, object, options...)
		},
	})}
	return h
}

// expect applies an object and checks the Event, which is "" where no request may be sent.
func (h *harness) expect(event string, want client.Object, options apply.Options) {
	h.Helper()
	before := h.applies
	_, changed, err := apply.Apply(h.Context(), h.Applier, want, options)
	cluster.Must(h, err)
	if changed != (event != "") || event == "" && h.applies != before {
		h.Fatalf("changed is %v after %d requests, want the Event %q", changed, h.applies-before, event)
	}
	if event != "" {
		if got := <-h.recorder.Events; !strings.Contains(got, event) {
			h.Fatalf("got the Event %q, want %s", got, event)
		}
	}
}

func (h *harness) tamper(object client.Object, patch string) {
	h.Helper()
	target, _ := object.DeepCopyObject().(client.Object)
	cluster.Must(h, api.Patch(h.Context(), target, client.RawPatch(types.StrategicMergePatchType, []byte(patch)), client.FieldOwner("someone")))
}

// deployment is written as people write it: with values that the server rewrites, drops or adds to.
func deployment(t *testing.T, name, env string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	cluster.Must(t, yaml.Unmarshal([]byte(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: `+name+`, namespace: default, finalizers: [example.com/keep]}
spec:
  selector: {matchLabels: {app: web}}
  strategy: {}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: false
      tolerations: [{key: a, operator: Exists}]
      containers:
      - {name: web, image: "web:1", args: [a, b], env: `+env+`, ports: [{containerPort: 80}], resources: {limits: {cpu: "0.5"}}}`), object))
	return object
}

func containers(t *testing.T, name string) []corev1.Container {
	t.Helper()
	var stored appsv1.Deployment
	cluster.Must(t, api.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: name}, &stored))
	return stored.Spec.Template.Spec.Containers
}

func TestDefaultsAndCanonicalFormsCauseNoSecondWrite(t *testing.T) {
	h, want := newHarness(t), deployment(t, "quiet", "[]")
	h.expect("DeploymentCreated", want, apply.Options{})
	h.expect("", want, apply.Options{})
}

func TestOwnFieldsAreRestoredAndOthersAreLeft(t *testing.T) {
	h, want := newHarness(t), deployment(t, "drift", "[{name: A, value: a}]")
	h.expect("DeploymentCreated", want, apply.Options{})
	for patch, event := range map[string]string{
		`"containers": [{"name": "web", "image": "web:2"}]`:                           "DeploymentUpdated",
		`"containers": [{"name": "web", "args": ["a", "b", "c"]}]`:                    "DeploymentUpdated",
		`"containers": [{"name": "web", "env": [{"name": "A", "$patch": "delete"}]}]`: "DeploymentUpdated",
		`"tolerations": null`: "DeploymentUpdated",
		`"hostNetwork": true`: "DeploymentUpdated",
		`"containers": [{"name": "web", "env": [{"name": "INJECTED", "value": "x"}]}]`: "",
		`"nodeName": "somewhere"`: "",
	} {
		h.tamper(want, `{"spec": {"template": {"spec": {`+patch+`}}}}`)
		h.expect(event, want, apply.Options{})
		h.expect("", want, apply.Options{})
	}
	if web := containers(t, "drift")[0]; web.Image != "web:1" || len(web.Args) != 2 || len(web.Env) != 2 {
		t.Fatalf("got %+v", web)
	}
}

func TestAFieldThatIsNoLongerWantedIsRemoved(t *testing.T) {
	h := newHarness(t)
	h.expect("DeploymentCreated", deployment(t, "shrinks", "[{name: A, value: a}]"), apply.Options{})
	h.expect("DeploymentUpdated", deployment(t, "shrinks", "[]"), apply.Options{})
	if env := containers(t, "shrinks")[0].Env; len(env) > 0 {
		t.Fatalf("got %v", env)
	}
}

func TestSomeoneElsesObjectIsRefusedEvenIfTheCacheHidesIt(t *testing.T) {
	h := newHarness(t)
	cluster.Must(t, api.Create(t.Context(), deployment(t, "theirs", "[]")))
	for _, h.hidden = range []bool{false, true} {
		if _, _, err := apply.Apply(t.Context(), h.Applier, deployment(t, "theirs", "[{name: A}]"), apply.Options{CachedByLabel: h.hidden}); !errors.Is(err, apply.ErrNotOwned) {
			t.Fatalf("hidden %v: got %v", h.hidden, err)
		}
	}
	if env := containers(t, "theirs")[0].Env; len(env) > 0 {
		t.Fatalf("it was written: %v", env)
	}
}

func TestAnObjectThatTheCacheHasYetToSeeIsAConflictAndIsNotWritten(t *testing.T) {
	h := newHarness(t)
	h.expect("DeploymentCreated", deployment(t, "unseen", "[]"), apply.Options{})
	h.hidden, h.Live = true, nil
	if _, _, err := apply.Apply(t.Context(), h.Applier, deployment(t, "unseen", "[{name: A}]"), apply.Options{}); !apierrors.IsConflict(err) {
		t.Fatalf("got %v", err)
	}
	if env := containers(t, "unseen")[0].Env; len(env) > 0 {
		t.Fatalf("it was written: %v", env)
	}
}

func TestInheritedFieldsCanBeRemoved(t *testing.T) {
	h := newHarness(t)
	cluster.Must(t, api.Create(t.Context(), deployment(t, "inherited", "[{name: OLD}]"), client.FieldOwner("incumbent")))
	options := apply.Options{Adopt: func(client.Object) bool { return true }, Inherit: []string{"incumbent"}}
	h.expect("DeploymentUpdated", deployment(t, "inherited", "[{name: NEW}]"), options)
	if env := containers(t, "inherited")[0].Env; len(env) != 1 || env[0].Name != "NEW" {
		t.Fatalf("got %v", env)
	}
}

func secret(name, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Data: map[string][]byte{"key": []byte(value)}}
}

func TestAnAdoptedObjectIsNotWrittenWhileItIsRight(t *testing.T) {
	h, options := newHarness(t), apply.Options{Adopt: func(client.Object) bool { return true }}
	cluster.Must(t, api.Create(t.Context(), secret("adopted", "a")))
	h.expect("", secret("adopted", "a"), options)
	h.expect("SecretUpdated", secret("adopted", "b"), options)
}

func TestASecretsAnnotationsSayNothingOfItsValues(t *testing.T) {
	h := newHarness(t)
	var annotations []map[string]string
	for _, value := range []string{"one", "two"} {
		stored, changed, err := apply.Apply(t.Context(), h.Applier, secret("hidden", value), apply.Options{})
		if err != nil || !changed || string(stored.Data["key"]) != value {
			t.Fatalf("got %v, %v, %v", stored, changed, err)
		}
		annotations = append(annotations, stored.Annotations)
	}
	if !maps.Equal(annotations[0], annotations[1]) {
		t.Fatalf("got %v", annotations)
	}
}

func TestAFailedWriteIsAnEvent(t *testing.T) {
	h := newHarness(t)
	if _, changed, err := apply.Apply(t.Context(), h.Applier, secret("Not A Name", "a"), apply.Options{OnlyFailures: true}); err == nil || changed {
		t.Fatalf("got %v, %v", changed, err)
	}
	if event := <-h.recorder.Events; !strings.HasPrefix(event, "Warning SecretCreateFailed") {
		t.Fatalf("got %q", event)
	}
}

func TestPruneDeletesOnlyWhatIsOwned(t *testing.T) {
	h, foreign := newHarness(t), secret("foreign", "a")
	cluster.Must(t, api.Create(t.Context(), foreign))
	owned, _, err := apply.Apply(t.Context(), h.Applier, secret("unwanted", "a"), apply.Options{})
	cluster.Must(t, err)
	candidates := []*corev1.Secret{foreign, owned}
	cluster.Must(t, apply.Prune(t.Context(), h.Applier, apply.Options{}, candidates...))
	gone := slices.DeleteFunc(candidates, func(s *corev1.Secret) bool { return api.Get(t.Context(), client.ObjectKeyFromObject(s), s) == nil })
	if len(gone) != 1 || gone[0].Name != "unwanted" {
		t.Fatalf("gone: %v", gone)
	}
}
