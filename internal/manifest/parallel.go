package manifest

import (
	"context"
	"runtime"

	"k8s.io/client-go/util/workqueue"
)

// inParallel maps items on every processor, and keeps their order.
func inParallel[From, To any](items []From, convert func(int, From) To) []To {
	results := make([]To, len(items))
	workqueue.ParallelizeUntil(context.Background(), runtime.GOMAXPROCS(0), len(items), func(i int) { results[i] = convert(i, items[i]) })
	return results
}
