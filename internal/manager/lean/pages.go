package lean

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

// pageSize keeps a response near a megabyte.
const pageSize = 200

// Paged lists page by page, and shares each page's values before it asks for the next. It is for an API server
// that cannot stream a first list: asked for any version, that would ignore the limit and send everything at once.
func Paged(list toolscache.ListWithContextFunc) toolscache.ListWithContextFunc {
	return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if options.ResourceVersion == "0" {
			options.ResourceVersion = ""
		}
		options.Limit = min(options.Limit, pageSize)
		page, err := list(ctx, options)
		if err == nil {
			_, err = Share(page)
		}
		return page, err
	}
}
