package remote

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Query is a list to fill, and which objects belong in it.
type Query struct {
	List  client.ObjectList
	Where client.ListOption
}

// ListAll runs queries side by side, and returns the error of each.
func ListAll(ctx context.Context, from client.Reader, queries []Query) []error {
	errs := make([]error, len(queries))
	var all sync.WaitGroup
	for i, q := range queries {
		all.Go(func() { errs[i] = from.List(ctx, q.List, q.Where) })
	}
	all.Wait()
	return errs
}
