package manager

import (
	"context"
	"fmt"
	"time"

	"github.com/keelson-operator/keelson/internal/manager/heartbeat"
)

// WaitError says what a controller is waiting for, and what would end the wait.
type WaitError struct {
	Reason string
	// StandsBy is set if all that is in the way is the component that the controller replaces.
	StandsBy bool
	// Forbidden is set if a right is among what is missing.
	Forbidden bool
	// Poll is set if no watch will tell when the wait is over.
	Poll time.Duration
	// Report, if set, says the same in a status. It is called once the controller has stopped, and again if it fails.
	Report func(context.Context) error
}

func (e *WaitError) Error() string { return e.Reason }

// Waiting returns a *WaitError.
func Waiting(format string, args ...any) error {
	return &WaitError{Reason: fmt.Sprintf(format, args...)}
}

func (e *WaitError) state() heartbeat.State {
	if e.StandsBy {
		return heartbeat.StandingBy
	}
	return heartbeat.Waiting
}
