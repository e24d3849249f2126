package mesh

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/mesh"
)

func TestMeshesShareAWorldUntilOneIsWokenOrItIsOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var builds int
		s := &snapshot{build: func(context.Context) (*mesh.World, error) {
			builds++
			time.Sleep(time.Millisecond)
			return &mesh.World{}, nil
		}}
		all := make([]ctrl.Request, 400)
		for i := range all {
			all[i].NamespacedName = client.ObjectKey{Name: fmt.Sprint(i)}
		}
		pass := func(what string, want int, requests ...ctrl.Request) {
			t.Helper()
			builds = 0
			for _, request := range requests {
				if w, wait, _ := s.get(t.Context(), request); w == nil {
					time.Sleep(wait)
					if w, _, _ = s.get(t.Context(), request); w == nil {
						t.Fatalf("%s has no World after the wait", what)
					}
				}
			}
			if builds != want {
				t.Errorf("%s built %d Worlds, want %d", what, builds, want)
			}
		}
		s.expire(all)
		pass("a start", 1, all...)
		s.expire(all)
		pass("a resync", 1, all...)
		s.expire(all[:1])
		pass("the others", 0, all[1:]...)
		pass("the one that was woken", 1, all[0])
		s.expire(all[:1])
		if w, _, _ := s.get(t.Context(), all[0]); w != nil {
			t.Error("a World was built at once after the last, or the last was used again")
		}
		time.Sleep(2 * maxAge)
		pass("a retry", 1, all[1])
	})
}
