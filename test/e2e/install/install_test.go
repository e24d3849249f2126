//go:build e2e

package install_test

import (
	"net/http"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/installation"
)

const needsAddOn = "needs the add-on config/addons/"

func TestOnAnEmptyClusterKeelsonIsReadyAndSaysWhatItWaitsFor(t *testing.T) {
	s := emptySite(t)
	s.ApplyStrictly("dist/install.yaml")
	probes := s.FreeAddress()
	keelson := s.RunDeployment(deployment, "--health-probe-bind-address="+probes)
	s.AwaitLog(keelson, "ClusterVersion.config.openshift.io/v1 is not served", needsAddOn+"edge",
		// The reason ends there, since the add-on apiserver would not serve that API.
		`OpenShiftAPIServer.operator.openshift.io/v1 is not served"`)
	cluster.Eventually(t, func() error { return answers(t, http.DefaultClient, "http://"+probes+"/readyz") })

	// Pod Security only warns of a Deployment, so its pod is tried too.
	pod := &corev1.Pod{ObjectMeta: installation.Own("restricted")}
	csv, _, err := cluster.Bundle()
	s.Must(err)
	pod.Spec = csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs[0].Spec.Template.Spec
	s.Must(s.Create(t.Context(), pod, client.DryRunAll))
	pod.Spec.Containers[0].SecurityContext = nil
	s.Check(s.Create(t.Context(), pod, client.DryRunAll) != nil, "the namespace does not enforce the restricted profile")

	s.ApplyStrictly("dist/addon-edge.yaml")
	s.AwaitLog(keelson, `"logger":"edge","msg":"Running"`)
	// The add-on's CRDs may be served a moment before its role is in force.
	s.ForbidsOnly("edgeapplications", "nodegroups", "nodes")
}

func TestTheBundleAloneRunsMachinesMeshesAndLibraries(t *testing.T) {
	s := openShiftSite(t)
	s.Must(s.InstallBundle(t.Context()))
	keelson := s.StartKeelson("--extension-bind-address=" + s.FreeAddress())
	s.mainJob()
	s.AddLibrary()
	s.AddMeshes("federation.yaml", "shop", "depot")
	s.AddMeshes("istio.yaml", "tiles")
	s.Kubectl("delete", "meshes", "--all", "--wait=false", "-n", cluster.Namespace)
	s.WithMeshOperators(func() error { return cluster.Expect(s.Count(&meshv1.MeshList{}) == 0, "Meshes are left") })
	s.AwaitLog(keelson, "may not list OpenShiftAPIServer.operator.openshift.io; this controller "+needsAddOn+"apiserver", needsAddOn+"edge")
	s.ForbidsOnly("openshiftapiservers")
}

func TestTheKustomizeInstallNeedsSecretsOnlyWhereTheyAreUsed(t *testing.T) {
	s := openShiftSite(t)
	s.ApplyStrictly("dist/install.yaml")
	keelson := s.RunDeployment(deployment, "--extension-bind-address="+s.FreeAddress())
	s.AwaitLog(keelson, needsAddOn+"machine-secrets")
	s.AddLibrary()
	s.ApplyStrictly("dist/addon-machine-secrets.yaml")
	s.mainJob()

	s.Must(s.EnsureNamespaces(t.Context(), "tiles-system"))
	s.Kubectl("create", "rolebinding", "keelson-mesh-secrets", "-n", "tiles-system", "--clusterrole=keelson-mesh-secrets", "--serviceaccount=keelson-system:"+deployment)
	s.AddMeshes("istio.yaml", "tiles")
	s.ForbidsOnly("openshiftapiservers", "secrets")
	for _, namespace := range []string{"default", "kube-system", cluster.Namespace} {
		for line := range strings.Lines(s.Kubectl("auth", "can-i", "--list", "-n", namespace, "--as=system:serviceaccount:keelson-system:"+deployment)) {
			s.Check(!strings.HasPrefix(line, "secrets ") || strings.Count(line, "[]") < 2, "it may use any Secret of %s: %s", namespace, line)
		}
	}
}

func TestSplitManagersEachHoldALeaseAndRunTheirOwnControllers(t *testing.T) {
	s := openShiftSite(t)
	s.ApplyStrictly("dist/example-split.yaml", "dist/addon-machine-secrets.yaml")
	rest, machines := s.RunDeployment(deployment, "--extension-bind-address="+s.FreeAddress()), s.RunDeployment(deployment+"-machines")
	s.AwaitFleet(underMAPI)
	s.AddLibrary()
	s.Check(!strings.Contains(rest.Log(), `"logger":"machines"`) && !strings.Contains(machines.Log(), `"logger":"topology"`), "a controller runs twice")
	s.Check(s.Count(&coordinationv1.LeaseList{}, client.InNamespace(cluster.Namespace)) == 2, "they do not have a lease each")
	s.ForbidsOnly("openshiftapiservers")
}
