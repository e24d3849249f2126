//go:build e2e

package install_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/test/cluster"
)

const needsAddOn = "needs the add-on config/addons/"

func TestOnAnEmptyClusterKeelsonIsReadyAndSaysWhatItWaitsFor(t *testing.T) {
	s := emptySite(t)
	s.apply("dist/install.yaml")
	probes := s.freeAddress()
	keelson := s.runDeployment(deployment, "--health-probe-bind-address="+probes)
	s.awaitLog(keelson, "ClusterVersion.config.openshift.io/v1 is not served", needsAddOn+"apiserver", needsAddOn+"edge")
	cluster.Eventually(t, func() error {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+probes+"/readyz", nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		return errors.Join(response.Body.Close(), cluster.Expect(response.StatusCode == http.StatusOK, "got %s", response.Status))
	})

	// Pod Security only warns of a Deployment, so its pod is tried too.
	pod := &corev1.Pod{ObjectMeta: own("restricted")}
	csv, _, err := cluster.Bundle()
	s.Must(err)
	pod.Spec = csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec
	s.Must(s.Create(t.Context(), pod, client.DryRunAll))
	pod.Spec.Containers[0].SecurityContext = nil
	s.Check(s.Create(t.Context(), pod, client.DryRunAll) != nil, "the namespace does not enforce the restricted profile")

	s.apply("dist/addon-edge.yaml")
	s.awaitLog(keelson, `"logger":"edge","msg":"Running"`)
	// The add-on's CRDs may be served a moment before its role is in force.
	s.forbidsOnly("edgeapplications", "nodegroups", "nodes")
}

func TestTheBundleAloneRunsMachinesMeshesAndLibraries(t *testing.T) {
	s := openShiftSite(t)
	s.Must(s.InstallBundle(t.Context()))
	keelson := s.run("--extension-bind-address=" + s.freeAddress())
	s.mainJob()
	s.addLibrary()
	s.addMeshes("federation.yaml", "shop", "depot")
	s.addMeshes("istio.yaml", "tiles")
	s.kubectl("delete", "meshes", "--all", "--wait=false", "-n", cluster.Namespace)
	s.withMeshOperators(func() error { return cluster.Expect(s.count(&meshv1.MeshList{}) == 0, "Meshes are left") })
	s.awaitLog(keelson, "may not list OpenShiftAPIServer.operator.openshift.io; this controller "+needsAddOn+"apiserver", needsAddOn+"edge")
	s.forbidsOnly("openshiftapiservers")
}

func TestTheKustomizeInstallNeedsSecretsOnlyWhereTheyAreUsed(t *testing.T) {
	s := openShiftSite(t)
	s.apply("dist/install.yaml")
	keelson := s.runDeployment(deployment, "--extension-bind-address="+s.freeAddress())
	s.awaitLog(keelson, needsAddOn+"machine-secrets")
	s.addLibrary()
	s.apply("dist/addon-machine-secrets.yaml")
	s.mainJob()

	s.Must(s.EnsureNamespaces(t.Context(), "tiles-system"))
	s.kubectl("create", "rolebinding", "keelson-mesh-secrets", "-n", "tiles-system", "--clusterrole=keelson-mesh-secrets", "--serviceaccount=keelson-system:"+deployment)
	s.addMeshes("istio.yaml", "tiles")
	s.forbidsOnly("openshiftapiservers", "secrets")
	for _, namespace := range []string{"default", "kube-system", cluster.Namespace} {
		for line := range strings.Lines(s.kubectl("auth", "can-i", "--list", "-n", namespace, "--as=system:serviceaccount:keelson-system:"+deployment)) {
			s.Check(!strings.HasPrefix(line, "secrets ") || strings.Count(line, "[]") < 2, "it may use any Secret of %s: %s", namespace, line)
		}
	}
}

func TestSplitManagersEachHoldALeaseAndRunTheirOwnControllers(t *testing.T) {
	s := openShiftSite(t)
	s.apply("dist/example-split.yaml", "dist/addon-machine-secrets.yaml")
	rest, machines := s.runDeployment(deployment, "--extension-bind-address="+s.freeAddress()), s.runDeployment(deployment+"-machines")
	s.awaitFleet(underMAPI)
	s.addLibrary()
	s.Check(!strings.Contains(rest.Log(), `"logger":"machines"`) && !strings.Contains(machines.Log(), `"logger":"topology"`), "a controller runs twice")
	s.Check(s.count(&coordinationv1.LeaseList{}, client.InNamespace(cluster.Namespace)) == 2, "they do not have a lease each")
	s.forbidsOnly("openshiftapiservers")
}
