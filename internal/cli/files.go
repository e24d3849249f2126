package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// files is what the offline commands share: -f and -o, and what they say on standard error.
type files struct {
	paths  []string
	format manifest.Format

	stderr io.Writer
	failed bool
}

func (f *files) addFlags(command *cobra.Command) {
	f.format = manifest.YAML
	command.Flags().StringArrayVarP(&f.paths, "filename", "f", nil, "file or folder to read, or - for standard input; repeat it for more")
	command.Flags().VarP(&f.format, "output", "o", "output format")
	cobra.CheckErr(command.MarkFlagRequired("filename"))
}

// interruptible ends work that has nothing to clean up at the first signal, even while it waits for standard input.
func interruptible(run func(*cobra.Command) error) func(*cobra.Command) error {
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

// objectKey identifies an object among the inputs.
type objectKey struct {
	schema.GroupKind
	namespace, name string
}

func keyOf(d manifest.Document) objectKey {
	return objectKey{d.GroupVersionKind().GroupKind(), d.Namespace, d.Name}
}

// read returns each object once, and none that is given twice with different content.
func (f *files) read(command *cobra.Command) []manifest.Document {
	f.stderr = command.ErrOrStderr()
	documents, problems := manifest.Read(f.paths, command.InOrStdin())
	for _, problem := range problems {
		f.fail(problem.Error())
	}
	first, ambiguous := map[objectKey]manifest.Document{}, map[objectKey]bool{}
	documents = slices.DeleteFunc(documents, func(d manifest.Document) bool {
		earlier, repeated := first[keyOf(d)]
		if !repeated || d.Name == "" {
			first[keyOf(d)] = d
			return false
		}
		if !bytes.Equal(earlier.JSON, d.JSON) {
			ambiguous[keyOf(d)] = true
			f.fail(fmt.Sprintf("%s: also given, with other content, in %s; keep one of them", d, earlier.File))
		}
		return true
	})
	return slices.DeleteFunc(documents, func(d manifest.Document) bool { return ambiguous[keyOf(d)] })
}

// report prints an object's findings, and says whether it can still be used.
func (f *files) report(d manifest.Document, found finding.List) bool {
	for _, one := range found.Sorted() {
		f.say(strings.ToLower(string(one.Severity)), fmt.Sprintf("%s: %s [%s]", d, one, one.Reason))
	}
	f.failed = f.failed || found.Refused()
	return !found.Refused()
}

// refuseMisspelt takes out the objects that only the case of their kind or group keeps from being used.
func (f *files) refuseMisspelt(documents []manifest.Document, wanted []schema.GroupKind) []manifest.Document {
	return slices.DeleteFunc(documents, func(d manifest.Document) bool {
		kind := keyOf(d).GroupKind
		i := slices.IndexFunc(wanted, func(w schema.GroupKind) bool { return strings.EqualFold(w.String(), kind.String()) })
		if i < 0 || wanted[i] == kind {
			return false
		}
		var found finding.List
		found.At("kind").Refuse(finding.InvalidValue, fmt.Sprintf("there is no %s", kind), fmt.Sprintf("write it as %s", wanted[i]))
		return !f.report(d, found)
	})
}

// passOver notes the objects that a command has no use for, in one line for each file and kind.
// The apiVersion is shown, since a slip in it is the likeliest reason.
func (f *files) passOver(documents []manifest.Document) {
	names := map[[2]string][]string{}
	for _, d := range documents {
		where := [2]string{d.File + ": passed over " + d.Kind, d.APIVersion}
		names[where] = append(names[where], d.Name)
	}
	for _, where := range slices.SortedFunc(maps.Keys(names), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		f.say("note", fmt.Sprintf("%s %s (%s)", where[0], finding.Summarize(names[where]), where[1]))
	}
}

func (f *files) fail(message string) {
	f.failed = true
	f.say("error", message)
}

func (f *files) say(level, message string) {
	_, _ = fmt.Fprintf(f.stderr, "%s: %s\n", level, finding.Printable(message)) // There is nowhere to report this failure.
}

// finish prints what was made, even if something else was refused.
func finish[T any](f *files, command *cobra.Command, objects []T) error {
	if err := manifest.Write(command.OutOrStdout(), f.format, objects); err != nil {
		return err
	}
	if f.failed {
		return errReported
	}
	return nil
}
