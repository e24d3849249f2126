package manifest

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel maps items on every processor, and keeps their order.
func inParallel[From, To any](items []From, convert func(int, From) To) []To {
	results := make([]To, len(items))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(items); i = int(taken.Add(1)) - 1 {
				results[i] = convert(i, items[i])
			}
		})
	}
	workers.Wait()
	return results
}
