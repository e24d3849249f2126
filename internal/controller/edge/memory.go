package edge

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/override"
)

// cacheLag is how long to wait for a write to reach the cache, which a broken watch can keep it from.
const cacheLag = 10 * time.Second

// catchUp is how often to look whether it has. The write's own event may change no fact, and so bring no pass.
const catchUp = 100 * time.Millisecond

// memory saves an application's next pass requests and work. Losing it changes no result.
type memory struct {
	inputs inputs
	// settled holds what came of each object under those inputs.
	settled map[override.ID]settlement
	// pruned holds the objects that the last passes deleted.
	pruned map[override.ID]types.UID
	// written holds the last write to each kind. The client's own read-your-writes
	// is no help: it would keep a second, untyped cache of whatever is applied.
	written   map[schema.GroupVersionKind]string
	writtenAt time.Time
}

// settlement holds for as long as the stored object keeps its resourceVersion.
type settlement struct {
	version string
	found   finding.List
}

func (a *applications) memoryOf(app *v1alpha1.EdgeApplication) *memory {
	kept, _ := a.memories.LoadOrStore(client.ObjectKeyFromObject(app), &memory{pruned: map[override.ID]types.UID{}, written: map[schema.GroupVersionKind]string{}})
	m, _ := kept.(*memory)
	if m.inputs != inputsOf(app) {
		m.inputs, m.settled = inputsOf(app), map[override.ID]settlement{}
	}
	return m
}

func (m *memory) wrote(kind schema.GroupVersionKind, object client.Object) {
	m.written[kind], m.writtenAt = object.GetResourceVersion(), time.Now()
}

// isAhead reports whether a pass would now repeat writes of the one before.
func (m *memory) isAhead(cache *generated) bool {
	for kind, version := range m.written {
		if cache.lacks(kind, version) && time.Since(m.writtenAt) < cacheLag {
			return true
		}
	}
	return false
}
