package mesh

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/keelson-operator/keelson/internal/mesh"
)

const (
	// maxAge is for the passes that no event has asked for, such as retries.
	maxAge = time.Second
	// restFactor keeps building to a thirtieth of the time while changes trickle in. With a few Meshes the rest is too short to notice.
	restFactor = 30
)

// snapshot lets the Meshes that are queued together share one World, which takes as long to build as there are Meshes.
// It gives no Mesh a World older than the last event that woke it, so a pass knows all that it is for.
type snapshot struct {
	build func(context.Context) (*mesh.World, error)

	mu    sync.Mutex
	world *mesh.World
	taken time.Time
	rest  time.Duration
	woken sets.Set[ctrl.Request]
}

// expire must be called before the requests are queued.
func (s *snapshot) expire(requests []ctrl.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.world != nil {
		s.woken.Insert(requests...)
	}
}

// get returns a World of the caller's own, or else how long to wait for one.
func (s *snapshot) get(ctx context.Context, request ctrl.Request) (*mesh.World, time.Duration, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch age := time.Since(s.taken); {
	case s.world != nil && age < maxAge && !s.woken.Has(request):
		return s.world.Fork(), 0, nil
	case age < s.rest:
		return nil, s.rest - age, nil
	}
	start := time.Now()
	world, err := s.build(ctx)
	if err != nil {
		return nil, 0, err
	}
	fork := world.Fork()
	s.world, s.woken, s.taken, s.rest = world, sets.New[ctrl.Request](), start, min(restFactor*time.Since(start), maxAge)
	return fork, 0, nil
}
