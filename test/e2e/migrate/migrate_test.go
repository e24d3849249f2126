//go:build e2e

// Package migrate_test runs the real binary's commands beside its operator. Both APIs' controllers and the cloud are stand-ins.
package migrate_test

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

const (
	root      = "../../.."
	underMAPI = mapiv1.MachineAuthorityMachineAPI
	underCAPI = mapiv1.MachineAuthorityClusterAPI
)

var (
	shared                 fleet.Fleet
	standIns               *standin.Machines
	binary, metricsAddress string
)

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{CRDs: fleet.CRDs(), Audit: true}, func(ctx context.Context, c *cluster.Cluster) (err error) {
		if shared, err = fleet.Install(ctx, c, 2, 2); err != nil {
			return err
		}
		if standIns, err = standin.StartMachines(shared, standin.Options{}); err != nil {
			return err
		}
		free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		metricsAddress = free.Addr().String()
		binary, err = cluster.Binary()
		if err = errors.Join(err, free.Close()); err == nil {
			_, err = c.RunKeelson(binary, "--controllers=machines,cluster,admission,mesh", "--stuck-after=1h", "--metrics-bind-address="+metricsAddress)
		}
		return err
	})
}

// keelson runs a command line, agrees to what it asks, and checks its exit code and that it says some texts.
func keelson(t *testing.T, line string, code int, texts ...string) {
	t.Helper()
	cluster.Must(t, try(t, line, code, texts...))
}

func try(t *testing.T, line string, code int, texts ...string) error {
	command := exec.CommandContext(t.Context(), binary, strings.Fields(line)...)
	command.Env, command.Stdin = append(os.Environ(), "KUBECONFIG="+shared.Kubeconfig), strings.NewReader("y\n")
	out, err := command.CombinedOutput()
	said := strings.Join(strings.Fields(string(out)), " ")
	for _, text := range append(texts, "") {
		if command.ProcessState.ExitCode() != code || !strings.Contains(said, text) {
			return cluster.Expect(false, "keelson %s: want exit %d with %q, got %v:\n%s", line, code, text, err, out)
		}
	}
	return nil
}

func addSet(t *testing.T, set *mapiv1.MachineSet) *fleet.Test {
	f := shared.For(t)
	f.Must(f.AddSet(t.Context(), set))
	return f
}

// The guide needs a fleet with nothing wrong, so it comes first.
func TestTheGuideMovesAFleetThereAndBack(t *testing.T) {
	guide, err := os.ReadFile(filepath.Join(root, "docs/migrate.md"))
	cluster.Must(t, err)
	cluster.Eventually(t, func() error { return shared.AllSettled(t.Context(), underMAPI) })
	moves := 0
	for line := range strings.Lines(string(guide)) {
		if args, isCommand := strings.CutPrefix(line, "keelson "); isCommand {
			keelson(t, args, 0)
			if words := strings.Fields(args); words[len(words)-1] == "--all" {
				moves++
				cluster.Must(t, shared.AllSettled(t.Context(), mapiv1.MachineAuthority(words[2])))
			}
		}
	}
	cluster.Must(t, errors.Join(cluster.Expect(moves == 2, "the guide moves the fleet %d times", moves), standIns.Cloud.Ledger().Untouched()))
}

func TestStatusSaysWhyAControllerWaits(t *testing.T) {
	cluster.Eventually(t, func() error {
		return try(t, "status", 0, "Running: machines, cluster, admission, tls-profile", "Waiting for", "mesh", "is not served")
	})
}

func TestPlanAndStatusOnlyListAFewTimes(t *testing.T) {
	user, err := shared.AddUser("reader", "system:masters", "system:serviceaccounts:keelson-system")
	cluster.Must(t, err)
	audit := shared.Audit()
	keelson(t, "plan --kubeconfig "+user.Kubeconfig, 0)
	keelson(t, "status --kubeconfig "+user.Kubeconfig, 0)
	requests, err := audit.Next()
	requests = requests.Where(func(r cluster.Request) bool { return !r.IsWrite() })
	cluster.Must(t, errors.Join(err, cluster.Expect(len(requests) > 0 && len(requests) <= 12, "they sent:%s", requests)))
}

