// Keelson is an operator and a command for OpenShift and Cluster API platforms.
package main

import (
	"os"

	configv1 "github.com/openshift/api/config/v1"
	cpmsv1 "github.com/openshift/api/machine/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	edgev1 "github.com/keelson-operator/keelson/api/apps/v1alpha1"
	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/cli"
	"github.com/keelson-operator/keelson/internal/controller/admission"
	"github.com/keelson-operator/keelson/internal/controller/apiserver"
	"github.com/keelson-operator/keelson/internal/controller/cluster"
	"github.com/keelson-operator/keelson/internal/controller/edge"
	"github.com/keelson-operator/keelson/internal/controller/machines"
	meshcontroller "github.com/keelson-operator/keelson/internal/controller/mesh"
	"github.com/keelson-operator/keelson/internal/controller/topology"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/mesh"
	// +kubebuilder:scaffold:imports
)

var (
	scheme   = runtime.NewScheme()
	setupLog = ctrl.Log.WithName("setup")
)

var controllers = []manager.Controller{
	machines.Controller{},
	cluster.Controller{},
	admission.Controller{},
	&apiserver.Controller{},
	&meshcontroller.Controller{},
	&edge.Controller{},
	&topology.Controller{},
}

func init() {
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	utilruntime.Must(configv1.Install(scheme))
	utilruntime.Must(mapiv1.Install(scheme))
	utilruntime.Must(cpmsv1.Install(scheme))
	utilruntime.Must(capiv1.AddToScheme(scheme))
	utilruntime.Must(platforms.AddToScheme(scheme))
	utilruntime.Must(runtimev1.AddToScheme(scheme))
	utilruntime.Must(topologyv1.AddToScheme(scheme))
	utilruntime.Must(apiserver.AddToScheme(scheme))
	utilruntime.Must(mesh.AddToScheme(scheme))
	utilruntime.Must(edgev1.AddToScheme(scheme))
	// +kubebuilder:scaffold:scheme
}

// extend is where kubebuilder adds the controllers that it scaffolds.
func extend(mgr ctrl.Manager) {
	// +kubebuilder:scaffold:builder
	setupLog.Info("Starting", "version", cli.Version(), "server", mgr.GetConfig().Host)
}

func main() {
	os.Exit(cli.Main(cli.Operator{Scheme: scheme, Controllers: controllers, Extend: extend}))
}
