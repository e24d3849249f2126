// Package remote reads a live cluster for the commands, in a few lists, and puts what goes wrong in one line.
package remote

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine"
)

const pingTimeout = 15 * time.Second

// Cluster is a connection, and where the machines are.
type Cluster struct {
	client.Client
	machine.Namespaces

	config    *rest.Config
	discovery discovery.DiscoveryInterface
}

// Ping fails unless the API server answers and knows the user.
func (c *Cluster) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	err := c.discovery.RESTClient().Get().AbsPath("/version").Do(ctx).Error()
	if apierrors.IsUnauthorized(err) {
		return fmt.Errorf("the cluster at %s does not accept your credentials; log in again", c.config.Host)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if err != nil {
		return fmt.Errorf("cannot reach the cluster at %s: %w", c.config.Host, err)
	}
	return nil
}

// Watch returns a reader that follows each kind from its first read, so that looking again costs no request.
// The context that it returns ends, with the cause, if a kind may not be watched.
func (c *Cluster) Watch(ctx context.Context, scopes map[client.Object]cache.ByObject) (context.Context, client.Reader, error) {
	ctx, fail := context.WithCancelCause(ctx)
	watched, err := cache.New(c.config, cache.Options{
		Scheme: c.Scheme(), Mapper: c.RESTMapper(), ByObject: scopes, DefaultTransform: cache.TransformStripManagedFields(),
		DefaultUnsafeDisableDeepCopy: new(true),
		DefaultWatchErrorHandler: func(_ context.Context, _ *toolscache.Reflector, err error) {
			if status, ok := errors.AsType[*apierrors.StatusError](err); ok && (apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)) {
				fail(status)
			}
		},
	})
	if err != nil {
		fail(err)
		return ctx, nil, err
	}
	go func() { fail(watched.Start(ctx)) }()
	watched.WaitForCacheSync(ctx)
	return ctx, watched, context.Cause(ctx)
}

// InMAPI narrows a Watch to the Machine API's namespace.
func (c *Cluster) InMAPI() cache.ByObject {
	return cache.ByObject{Namespaces: map[string]cache.Config{c.MAPI: {}}}
}
