package main

import (
	"context"
	"fmt"

	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

var machinesPart = part{name: "machines", cluster: cluster.Options{CRDs: fleet.CRDs()}, play: playMachines}

func playMachines(ctx context.Context, s *stage) error {
	s.say("An AWS cluster with three control-plane Machines and two sets of two workers.\nStand-ins play the Machine API, Cluster API and the cloud.")
	f, err := fleet.Install(ctx, s.Cluster, 2, 2)
	if err != nil {
		return err
	}
	standIns, err := standin.StartMachines(f, standin.Options{Scale: true})
	if err != nil {
		return err
	}
	migrate := func(to mapiv1.MachineAuthority) error {
		return inOrder(
			func() error { return s.keelson(ctx, "migrate", "--to", string(to), "--all", "--yes") },
			func() error { return f.AllSettled(ctx, to) })
	}
	return inOrder(
		func() error { return s.keelson(ctx, "plan") },
		func() error { return s.start("--controllers=machines,cluster,admission") },
		func() error {
			return s.await(ctx, func() error { return f.AllSettled(ctx, mapiv1.MachineAuthorityMachineAPI) })
		},
		func() error { return migrate(mapiv1.MachineAuthorityClusterAPI) },
		func() error { return s.keelson(ctx, "status") },
		func() error { return showMachines(ctx, s, f) },
		func() error { return migrate(mapiv1.MachineAuthorityMachineAPI) },
		func() error {
			ledger := standIns.Cloud.Ledger()
			fmt.Printf("\nThe cloud's ledger: %d instances running, %d created, %d terminated, %d ever owned twice.\n",
				len(ledger.Running), len(ledger.Created), len(ledger.Terminated), len(ledger.DoublyOwned))
			return ledger.Untouched()
		})
}

func showMachines(ctx context.Context, s *stage, f fleet.Fleet) error {
	const paused = `PAUSED:.status.conditions[?(@.type=="Paused")].status`
	return inOrder(
		func() error {
			return s.kubectl(ctx, "get", "machines.machine.openshift.io", "-n", f.MAPI,
				`-ocustom-columns=NAME:.metadata.name,AUTHORITY:.status.authoritativeAPI,SYNCHRONIZED:.status.conditions[?(@.type=="Synchronized")].status,`+paused)
		},
		func() error {
			return s.kubectl(ctx, "get", "machines.cluster.x-k8s.io", "-n", f.CAPI, "-ocustom-columns=NAME:.metadata.name,"+paused+",INSTANCE:.spec.providerID")
		})
}
