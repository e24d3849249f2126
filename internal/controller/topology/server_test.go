package topology_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/controller/topology"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
)

func TestAReplicaIsReadyOnceItListensOrHasNothingToServe(t *testing.T) {
	taken, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0")
	cluster.Must(t, err)
	address := taken.Addr().String()
	blocked, off := options(t, address, "--extension-url=https://"+address), options(t, "0")
	ready := func(o manager.Options) func() error {
		controller, _ := o.Controllers[0].(*topology.Controller)
		return func() error { return controller.Ready(nil) }
	}
	operator := api.StartOperator(t, blocked, keelson)
	operator.AwaitLog("address already in use")
	cluster.Must(t, cluster.Expect(ready(blocked)() != nil, "it is ready while another has its port"))
	cluster.Must(t, taken.Close())
	cluster.Eventually(t, ready(blocked))
	connect(t)
	operator.Stop()

	api.StartOperator(t, off, keelson)
	cluster.Eventually(t, ready(off))
}

func TestByDefaultOnlyAReaderOfTheRegistrationLearnsOfALibrary(t *testing.T) {
	s := serve(t)
	createLibrary(t, "private", addOne)
	s.patches(request("private"), addedOne)
	for _, settings := range []map[string]string{nil, {topologyv1.TokenSetting: "outdated"}} {
		stranger := s
		stranger.Settings = settings
		if existing, absent := stranger.fails(request("private"), "lacks the setting"), stranger.fails(request("absent"), ""); existing != absent {
			t.Errorf("%q and %q tell which library exists", existing, absent)
		}
		if got := stranger.variables("private"); got.Status != hooksv1.ResponseStatusFailure || len(got.Variables) > 0 {
			t.Errorf("got %+v", got)
		}
	}

	former := s
	cluster.Must(t, api.Patch(t.Context(), config(), client.RawPatch(types.MergePatchType, []byte(`{"spec": {"settings": null}}`))))
	cluster.Eventually(t, func() error {
		s.Caller = connect(t)
		return cluster.Expect(s.Settings[topologyv1.TokenSetting] != "", "there is no new token")
	})
	s.patches(request("private"), addedOne)
	former.fails(request("private"), "lacks the setting")
}

// Cluster API's manager exits if it cannot discover the extension while it starts.
func TestDiscoveryNeedsNoLeaderNoTokenAndNoLibrary(t *testing.T) {
	first := serve(t)
	createLibrary(t, "broken", rendered("{{ if }}"))
	first.Stop()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "held"}, Spec: coordinationv1.LeaseSpec{
		HolderIdentity: new("a replica that has died"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro()),
	}}
	cluster.Must(t, api.Create(t.Context(), lease))
	discovers := func() {
		t.Helper()
		address, caller := freeAddress(t), first.Caller
		o := withElection(options(t, address))
		o.Election.Name, caller.URL, caller.Settings = lease.Name, "https://"+address, nil
		standby := api.StartOperator(t, o)
		cluster.Eventually(t, func() error {
			var got hooksv1.DiscoveryResponse
			err := caller.Call(t.Context(), classes.Discovery, &hooksv1.DiscoveryRequest{}, &got)
			return errors.Join(err, cluster.Expect(got.Status == hooksv1.ResponseStatusSuccess && len(got.Handlers) == 2, "got %+v", got))
		})
		standby.Stop()
	}
	discovers()

	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "patchlibraries." + topologyv1.GroupVersion.Group}}
	cluster.Must(t, api.Delete(t.Context(), crd))
	t.Cleanup(func() { cluster.Must(t, api.Install(classes.Options().CRDs...)) })
	cluster.Eventually(t, func() error { return cluster.Expect(apierrors.IsNotFound(get(t, crd)), "the CRD is still there") })
	discovers()
}

func TestWithAnAuthorityOnlyItsCallersAreAnswered(t *testing.T) {
	first, second := newIdentity(t), newIdentity(t)
	address, authority := freeAddress(t), filepath.Join(t.TempDir(), "ca.crt")
	trust := func(caller classes.Identity) {
		text, err := os.ReadFile(caller.CertFile)
		cluster.Must(t, err)
		cluster.Must(t, os.WriteFile(authority, text, 0o600))
	}
	trust(first)
	api.StartOperator(t, options(t, address, "--extension-url=https://"+address, "--extension-client-ca-file="+authority), keelson)
	answers := func(as ...classes.Identity) error {
		_, err := classes.Connect(t.Context(), api, as...)
		return err
	}
	cluster.Eventually(t, func() error { return answers(first) })
	cluster.Must(t, cluster.Expect(answers() != nil && answers(second) != nil, "a stranger was answered"))
	trust(second)
	cluster.Must(t, answers(second))
	cluster.Must(t, cluster.Expect(answers(first) != nil, "a former caller was answered"))
}

func newIdentity(t *testing.T) classes.Identity {
	t.Helper()
	identity, err := classes.NewIdentity(t.TempDir())
	cluster.Must(t, err)
	return identity
}
