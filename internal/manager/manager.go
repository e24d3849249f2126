package manager

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/keelson-operator/keelson/internal/apply"
)

const reconcileTimeout = 2 * time.Minute

// Options configure the Manager.
type Options struct {
	Settings
	Scheme      *runtime.Scheme
	Controllers []Controller
	Log         logr.Logger

	// MetricsAddress, ProbeAddress and PprofAddress are "0" for none.
	MetricsAddress, ProbeAddress, PprofAddress string
	// MetricsCertDir holds tls.crt and tls.key. Without it the certificate is self-signed.
	MetricsCertDir string

	Election Election
}

// Election configures Keelson's own lease.
type Election struct {
	Enabled                                   bool
	Namespace, Name                           string
	LeaseDuration, RenewDeadline, RetryPeriod time.Duration
}

// New returns the Manager, with a supervisor for each controller.
func New(cfg *rest.Config, options Options) (ctrl.Manager, error) {
	cfg = rest.CopyConfig(cfg)
	// The API server's priority and fairness sets the pace, and the workers bound the load.
	cfg.QPS = -1
	cfg.WarningHandlerWithContext = log.NewKubeAPIWarningLogger(log.KubeAPIWarningLoggerOptions{Deduplicate: true})
	profile := &tlsProfile{}
	var err error
	reported, ctrlOptions := &states{}, managerOptions(options, profile)
	if options.Election.Enabled {
		if ctrlOptions.LeaderElectionResourceLockInterface, err = reported.lock(cfg, options.Election); err != nil {
			return nil, err
		}
	}
	mgr, err := ctrl.NewManager(cfg, ctrlOptions)
	if err != nil {
		return nil, fmt.Errorf("create the manager: %w", err)
	}

	var held *leases
	if options.Election.Enabled {
		leaseClient, err := coordinationv1.NewForConfigAndClient(cfg, mgr.GetHTTPClient())
		if err != nil {
			return nil, fmt.Errorf("create the lease client: %w", err)
		}
		own := client.ObjectKey{Namespace: options.Election.Namespace, Name: options.Election.Name}
		held = &leases{client: leaseClient, identity: "keelson/" + own.String(), own: own}
	}
	caches := newPool(mgr)
	supervise := func(controller Controller, part string, prepare func(context.Context, *Gate) (Plan, error), leaderOnly bool) error {
		gate, err := newGate(caches, append(controller.Caches(options.Settings), crdCache), options.Settings, profile)
		if err != nil {
			return err
		}
		return mgr.Add(&supervisor{
			prepareFunc: prepare, leaderOnly: leaderOnly, gate: gate, leases: held,
			log: options.Log.WithName(controller.Name()), report: reported.reporter(part),
		})
	}
	err = errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping))
	servesTLS := options.MetricsAddress != "0"
	for _, controller := range options.Controllers {
		err = errors.Join(err, supervise(controller, controller.Name(), controller.Prepare, true))
		if probed, ok := controller.(interface{ Ready(*http.Request) error }); ok {
			err = errors.Join(err, mgr.AddReadyzCheck(controller.Name(), probed.Ready))
		}
		if serving, ok := controller.(EveryReplica); ok {
			err, servesTLS = errors.Join(err, supervise(controller, controller.Name()+"/server", serving.PrepareEveryReplica, false)), true
		}
	}
	if servesTLS {
		err = errors.Join(err, supervise(profile, profile.Name(), profile.Prepare, false))
	}
	return mgr, err
}

func managerOptions(options Options, profile *tlsProfile) ctrl.Options {
	election := options.Election
	return ctrl.Options{
		Scheme:         options.Scheme,
		Logger:         options.Log,
		MapperProvider: newMapper,
		// This cache is for what kubebuilder scaffolds. Controllers have theirs from the pool.
		Cache:  cache.Options{DefaultTransform: KeepOwnFields, ReaderFailOnMissingInformer: true},
		Client: client.Options{FieldOwner: apply.FieldOwner},
		Controller: config.Controller{
			MaxConcurrentReconciles: options.Workers,
			ReconciliationTimeout:   reconcileTimeout,
			// A controller that is stopped and started again keeps its name.
			SkipNameValidation: new(true),
		},

		LeaderElection:          election.Enabled,
		LeaderElectionNamespace: election.Namespace,
		LeaderElectionID:        election.Name,
		LeaseDuration:           &election.LeaseDuration,
		RenewDeadline:           &election.RenewDeadline,
		RetryPeriod:             &election.RetryPeriod,
		// Safe because the process exits as soon as the Manager stops.
		LeaderElectionReleaseOnCancel: true,

		HealthProbeBindAddress: options.ProbeAddress,
		PprofBindAddress:       options.PprofAddress,
		Metrics: metricsserver.Options{
			BindAddress:    options.MetricsAddress,
			SecureServing:  true,
			FilterProvider: filters.WithAuthenticationAndAuthorization,
			// HTTP/2 would let an unauthenticated client flood the server with reset streams.
			TLSOpts: []func(*tls.Config){certificateFrom(options.MetricsCertDir), profile.follow, func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} }},
		},
	}
}
