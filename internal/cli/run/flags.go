package run

import (
	"errors"
	goflag "flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/manager"
)

func (o *options) addFlags(flags *pflag.FlagSet, operator Operator) {
	flags.StringSliceVar(&o.names, "controllers", []string{"*"},
		"controllers to run, of "+strings.Join(manager.Names(operator.Controllers), ", ")+"; * is all, and -name leaves one out")
	flags.StringVar(&o.kubeconfig.Path, "kubeconfig", "", "kubeconfig file (default KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.IntVar(&o.Workers, "workers", 8, "objects that each reconciler works on at once")
	flags.DurationVar(&o.StuckAfter, "stuck-after", 2*time.Minute, "how long a hand-over may wait before that is reported")

	flags.StringVar(&o.MetricsAddress, "metrics-bind-address", ":8443", "address for metrics, over HTTPS and for authorized users only; 0 is off")
	flags.StringVar(&o.MetricsCertDir, "metrics-cert-dir", "", "folder with tls.crt and tls.key for metrics (default a self-signed certificate)")
	flags.StringVar(&o.ProbeAddress, "health-probe-bind-address", ":8081", "address for /healthz and /readyz; 0 is off")
	flags.StringVar(&o.PprofAddress, "pprof-bind-address", "0", "address for Go's profiles, which anyone who reaches it may read; 0 is off")

	flags.StringVar(&o.Namespace, "namespace", "", "Keelson's own namespace (default the pod's, or the kubeconfig context's)")
	cmdline.AddNamespaceFlags(flags, &o.MAPINamespace, &o.CAPINamespace)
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

func (o *options) validate() error {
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
