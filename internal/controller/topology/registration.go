package topology

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/extension"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/topology/library"
)

// namespaceLabel says which installation an ExtensionConfig belongs to, so that a Keelson on someone's laptop leaves it alone.
const namespaceLabel = "topology.keelson.dev/namespace"

// registration keeps the extension's certificate, and the ExtensionConfig that trusts it.
type registration struct {
	apply.Applier
	flags     *Controller
	namespace string
	// crd owns the ExtensionConfig, which must not outlive Keelson: Cluster API cannot start while it is unanswered.
	crd        metav1.Object
	hasClasses bool
}

func (r *registration) setup(mgr ctrl.Manager) error {
	pass := manager.Coalesced()
	watches := ctrl.NewControllerManagedBy(mgr).Named("extension").WatchesRawSource(manager.AtStart()).
		Watches(&runtimev1.ExtensionConfig{}, pass).Watches(&corev1.Secret{}, pass).Watches(&corev1.Service{}, pass)
	if r.hasClasses {
		watches.Watches(&capiv1.ClusterClass{}, pass).Watches(&topologyv1.PatchLibrary{}, pass)
	}
	return watches.Complete(r)
}

// Reconcile implements reconcile.Reconciler.
func (r *registration) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	if r.flags.Address.IsOff() {
		return manager.Retry(r.withdraw(ctx))
	}
	bundle, due, err := r.rotate(ctx)
	if err == nil {
		err = r.register(ctx, bundle)
	}
	if err != nil {
		return manager.Retry(err)
	}
	return ctrl.Result{RequeueAfter: time.Until(due)}, nil
}

func (r *registration) rotate(ctx context.Context) (bundle []byte, due time.Time, err error) {
	host := ServiceName + "." + r.namespace + ".svc"
	if r.flags.URL != nil {
		host = r.flags.URL.Hostname()
	}
	want := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: SecretName}, Type: corev1.SecretTypeTLS}
	// Keys that were made from a stale copy would replace some that are in use, so a change starts from a live read.
	for _, reader := range []client.Reader{r.Client, r.Live} {
		var stored corev1.Secret
		if err := reader.Get(ctx, client.ObjectKeyFromObject(want), &stored); client.IgnoreNotFound(err) != nil {
			return nil, due, fmt.Errorf("read Secret %s: %w", SecretName, err)
		}
		if want.Data, due, err = extension.Rotate(stored.Data, host, time.Now()); err != nil {
			return nil, due, fmt.Errorf("issue a certificate: %w", err)
		}
		if bundle = want.Data[extension.BundleKey]; bytes.Equal(bundle, stored.Data[extension.BundleKey]) {
			return bundle, due, nil
		}
	}
	_, _, err = apply.Apply(ctx, r.Applier, want, apply.Options{})
	return bundle, due, err
}

func (r *registration) register(ctx context.Context, bundle []byte) error {
	reach := runtimev1.ClientConfig{CABundle: bundle}
	service := client.ObjectKey{Namespace: r.namespace, Name: ServiceName}
	if r.flags.URL != nil {
		reach.URL = r.flags.URL.String()
	} else if err := r.Client.Get(ctx, service, &corev1.Service{}); apierrors.IsNotFound(err) {
		ctrl.LoggerFrom(ctx).Info("Not registering the extension", "reason", fmt.Sprintf("Service %s does not exist; create it, or set --extension-url", service))
		return r.withdraw(ctx)
	} else if err != nil {
		return fmt.Errorf("read Service %s: %w", service, err)
	} else {
		reach.Service = runtimev1.ServiceReference{Namespace: service.Namespace, Name: service.Name, Port: new(int32(443))}
	}
	stored, err := storedConfig(ctx, r.Client)
	if err != nil {
		return err
	}
	pins, err := r.pin(ctx, library.PinsOf(stored))
	if err != nil {
		return err
	}
	want := r.config(reach, cmp.Or(stored.Spec.Settings[topologyv1.TokenSetting], rand.Text()), pins)
	_, _, err = apply.Apply(ctx, r.Applier, want, apply.Options{Owns: r.owns})
	return err
}

func (r *registration) config(reach runtimev1.ClientConfig, token string, pins library.Pins) *runtimev1.ExtensionConfig {
	config := &runtimev1.ExtensionConfig{
		ObjectMeta: metav1.ObjectMeta{
			Name:   topologyv1.ExtensionName,
			Labels: map[string]string{apply.ManagedByLabel: apply.ManagedByValue, namespaceLabel: r.namespace},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition", Name: r.crd.GetName(), UID: r.crd.GetUID(),
			}},
		},
		Spec: runtimev1.ExtensionConfigSpec{ClientConfig: reach, NamespaceSelector: &metav1.LabelSelector{}, Settings: map[string]string{topologyv1.TokenSetting: token}},
	}
	if len(pins) > 0 {
		config.Annotations = map[string]string{library.PinsAnnotation: string(jsondoc.Encode(pins))}
	}
	return config
}

func (r *registration) pin(ctx context.Context, pins library.Pins) (library.Pins, error) {
	if !r.hasClasses {
		return pins, nil
	}
	libraries, librariesErr := manager.List(ctx, r.Client, r.Client.Scheme(), &topologyv1.PatchLibrary{})
	classes, classesErr := manager.List(ctx, r.Client, r.Client.Scheme(), &capiv1.ClusterClass{})
	return pins.Next(libraries, classes), errors.Join(librariesErr, classesErr)
}

// storedConfig is empty if there is none.
func storedConfig(ctx context.Context, reader client.Reader) (*runtimev1.ExtensionConfig, error) {
	stored := &runtimev1.ExtensionConfig{}
	return stored, client.IgnoreNotFound(reader.Get(ctx, client.ObjectKey{Name: topologyv1.ExtensionName}, stored))
}

func (r *registration) owns(stored client.Object) bool {
	return apply.Owned(stored) && stored.GetLabels()[namespaceLabel] == r.namespace
}

func (r *registration) withdraw(ctx context.Context) error {
	stored, err := storedConfig(ctx, r.Client)
	if err != nil {
		return err
	}
	return apply.Prune(ctx, r.Applier, apply.Options{Owns: r.owns}, stored)
}
