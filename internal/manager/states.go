package manager

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	leasev1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/manager/heartbeat"
)

// maxReason keeps the Lease small, since it is sent again with every renewal.
const maxReason = 1024

var stateGauge = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "keelson_controller_state", Help: "1 for the state that a controller is in, and 0 for the others.",
}, []string{"controller", "state"})

// states holds what each controller is doing, for the metrics and for Keelson's Lease.
type states struct {
	mu          sync.Mutex
	controllers []heartbeat.Controller
}

// reporter adds a controller, and returns the function through which it reports.
func (s *states) reporter(name string) func(heartbeat.State, string) {
	at := len(s.controllers)
	s.controllers = append(s.controllers, heartbeat.Controller{Name: name, State: heartbeat.Waiting, Reason: "it is starting", Since: metav1.Now()})
	return func(state heartbeat.State, reason string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		controller := &s.controllers[at]
		if controller.State != state {
			controller.Since = metav1.Now()
		}
		controller.State, controller.Reason = state, finding.Shorten(reason, maxReason)
		for _, other := range heartbeat.States {
			stateGauge.WithLabelValues(name, string(other)).Set(map[heartbeat.State]float64{state: 1}[other])
		}
	}
}

func (s *states) stamped(lease *leasev1.Lease) *leasev1.Lease {
	s.mu.Lock()
	defer s.mu.Unlock()
	heartbeat.Stamp(lease, slices.Clone(s.controllers))
	return lease
}

// lock returns Keelson's own lease, every write of which carries the states.
func (s *states) lock(cfg *rest.Config, election Election) (resourcelock.Interface, error) {
	cfg = rest.CopyConfig(cfg)
	// One hung request must not use up the time in which to renew.
	cfg.Timeout = max(election.RenewDeadline/2, time.Second)
	leaseClient, clientErr := coordinationv1.NewForConfig(cfg)
	host, hostErr := os.Hostname()
	if err := errors.Join(clientErr, hostErr); err != nil {
		return nil, fmt.Errorf("prepare Keelson's lease: %w", err)
	}
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: election.Namespace, Name: election.Name},
		Client:     stampedLeases{leaseClient.Leases(election.Namespace), s},
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}, nil
}

// stampedLeases is the client for the one namespace of that lease.
type stampedLeases struct {
	coordinationv1.LeaseInterface
	states *states
}

func (l stampedLeases) Leases(string) coordinationv1.LeaseInterface { return l }

func (l stampedLeases) Create(ctx context.Context, lease *leasev1.Lease, options metav1.CreateOptions) (*leasev1.Lease, error) {
	return l.LeaseInterface.Create(ctx, l.states.stamped(lease), options)
}

func (l stampedLeases) Update(ctx context.Context, lease *leasev1.Lease, options metav1.UpdateOptions) (*leasev1.Lease, error) {
	return l.LeaseInterface.Update(ctx, l.states.stamped(lease), options)
}
