package topology_test

import (
	"net"
	"os"
	"path/filepath"
	"testing"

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
