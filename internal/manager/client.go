package manager

import (
	"fmt"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
)

// ConsistentClient returns a client whose reads wait until the cache has its own writes, so that no pass repeats one.
func ConsistentClient(mgr ctrl.Manager, as *rest.Config) (client.Client, error) {
	c, err := client.New(as, client.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: apply.FieldOwner,
		Cache: &client.CacheOptions{Reader: mgr.GetCache(), EnableReadYourWritesConsistency: new(true)},
	})
	if err != nil {
		return nil, fmt.Errorf("create the client: %w", err)
	}
	return c, nil
}
