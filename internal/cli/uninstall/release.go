package uninstall

import (
	"cmp"
	"context"
	"errors"
	"slices"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	edgev1 "github.com/keelson-operator/keelson/api/apps/v1alpha1"
	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/override/nodegroup"
)

var (
	extensionConfigs = runtimev1.GroupVersion.WithKind("ExtensionConfig")
	policies         = admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy")
	policyBindings   = admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicyBinding")
)

// hold is a finalizer that Keelson sets.
type hold struct {
	finalizer string
	// kinds gives the namespace of each, or "" for any.
	kinds map[schema.GroupVersionKind]string
	// incumbent names the Deployment that uses the same finalizer, and keeps it if it runs.
	incumbent string
}

func (u *uninstaller) twins() hold {
	kinds := map[schema.GroupVersionKind]string{}
	for _, kind := range []string{machine.KindMachine, machine.KindMachineSet} {
		kinds[mapiv1.GroupVersion.WithKind(kind)], kinds[capiv1.GroupVersion.WithKind(kind)] = u.Machines.MAPI, u.Machines.CAPI
	}
	for _, platform := range platforms.All() {
		kinds[platform.Traits().Kinds.Machine.GroupVersionKind] = u.Machines.CAPI
	}
	return hold{machine.SyncFinalizer, kinds, "capi-controllers"}
}

func (u *uninstaller) holds() []hold {
	return []hold{
		u.twins(),
		{meshv1.Finalizer, map[schema.GroupVersionKind]string{meshv1.GroupVersion.WithKind("Mesh"): ""}, "multicluster-mesh-agent"},
		{nodegroup.Finalizer, map[schema.GroupVersionKind]string{edgev1.GroupVersion.WithKind("NodeGroup"): ""}, "kubeedge-controller-manager"},
	}
}

func (u *uninstaller) runs(ctx context.Context, deployment string) (bool, error) {
	var named appsv1.DeploymentList
	err := u.list(ctx, &named, client.MatchingFields{"metadata.name": deployment})
	return slices.ContainsFunc(named.Items, func(d appsv1.Deployment) bool { return ptr.Deref(d.Spec.Replicas, 1) > 0 }), err
}

func (u *uninstaller) held(ctx context.Context, h hold) (held []*metav1.PartialObjectMetadata, err error) {
	for kind, namespace := range h.kinds {
		found, findErr := u.find(ctx, kind, client.InNamespace(namespace))
		held, err = append(held, found...), errors.Join(err, findErr)
	}
	slices.SortFunc(held, func(a, b *metav1.PartialObjectMetadata) int { return cmp.Compare(describe(a), describe(b)) })
	return slices.DeleteFunc(held, func(object *metav1.PartialObjectMetadata) bool {
		return !slices.Contains(object.Finalizers, h.finalizer)
	}), err
}

func (u *uninstaller) deleteOwned(ctx context.Context, kinds ...schema.GroupVersionKind) (err error) {
	for _, kind := range kinds {
		err = errors.Join(err, u.deleteAll(ctx, kind, client.MatchingLabels{apply.ManagedByLabel: apply.ManagedByValue}))
	}
	return err
}

func (u *uninstaller) deleteAll(ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption) error {
	found, err := u.find(ctx, kind, options...)
	for _, object := range found {
		err = errors.Join(err, u.delete(ctx, object))
	}
	return err
}

// release takes Keelson's finalizers off, and changes nothing else: mirrors stay paused.
func (u *uninstaller) release(ctx context.Context) error {
	var failures []error
	for _, h := range u.holds() {
		replaced, err := u.runs(ctx, h.incumbent)
		if replaced {
			u.say("%s is left to the Deployment %s", h.finalizer, h.incumbent)
		}
		if replaced || err != nil {
			failures = append(failures, err)
			continue
		}
		held, err := u.held(ctx, h)
		failures = append(failures, err)
		for _, object := range held {
			failures = append(failures, u.change(object, "released", func() error { return u.removeFinalizer(ctx, object, h.finalizer) }))
		}
	}
	return errors.Join(failures...)
}

func (u *uninstaller) removeFinalizer(ctx context.Context, object *metav1.PartialObjectMetadata, finalizer string) error {
	return until(ctx, func() (obstacle, err error) {
		if finalizer == machine.SyncFinalizer && object.DeletionTimestamp != nil {
			return nil, errors.New("its deletion has just begun, and only Keelson can finish that safely; run Keelson again")
		}
		released := object.DeepCopy()
		controllerutil.RemoveFinalizer(released, finalizer)
		err = apply.Patch(ctx, u.Client, object, released)
		// A deleted policy stays in force for a moment.
		if apierrors.IsConflict(err) || apierrors.IsInvalid(err) {
			return err, u.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
		}
		return nil, err
	})
}
