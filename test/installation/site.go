// Package installation is a cluster with Keelson installed, for the tests that need all of it.
// No pod runs: the real binary runs beside the API server, with its pod's account and arguments.
package installation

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
	"github.com/keelson-operator/keelson/internal/controller/apiserver"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

// Site is a cluster that one test has to itself, since an installation is cluster-wide.
type Site struct {
	*fleet.Test
	// Root is the repository, and Binary the keelson to run.
	Root, Binary string
	Machines     *standin.Machines
}

// Empty has only Kubernetes, and some CRDs.
func Empty(t *testing.T, crds ...cluster.CRDs) *Site {
	t.Helper()
	root, rootErr := cluster.Root()
	binary, binaryErr := cluster.Binary()
	cluster.Must(t, errors.Join(rootErr, binaryErr))
	c, err := cluster.Start(cluster.Options{CRDs: crds, Audit: true,
		AddToScheme: []func(*runtime.Scheme) error{mesh.AddToScheme, topologyv1.AddToScheme, runtimev1.AddToScheme, edgev1.AddToScheme, apiserver.AddToScheme}})
	cluster.Must(t, err)
	t.Cleanup(func() { cluster.Must(t, c.Stop()) })
	return &Site{Test: fleet.Fleet{Cluster: c}.For(t), Root: root, Binary: binary}
}

// OpenShift has OpenShift's and OLM's APIs, and one set of two workers.
func OpenShift(t *testing.T) *Site {
	t.Helper()
	s := Empty(t, append(fleet.CRDs(), servicemesh.OLMCRDs, controlplane.Options().CRDs[1])...)
	var err error
	s.Fleet, err = fleet.Install(t.Context(), s.Cluster, 1, 2)
	s.Must(err)
	s.Machines, err = standin.StartMachines(s.Fleet, standin.Options{})
	s.Must(err)
	return s
}

// Own names an object in Keelson's namespace.
func Own(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: cluster.Namespace, Name: name}
}

// Try runs a program in the repository, as the administrator.
func (s *Site) Try(environment []string, argv ...string) (string, error) {
	command := exec.CommandContext(s.T.Context(), argv[0], argv[1:]...)
	command.Dir = s.Root
	command.Env = append(append(os.Environ(), "KUBECONFIG="+s.Kubeconfig, "KUBECACHEDIR="+filepath.Join(s.Dir, "cache")), environment...)
	output, err := command.CombinedOutput()
	return string(output), err
}

// Do is Try for a program that must succeed.
func (s *Site) Do(environment []string, argv ...string) string {
	s.T.Helper()
	output, err := s.Try(environment, argv...)
	s.Check(err == nil, "%s: %v\n%s", argv, err, output)
	return output
}

// Kubectl returns the output of the kubectl that comes with the API server.
func (s *Site) Kubectl(args ...string) string {
	s.T.Helper()
	assets, err := cluster.Assets()
	s.Must(err)
	return s.Do(nil, append([]string{filepath.Join(assets, "kubectl")}, args...)...)
}

// ApplyStrictly takes a warning, such as one of Pod Security's, for a failure.
func (s *Site) ApplyStrictly(files ...string) {
	s.T.Helper()
	s.Kubectl("apply", "--server-side", "--warnings-as-errors", "-f", strings.Join(files, ","))
}

// RunDeployment stands in for one of its pods.
func (s *Site) RunDeployment(name string, flags ...string) *cluster.Process {
	s.T.Helper()
	stored := &appsv1.Deployment{ObjectMeta: Own(name)}
	s.Await(stored, nil)
	s.Must(s.RunAs(stored.Spec.Template.Spec))
	return s.StartKeelson(flags...)
}

// StartKeelson runs the binary as it is installed, and shows the end of its log if the test fails.
func (s *Site) StartKeelson(flags ...string) *cluster.Process {
	s.T.Helper()
	process, err := s.RunKeelson(s.Binary, flags...)
	s.Must(err)
	s.T.Cleanup(func() {
		if log := process.Log(); s.T.Failed() {
			s.T.Log(tail(log))
		}
	})
	return process
}

