//go:build e2e

// Package install_test installs Keelson in each way that the manual gives, and removes it.
// No pod runs: the real binary runs beside the API server, with its pod's account and arguments.
package install_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	edgev1 "github.com/keelson-operator/keelson/api/apps/v1alpha1"
	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

const (
	underMAPI = mapiv1.MachineAuthorityMachineAPI
	underCAPI = mapiv1.MachineAuthorityClusterAPI

	deployment = "keelson-controller-manager"
)

// site is a cluster that one test has to itself, since an installation is cluster-wide.
type site struct {
	*fleet.Test
	root, binary string
	machines     *standin.Machines
}

func emptySite(t *testing.T, crds ...cluster.CRDs) *site {
	t.Helper()
	root, rootErr := cluster.Root()
	binary, binaryErr := cluster.Binary()
	cluster.Must(t, errors.Join(rootErr, binaryErr))
	c, err := cluster.Start(cluster.Options{CRDs: crds, Audit: true,
		AddToScheme: []func(*runtime.Scheme) error{mesh.AddToScheme, topologyv1.AddToScheme, runtimev1.AddToScheme, edgev1.AddToScheme}})
	cluster.Must(t, err)
	t.Cleanup(func() { cluster.Must(t, c.Stop()) })
	return &site{Test: fleet.Fleet{Cluster: c}.For(t), root: root, binary: binary}
}

// openShiftSite has OpenShift's and OLM's APIs, and one set of two workers.
func openShiftSite(t *testing.T) *site {
	t.Helper()
	s := emptySite(t, append(fleet.CRDs(), servicemesh.OLMCRDs, controlplane.Options().CRDs[1])...)
	var err error
	s.Fleet, err = fleet.Install(t.Context(), s.Cluster, 1, 2)
	s.Must(err)
	s.machines, err = standin.StartMachines(s.Fleet, standin.Options{})
	s.Must(err)
	return s
}

func own(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: cluster.Namespace, Name: name}
}

// try runs a program in the repository, as the administrator.
func (s *site) try(environment []string, argv ...string) (string, error) {
	command := exec.CommandContext(s.T.Context(), argv[0], argv[1:]...)
	command.Dir = s.root
	command.Env = append(append(os.Environ(), "KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+filepath.Join(s.Dir, "cache")), environment...)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (s *site) do(environment []string, argv ...string) string {
	s.T.Helper()
	output, err := s.try(environment, argv...)
	s.Check(err == nil, "%s: %v\n%s", argv, err, output)
	return output
}

func (s *site) kubectl(args ...string) string {
	s.T.Helper()
	assets, err := cluster.Assets()
	s.Must(err)
	return s.do(nil, append([]string{filepath.Join(assets, "kubectl")}, args...)...)
}

// apply takes a warning, such as one of Pod Security's, for a failure.
func (s *site) apply(files ...string) {
	s.T.Helper()
	s.kubectl("apply", "--server-side", "--warnings-as-errors", "-f", strings.Join(files, ","))
}

// runDeployment stands in for one of its pods.
func (s *site) runDeployment(name string, flags ...string) *cluster.Process {
	s.T.Helper()
	stored := &appsv1.Deployment{ObjectMeta: own(name)}
	s.Await(stored, nil)
	s.Must(s.RunAs(stored.Spec.Template.Spec))
	return s.run(flags...)
}

func (s *site) run(flags ...string) *cluster.Process {
	s.T.Helper()
	process, err := s.RunKeelson(s.binary, flags...)
	s.Must(err)
	s.T.Cleanup(func() {
		if log := process.Log(); s.T.Failed() {
			s.T.Log(log[max(0, len(log)-5000):])
		}
	})
	return process
}

func (s *site) freeAddress() string {
	address, err := classes.FreeAddress(s.T.Context())
	s.Must(err)
	return address
}

func (s *site) awaitLog(process *cluster.Process, texts ...string) {
	s.T.Helper()
	for _, text := range texts {
		cluster.Eventually(s.T, func() error { return cluster.Expect(strings.Contains(process.Log(), text), "the log lacks %q", text) })
	}
}

func (s *site) awaitFleet(authority mapiv1.MachineAuthority) {
	s.T.Helper()
	cluster.Eventually(s.T, func() error { return s.AllSettled(s.T.Context(), authority) })
}

func (s *site) moveFleet(to mapiv1.MachineAuthority) {
	s.T.Helper()
	sets, machines, err := s.Everything(s.T.Context())
	s.Must(err)
	s.HandOver(to, append(machines, sets...)...)
	s.Must(s.machines.Cloud.Ledger().Untouched())
}

// mainJob mirrors the fleet, and hands it over and back.
func (s *site) mainJob() {
	s.T.Helper()
	s.awaitFleet(underMAPI)
	s.moveFleet(underCAPI)
	s.moveFleet(underMAPI)
}

// withMeshOperators is Eventually while the stand-ins of OLM and the mesh operators work.
func (s *site) withMeshOperators(check func() error) {
	s.T.Helper()
	standIns := &servicemesh.StandIns{Cluster: s.Cluster}
	cluster.Eventually(s.T, func() error { return errors.Join(standIns.Step(s.T.Context()), s.approveInstallPlans(), check()) })
}

func (s *site) approveInstallPlans() error {
	var plans olm.InstallPlanList
	err := s.List(s.T.Context(), &plans)
	for _, plan := range plans.Items {
		if !plan.Spec.Approved {
			plan.Spec.Approved = true
			err = errors.Join(err, s.Update(s.T.Context(), &plan))
		}
	}
	return err
}

func (s *site) addMeshes(example string, names ...string) {
	s.T.Helper()
	s.Must(s.EnsureNamespaces(s.T.Context(), "shop-front", "depot-stock", "tiles-api", "clinic-portal", "clinic-records"))
	s.apply("examples/mesh/" + example)
	for _, name := range names {
		s.withMeshOperators(func() error {
			return classes.HasCondition(s.T.Context(), s, &meshv1.Mesh{ObjectMeta: own(name)}, meshv1.ConditionReady)
		})
	}
}

func (s *site) addLibrary() {
	s.T.Helper()
	s.apply("examples/topology/library.yaml")
	library := &topologyv1.PatchLibrary{ObjectMeta: metav1.ObjectMeta{Name: "baseline-v1"}}
	cluster.Eventually(s.T, func() error { return classes.HasCondition(s.T.Context(), s, library, topologyv1.ReadyCondition) })
	registered := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: topologyv1.ExtensionName}}
	s.Await(registered, nil)
	service := registered.Spec.ClientConfig.Service
	s.kubectl("get", "service", "-n", service.Namespace, service.Name)
}

func (s *site) count(list client.ObjectList, options ...client.ListOption) int {
	s.T.Helper()
	s.Must(s.List(s.T.Context(), list, options...))
	return meta.LenList(list)
}

// forbidsOnly fails if Keelson was refused anything but the lists with which a gate asks for an add-on.
func (s *site) forbidsOnly(resources ...string) {
	s.T.Helper()
	forbidden, err := s.Forbidden()
	forbidden = forbidden.Where(func(r cluster.Request) bool { return r.Verb != "list" || !slices.Contains(resources, r.Resource) })
	s.Check(err == nil && len(forbidden) == 0, "forbidden (%v):%s", err, forbidden)
}
