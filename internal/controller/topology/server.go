package topology

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/extension"
	"github.com/keelson-operator/keelson/internal/manager"
)

const listenerPoll = 20 * time.Millisecond

// PrepareEveryReplica implements manager.EveryReplica. Cluster API's manager exits if discovery fails
// while it starts, so the extension waits for neither a lease nor any library.
func (c *Controller) PrepareEveryReplica(ctx context.Context, gate *manager.Gate) (manager.Plan, error) {
	err := c.awaitInputs(ctx, gate)
	if _, waiting := errors.AsType[*manager.WaitError](err); waiting || err == nil {
		c.unneeded.Store(waiting)
	}
	return manager.Plan{Setup: func(_ context.Context, mgr ctrl.Manager) error {
		options := []func(*tls.Config){gate.FollowTLSProfile}
		if c.ClientCA != "" {
			require, err := extension.RequireCertificate(c.ClientCA)
			if err != nil {
				return fmt.Errorf("--extension-client-ca-file: %w", err)
			}
			options = append(options, require)
		}
		server, err := extension.NewServer(c.Address, mgr.GetCache(), client.ObjectKey{Namespace: gate.Settings.Namespace, Name: SecretName}, options...)
		if err != nil {
			return err
		}
		return errors.Join(mgr.Add(server), mgr.Add(c.watchListener(c.Address.String())))
	}}, err
}

func (c *Controller) awaitInputs(ctx context.Context, gate *manager.Gate) error {
	if c.Address.IsOff() {
		return manager.Waiting("the runtime extension is off, since --extension-bind-address is 0")
	}
	if err := gate.Watch(ctx, &runtimev1.ExtensionConfig{}); err != nil {
		return err
	}
	if err := gate.Watch(ctx, &corev1.Secret{}); err != nil {
		return err
	}
	if served, err := gate.Serves(ctx, &topologyv1.PatchLibrary{}); !served {
		return err
	}
	return gate.Watch(ctx, &topologyv1.PatchLibrary{})
}

// readiness keeps a replica out of the extension's Service until it listens, or is known to have nothing to serve.
type readiness struct{ unneeded, listening atomic.Bool }

// Ready is a check of /readyz.
func (r *readiness) Ready(*http.Request) error {
	if r.unneeded.Load() || r.listening.Load() {
		return nil
	}
	return errors.New("the runtime extension does not listen yet")
}

// watchListener dials until it gets through, and not at every probe: the server logs each connection that makes no handshake.
func (r *readiness) watchListener(address string) ctrlmanager.RunnableFunc {
	return func(ctx context.Context) error {
		defer r.listening.Store(false)
		// The first pause gives a server whose port is taken the time to fail.
		_ = wait.PollUntilContextCancel(ctx, listenerPoll, false, func(ctx context.Context) (bool, error) { // It fails only when ctx ends.
			connection, err := (&net.Dialer{}).DialContext(ctx, "tcp", address)
			r.listening.Store(err == nil && connection.Close() == nil)
			return r.listening.Load(), nil
		})
		<-ctx.Done()
		return nil
	}
}