// FreeAddress returns a port on loopback that nothing listens on.
func (s *Site) FreeAddress() string {
	address, err := classes.FreeAddress(s.T.Context())
	s.Must(err)
	return address
}

// AwaitLog waits for a process to log some texts.
func (s *Site) AwaitLog(process *cluster.Process, texts ...string) {
	s.T.Helper()
	for _, text := range texts {
		cluster.Eventually(s.T, func() error { return cluster.Expect(strings.Contains(process.Log(), text), "the log lacks %q", text) })
	}
}

// AwaitFleet waits until every worker and set is settled under an authority.
func (s *Site) AwaitFleet(authority mapiv1.MachineAuthority) {
	s.T.Helper()
	cluster.Eventually(s.T, func() error { return s.AllSettled(s.T.Context(), authority) })
}

// WithMeshOperators is Eventually while the stand-ins of OLM and the mesh operators work.
func (s *Site) WithMeshOperators(check func() error) {
	s.T.Helper()
	standIns := &servicemesh.StandIns{Cluster: s.Cluster}
	cluster.Eventually(s.T, func() error { return errors.Join(standIns.Step(s.T.Context()), s.approveInstallPlans(), check()) })
}

func (s *Site) approveInstallPlans() error {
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

// AddMeshes applies an example, and waits until the Meshes of some names are ready.
func (s *Site) AddMeshes(example string, names ...string) {
	s.T.Helper()
	s.Must(s.EnsureNamespaces(s.T.Context(), "shop-front", "depot-stock", "tiles-api", "clinic-portal", "clinic-records"))
	s.ApplyStrictly("examples/mesh/" + example)
	for _, name := range names {
		s.WithMeshOperators(func() error {
			return classes.HasCondition(s.T.Context(), s, &meshv1.Mesh{ObjectMeta: Own(name)}, meshv1.ConditionReady)
		})
	}
}

// AddLibrary applies the example, and waits until it is ready and the extension is registered.
func (s *Site) AddLibrary() {
	s.T.Helper()
	s.ApplyStrictly("examples/topology/library.yaml")
	library := &topologyv1.PatchLibrary{ObjectMeta: metav1.ObjectMeta{Name: "baseline-v1"}}
	cluster.Eventually(s.T, func() error { return classes.HasCondition(s.T.Context(), s, library, topologyv1.ReadyCondition) })
	registered := &runtimev1.ExtensionConfig{ObjectMeta: metav1.ObjectMeta{Name: topologyv1.ExtensionName}}
	s.Await(registered, nil)
	service := registered.Spec.ClientConfig.Service
	s.Kubectl("get", "service", "-n", service.Namespace, service.Name)
}

// Count returns how many objects a list has.
func (s *Site) Count(list client.ObjectList, options ...client.ListOption) int {
	s.T.Helper()
	s.Must(s.List(s.T.Context(), list, options...))
	return meta.LenList(list)
}

// ForbidsOnly fails if Keelson was refused anything but the lists with which a gate asks for an add-on.
func (s *Site) ForbidsOnly(resources ...string) {
	s.T.Helper()
	forbidden, err := s.Forbidden()
	forbidden = forbidden.Where(func(r cluster.Request) bool { return r.Verb != "list" || !slices.Contains(resources, r.Resource) })
	s.Check(err == nil && len(forbidden) == 0, "forbidden (%v):%s", err, forbidden)
}

// tail returns the end of a log, without its debugging lines.
func tail(log string) string {
	lines := slices.DeleteFunc(strings.SplitAfter(log, "\n"), func(line string) bool {
		return strings.HasPrefix(line, `{"level":"Level(`) || strings.HasPrefix(line, `{"level":"debug"`)
	})
	return strings.Join(lines[max(0, len(lines)-20):], "")
}
