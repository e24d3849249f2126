package remote

import (
	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/manager/lean"
)

// Flags are what the commands that read a cluster share.
type Flags struct {
	kubeconfig cmdline.Kubeconfig
	scheme     *runtime.Scheme
	Namespaces machine.Namespaces
}

// AddFlags adds kubectl's flags and the namespaces.
func (f *Flags) AddFlags(command *cobra.Command, scheme *runtime.Scheme) {
	f.scheme = scheme
	f.kubeconfig.AddFlags(command)
	cmdline.AddNamespaceFlags(command.Flags(), &f.Namespaces.MAPI, &f.Namespaces.CAPI)
}

// Connect returns once the API server has answered.
func (f *Flags) Connect(command *cobra.Command) (*Cluster, error) {
	// The libraries would log what the command reports itself.
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	config, _, err := f.kubeconfig.Load(command)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Namespaces: f.Namespaces, config: lean.Config(config)}
	// Each command bounds its own load.
	c.config.QPS, c.config.WarningHandler = -1, rest.NoWarnings{}
	if c.discovery, err = discovery.NewDiscoveryClientForConfig(c.config); err != nil {
		return nil, err
	}
	if c.Client, err = client.New(c.config, client.Options{Scheme: f.scheme}); err != nil {
		return nil, err
	}
	return c, c.Ping(command.Context())
}
