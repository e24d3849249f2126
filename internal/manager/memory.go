package manager

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// smallHeap is the live heap below which collecting sooner would save little, and make the extension's calls slow.
const smallHeap = 10 << 20

// SpareMemory trades a tenth more CPU for a quarter less heap, while the caches fill and while they are large. GOGC overrides it.
func SpareMemory(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	debug.SetGCPercent(50)
	_ = wait.PollUntilContextCancel(ctx, 2*time.Second, false, func(context.Context) (bool, error) { // It ends with the process.
		if metrics.Read(live); live[0].Value.Uint64() < smallHeap {
			debug.SetGCPercent(100)
		} else {
			debug.SetGCPercent(50)
		}
		return false, nil
	})
}
