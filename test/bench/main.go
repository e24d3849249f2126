// Bench measures an operator as a black box, beside a real API server.
//
//	bench [flags] OPERATOR [ARGUMENT...]
//
// The operator is given its kubeconfig in KUBECONFIG.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keelson-operator/keelson/test/cluster"
)

// quietSpell ends a phase.
const quietSpell = 3 * time.Second

var (
	only    = flag.String("workloads", "", "workloads to run, separated by commas (default all)")
	scale   = flag.Int("size", 1000, "objects in each workload")
	timeout = flag.Duration("timeout", 10*time.Minute, "limit for each phase")
	asJSON  = flag.Bool("json", false, "print JSON instead of a table")
)

// workload runs the operator's command, or Keelson's if there is none.
type workload struct {
	name string
	run  func(ctx context.Context, command []string) ([]row, error)
}

var workloads = []workload{
	{"machines", machinesWorkload},
	{"patches", patchesWorkload},
	{"applications", applicationsWorkload},
}

// row is one phase of a workload.
type row struct {
	Workload   string  `json:"workload"`
	Phase      string  `json:"phase"`
	Seconds    float64 `json:"seconds"`
	Writes     int     `json:"writes"`
	Failed     int     `json:"failedWrites"`
	Reads      int     `json:"reads"`
	CPUSeconds float64 `json:"cpuSeconds"`
	PeakMiB    float64 `json:"peakMiB"`
	Note       string  `json:"note,omitempty"`
}

func main() {
	flag.Parse()
	ctx := ctrl.SetupSignalHandler()
	var rows []row
	var err error
	for _, w := range workloads {
		if err != nil || *only != "" && !slices.Contains(strings.Split(*only, ","), w.name) {
			continue
		}
		var measured []row
		measured, err = w.run(ctx, flag.Args())
		for _, r := range measured {
			r.Workload = w.name
			rows = append(rows, r)
		}
	}
	if printErr := printRows(rows); err != nil || printErr != nil {
		fmt.Fprintln(os.Stderr, "bench:", errors.Join(err, printErr))
		os.Exit(1)
	}
}

func printRows(rows []row) error {
	if *asJSON {
		return json.NewEncoder(os.Stdout).Encode(rows)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintln(table, "WORKLOAD\tPHASE\tSECONDS\tWRITES\tFAILED\tREADS\tCPU S\tPEAK MIB\tNOTE")
	for _, r := range rows {
		if err == nil {
			_, err = fmt.Fprintf(table, "%s\t%s\t%.4g\t%d\t%d\t%d\t%.1f\t%.0f\t%s\n", r.Workload, r.Phase, r.Seconds, r.Writes, r.Failed, r.Reads, r.CPUSeconds, r.PeakMiB, r.Note)
		}
	}
	return errors.Join(err, table.Flush())
}

// subject is the operator under measurement, on a cluster that has an audit log.
type subject struct {
	cluster *cluster.Cluster
	command []string
	process *cluster.Process
	rows    []row
}

// newSubject defaults to Keelson with the given flags.
func newSubject(c *cluster.Cluster, command []string, flags ...string) (*subject, error) {
	if len(command) > 0 {
		return &subject{cluster: c, command: command}, nil
	}
	binary, err := cluster.Binary()
	return &subject{cluster: c, command: cluster.KeelsonCommand(binary, append(flags, "--leader-elect=false")...)}, err
}

// start runs the operator, after killing it if it runs already.
func (s *subject) start() error {
	if s.process != nil {
		s.process.Kill()
	}
	user, err := s.cluster.AddUser(cluster.OperatorUser, "system:masters")
	if err != nil {
		return err
	}
	s.process, err = s.cluster.Run(user.Kubeconfig, s.command...)
	return err
}

// measure times work, and counts requests until the operator has been quiet for a spell.
func (s *subject) measure(ctx context.Context, phase string, work func(context.Context) error) (*row, error) {
	fmt.Fprintln(os.Stderr, "measuring", phase)
	ctx, cancel := context.WithTimeout(ctx, *timeout)
	defer cancel()
	audit, process := s.cluster.Audit(), s.process
	var cpuBefore time.Duration
	if process != nil {
		cpuBefore, _, _ = process.Usage() // If it has ended, the same call fails below.
	}
	started := time.Now()
	if err := work(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", phase, err, s.logTail())
	}
	r := row{Phase: phase, Seconds: time.Since(started).Seconds()}

	settling, stop := context.WithTimeout(ctx, 2*time.Minute)
	defer stop()
	requests, err := audit.UntilQuiet(settling, quietSpell)
	if err != nil {
		r.Note = "still writing two minutes later; "
	}
	writes := requests.Writes()
	r.Writes, r.Failed, r.Reads = len(writes), len(writes.Where(cluster.Request.Failed)), len(requests)-len(writes)
	if s.process != nil {
		cpu, peak, err := s.process.Usage()
		if err != nil {
			return nil, fmt.Errorf("%s: the operator has ended: %w\n%s", phase, err, s.logTail())
		}
		if s.process == process {
			cpu -= cpuBefore
		}
		r.CPUSeconds, r.PeakMiB = cpu.Seconds(), float64(peak)/(1<<20)
	}
	s.rows = append(s.rows, r)
	return &s.rows[len(s.rows)-1], nil
}

func (s *subject) logTail() string {
	if s.process == nil {
		return ""
	}
	log := s.process.Log()
	return log[max(0, len(log)-2000):]
}
