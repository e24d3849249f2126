package apiserver_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/apply"
	controller "github.com/keelson-operator/keelson/internal/controller/apiserver"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
)

var (
	plane controlplane.Plane
	// keelson has only the generated role.
	keelson cluster.User

	deploymentKey = apiserver.Own(apiserver.DeploymentName)
	operatorKey   = client.ObjectKey{Name: apiserver.Namespace}
	versionKey    = client.ObjectKey{Name: apiserver.ClusterVersionName}
	upstreamKey   = client.ObjectKeyFromObject(controlplane.Upstream(0))
)

func TestMain(m *testing.M) {
	cluster.Main(m, controlplane.Options(), func(ctx context.Context, c *cluster.Cluster) (err error) {
		plane = controlplane.Plane{Cluster: c}
		if keelson, err = c.AddUser(cluster.OperatorUser); err != nil {
			return err
		}
		var role rbacv1.ClusterRole
		text, err := os.ReadFile(filepath.FromSlash("../../../config/rbac/roles/apiserver.yaml"))
		if err = errors.Join(err, yaml.Unmarshal(text, &role)); err != nil {
			return err
		}
		return plane.Add(ctx, &role, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: role.Name},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: cluster.OperatorUser}},
		})
	})
}

// world is one test's cluster. Every name is fixed, so tests take turns, and each leaves nothing behind.
type world struct {
	*testing.T
	*cluster.Operator
}

func newWorld(t *testing.T) *world {
	t.Cleanup(func() { cluster.Must(t, wipe(context.WithoutCancel(t.Context()))) })
	w := &world{T: t}
	w.add(append(controlplane.Objects(), controlplane.ServingCert())...)
	return w
}

// serving is a world in which Keelson has installed the server, and all its pods are ready.
func serving(t *testing.T, objects ...client.Object) *world {
	w := newWorld(t)
	w.add(objects...)
	w.start()
	w.finishRollout()
	return w
}

func wipe(ctx context.Context) (err error) {
	singles := append(controlplane.Objects(), controlplane.Bootstrapped(), &configv1.ClusterOperator{ObjectMeta: controlplane.Meta(operatorKey)},
		&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: apiserver.BindingName}}, controlplane.EncryptionKeys(""),
		&corev1.Service{ObjectMeta: controlplane.Meta(apiserver.Own(apiserver.ServiceName))}, &coordinationv1.Lease{ObjectMeta: controlplane.Meta(apiserver.UpstreamLease)})
	for _, object := range singles {
		err = errors.Join(err, client.IgnoreNotFound(plane.Delete(ctx, object)))
	}
	for _, kind := range []client.Object{
		&corev1.ConfigMap{}, &corev1.Secret{}, &corev1.ServiceAccount{}, &appsv1.Deployment{}, &policyv1.PodDisruptionBudget{}, &networkingv1.NetworkPolicy{},
	} {
		err = errors.Join(err, plane.DeleteAllOf(ctx, kind, client.InNamespace(apiserver.Namespace)))
	}
	return errors.Join(err, plane.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace(apiserver.ConfigNamespace)),
		plane.DeleteAllOf(ctx, &apiregistrationv1.APIService{}, client.MatchingLabels{apply.ManagedByLabel: apply.ManagedByValue}))
}

func (w *world) start() {
	w.Operator = plane.StartOperator(w.T, manager.Options{Controllers: []manager.Controller{&controller.Controller{}}}, keelson)
}

func (w *world) must(err error) {
	w.Helper()
	cluster.Must(w.T, err)
}

func (w *world) expect(holds bool, format string, args ...any) {
	w.Helper()
	w.must(cluster.Expect(holds, format, args...))
}

func (w *world) eventually(check func() error) {
	w.Helper()
	cluster.Eventually(w.T, check)
}

func (w *world) add(objects ...client.Object) {
	w.Helper()
	w.must(plane.Add(w.Context(), objects...))
}

func (w *world) remove(objects ...client.Object) {
	w.Helper()
	for _, object := range objects {
		w.must(plane.Delete(w.Context(), object))
	}
}

// awaits waits for a condition of the OpenShiftAPIServer.
func (w *world) awaits(conditionType, state string, texts ...string) {
	w.Helper()
	w.eventually(func() error { return plane.Says(w.Context(), conditionType, state, texts...) })
}

type pointer[T any] interface {
	*T
	client.Object
}

// until waits for an object to exist and pass a check, and returns it.
func until[T any, P pointer[T]](w *world, key client.ObjectKey, holds func(P) bool) (object P) {
	w.Helper()
	w.eventually(func() error {
		object = new(T)
		if err := plane.Get(w.Context(), key, object); err != nil {
			return err
		}
		return cluster.Expect(holds(object), "%T %s is not as expected: %+v", object, key, object)
	})
	return object
}

func get[T any, P pointer[T]](w *world, key client.ObjectKey) P {
	w.Helper()
	return until(w, key, func(P) bool { return true })
}

func gone[T any, P pointer[T]](w *world, key client.ObjectKey) {
	w.Helper()
	w.eventually(func() error {
		return cluster.Expect(apierrors.IsNotFound(plane.Get(w.Context(), key, P(new(T)))), "%s exists", key)
	})
}

func edit[T any, P pointer[T]](w *world, key client.ObjectKey, change func(P)) {
	w.Helper()
	object := P(new(T))
	w.must(plane.Edit(w.Context(), key, object, func() { change(object) }))
}

func editStatus[T any, P pointer[T]](w *world, key client.ObjectKey, change func(P)) {
	w.Helper()
	object := P(new(T))
	w.must(plane.EditStatus(w.Context(), key, object, func() { change(object) }))
}

func (w *world) editSpec(change func(*operatorv1.OperatorSpec)) {
	w.Helper()
	edit(w, controlplane.Cluster, func(o *operatorv1.OpenShiftAPIServer) { change(&o.Spec.OperatorSpec) })
}

func (w *world) deployment() *appsv1.Deployment {
	w.Helper()
	return get[appsv1.Deployment](w, deploymentKey)
}

// finishRollout writes the status that the Deployment controller would.
func (w *world) finishRollout() {
	w.Helper()
	w.deployment()
	editStatus(w, deploymentKey, func(d *appsv1.Deployment) {
		all := *d.Spec.Replicas
		d.Status = appsv1.DeploymentStatus{
			ObservedGeneration: d.Generation, Replicas: all, UpdatedReplicas: all, ReadyReplicas: all, AvailableReplicas: all,
			Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"}},
		}
	})
	w.awaits(health.DeploymentProgressing, "False/AsExpected")
	w.eventually(func() error { return plane.Reports(w.Context(), controlplane.Version) })
}

// undisturbed returns a check that the pods and their config are as they are now, and reported available.
func (w *world) undisturbed() func() {
	state := func() [2]any {
		return [2]any{w.deployment().Generation, get[corev1.ConfigMap](w, apiserver.Own(apiserver.ConfigName)).ResourceVersion}
	}
	before := state()
	return func() {
		w.Helper()
		w.expect(state() == before, "the Deployment or its config was written")
		w.must(plane.Says(w.Context(), health.DeploymentAvailable, "True/AsExpected"))
	}
}

// failing answers some requests with an error, until the returned function is called.
func (w *world) failing(matches func(cluster.Request) bool) (mend func()) {
	w.Intercept(func(r cluster.Request) *http.Response {
		if matches(r) {
			return cluster.Answer(http.StatusInternalServerError)
		}
		return nil
	})
	return func() { w.Intercept(nil) }
}
