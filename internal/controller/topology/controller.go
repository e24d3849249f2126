// Package topology checks PatchLibraries, and runs and registers the runtime extension that serves them.
package topology

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/extension"
	"github.com/keelson-operator/keelson/internal/manager"
)

// +kubebuilder:rbac:groups=topology.keelson.dev,resources=patchlibraries,verbs=list;watch
// +kubebuilder:rbac:groups=topology.keelson.dev,resources=patchlibraries/status,verbs=patch
// +kubebuilder:rbac:groups=runtime.cluster.x-k8s.io,resources=extensionconfigs,resourceNames=keelson,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusterclasses,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:groups="",namespace=system,resources=secrets,resourceNames=keelson-extension-tls,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",namespace=system,resources=services,resourceNames=keelson-extension,verbs=list;watch

// The extension's objects in Keelson's namespace.
const (
	SecretName  = "keelson-extension-tls" //nolint:gosec // A name, not a credential.
	ServiceName = "keelson-extension"
)

const defaultPort = 9443

// Controller is "topology" in --controllers.
type Controller struct {
	Address extension.Address
	// URL is where Cluster API reaches the extension, if not through the Service.
	URL *url.URL
	// ClientCA is a file with the authorities of callers' certificates. Without one, the token in the ExtensionConfig is enough.
	ClientCA string

	readiness
}

// Name implements manager.Controller.
func (*Controller) Name() string { return "topology" }

// AddFlags adds the extension's flags.
func (c *Controller) AddFlags(flags *pflag.FlagSet) {
	c.Address = extension.Address{Port: defaultPort}
	flags.Var(&c.Address, "extension-bind-address", "address for the Cluster API runtime extension, used only where that API is served; 0 is off")
	flags.StringVar(&c.ClientCA, "extension-client-ca-file", "", "PEM `file` of the authorities that callers of the extension need a certificate from (default the token in the ExtensionConfig is enough)")
	flags.Func("extension-url", "https `URL` at which Cluster API reaches the extension (default the Service "+ServiceName+")", func(text string) (err error) {
		if c.URL, err = url.Parse(text); err != nil || c.URL.Scheme != "https" || c.URL.Hostname() == "" || c.URL.User != nil || c.URL.RawQuery+c.URL.Fragment != "" {
			return errors.New("use https://host:port")
		}
		return nil
	})
}

// Caches implements manager.Controller.
func (*Controller) Caches(settings manager.Settings) []manager.Cache {
	own := []string{settings.Namespace}
	return []manager.Cache{
		{Object: &topologyv1.PatchLibrary{}},
		{Object: &capiv1.ClusterClass{}, Namespaces: []string{metav1.NamespaceAll}, Transform: keepExternalPatches},
		{Object: &runtimev1.ExtensionConfig{}, Field: manager.Named(topologyv1.ExtensionName)},
		{Object: &corev1.Secret{}, Namespaces: own, Field: manager.Named(SecretName)},
		{Object: &corev1.Service{}, Namespaces: own, Field: manager.Named(ServiceName)},
	}
}

func keepExternalPatches(object any) (any, error) {
	if class, ok := object.(*capiv1.ClusterClass); ok {
		external := slices.DeleteFunc(class.Spec.Patches, func(p capiv1.ClusterClassPatch) bool { return p.External == nil })
		class.Spec, class.Status = capiv1.ClusterClassSpec{Patches: slices.Clone(external)}, capiv1.ClusterClassStatus{}
		class.Annotations, class.ManagedFields = nil, nil
	}
	return object, nil
}

// Prepare implements manager.Controller. Libraries are checked even where there is no Cluster API to serve them to.
func (c *Controller) Prepare(ctx context.Context, gate *manager.Gate) (manager.Plan, error) {
	if err := gate.Require(ctx, &topologyv1.PatchLibrary{}); err != nil {
		return manager.Plan{}, err
	}
	if served, err := gate.Serves(ctx, &runtimev1.ExtensionConfig{}); !served {
		return manager.Plan{Setup: func(_ context.Context, mgr ctrl.Manager) error { return setupLibraries(mgr, false) }}, err
	}
	crd := manager.MetadataOf(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"))
	if err := gate.Get(ctx, client.ObjectKey{Name: "patchlibraries." + topologyv1.GroupVersion.Group}, crd); err != nil {
		return manager.Plan{}, err
	}
	if err := gate.Require(ctx, &corev1.Secret{}, &corev1.Service{}); err != nil {
		return manager.Plan{}, err
	}
	hasClasses, err := gate.Serves(ctx, &capiv1.ClusterClass{})
	return manager.Plan{Variant: fmt.Sprint(crd.UID, hasClasses), Setup: func(_ context.Context, mgr ctrl.Manager) error {
		r := &registration{Applier: apply.For(mgr), flags: c, namespace: gate.Settings.Namespace, crd: crd, hasClasses: hasClasses}
		return errors.Join(setupLibraries(mgr, true), r.setup(mgr))
	}}, err
}
