// Package apiserver runs the OpenShift API server. It gathers and writes; internal/apiserver decides.
package apiserver

import (
	"context"
	"fmt"
	"os"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/spf13/pflag"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/manager"
)

// +kubebuilder:rbac:groups=operator.openshift.io,resources=openshiftapiservers,verbs=list;watch;patch
// +kubebuilder:rbac:groups=operator.openshift.io,resources=openshiftapiservers/status,verbs=patch
// +kubebuilder:rbac:groups=config.openshift.io,resources=apiservers;clusteroperators;clusterversions;featuregates;images;infrastructures;ingresses;projects;proxies,verbs=list;watch
// +kubebuilder:rbac:groups=config.openshift.io,resources=clusteroperators,resourceNames=openshift-apiserver,verbs=create;patch
// +kubebuilder:rbac:groups=config.openshift.io,resources=clusteroperators/status,resourceNames=openshift-apiserver,verbs=patch
// +kubebuilder:rbac:groups="",resources=namespaces;nodes;pods;serviceaccounts;services,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=configmaps;secrets,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=namespaces,resourceNames=openshift-apiserver,verbs=create;patch
// +kubebuilder:rbac:groups="",resources=serviceaccounts,resourceNames=openshift-apiserver-sa,verbs=create;patch
// +kubebuilder:rbac:groups="",resources=services,resourceNames=api,verbs=create;patch
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments,resourceNames=apiserver,verbs=get;create;patch
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=list;watch
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,resourceNames=openshift-apiserver-pdb,verbs=create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=list;watch
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,resourceNames=allow-apiserver;default-deny,verbs=create;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterrolebindings,verbs=list;watch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterrolebindings,resourceNames="system:openshift:openshift-apiserver",verbs=create;patch
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,resourceNames=cluster-admin,verbs=bind
// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,resourceNames=v1.apps.openshift.io;v1.build.openshift.io,verbs=delete
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=list;watch
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

const firstRetry = 50 * time.Millisecond

// AddToScheme adds the kinds that only this controller uses.
func AddToScheme(scheme *runtime.Scheme) error {
	// The group's own Install would add some fifty other kinds.
	scheme.AddKnownTypes(operatorv1.GroupVersion, &operatorv1.OpenShiftAPIServer{}, &operatorv1.OpenShiftAPIServerList{})
	metav1.AddToGroupVersion(scheme, operatorv1.GroupVersion)
	return apiregistrationv1.AddToScheme(scheme)
}

// Controller is "apiserver" in --controllers.
type Controller struct {
	// Release holds what flags and variables choose. The rest comes from upstream's Deployment.
	Release apiserver.Release
}

// Name implements manager.Controller.
func (*Controller) Name() string { return "apiserver" }

// AddFlags adds the flags that choose the release.
func (c *Controller) AddFlags(flags *pflag.FlagSet) {
	for _, setting := range c.Release.Settings() {
		flags.StringVar(setting.Value, setting.Flag, os.Getenv(setting.Variable),
			fmt.Sprintf("%s; also %s, here or on the Deployment %s", setting.Usage, setting.Variable, apiserver.UpstreamName))
	}
}

// Caches implements manager.Controller.
func (*Controller) Caches(manager.Settings) []manager.Cache {
	caches := append(upstream.Caches(), named(&coordinationv1.Lease{}, apiserver.UpstreamLease).cache())
	for _, source := range sources() {
		caches = append(caches, source.cache())
	}
	return caches
}

// Prepare implements manager.Controller.
func (c *Controller) Prepare(ctx context.Context, gate *manager.Gate) (manager.Plan, error) {
	return manager.Plan{Setup: c.setup}, standBy(ctx, gate)
}

func (c *Controller) setup(_ context.Context, mgr ctrl.Manager) error {
	watches := ctrl.NewControllerManagedBy(mgr).Named(c.Name()).WithOptions(manager.Backoff(firstRetry))
	for _, source := range sources() {
		watches.Watches(source.object, manager.Always(apiserver.ResourceName), builder.WithPredicates(source.predicate()))
	}
	return watches.Complete(&reconciler{Applier: apply.For(mgr), release: c.Release})
}
