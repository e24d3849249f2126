package machines

import (
	"bytes"
	"sync"
	"time"

	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/pair"
)

// What turned a write down, such as a webhook's feature gate, can change unseen. So it is tried again, seldom.
const (
	firstRetry = 5 * time.Second
	lastRetry  = 5 * time.Minute
)

// memory holds notes on the few pairs that are in trouble. It only spares
// requests and times waits: nothing is unsafe if a restart loses it.
type memory struct{ byName sync.Map }

type notes struct {
	blockedSince time.Time
	yieldUntil   time.Time
	rejection    *rejection
	// said is the last Event about a CAPI Machine with no twin.
	said string
}

func (m *memory) recall(name string) notes {
	stored, _ := m.byName.Load(name)
	recalled, _ := stored.(notes)
	return recalled
}

func (m *memory) keep(name string, n notes) {
	if n == (notes{}) {
		m.byName.Delete(name)
	} else {
		m.byName.Store(name, n)
	}
}

func (n *notes) overdue(after time.Duration, now time.Time) bool {
	return !n.blockedSince.IsZero() && now.Sub(n.blockedSince) >= after
}

// waitFor notes the end of a pass, and returns how long it is until its blocker is overdue, or 0.
// It counts from when the pass decided, so that a deadline that went by since then still brings another.
func (n *notes) waitFor(blocker lifecycle.Blocker, after time.Duration, decided time.Time) time.Duration {
	n.rejection, n.yieldUntil = nil, time.Time{}
	if blocker == "" {
		n.blockedSince = time.Time{}
		return 0
	}
	if n.blockedSince.IsZero() {
		n.blockedSince = decided
		return max(after, time.Millisecond)
	}
	return max(after-decided.Sub(n.blockedSince), 0)
}

// isNews reports whether a notice has yet to be given, by this process or an earlier one.
func (n *notes) isNews(notice pair.Notice, started time.Time) bool {
	first := n.said == ""
	changed := n.said != notice.Message
	n.said = notice.Message
	return changed && (!first || !notice.Object.GetCreationTimestamp().Time.Before(started.Truncate(time.Second)))
}

// rejection is a write that the API server turned down or did not keep.
type rejection struct {
	step    lifecycle.Step
	content []byte
	cause   string

	delay    time.Duration
	retryAt  time.Time
	repeated bool
}

func (r *rejection) Error() string { return r.cause }

func (n *notes) reject(decision *pair.Decision, cause string) *rejection {
	fresh := &rejection{step: decision.Step, content: content(decision), cause: cause, delay: firstRetry}
	if earlier := n.rejection; earlier != nil && earlier.cause == cause {
		fresh.delay, fresh.repeated = min(4*earlier.delay, lastRetry), true
	}
	fresh.retryAt = time.Now().Add(fresh.delay)
	n.rejection = fresh
	return fresh
}

func (r *rejection) covers(decision *pair.Decision) bool {
	// A status holds the time, so its content never repeats.
	return r != nil && r.step == decision.Step && time.Now().Before(r.retryAt) && (decision.WritesStatus() || bytes.Equal(r.content, content(decision)))
}

func (r *rejection) again() *rejection {
	r.repeated = true
	return r
}
