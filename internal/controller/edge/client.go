package edge

import (
	"fmt"
	"net/http"
	"path"

	"k8s.io/client-go/transport"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
)

// liveClient reads no cache. It acts as a user, or as Keelson if that is "", over the Manager's connections.
func liveClient(mgr ctrl.Manager, user string) (client.Client, error) {
	connection := *mgr.GetHTTPClient()
	if user != "" {
		connection.Transport = transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{UserName: user}, connection.Transport)
	}
	connection.Transport = evictOnce{connection.Transport}
	c, err := client.New(mgr.GetConfig(), client.Options{HTTPClient: &connection, Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: apply.FieldOwner})
	if err != nil {
		return nil, fmt.Errorf("create a client: %w", err)
	}
	return c, nil
}

// evictOnce keeps client-go from waiting out a refused eviction ten times over, which would hold up every other node.
type evictOnce struct{ http.RoundTripper }

func (e evictOnce) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := e.RoundTripper.RoundTrip(request)
	if err == nil && request.Method == http.MethodPost && path.Base(request.URL.Path) == "eviction" {
		response.Header.Del("Retry-After")
	}
	return response, err
}
