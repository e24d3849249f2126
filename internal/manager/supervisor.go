package manager

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/keelson-operator/keelson/internal/manager/heartbeat"
)

const (
	retryDelay     = 2 * time.Second
	prepareTimeout = time.Minute
)

// supervisor starts one controller when its gate opens and stops it when the
// gate closes. Whatever goes wrong with it is retried, and stops no other.
type supervisor struct {
	prepareFunc func(context.Context, *Gate) (Plan, error)
	leaderOnly  bool
	gate        *Gate
	leases      *leases
	log         logr.Logger
	report      func(heartbeat.State, string)

	said    string
	current *run
}

// run is one spell of a controller's work.
type run struct {
	variant string
	stop    context.CancelFunc
	ended   chan error
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (s *supervisor) NeedLeaderElection() bool { return s.leaderOnly }

// Start implements manager.Runnable.
func (s *supervisor) Start(ctx context.Context) error {
	defer s.stop()
	for {
		var retry <-chan time.Time
		if delay := s.check(ctx); delay > 0 {
			retry = time.After(delay)
		}
		var ended <-chan error
		if s.current != nil {
			ended = s.current.ended
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.gate.changed:
		case <-retry:
		case err := <-ended:
			s.current.stop()
			s.current, s.said = nil, ""
			if ctx.Err() == nil {
				s.log.Error(err, "Stopped, and will start again")
				s.report(heartbeat.Failing, fmt.Sprint(err))
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(retryDelay):
			}
		}
	}
}

// check starts or stops the controller as its gate says, and returns when to look again unprompted.
func (s *supervisor) check(ctx context.Context) time.Duration {
	plan, err := s.prepare(ctx)
	if wait, waiting := errors.AsType[*WaitError](err); waiting {
		s.stop()
		s.say("Waiting", wait.Reason)
		s.report(wait.state(), wait.Reason)
		if wait.Report != nil {
			ctx, cancel := context.WithTimeout(ctx, prepareTimeout)
			defer cancel()
			if err := wait.Report(ctx); err != nil {
				s.log.V(1).Info("Cannot report the wait", "error", err.Error())
				return retryDelay
			}
		}
		return wait.Poll
	}
	if err != nil {
		// A failed look is no reason to stop a controller that runs.
		if ctx.Err() == nil {
			s.say("Cannot tell whether to run", err.Error())
		}
		if s.current == nil {
			s.report(heartbeat.Failing, err.Error())
		}
		return retryDelay
	}
	if plan.Setup == nil {
		s.report(heartbeat.Running, "")
	} else if s.current == nil || s.current.variant != plan.Variant {
		s.stop()
		s.start(ctx, plan)
	}
	return s.gate.poll
}

func (s *supervisor) prepare(ctx context.Context) (Plan, error) {
	ctx, cancel := context.WithTimeout(ctx, prepareTimeout)
	defer cancel()
	s.gate.poll = 0
	if err := s.gate.Watch(ctx, MetadataOf(crdKind)); err != nil {
		return Plan{}, err
	}
	return s.prepareFunc(ctx, s.gate)
}

// say logs each state once.
func (s *supervisor) say(state, reason string) {
	if s.said != state+reason {
		s.said = state + reason
		s.log.Info(state, "reason", reason)
	}
}

func (s *supervisor) start(ctx context.Context, plan Plan) {
	ctx, stop := context.WithCancel(ctx)
	started := &run{variant: plan.Variant, stop: stop, ended: make(chan error, 1)}
	s.current, s.said = started, ""
	if s.leases != nil && len(plan.Leases) > 0 {
		s.report(heartbeat.StandingBy, fmt.Sprintf("it does not hold the Leases %v yet", plan.Leases))
	}
	go func() {
		started.ended <- s.leases.holding(ctx, s.log, plan.Leases, func(ctx context.Context) error { return s.work(ctx, plan) })
	}()
}

func (s *supervisor) work(ctx context.Context, plan Plan) error {
	mgr := &scoped{narrowed: s.gate.mgr}
	group, ctx := errgroup.WithContext(ctx)
	if err := plan.Setup(ctx, mgr); err != nil {
		return fmt.Errorf("set up: %w", err)
	}
	s.log.Info("Running")
	s.report(heartbeat.Running, "")
	for _, runnable := range mgr.runnables {
		group.Go(func() error { return runnable.Start(ctx) })
	}
	return group.Wait()
}

func (s *supervisor) stop() {
	if s.current != nil {
		s.current.stop()
		if err := <-s.current.ended; err != nil {
			s.log.V(1).Info("Stopped uncleanly", "error", err.Error())
		}
		s.current = nil
	}
}

// scoped is the Manager as one run of a controller sees it: what is added ends with the run.
type scoped struct {
	narrowed
	runnables []ctrlmanager.Runnable
}

func (m *scoped) Add(runnable ctrlmanager.Runnable) error {
	m.runnables = append(m.runnables, runnable)
	return nil
}
