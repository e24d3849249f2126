//go:build e2e

package install_test

import (
	"encoding/json"
	"strings"
	"testing"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
	"github.com/keelson-operator/keelson/internal/override/nodegroup"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/installation"
	"github.com/keelson-operator/keelson/test/sites"
	"github.com/keelson-operator/keelson/test/standin"
)

const worker = fleet.Name + "-worker0-0"

func (s *site) refusesToUninstall(reason string, flags ...string) {
	s.T.Helper()
	output, err := s.Try(nil, append([]string{s.Binary, "uninstall", "--timeout=30s"}, flags...)...)
	s.Check(err != nil && strings.Contains(output, reason) && !strings.Contains(output, " deleted\n"), "want a refusal for %q, got %v:\n%s", reason, err, output)
}

// finalizers returns those of every object that Keelson may hold.
func (s *site) finalizers() string {
	return s.Kubectl("get", "-A", "-ojsonpath={..finalizers}",
		"machines.machine.openshift.io,machinesets.machine.openshift.io,machines.cluster.x-k8s.io,machinesets.cluster.x-k8s.io,awsmachines,meshes,nodegroups")
}

func TestUninstallLeavesEverythingRunningAndNothingInTheWay(t *testing.T) {
	s := openShiftSite(t)
	s.ApplyStrictly("dist/install.yaml", "dist/addon-machine-secrets.yaml", "dist/addon-edge.yaml")
	keelson := s.RunDeployment(deployment, "--extension-bind-address="+s.FreeAddress())
	s.AwaitFleet(underMAPI)
	s.AddLibrary()
	s.AddMeshes("ossm3.yaml", "clinic")
	cluster.Eventually(t, func() error { return s.Create(t.Context(), sites.Group("north")) })
	s.Must(s.Create(t.Context(), sites.Application("default", "web", "north")))
	workloads := func() int { return s.Count(&appsv1.DeploymentList{}, client.InNamespace("default")) }
	held := []string{machine.SyncFinalizer, meshv1.Finalizer, nodegroup.Finalizer}
	for _, finalizer := range held {
		cluster.Eventually(t, func() error {
			return cluster.Expect(workloads() == 1 && strings.Contains(s.finalizers(), finalizer), "the workload or %s is missing", finalizer)
		})
	}

	s.refusesToUninstall("--namespace", "--namespace=default")
	s.refusesWhileInUse()

	csv, _, err := cluster.Bundle()
	s.Must(err)
	csv.Namespace = cluster.Namespace
	ours := &olm.Subscription{ObjectMeta: installation.Own("ours"), Spec: &olm.SubscriptionSpec{Package: "keelson", CatalogSource: "local", CatalogSourceNamespace: "olm"}}
	other := &olm.Subscription{ObjectMeta: installation.Own("other"), Spec: &olm.SubscriptionSpec{Package: "other", CatalogSource: "local", CatalogSourceNamespace: "olm"}}
	for _, object := range []client.Object{csv, ours, other} {
		s.Must(s.Create(t.Context(), object))
	}
	manager := &appsv1.Deployment{ObjectMeta: installation.Own(deployment)}
	preview := s.Do(nil, s.Binary, "uninstall", "--dry-run")
	s.Check(strings.Contains(preview, worker+" released (dry run)"), "the preview is:\n%s", preview)
	s.Must(s.Get(t.Context(), client.ObjectKeyFromObject(manager), manager))

	// Nothing ends the process with its Deployment here, so its lease shows that it runs.
	output, err := s.Try(nil, s.Binary, "uninstall", "--timeout=10s")
	s.Check(err != nil && strings.Contains(output, "still holds the Lease") && !strings.Contains(output, "released"), "it did not wait: %v\n%s", err, output)
	s.AwaitGone(ours, csv, manager)
	keelson.Stop()
	s.Do(nil, s.Binary, "uninstall")

	for _, finalizer := range held {
		s.Check(!strings.Contains(s.finalizers(), finalizer), "%s is left", finalizer)
	}
	s.Check(s.Count(&admissionv1.ValidatingAdmissionPolicyList{})+s.Count(&admissionv1.ValidatingAdmissionPolicyBindingList{}) == 0, "policies are left")
	s.Check(s.Count(&runtimev1.ExtensionConfigList{}) == 0, "the ExtensionConfig is left")
	s.Check(workloads() == 1 && s.Count(&sail.IstioList{}) == 1 && s.Count(&meshv1.MeshList{}) == 1, "a workload or a mesh has gone")
	s.Must(s.Get(t.Context(), client.ObjectKeyFromObject(other), other))
	s.Must(s.Machines.Cloud.Ledger().Untouched())
	again := s.Do(nil, s.Binary, "uninstall")
	s.Check(again == "Keelson is uninstalled from "+cluster.Namespace+"\n", "a second run found more to do:\n%s", again)
	status := s.Do(nil, s.Binary, "status")
	s.Check(!strings.Contains(status, "NotRunning"), "status misses Keelson:\n%s", status)
}

func (s *site) refusesWhileInUse() {
	class := &capiv1.ClusterClass{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "harbour"}}
	template := `{"templateRef": {"apiVersion": "example.com/v1", "kind": "SampleTemplate", "name": "sample"}}`
	s.Must(json.Unmarshal([]byte(`{"infrastructure": `+template+`, "controlPlane": `+template+`, "patches": [{"name": "baseline",
		"external": {"generatePatchesExtension": "generate-patches.keelson", "settings": {"library": "baseline-v1"}}}]}`), &class.Spec))
	s.Must(s.Create(s.T.Context(), class))
	s.refusesToUninstall(`PatchLibrary "baseline-v1"`)
	s.Remove(class)

	resume := s.Machines.Stall(standin.MachineAPI, worker)
	s.Must(s.Request(s.T.Context(), underCAPI, s.MAPIMachine(worker)))
	s.refusesToUninstall("finish the hand-over")
	resume()
	s.AwaitSettled(underCAPI, s.MAPIMachine(worker))
}

func TestUninstallLetsGoOfNoMachineThatIsBeingDeletedOrIsAnothersToKeep(t *testing.T) {
	s := emptySite(t, cluster.MachineAPI("TechPreviewNoUpgrade"))
	var err error
	s.Fleet, err = fleet.New(t.Context(), s.Cluster, fleet.DefaultNamespaces)
	s.Must(err)
	set := s.Set("going", 0)
	set.Finalizers = []string{machine.SyncFinalizer}
	s.Add(set)
	s.Remove(set)
	s.refusesToUninstall("it is being deleted")

	s.Must(s.Create(t.Context(), fleet.Deployment(s.CAPI, "capi-controllers")))
	output := s.Do(nil, s.Binary, "uninstall")
	s.Check(strings.Contains(output, "is left to the Deployment capi-controllers"), "it said:\n%s", output)
	s.Must(s.Get(t.Context(), client.ObjectKeyFromObject(set), set))
}
