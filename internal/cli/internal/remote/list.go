package remote

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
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

// IsAbsent reports whether an error says that an object, or its whole API, is not there.
func IsAbsent(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

// IgnoreAbsent drops such an error.
func IgnoreAbsent(err error) error {
	if IsAbsent(err) {
		return nil
	}
	return err
}
