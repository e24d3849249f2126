package manager

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The timing of an incumbent's leases is the incumbent's, so that it reads them as it would its own.
const (
	DefaultLeaseDuration = 137 * time.Second
	DefaultRenewDeadline = 107 * time.Second
	incumbentRetryPeriod = 26 * time.Second
)

// leases takes the leases of replaced components, so that one started by mistake waits.
// A nil *leases takes none.
type leases struct {
	client coordinationv1.LeasesGetter
	// identity is the same on every replica. Keelson's own lease picks one of
	// them, and its successor need not wait for these to expire as well.
	identity string
	// own is Keelson's lease, which a flag may have given an incumbent's name.
	own client.ObjectKey
}

// holding runs work while it holds all the leases, and frees them once work has ended.
func (l *leases) holding(ctx context.Context, log logr.Logger, keys []client.ObjectKey, work func(context.Context) error) error {
	if l == nil || len(keys) == 0 {
		return work(ctx)
	}
	key := keys[0]
	if key == l.own {
		return l.holding(ctx, log, keys[1:], work)
	}
	acquired := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name: key.Name,
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name},
			Client:     l.client,
			LockConfig: resourcelock.ResourceLockConfig{Identity: l.identity},
		},
		LeaseDuration: DefaultLeaseDuration, RenewDeadline: DefaultRenewDeadline, RetryPeriod: incumbentRetryPeriod,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(held context.Context) { acquired <- held },
			OnStoppedLeading: func() {},
			OnNewLeader: func(holder string) {
				if holder != "" && holder != l.identity {
					log.Info("Waiting", "reason", fmt.Sprintf("Lease %s is held by %s", key, holder))
				}
			},
		},
	})
	if err != nil {
		return fmt.Errorf("lease %s: %w", key, err)
	}

	election, release := context.WithCancel(context.WithoutCancel(ctx))
	released := make(chan struct{})
	go func() {
		defer close(released)
		elector.Run(election)
	}()
	defer func() {
		release()
		<-released
	}()

	select {
	case <-ctx.Done():
		return nil
	case held := <-acquired:
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(held, cancel)()
		err := l.holding(ctx, log, keys[1:], work)
		if held.Err() != nil {
			err = errors.Join(err, fmt.Errorf("lost Lease %s", key))
		}
		return err
	}
}
