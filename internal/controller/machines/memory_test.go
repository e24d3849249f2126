package machines

import (
	"testing"
	"time"

	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
)

func TestABlockedPassIsEitherOverdueOrFollowedByAnother(t *testing.T) {
	since := time.Unix(1, 0)
	for _, waited := range []time.Duration{0, time.Minute - 1, time.Minute, time.Hour} {
		n, decided := notes{blockedSince: since}, since.Add(waited)
		overdue, wait := n.overdue(time.Minute, decided), n.waitFor(lifecycle.InstanceNotKnown, time.Minute, decided)
		if overdue == (wait > 0) {
			t.Errorf("after %s, overdue is %t and the next pass is in %s", waited, overdue, wait)
		}
	}
}
