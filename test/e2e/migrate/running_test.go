//go:build e2e

package migrate_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

func inBackground(t *testing.T, line string) *cluster.Process {
	t.Helper()
	process, err := shared.Run(shared.Kubeconfig, append([]string{binary}, strings.Fields(line)...)...)
	cluster.Must(t, err)
	return process
}

func awaitText(t *testing.T, process *cluster.Process, text string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		return cluster.Expect(strings.Contains(process.Log(), text), "it has not said %q:\n%s", text, process.Log())
	})
}

// heldMigration starts to move a new set of two, and returns while its canary waits for the Machine API.
func heldMigration(t *testing.T, name string) (f *fleet.Test, set *mapiv1.MachineSet, process *cluster.Process, resume func()) {
	t.Helper()
	set = shared.Set(name, 2)
	f = addSet(t, set)
	canary := f.MAPIMachine(name + "-0")
	f.AwaitSettled(underMAPI, canary, f.MAPIMachine(name+"-1"), set)
	resume = standIns.Stall(standin.MachineAPI, canary.Name)
	process = inBackground(t, "migrate --to ClusterAPI --yes --soak 0 "+name)
	f.Await(canary, func() error {
		return cluster.Expect(canary.Status.AuthoritativeAPI == mapiv1.MachineAuthorityMigrating, "the canary has not begun:\n%s", process.Log())
	})
	return f, set, process, resume
}

func TestAnInterruptedMigrationAsksForNoMoreAndResumes(t *testing.T) {
	f, set, process, resume := heldMigration(t, "halted")
	process.Stop()
	code, _ := process.ExitCode()
	f.Check(code == 1 && strings.Contains(process.Log(), "interrupted"), "exit %d:\n%s", code, process.Log())
	resume()
	f.AwaitSettled(underCAPI, f.MAPIMachine("halted-0"))
	f.AwaitSettled(underMAPI, f.MAPIMachine("halted-1"), set)
	keelson(t, "migrate --to ClusterAPI --soak 0 halted", 0, "Moved 1 set and 1 Machine")
	f.Must(standIns.Cloud.Ledger().Untouched())
}

func TestAMachineThatASetMakesDuringItsMigrationMovesToo(t *testing.T) {
	f, set, process, resume := heldMigration(t, "growing")
	late := f.Machine("growing-late", set)
	f.Add(late)
	f.AwaitSettled(underMAPI, late)
	resume()
	awaitText(t, process, "Moved 1 set and 3 Machines")
	f.AwaitSettled(underCAPI, late)
}

func TestAWatchShowsEachChangeAndEndsCleanly(t *testing.T) {
	process := inBackground(t, "status --watch -o wide")
	awaitText(t, process, "MACHINESET")
	addSet(t, shared.Set("watched", 1))
	awaitText(t, process, "watched")
	process.Stop()
	code, _ := process.ExitCode()
	cluster.Must(t, cluster.Expect(code == 0, "exit %d:\n%s", code, process.Log()))
}

func TestAnUnreachableClusterIsNamed(t *testing.T) {
	gone := httptest.NewTLSServer(nil)
	gone.Close()
	config, err := clientcmd.LoadFromFile(shared.Kubeconfig)
	cluster.Must(t, err)
	for _, entry := range config.Clusters {
		entry.Server = gone.URL
	}
	text, err := clientcmd.Write(*config)
	cluster.Must(t, err)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	cluster.Must(t, os.WriteFile(path, text, 0o600))
	for _, command := range []string{"plan", "status", "migrate --cancel"} {
		keelson(t, command+" --kubeconfig "+path, 1, "error: cannot reach the cluster at "+gone.URL)
	}
}