func TestAMissingPermissionIsNamed(t *testing.T) {
	user, err := shared.AddUser("visitor")
	cluster.Must(t, err)
	keelson(t, "plan --kubeconfig "+user.Kubeconfig, 1, `"visitor" cannot get resource "infrastructures"`)
	keelson(t, "status --kubeconfig "+user.Kubeconfig, 1, "you may not list these kinds")
}

func TestAnUnhealthyNodeStopsAMigrationAndItsRerunButNotTheWayBack(t *testing.T) {
	f := addSet(t, shared.Set("frail", 2))
	canary, other := f.MAPIMachine("frail-0"), f.MAPIMachine("frail-1")
	f.AwaitSettled(underMAPI, canary, other)
	f.Must(f.AddNodes(t.Context()))
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: canary.Status.NodeRef.Name}}
	stopped := make(chan error, 1)
	go func() { stopped <- try(t, "migrate --to ClusterAPI frail --soak 2m", 1, "is not ready (KubeletDown)") }()
	f.AwaitSettled(underCAPI, canary)
	f.EditStatus(node, `{"conditions": [{"type": "Ready", "status": "False", "reason": "KubeletDown", "lastTransitionTime": "2200-01-01T00:00:00Z"}]}`)
	f.Must(<-stopped)
	keelson(t, "migrate --to ClusterAPI frail", 1, "is not ready (KubeletDown)")
	f.Must(f.Get(t.Context(), client.ObjectKeyFromObject(other), other))
	f.Check(other.Spec.AuthoritativeAPI == underMAPI, "the second Machine was moved")
	keelson(t, "migrate --to MachineAPI frail", 0, "Moved 1 Machine")
}

func TestAStuckMachineStopsAMigrationRaisesAnAlertAndIsRestored(t *testing.T) {
	f := addSet(t, shared.Unconvertible("ingress", 2))
	f.Must(f.AddSet(t.Context(), f.Set("slow", 3)))
	stuck := f.MAPIMachine("slow-0")
	f.AwaitSettled(underMAPI, stuck, f.MAPIMachine("slow-1"), f.MAPISet("slow"))
	standIns.Stall(standin.MachineAPI, stuck.Name)
	keelson(t, "plan", 1, "Blocked: 1 set and 2 Machines [UnsupportedField]", "ingress-1")
	keelson(t, "migrate --to ClusterAPI ingress", 1, "cannot move")
	keelson(t, "migrate --to ClusterAPI machine/slow-1 --soak 0", 0, "Moved 1 Machine")
	cluster.Eventually(t, func() error {
		return try(t, "migrate --to ClusterAPI slow --timeout 1s", 1, "Machine/slow-0 has not moved", "has not reported Paused")
	})

	// This is how the controller marks an overdue hand-over, and it keeps the mark for as long as the blocker lasts.
	overdue := `[{"op": "add", "path": "/status/conditions/-", "value": {"type": "HandOverBlocked", "status": "True",
		"reason": "AwaitingMachineAPIPause", "lastTransitionTime": "2020-01-01T00:00:00Z"}}]`
	f.Must(f.Status().Patch(t.Context(), stuck, client.RawPatch("application/json-patch+json", []byte(overdue))))
	keelson(t, "status", 0, "Machine/slow-0, moving to ClusterAPI", "AwaitingMachineAPIPause")
	keelson(t, "migrate --to ClusterAPI slow", 1, "Machine/slow-0 is stuck (AwaitingMachineAPIPause)")
	checkMonitoring(t, `keelson_hand_overs_blocked{blocker="AwaitingMachineAPIPause",kind="Machine"} 1`)

	keelson(t, "migrate --cancel", 0, "Cancelled the hand-over of 1 Machine")
	f.AwaitSettled(underMAPI, stuck)
	cluster.Eventually(t, func() error {
		var events corev1.EventList
		err := f.List(t.Context(), &events, client.MatchingFields{"reason": "HandOverCancelled"})
		return errors.Join(err, cluster.Expect(len(events.Items) == 1, "%d Events tell of a cancellation", len(events.Items)))
	})
	f.Must(standIns.Cloud.Ledger().Untouched())
}
