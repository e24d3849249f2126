// Sandbox runs the demo's machine cluster, with Keelson, until it is interrupted.
// What follows "--" is passed to "keelson run".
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

	unconvertible = flag.Int("unconvertible", 0, "workers, in one more set, that cannot be converted")
	stuck         = flag.String("stuck", "", "a Machine that never acknowledges its pause, such as "+fleet.Name+"-worker0-1")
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
	if err == nil && *unconvertible > 0 {
		err = f.AddSet(ctx, f.Unconvertible(fleet.Name+"-ingress", int32(*unconvertible))) //nolint:gosec // Likewise.
	}
	if err == nil {
		err = f.AddNodes(ctx)
	}
	if err != nil {
		return err
	}
	standIns, err := standin.StartMachines(f, standin.Options{Scale: true})
	if err != nil {
		return err
	}
	standIns.Stall(standin.MachineAPI, *stuck)
	fmt.Println("The sandbox is up. Stand-ins play the Machine API, Cluster API and the cloud.")
	if *operator {
		binary, err := cluster.Binary()
		if err != nil {
			return err
		}
		process, err := c.RunKeelson(binary, flag.Args()...)
		if err != nil {
			return err
		}
		fmt.Println("Keelson's log is", process.LogPath())
	}
	fmt.Printf("\n  export KUBECONFIG=%s\n  bin/keelson status\n  bin/keelson plan\n\nPress Ctrl-C to remove it.\n", c.Kubeconfig)
	<-ctx.Done()
	return nil
}
