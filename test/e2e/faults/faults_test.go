//go:build e2e

package faults_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	edgev1 "github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/installation"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

// The steps share a cluster, so each also shows that the ones before it left nothing broken.
func TestKeelsonConvergesAndLosesNothing(t *testing.T) {
	// At this level client-go would log whole requests and responses.
	s := newSite(t, "--zap-log-level=10")
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"poisoned objects hold up no others", s.poison},
		{"CRDs are removed and restored", s.removeAndRestoreCRDs},
		{"requests fail and watches drop", s.storm},
		{"an API that is down from the start holds up only its own controller", s.startDuringAnOutage},
		{"etcd restarts", func() { s.interrupt(s.RestartEtcd) }},
		{"the lease is taken away", s.takeLease},
		{"the API server restarts", func() {
			// For a while afterwards it forbids owner references to kinds that it has yet to discover.
			s.checkNothingWasForbidden()
			s.interrupt(s.RestartAPIServer)
		}},
		{"no secret has been shown", s.checkNoSecretIsShown},
	} {
		passed := t.Run(step.name, func(own *testing.T) {
			defer func() { s.T = t }()
			s.T = own
			step.run()
			s.checkSettled()
		})
		if !passed {
			return
		}
	}
}

// checkNothingWasForbidden allows for the mirrors that cannot be made while the CRD of Meshes is being deleted.
func (s *site) checkNothingWasForbidden() {
	forbidden, err := s.Forbidden()
	forbidden = forbidden.Where(func(r cluster.Request) bool { return r.Resource != "meshes" || r.Verb != "patch" })
	s.Check(err == nil && len(forbidden) == 0, "forbidden (%v):%s", err, forbidden)
}

func (s *site) storm() {
	s.proxy.failShare(*rate)
	for range *rounds {
		s.ask(s.jobs...)
		s.proxy.dropWatches(0.3)
		s.await(s.jobs...)
	}
	s.proxy.failShare(0)
	injected := s.proxy.counts()
	for _, kind := range append(writeFaults, droppedWatch) {
		s.Check(injected[kind] > 0, "no %s was injected; try more rounds", kind)
	}
}

// interrupt lets something happen in the middle of every job.
func (s *site) interrupt(happen func() error) {
	s.ask(s.jobs...)
	s.Must(happen())
	s.await(s.jobs...)
	s.work(s.jobs...)
}

func (s *site) startDuringAnOutage() {
	edge, others := s.split("edge")
	s.proxy.breakGroup(edgev1.GroupVersion.Group)
	s.keelson().Stop()
	s.start()
	s.ask(edge...)
	s.work(others...)
	s.Check(edge[0].done(edge[0].round) != nil, "the outage has had no effect")
	s.proxy.breakGroup("")
}

func (s *site) takeLease() {
	s.keelson().Stop()
	s.start("--leader-elect-lease-duration=9s", "--leader-elect-renew-deadline=6s")
	s.AwaitLog(s.keelson(), `"logger":"machines","msg":"Running"`)
	leader, lease := s.keelson(), &coordinationv1.Lease{ObjectMeta: installation.Own("keelson-leader")}
	s.start()
	s.Edit(lease, fmt.Sprintf(`{"spec": {"holderIdentity": "another", "leaseDurationSeconds": 3600, "renewTime": %q}}`, time.Now().UTC().Format(metav1.RFC3339Micro)))
	s.patiently(func() error {
		code, ended := leader.ExitCode()
		return cluster.Expect(ended && code != 0, "the leader has not given up")
	})

	audit := s.Audit()
	s.ask(s.jobs...)
	requests, err := audit.UntilQuiet(s.T.Context(), quietSpell)
	s.Must(err)
	s.Check(len(requests.Writes()) == 0, "without the lease, Keelson sent:%s", requests.Writes())
	s.Edit(lease, `{"spec": {"holderIdentity": ""}}`)
}

func (s *site) removeAndRestoreCRDs() {
	s.removeCRD("meshes.mesh.open-cluster-management.io", "mesh")
	s.removeCRD("patchlibraries.topology.keelson.dev", "topology")
	_, others := s.split("mesh", "topology")
	s.work(others...)
	s.Must(s.Install(classes.Options(servicemesh.MeshCRD).CRDs...))
	s.ApplyStrictly("examples/mesh/istio.yaml", "examples/mesh/federation.yaml", "examples/topology/library.yaml")

	s.removeCRD("featuregates."+configv1.GroupName, "machines")
	_, others = s.split("machines", "admission", "apiserver")
	s.work(others...)
	s.Must(s.Install(cluster.OpenShiftConfig()))
	s.Add(fleet.FeatureGate())
	s.work(s.jobs...)
}

// removeCRD returns once a controller says that it waits.
func (s *site) removeCRD(name, controller string) {
	waits := func() int {
		return strings.Count(s.keelson().Log(), fmt.Sprintf(`"logger":%q,"msg":"Waiting"`, controller))
	}
	crd, before := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: name}}, waits()
	s.Remove(crd)
	s.AwaitGone(crd)
	s.patiently(func() error {
		return cluster.Expect(waits() > before, "%s has not noticed that %s is gone", controller, name)
	})
}
