package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/keelson-operator/keelson/test/cluster"
)

const (
	// quietSpell ends a phase.
	quietSpell = 3 * time.Second
	mebibyte   = 1 << 20
)

// operator is a command to measure. It is given its kubeconfig in KUBECONFIG.
type operator struct {
	name    string
	command []string
	// latency is added to each of its round trips.
	latency time.Duration
}

func keelsonWith(flags ...string) operator {
	return operator{name: keelson, command: append(flags, strings.Fields("--leader-elect=false "+*keelsonFlags)...)}
}

// beside returns Keelson, and then its peer if one was given.
func beside(peerCommand string, flags ...string) []operator {
	if peerCommand == "" {
		return []operator{keelsonWith(flags...)}
	}
	return []operator{keelsonWith(flags...), {name: peer, command: strings.Fields(peerCommand)}}
}

// subject is an operator on a cluster of its own. It keeps its first error, and then does nothing more.
type subject struct {
	*cluster.Cluster
	operator
	results *results
	process *cluster.Process
	// running is process, for the goroutine that notices a crash.
	running atomic.Pointer[cluster.Process]
	err     error
}

// on starts a cluster that has an audit log, and stops it once use has returned.
func (all *results) on(options cluster.Options, o operator, use func(*subject)) error {
	options.Audit = true
	c, err := cluster.Start(options)
	if err != nil {
		return err
	}
	s := &subject{Cluster: c, operator: o, results: all}
	use(s)
	return errors.Join(s.err, c.Stop())
}

// prepare does work that is not measured.
func (s *subject) prepare(work func() error) {
	if s.err == nil {
		s.err = work()
	}
}

// start runs the operator, after killing it if it runs already.
func (s *subject) start(ctx context.Context) error {
	if s.process != nil {
		s.running.Store(nil)
		s.process.Kill()
	}
	user, err := s.AddUser(cluster.OperatorUser, "system:masters")
	if err == nil && s.latency > 0 {
		err = delay(context.WithoutCancel(ctx), user.Kubeconfig, s.latency)
	}
	command := s.command
	if err == nil && s.name == keelson {
		var binary string
		binary, err = cluster.Binary()
		command = cluster.KeelsonCommand(binary, command...)
	}
	if err == nil {
		s.process, err = s.Run(user.Kubeconfig, command...)
		s.running.Store(s.process)
	}
	return err
}

func (s *subject) restart(ctx context.Context) error {
	if err := s.start(ctx); err != nil {
		return err
	}
	return s.idle(ctx)
}

// idle returns once the process has all but stopped using the CPU.
func (s *subject) idle(ctx context.Context) error {
	const window = 500 * time.Millisecond
	for before := -window; ; {
		if err := pause(ctx, window); err != nil {
			return err
		}
		cpu, _, err := s.process.Usage()
		if err != nil || cpu-before < window/25 {
			return err
		}
		before = cpu
	}
}

// measure times work, and counts requests until the operator has been quiet for a spell.
func (s *subject) measure(ctx context.Context, phase string, work func(context.Context) error) *row {
	if s.err != nil {
		return &row{}
	}
	ctx, cancel := context.WithTimeout(ctx, *timeout)
	defer cancel()
	go s.cancelOnCrash(ctx, cancel)
	audit, process := s.Audit(), s.process
	var cpuBefore time.Duration
	if process != nil {
		cpuBefore, _, _ = process.Usage() // If it has ended, the same call fails below.
	}
	started := time.Now()
	err := work(ctx)
	r := row{Phase: phase, Seconds: time.Since(started).Seconds()}
	if err == nil {
		r.count(ctx, audit)
	}
	if err == nil && s.process != nil {
		if err = r.weigh(s.process); s.process == process {
			r.CPUSeconds -= cpuBefore.Seconds()
		}
	}
	if err != nil {
		s.err = fmt.Errorf("%s, %s: %w\n%s", s.name, phase, err, s.logTail())
		return &row{}
	}
	added := s.results.add(s.name, r)
	fmt.Fprintln(os.Stderr, added)
	return added
}

func (s *subject) cancelOnCrash(ctx context.Context, cancel func()) {
	for pause(ctx, time.Second) == nil {
		if process := s.running.Load(); process != nil {
			if _, ended := process.ExitCode(); ended && s.running.Load() == process {
				cancel()
			}
		}
	}
}

func (r *row) count(ctx context.Context, audit *cluster.Audit) {
	settling, stop := context.WithTimeout(ctx, 2*time.Minute)
	defer stop()
	requests, err := audit.UntilQuiet(settling, quietSpell)
	if err != nil {
		r.Note = "still writing two minutes later"
	}
	writes := requests.Writes()
	r.Writes, r.Failed, r.Reads = len(writes), len(writes.Where(cluster.Request.Failed)), len(requests)-len(writes)
}

func (r *row) weigh(process *cluster.Process) error {
	cpu, peak, err := process.Usage()
	own, ownErr := process.OwnMemory()
	r.CPUSeconds, r.PeakMiB, r.OwnMiB = cpu.Seconds(), float64(peak)/mebibyte, float64(own)/mebibyte
	return errors.Join(err, ownErr)
}

func (s *subject) logTail() string {
	if s.process == nil {
		return ""
	}
	log := s.process.Log()
	return log[max(0, len(log)-2000):]
}

func pause(ctx context.Context, spell time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(spell):
		return nil
	}
}
