// Package run is "keelson run".
package run

import (
	"cmp"
	"os"
	goruntime "runtime"

	"github.com/spf13/cobra"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/manager"
)

// Operator is what there is to run.
type Operator struct {
	Scheme      *runtime.Scheme
	Controllers []manager.Controller
	// Extend is given the Manager before it starts.
	Extend func(ctrl.Manager)
}

// mostVerbose caps --zap-log-level. Beyond it, client-go logs whole requests and responses, Secrets included.
const mostVerbose = zapcore.Level(-7)

type options struct {
	manager.Options
	names      []string
	kubeconfig cmdline.Kubeconfig
	lock       string
	zap        zap.Options
}

// Command returns the command.
func Command(operator Operator) *cobra.Command {
	o := &options{Options: manager.Options{Scheme: operator.Scheme}, zap: zap.Options{StacktraceLevel: zapcore.PanicLevel}}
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
		RunE: cmdline.Work(func(command *cobra.Command) error { return o.run(command, operator) }),
	}
	o.addFlags(command.Flags(), operator)
	return command
}

func (o *options) run(command *cobra.Command, operator Operator) error {
	if o.zap.Level != nil && o.zap.Level.Enabled(mostVerbose-1) {
		o.zap.Level = mostVerbose
	}
	o.Log = zap.New(zap.UseFlagOptions(&o.zap), zap.WriteTo(command.ErrOrStderr()))
	ctrl.SetLogger(o.Log)
	klog.SetLogger(o.Log)

	cfg, namespace, err := o.kubeconfig.Load(command)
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
