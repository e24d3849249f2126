// Bench measures Keelson, and the components that it replaces, as black boxes beside a real API server.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
)

var (
	only             = flag.String("workloads", "", "workloads to run, separated by commas (default all)")
	scale            = flag.Int("size", 1000, "objects in each workload; growth and commands go to ten times as many")
	timeout          = flag.Duration("timeout", 20*time.Minute, "limit for each phase")
	idleTime         = flag.Duration("idle", 10*time.Minute, "how long to watch a settled operator")
	machinesPeer     = flag.String("machines-peer", "", "command that runs cluster-capi-operator's machine-api-migration")
	applicationsPeer = flag.String("applications-peer", "", "command that runs KubeEdge's controller manager")
	keelsonFlags     = flag.String("flags", "", "more flags for keelson run, such as --pprof-bind-address=127.0.0.1:6060")
	jsonFile         = flag.String("json", "bin/bench.json", "where to write the results as JSON; - is standard output, in place of the tables")
)

type workload struct {
	name string
	run  func(context.Context, *results) error
}

var workloads = []workload{
	{"machines", machinesWorkload},
	{"latency", latencyWorkload},
	{"growth", growthWorkload},
	{"applications", applicationsWorkload},
	{"together", togetherWorkload},
	{"patches", patchesWorkload},
	{"chores", choresWorkload},
	{"commands", commandsWorkload},
}

func main() {
	flag.Parse()
	if err := run(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	chosen, err := choose(*only)
	if err != nil {
		return err
	}
	if err := evict(ctx, strings.Fields("bin/keelson "+*machinesPeer+" "+*applicationsPeer)); err != nil {
		return err
	}
	all := &results{}
	for i := 0; ctx.Err() == nil && i < len(chosen); i++ {
		all.workload = chosen[i].name
		if failure := chosen[i].run(ctx, all); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", all.workload, failure))
		}
	}
	all.Targets = judge(all)
	encoded, encodeErr := json.MarshalIndent(all, "", "  ")
	if *jsonFile == "-" {
		fmt.Println(string(encoded))
		return errors.Join(err, encodeErr)
	}
	return errors.Join(err, encodeErr, all.print(os.Stdout), os.WriteFile(*jsonFile, encoded, 0o600))
}

// evict has each program read from disk alike. One that was just linked is mapped in larger pieces, and looks 6 MiB heavier.
func evict(ctx context.Context, words []string) (err error) {
	for _, word := range words {
		if info, missing := os.Stat(word); missing == nil && info.Mode().IsRegular() {
			err = errors.Join(err, exec.CommandContext(ctx, "sync", word).Run(), exec.CommandContext(ctx, "dd", "if="+word, "iflag=nocache", "count=0").Run())
		}
	}
	return err
}

func choose(names string) ([]workload, error) {
	if names == "" {
		return workloads, nil
	}
	var chosen []workload
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no workload %q", name)
		}
		chosen = append(chosen, workloads[i])
	}
	return chosen, nil
}
