// Sandbox runs the demo's machine cluster, with Keelson, until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

var (
	sets     = flag.Int("sets", 2, "sets of workers")
	replicas = flag.Int("replicas", 2, "workers in each set")
	operator = flag.Bool("operator", true, "run Keelson too")
)

func main() {
	flag.Parse()
	ctx := ctrl.SetupSignalHandler()
	c, err := cluster.Start(cluster.Options{CRDs: fleet.CRDs()})
	if err == nil {
		err = errors.Join(run(ctx, c), c.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sandbox:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, c *cluster.Cluster) error {
	f, err := fleet.Install(ctx, c, *sets, int32(*replicas)) //nolint:gosec // A count that a person typed.
	if err != nil {
		return err
	}
	if _, err := standin.StartMachines(f, standin.Options{Scale: true}); err != nil {
		return err
	}
	fmt.Println("The sandbox is up. Stand-ins play the Machine API, Cluster API and the cloud.")
	if *operator {
		binary, err := cluster.Binary()
		if err != nil {
			return err
		}
		process, err := c.RunKeelson(binary)
		if err != nil {
			return err
		}
		fmt.Println("Keelson's log is", process.LogPath())
	}
	fmt.Printf("\n  export KUBECONFIG=%s\n  kubectl get machines.machine.openshift.io,machines.cluster.x-k8s.io -A\n\nPress Ctrl-C to remove it.\n", c.Kubeconfig)
	<-ctx.Done()
	return nil
}
