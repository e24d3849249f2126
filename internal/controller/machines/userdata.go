package machines

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/userdata"
	"github.com/keelson-operator/keelson/internal/manager"
)

const userDataIndex = "userData"

// userData copies the Secrets that machines boot from. A copy is never collected: an instance may still be starting.
type userData struct {
	apply.Applier
	namespaces machine.Namespaces
}

func setupUserData(ctx context.Context, mgr ctrl.Manager, namespaces machine.Namespaces) error {
	index := func(object client.Object) []string { return []string{UserDataOf(object)} }
	referenced := enqueue(func(_ context.Context, object client.Object) []string { return index(object) })
	changed := builder.WithPredicates(manager.OnChange(UserDataOf))
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &capiv1.Machine{}, userDataIndex, index),
		mgr.GetFieldIndexer().IndexField(ctx, &capiv1.MachineSet{}, userDataIndex, index),
		ctrl.NewControllerManagedBy(mgr).Named("userdata").
			Watches(&corev1.Secret{}, enqueue(ownName)).
			Watches(&capiv1.Machine{}, referenced, changed).
			Watches(&capiv1.MachineSet{}, referenced, changed).
			Complete(&userData{apply.For(mgr), namespaces}))
}

// UserDataOf returns the Secret of a CAPI Machine or set that has a twin, or "". Reading this side needs no providerSpec.
func UserDataOf(object client.Object) string {
	if !slices.Contains(object.GetFinalizers(), machine.SyncFinalizer) {
		return ""
	}
	switch object := object.(type) {
	case *capiv1.Machine:
		return ptr.Deref(object.Spec.Bootstrap.DataSecretName, "")
	case *capiv1.MachineSet:
		return ptr.Deref(object.Spec.Template.Spec.Bootstrap.DataSecretName, "")
	}
	return ""
}

// Reconcile implements reconcile.Reconciler.
func (u *userData) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if used, err := u.isUsed(ctx, request.Name); err != nil || !used {
		return ctrl.Result{}, err
	}
	want, found, err := decideUserData(ctx, u.Client, u.namespaces, request.Name)
	if len(found) > 0 {
		ctrl.LoggerFrom(ctx).Info("Cannot copy user data", "reason", found.String())
	}
	if want == nil {
		return ctrl.Result{}, err
	}
	if deleted, err := u.deleteIfImmutable(ctx, want); deleted || err != nil {
		return manager.Retry(err)
	}
	_, _, err = apply.Apply(ctx, u.Applier, want, apply.Options{Adopt: func(client.Object) bool { return want.Name == machine.DefaultUserDataSecret }})
	return manager.Retry(err)
}

// isUsed counts the default Secret always, for sets that are made in Cluster API alone.
func (u *userData) isUsed(ctx context.Context, name string) (bool, error) {
	if name == "" || name == machine.DefaultUserDataSecret {
		return name != "", nil
	}
	users, err := usersOfUserData(ctx, u.Client, client.InNamespace(u.namespaces.CAPI), client.MatchingFields{userDataIndex: name}, client.Limit(1))
	return len(users) > 0, err
}

// usersOfUserData lists the cached Machines and sets of CAPI.
func usersOfUserData(ctx context.Context, c client.Client, options ...client.ListOption) ([]client.Object, error) {
	machines, err := manager.List[client.Object](ctx, c, c.Scheme(), &capiv1.Machine{}, options...)
	sets, setsErr := manager.List[client.Object](ctx, c, c.Scheme(), &capiv1.MachineSet{}, options...)
	return append(machines, sets...), errors.Join(err, setsErr)
}

// deleteIfImmutable removes a copy that cannot be changed into want. Its deletion brings the pass that makes it again.
func (u *userData) deleteIfImmutable(ctx context.Context, want *corev1.Secret) (bool, error) {
	var stored corev1.Secret
	if err := u.Client.Get(ctx, client.ObjectKeyFromObject(want), &stored); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	frozen := ptr.Deref(stored.Immutable, false) && (!ptr.Deref(want.Immutable, false) || !maps.EqualFunc(stored.Data, want.Data, slices.Equal))
	if !frozen && stored.Type == want.Type {
		return false, nil
	}
	return true, client.IgnoreNotFound(u.Client.Delete(ctx, &stored, client.Preconditions{ResourceVersion: &stored.ResourceVersion}))
}

// UserDataFindings says which of the Secrets in use cannot be copied.
func UserDataFindings(ctx context.Context, cache client.Client, namespaces machine.Namespaces) (finding.List, error) {
	users, err := usersOfUserData(ctx, cache, client.InNamespace(namespaces.CAPI))
	names := map[string]bool{}
	for _, user := range users {
		names[UserDataOf(user)] = true
	}
	delete(names, "")
	var all finding.List
	for name := range names {
		_, found, failure := decideUserData(ctx, cache, namespaces, name)
		all, err = append(all, found...), errors.Join(err, failure)
	}
	return all, err
}

// decideUserData reads both Secrets of a name and returns the copy to write, or why there can be none.
func decideUserData(ctx context.Context, reader client.Reader, namespaces machine.Namespaces, name string) (*corev1.Secret, finding.List, error) {
	var sides [2]userdata.Secret
	for i, namespace := range []string{namespaces.MAPI, namespaces.CAPI} {
		secret := &corev1.Secret{}
		if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret); err == nil {
			sides[i] = userdata.Secret{Object: secret, IsCopy: apply.Owned(secret)}
		} else if client.IgnoreNotFound(err) != nil {
			return nil, nil, fmt.Errorf("read Secret %s/%s: %w", namespace, name, err)
		}
	}
	want, found := userdata.Copy(name, sides[0], sides[1], namespaces)
	return want, found, nil
}
