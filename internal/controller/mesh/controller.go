// Package mesh installs, federates, discovers and tears down service meshes.
// It gathers and writes; the package of the same name under internal decides.
package mesh

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	ctrl "sigs.k8s.io/controller-runtime"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/manager"
)

// +kubebuilder:rbac:groups=mesh.open-cluster-management.io,resources=meshes,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=mesh.open-cluster-management.io,resources=meshes/status,verbs=patch
// +kubebuilder:rbac:groups=operators.coreos.com,resources=operatorgroups;subscriptions,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups=operators.coreos.com,resources=clusterserviceversions;installplans,verbs=list;watch
// +kubebuilder:rbac:groups=maistra.io,resources=servicemeshcontrolplanes;servicemeshmemberrolls,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=federation.maistra.io,resources=servicemeshpeers;exportedservicesets;importedservicesets,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups=sailoperator.io,resources=istios;istiocnis,verbs=list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=configmaps;services;serviceaccounts,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=roles;rolebindings,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Maistra's webhook takes a member only from someone who may update its pods. Keelson updates none.
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch;update

// Only someone who may read Secrets may let a gateway do so. Keelson reads none here.
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

const (
	meshCRD      = "meshes.mesh.open-cluster-management.io"
	openShiftCRD = "securitycontextconstraints.security.openshift.io"
)

var addon = manager.Incumbent{
	Namespace: "open-cluster-management-agent-addon", Name: "multicluster-mesh-agent",
	PodLabels: labels.Set{"app": "multicluster-mesh-agent"},
	TakeOver:  "delete this cluster's ManagedClusterAddOn multicluster-mesh on the hub",
}

// Controller is "mesh" in --controllers.
type Controller struct {
	// ClusterName is compared with spec.cluster, and starts the names of mirrors.
	ClusterName string
}

// Name implements manager.Controller.
func (*Controller) Name() string { return "mesh" }

// AddFlags adds the controller's own flags.
func (c *Controller) AddFlags(flags *pflag.FlagSet) {
	flags.Var((*clusterName)(&c.ClusterName), "mesh-cluster-name", "this cluster's name; a Mesh whose spec.cluster is another is not acted on")
}

// clusterName is a flag that can be part of an object's name.
type clusterName string

func (n *clusterName) String() string { return string(*n) }

func (*clusterName) Type() string { return "string" }

func (n *clusterName) Set(value string) error {
	if problems := validation.IsDNS1123Label(value); value != "" && len(problems) > 0 {
		return errors.New(problems[0])
	}
	*n = clusterName(value)
	return nil
}

// Caches implements manager.Controller.
func (*Controller) Caches(manager.Settings) []manager.Cache {
	caches := addon.Caches()
	for _, api := range apis() {
		caches = append(caches, api...)
	}
	return caches
}

// Prepare implements manager.Controller. An API that arrives late changes the variant, and is watched from then on.
func (c *Controller) Prepare(ctx context.Context, gate *manager.Gate) (manager.Plan, error) {
	if err := gate.Require(ctx, &meshv1.Mesh{}, &corev1.Namespace{}); err != nil {
		return manager.Plan{}, err
	}
	if ours, err := gate.HasField(ctx, meshCRD, "status.conditions"); err != nil {
		return manager.Plan{}, err
	} else if !ours {
		return manager.Plan{}, manager.Waiting("the CRD %s is multicluster-mesh-addon's; apply Keelson's over it", meshCRD)
	}
	if err := gate.StandBy(ctx, addon); err != nil {
		return manager.Plan{}, err
	}
	s, err := c.survey(ctx, gate)
	return manager.Plan{
		Variant: fmt.Sprint(sets.List(s.served), s.openShift, s.certificateNamespaces),
		Setup:   func(ctx context.Context, mgr ctrl.Manager) error { return setup(ctx, mgr, s) },
	}, err
}
