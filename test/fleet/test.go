package fleet

import (
	"reflect"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/test/cluster"
)

// Settings are Keelson's for this fleet.
func (f Fleet) Settings() manager.Settings {
	return manager.Settings{Namespace: f.CAPI, MAPINamespace: f.MAPI, CAPINamespace: f.CAPI, OperatorNamespace: f.CAPI + "-operator"}
}

func named[T client.Object](object T, namespace, name string) T {
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// MAPIMachine returns an empty object with a name, as do the methods after it.
func (f Fleet) MAPIMachine(name string) *mapiv1.Machine {
	return named(&mapiv1.Machine{}, f.MAPI, name)
}

// MAPISet names a MAPI set.
func (f Fleet) MAPISet(name string) *mapiv1.MachineSet {
	return named(&mapiv1.MachineSet{}, f.MAPI, name)
}

// CAPIMachine names a CAPI Machine.
func (f Fleet) CAPIMachine(name string) *capiv1.Machine {
	return named(&capiv1.Machine{}, f.CAPI, name)
}

// CAPISet names a CAPI set.
func (f Fleet) CAPISet(name string) *capiv1.MachineSet {
	return named(&capiv1.MachineSet{}, f.CAPI, name)
}

// InfraMachine names an AWSMachine.
func (f Fleet) InfraMachine(name string) infra.Object {
	return named(Kinds.Machine.New(), f.CAPI, name)
}

// Template names an AWSMachineTemplate.
func (f Fleet) Template(name string) infra.Object { return named(Kinds.Template.New(), f.CAPI, name) }

// Twins names the three objects of a Machine.
func (f Fleet) Twins(name string) []client.Object {
	return []client.Object{f.MAPIMachine(name), f.CAPIMachine(name), f.InfraMachine(name)}
}

// Test is a Fleet whose methods fail a test.
type Test struct {
	Fleet
	T testing.TB
}

// For ties the fleet to a test.
func (f Fleet) For(t testing.TB) *Test { return &Test{f, t} }

// Must fails the test on an error.
func (f *Test) Must(err error) {
	f.T.Helper()
	cluster.Must(f.T, err)
}

// Check fails the test unless something holds.
func (f *Test) Check(holds bool, format string, args ...any) {
	f.T.Helper()
	f.Must(cluster.Expect(holds, format, args...))
}

// Add creates objects with their status.
func (f *Test) Add(objects ...client.Object) {
	f.T.Helper()
	f.Must(f.CreateWithStatus(f.T.Context(), objects...))
}

// Edit sends a merge patch.
func (f *Test) Edit(object client.Object, patch string) {
	f.T.Helper()
	f.Must(f.Patch(f.T.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// EditStatus sends a merge patch to the status.
func (f *Test) EditStatus(object client.Object, patch string) {
	f.T.Helper()
	f.Must(f.Status().Patch(f.T.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"status": `+patch+`}`))))
}

// Remove deletes an object.
func (f *Test) Remove(object client.Object, options ...client.DeleteOption) {
	f.T.Helper()
	f.Must(f.Delete(f.T.Context(), object, options...))
}

// Await reads an object until it exists and check, if there is one, passes.
func (f *Test) Await(object client.Object, check func() error) {
	f.T.Helper()
	key := client.ObjectKeyFromObject(object)
	cluster.Eventually(f.T, func() error {
		if err := f.Get(f.T.Context(), key, object); err != nil || check == nil {
			return err
		}
		return check()
	})
}

// AwaitGone waits until objects no longer exist.
func (f *Test) AwaitGone(objects ...client.Object) {
	f.T.Helper()
	for _, object := range objects {
		cluster.Eventually(f.T, func() error {
			err := f.Get(f.T.Context(), client.ObjectKeyFromObject(object), object)
			return cluster.Expect(apierrors.IsNotFound(err), "%s %s is still there, with the finalizers %v",
				reflect.TypeOf(object), client.ObjectKeyFromObject(object), object.GetFinalizers())
		})
	}
}

// AwaitSettled waits until MAPI objects are synchronized under an authority.
func (f *Test) AwaitSettled(authority mapiv1.MachineAuthority, objects ...client.Object) {
	f.T.Helper()
	for _, object := range objects {
		f.Await(object, func() error { return Settled(object, authority) })
	}
}

// HandOver asks for an authority, and waits for it.
func (f *Test) HandOver(to mapiv1.MachineAuthority, objects ...client.Object) {
	f.T.Helper()
	f.Must(f.Request(f.T.Context(), to, objects...))
	f.AwaitSettled(to, objects...)
}

// Deployment returns one of upstream's Deployments, as far as Keelson looks at it.
func Deployment(namespace, name string) *appsv1.Deployment {
	labels := map[string]string{"k8s-app": name}
	return named(&appsv1.Deployment{Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: name, Image: name}}}},
	}}, namespace, name)
}
