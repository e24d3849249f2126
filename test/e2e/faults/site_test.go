//go:build e2e

// Package faults_test runs the real binary with every controller at work, as the bundle's account, while things go wrong around it.
package faults_test

import (
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/installation"
	"github.com/keelson-operator/keelson/test/sites"
)

var (
	seed   = flag.Uint64("faults.seed", 1, "seed of the injected faults")
	rate   = flag.Float64("faults.rate", 0.2, "share of the requests that fail")
	rounds = flag.Int("faults.rounds", 2, "rounds of work that are done while they fail")
	binary = flag.String("faults.binary", "", "keelson to run, such as one built with -race (default bin/keelson)")
)

const (
	// patience allows for the back-off of a watch that has failed several times.
	patience   = 5 * time.Minute
	quietSpell = 2 * time.Second
)

type site struct {
	*installation.Site
	proxy *proxy
	jobs  []*job

	flags          []string
	token          string
	metricsAddress string
	// runs holds every Keelson that has been started. The last one is running.
	runs []*cluster.Process
	// lasting holds the objects that no fault may replace.
	lasting map[string]types.UID
}

// newSite returns once every controller has done its first work.
func newSite(t *testing.T, flags ...string) *site {
	s := &site{Site: installation.OpenShift(t)}
	s.Binary = cmp.Or(*binary, s.Binary)
	s.Must(s.InstallBundle(t.Context(), cluster.AddOns...))
	s.Must(controlplane.Plane{Cluster: s.Cluster}.Complete(t.Context(), controlplane.EncryptionKeys("aescbc")))
	s.flags = append([]string{"--kubeconfig=" + s.connectThroughProxy(), "--apiserver-version=" + fleet.Release}, flags...)
	s.jobs = s.everyJob()
	s.start()
	s.AddLibrary()
	s.AddMeshes("istio.yaml", "tiles")
	s.AddMeshes("federation.yaml", "shop", "depot")
	s.Add(sites.Node("till", "north"))
	for _, object := range []client.Object{sites.Group("north"), sites.Group("south"), sites.Application("default", "web", "north", "south")} {
		s.Must(s.Create(t.Context(), object))
	}
	s.work(s.jobs...)
	s.lasting = s.identities()
	return s
}

// connectThroughProxy returns Keelson's kubeconfig.
func (s *site) connectThroughProxy() string {
	var err error
	s.proxy, err = newProxy(s.Config, *seed)
	s.Must(err)
	s.T.Cleanup(func() {
		for _, run := range s.runs {
			run.Kill()
		}
		s.proxy.Close()
		s.T.Logf("injected with seed %d: %v", *seed, s.proxy.counts())
	})
	account := &corev1.ServiceAccount{ObjectMeta: installation.Own("keelson-controller-manager")}
	s.Must(s.Create(s.T.Context(), account))
	s.token = s.tokenOf(account)
	path := filepath.Join(s.Dir, "proxied.kubeconfig")
	s.Must(clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "proxy", Contexts: map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy", AuthInfo: "keelson"}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"keelson": {Token: s.token}},
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {
			Server: s.proxy.URL, CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.proxy.Certificate().Raw}),
		}},
	}, path))
	return path
}

func (s *site) tokenOf(account *corev1.ServiceAccount) string {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(7 * 24 * 60 * 60))}}
	s.Must(s.SubResource("token").Create(s.T.Context(), account, request))
	return request.Status.Token
}

func (s *site) start(flags ...string) {
	s.metricsAddress = s.FreeAddress()
	ports := []string{"--metrics-bind-address=" + s.metricsAddress, "--extension-bind-address=" + s.FreeAddress()}
	s.runs = append(s.runs, s.StartKeelson(slices.Concat(s.flags, ports, flags)...))
}

func (s *site) keelson() *cluster.Process { return s.runs[len(s.runs)-1] }

// patiently waits for a check, and gives up at once if Keelson has ended.
func (s *site) patiently(check func() error) {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(s.T.Context(), patience)
	defer cancel()
	s.Must(cluster.Await(ctx, func() error {
		code, ended := s.keelson().ExitCode()
		s.Check(!ended, "Keelson ended with %d", code)
		return check()
	}))
}

// ask gives controllers new work.
func (s *site) ask(jobs ...*job) {
	s.T.Helper()
	for _, j := range jobs {
		j.round++
		s.patiently(func() error { return j.about(j.change(j.round)) })
	}
}

// await waits until they have done it.
func (s *site) await(jobs ...*job) {
	s.T.Helper()
	for _, j := range jobs {
		s.patiently(func() error { return j.about(j.done(j.round)) })
	}
}

func (s *site) work(jobs ...*job) {
	s.T.Helper()
	s.ask(jobs...)
	s.await(jobs...)
}

// split returns the jobs of some controllers, and those of the others.
func (s *site) split(controllers ...string) (theirs, others []*job) {
	for _, j := range s.jobs {
		if slices.Contains(controllers, j.controller) {
			theirs = append(theirs, j)
		} else {
			others = append(others, j)
		}
	}
	return theirs, others
}

// identities leaves out what the jobs themselves make and delete.
func (s *site) identities() map[string]types.UID {
	found := map[string]types.UID{}
	for line := range strings.Lines(s.Kubectl("get", "-A", `-ojsonpath={range .items[*]}{.apiVersion}/{.kind}/{.metadata.namespace}/{.metadata.name} {.metadata.uid}{"\n"}{end}`,
		"machines.machine.openshift.io,machinesets.machine.openshift.io,machines.cluster.x-k8s.io,machinesets.cluster.x-k8s.io,clusters,awsmachines,awsclusters,"+
			"deployments,services,secrets,subscriptions,istios,servicemeshcontrolplanes,servicemeshmemberrolls,servicemeshpeers,validatingadmissionpolicies")) {
		if name, uid, _ := strings.Cut(strings.TrimSpace(line), " "); !strings.Contains(name, visitor) {
			found[name] = types.UID(uid)
		}
	}
	return found
}

// checkSettled fails if anything was lost or made twice, or if Keelson does not come to rest.
func (s *site) checkSettled() {
	s.T.Helper()
	ctx, cancel := context.WithTimeout(s.T.Context(), patience)
	defer cancel()
	_, err := s.Audit().UntilQuiet(ctx, quietSpell)
	s.Must(err)
	s.await(s.jobs...)
	ledger := s.Machines.Cloud.Ledger()
	err = errors.Join(ledger.Of(fleet.Name).Untouched(), cluster.Expect(len(ledger.DoublyOwned) == 0, "two controllers acted on %v", ledger.DoublyOwned))
	now := s.identities()
	for _, name := range slices.Sorted(maps.Keys(s.lasting)) {
		if now[name] != s.lasting[name] {
			err = errors.Join(err, fmt.Errorf("%s was deleted", name))
		}
	}
	s.Must(err)
}
