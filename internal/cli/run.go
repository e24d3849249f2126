package cli

import (
	"cmp"
	"errors"
	goflag "flag"
	"fmt"
	"os"
	goruntime "runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/manager"
)

// Operator is the capabilities that the commands run and preview.
type Operator struct {
	Scheme      *runtime.Scheme
	Controllers []manager.Controller
	Renderers   []Renderer
	// Extend is given the Manager before it starts.
	Extend func(ctrl.Manager)
}

// mostVerbose caps --zap-log-level. Beyond it, client-go logs whole requests and responses, Secrets included.
const mostVerbose = zapcore.Level(-7)

type runOptions struct {
	manager.Options
	names      []string
	kubeconfig string
	lock       string
	zap        zap.Options
}

func runCommand(operator Operator) *cobra.Command {
	o := &runOptions{Options: manager.Options{Scheme: operator.Scheme}, zap: zap.Options{StacktraceLevel: zapcore.PanicLevel}}
	command := &cobra.Command{
		Use:   "run",
		Short: "Run the operator",
		Long: `Run the operator. Each controller starts when the APIs that it needs are
served, and says once what it is waiting for.

Every flag can also be a variable: --leader-elect is KEELSON_LEADER_ELECT.`,
		Example: `  keelson run --kubeconfig ~/.kube/config --controllers=machines`,
		Args:    cobra.NoArgs,
		PreRunE: func(command *cobra.Command, _ []string) (err error) {
			if err = flagsFromEnvironment(command.Flags()); err == nil {
				o.Controllers, err = manager.Select(operator.Controllers, o.names)
			}
			return cmp.Or(err, o.validate())
		},
		RunE: work(func(command *cobra.Command) error { return o.run(command, operator) }),
	}
	o.addFlags(command.Flags(), operator)
	return command
}

func (o *runOptions) addFlags(flags *pflag.FlagSet, operator Operator) {
	flags.StringSliceVar(&o.names, "controllers", []string{"*"},
		"controllers to run, of "+strings.Join(manager.Names(operator.Controllers), ", ")+"; * is all, and -name leaves one out")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "kubeconfig file (default KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.IntVar(&o.Workers, "workers", 8, "objects that each reconciler works on at once")
	flags.DurationVar(&o.StuckAfter, "stuck-after", 2*time.Minute, "how long a hand-over may wait before that is reported")

	flags.StringVar(&o.MetricsAddress, "metrics-bind-address", ":8443", "address for metrics, over HTTPS and for authorized users only; 0 is off")
	flags.StringVar(&o.MetricsCertDir, "metrics-cert-dir", "", "folder with tls.crt and tls.key for metrics (default a self-signed certificate)")
	flags.StringVar(&o.ProbeAddress, "health-probe-bind-address", ":8081", "address for /healthz and /readyz; 0 is off")
	flags.StringVar(&o.PprofAddress, "pprof-bind-address", "0", "address for Go's profiles, which anyone who reaches it may read; 0 is off")

	flags.StringVar(&o.Namespace, "namespace", "", "Keelson's own namespace (default the pod's, or the kubeconfig context's)")
	addNamespaceFlags(flags, &o.MAPINamespace, &o.CAPINamespace)
	flags.StringVar(&o.OperatorNamespace, "operator-namespace", "openshift-cluster-api-operator", "namespace of the operator that installs Cluster API")

	election := &o.Election
	flags.BoolVar(&election.Enabled, "leader-elect", true, "work only while holding the leases; false takes none")
	flags.StringVar(&election.Name, "leader-elect-resource-name", "keelson-leader", "name of Keelson's own lease")
	flags.StringVar(&election.Namespace, "leader-elect-resource-namespace", "", "namespace of that lease (default --namespace)")
	flags.StringVar(&o.lock, "leader-elect-resource-lock", resourcelock.LeasesResourceLock, "kind of lock; only leases exists")
	flags.DurationVar(&election.LeaseDuration, "leader-elect-lease-duration", manager.DefaultLeaseDuration, "how long a standby waits after the leader has crashed")
	flags.DurationVar(&election.RenewDeadline, "leader-elect-renew-deadline", manager.DefaultRenewDeadline, "how long the leader works on without reaching the API server")
	flags.DurationVar(&election.RetryPeriod, "leader-elect-retry-period", 1500*time.Millisecond, "how often the lease is renewed, and tried by a standby")

	for _, controller := range operator.Controllers {
		if configurable, ok := controller.(interface{ AddFlags(*pflag.FlagSet) }); ok {
			configurable.AddFlags(flags)
		}
	}

	zapFlags := goflag.NewFlagSet("zap", goflag.ContinueOnError)
	o.zap.BindFlags(zapFlags)
	flags.AddGoFlagSet(zapFlags)
}

func addNamespaceFlags(flags *pflag.FlagSet, mapi, capi *string) {
	flags.StringVar(mapi, "mapi-namespace", machine.DefaultMAPIManagedNamespace, "namespace of the Machine API's objects")
	flags.StringVar(capi, "capi-namespace", machine.DefaultManagedNamespace, "namespace of Cluster API's objects")
}

// flagsFromEnvironment exists because variables are all that an OLM Subscription can set.
func flagsFromEnvironment(flags *pflag.FlagSet) error {
	var err error
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "KEELSON_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed {
			if problem := flags.Set(flag.Name, value); problem != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", variable, problem))
			}
		}
	})
	return err
}

func (o *runOptions) validate() error {
	switch {
	case o.Workers < 1:
		return errors.New("--workers must be 1 or more")
	case o.lock != resourcelock.LeasesResourceLock:
		return errors.New("--leader-elect-resource-lock must be leases")
	case o.MAPINamespace == "" || o.CAPINamespace == "" || o.MAPINamespace == o.CAPINamespace:
		return errors.New("--mapi-namespace and --capi-namespace must name two namespaces")
	}
	return nil
}

func (o *runOptions) run(command *cobra.Command, operator Operator) error {
	if o.zap.Level != nil && o.zap.Level.Enabled(mostVerbose-1) {
		o.zap.Level = mostVerbose
	}
	o.Log = zap.New(zap.UseFlagOptions(&o.zap), zap.WriteTo(command.ErrOrStderr()))
	ctrl.SetLogger(o.Log)
	klog.SetLogger(o.Log)

	cfg, namespace, err := connect(kubeconfigLoader(o.kubeconfig, nil))
	if err != nil {
		return err
	}
	o.Namespace = cmp.Or(o.Namespace, namespace)
	o.Election.Namespace = cmp.Or(o.Election.Namespace, o.Namespace)
	o.ReleaseVersion = os.Getenv("RELEASE_VERSION")

	if o.PprofAddress == "0" {
		goruntime.MemProfileRate = 0
	}
	go manager.SpareMemory(command.Context())
	mgr, err := manager.New(cfg, o.Options)
	if err != nil {
		return err
	}
	operator.Extend(mgr)
	return mgr.Start(command.Context())
}

func connect(loader clientcmd.ClientConfig) (cfg *rest.Config, namespace string, err error) {
	if cfg, err = loader.ClientConfig(); clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured; set --kubeconfig or KUBECONFIG")
	} else if err != nil {
		return nil, "", fmt.Errorf("load the kubeconfig: %w", err)
	}
	cfg.UserAgent = "keelson/" + Version()
	namespace, _, err = loader.Namespace()
	return cfg, namespace, err
}
