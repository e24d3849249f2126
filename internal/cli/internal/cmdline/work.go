// Package cmdline is what every command shares: how it fails, and the flags that several have.
package cmdline

import (
	"errors"

	"github.com/spf13/cobra"
)

// Failure marks an error that is not one of usage.
type Failure struct{ error }

func (f Failure) Unwrap() error { return f.error }

// ErrReported fails a command that has already said why.
var ErrReported = errors.New("something was refused")

// Work turns a command's work into its RunE. Errors of usage belong in PreRunE.
func Work(run func(*cobra.Command) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, _ []string) error {
		if err := run(command); err != nil {
			return Failure{err}
		}
		return nil
	}
}

// Interruptible ends work that has nothing to clean up at the first signal, even while it waits for standard input.
func Interruptible(run func(*cobra.Command) error) func(*cobra.Command) error {
	return func(command *cobra.Command) error {
		done := make(chan error, 1)
		go func() { done <- run(command) }()
		select {
		case err := <-done:
			return err
		case <-command.Context().Done():
			return errors.New("interrupted")
		}
	}
}
