package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"
)

// Patience is how long a test waits for anything. It is generous, because tests assert no times.
const Patience = 90 * time.Second

// Await polls check until it returns nil, and returns its last error when ctx ends.
func Await(ctx context.Context, check func() error) error {
	var last error
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w", last)
		case <-time.After(pause):
		}
	}
}

// Eventually fails the test unless check comes to return nil.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	Must(t, Await(ctx, check))
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Expect returns an error unless something holds, for use in a check.
func Expect(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// Main is TestMain for a package whose tests share one cluster. prepare stores it, and may fill it.
func Main(m *testing.M, options Options, prepare func(context.Context, *Cluster) error) {
	c, err := Start(options)
	code := 1
	if err == nil {
		if err = prepare(context.Background(), c); err == nil {
			code = m.Run()
		}
		if err == nil && options.Bundled {
			forbidden, readErr := c.Forbidden()
			err = errors.Join(readErr, Expect(len(forbidden) == 0, "the bundle and the add-ons do not allow:%s", forbidden))
		}
		_ = c.Stop() // The tests have had their say.
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}
