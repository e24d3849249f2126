package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// Process is a program that runs beside the cluster, and ends with it at the latest.
type Process struct {
	command *exec.Cmd
	log     string
	ended   chan struct{}
}

// Run starts a program with KUBECONFIG set, and keeps its output.
func (c *Cluster) Run(kubeconfig string, argv ...string) (*Process, error) {
	log, err := os.CreateTemp(c.Dir, filepath.Base(argv[0])+"-*.log")
	if err != nil {
		return nil, err
	}
	p := &Process{command: exec.CommandContext(context.Background(), argv[0], argv[1:]...), log: log.Name(), ended: make(chan struct{})}
	p.command.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	p.command.Stdout, p.command.Stderr = log, log
	if err := errors.Join(p.command.Start(), log.Close()); err != nil {
		return nil, fmt.Errorf("start %s: %w", argv[0], err)
	}
	go func() {
		defer close(p.ended)
		_ = p.command.Wait() // ExitCode tells.
	}()
	c.onStop(p.Kill)
	return p, nil
}

// KeelsonCommand is "keelson run" with no listening port.
func KeelsonCommand(binary string, flags ...string) []string {
	return slices.Concat([]string{binary, "run"}, noPorts, flags)
}

var noPorts = []string{"--metrics-bind-address=0", "--health-probe-bind-address=0", "--extension-bind-address=0"}

// RunKeelson runs the real binary as it is installed, or else as OperatorUser, with every right.
func (c *Cluster) RunKeelson(binary string, flags ...string) (*Process, error) {
	if c.installed != nil {
		return c.Run(c.installed.user.Kubeconfig, slices.Concat([]string{binary}, c.installed.args, noPorts, flags)...)
	}
	user, err := c.AddUser(OperatorUser, "system:masters")
	if err != nil {
		return nil, err
	}
	return c.Run(user.Kubeconfig, KeelsonCommand(binary, flags...)...)
}

// Binary returns the keelson that "make build" made.
func Binary() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, "bin", "keelson")
	if _, err := os.Stat(binary); err != nil {
		return "", fmt.Errorf(`run "make build" first: %w`, err)
	}
	return binary, nil
}

// RunControllerManager runs some of the real kube-controller-manager's controllers, under their own service accounts.
func (c *Cluster) RunControllerManager(controllers ...string) (*Process, error) {
	assets, err := Assets()
	if err != nil {
		return nil, err
	}
	return c.Run(c.Kubeconfig, filepath.Join(assets, "kube-controller-manager"), "--kubeconfig="+c.Kubeconfig,
		"--controllers="+strings.Join(controllers, ","), "--use-service-account-credentials",
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=500")
}

// Kill ends the process as a crash would.
func (p *Process) Kill() { p.signal(syscall.SIGKILL) }

// Stop asks the process to end, and waits for it.
func (p *Process) Stop() { p.signal(syscall.SIGTERM) }

func (p *Process) signal(signal os.Signal) {
	_ = p.command.Process.Signal(signal) // It may have ended already.
	<-p.ended
}

// ExitCode returns the exit code, and false while the process runs.
func (p *Process) ExitCode() (int, bool) {
	select {
	case <-p.ended:
		return p.command.ProcessState.ExitCode(), true
	default:
		return 0, false
	}
}

// LogPath returns the file that holds the output.
func (p *Process) LogPath() string { return p.log }

// Log returns the output so far.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.log) // It is gone only once the cluster is.
	return string(text)
}

// Usage returns the CPU time so far and the peak memory in bytes, from Linux's /proc.
func (p *Process) Usage() (cpu time.Duration, peakMemory uint64, err error) {
	process, err := procfs.NewProc(p.command.Process.Pid)
	if err != nil {
		return 0, 0, err
	}
	stat, statErr := process.Stat()
	status, statusErr := process.NewStatus()
	return time.Duration(stat.CPUTime() * float64(time.Second)), status.VmHWM, errors.Join(statErr, statusErr)
}
