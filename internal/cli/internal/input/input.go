// Package input reads the files of the offline commands, and reports on their objects.
package input

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// Files is what the offline commands share: -f and -o, and what they say on standard error.
type Files struct {
	Paths  []string
	format manifest.Format

	stderr io.Writer
	Failed bool
}

// AddFlags adds -f and -o.
func (f *Files) AddFlags(command *cobra.Command) {
	f.format = manifest.YAML
	command.Flags().StringArrayVarP(&f.Paths, "filename", "f", nil, "file or folder to read, or - for standard input; repeat it for more")
	command.Flags().VarP(&f.format, "output", "o", "output format")
	cobra.CheckErr(command.MarkFlagRequired("filename"))
}

// Key identifies an object among the inputs.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf returns a document's Key.
func KeyOf(d manifest.Document) Key {
	return Key{d.GroupVersionKind().GroupKind(), d.Namespace, d.Name}
}

// Read returns each object once, and none that is given twice with different content.
func (f *Files) Read(command *cobra.Command) []manifest.Document {
	f.stderr = command.ErrOrStderr()
	documents, problems := manifest.Read(f.Paths, command.InOrStdin())
	for _, problem := range problems {
		f.Fail(problem.Error())
	}
	first, ambiguous := map[Key]manifest.Document{}, map[Key]bool{}
	documents = slices.DeleteFunc(documents, func(d manifest.Document) bool {
		earlier, repeated := first[KeyOf(d)]
		if !repeated || d.Name == "" {
			first[KeyOf(d)] = d
			return false
		}
		if !bytes.Equal(earlier.JSON, d.JSON) {
			ambiguous[KeyOf(d)] = true
			f.Fail(fmt.Sprintf("%s: also given, with other content, in %s; keep one of them", d, earlier.File))
		}
		return true
	})
	return slices.DeleteFunc(documents, func(d manifest.Document) bool { return ambiguous[KeyOf(d)] })
}

// Report prints an object's findings, and says whether it can still be used.
func (f *Files) Report(d manifest.Document, found finding.List) bool {
	for _, one := range found.Sorted() {
		f.Say(strings.ToLower(string(one.Severity)), fmt.Sprintf("%s: %s [%s]", d, one, one.Reason))
	}
	f.Failed = f.Failed || found.Refused()
	return !found.Refused()
}

// RefuseMisspelt takes out the objects that only the case of their kind or group keeps from being used.
func (f *Files) RefuseMisspelt(documents []manifest.Document, wanted []schema.GroupKind) []manifest.Document {
	return slices.DeleteFunc(documents, func(d manifest.Document) bool {
		kind := KeyOf(d).GroupKind
		i := slices.IndexFunc(wanted, func(w schema.GroupKind) bool { return strings.EqualFold(w.String(), kind.String()) })
		if i < 0 || wanted[i] == kind {
			return false
		}
		var found finding.List
		found.At("kind").Refuse(finding.InvalidValue, fmt.Sprintf("there is no %s", kind), fmt.Sprintf("write it as %s", wanted[i]))
		return !f.Report(d, found)
	})
}

// PassOver notes the objects that a command has no use for, in one line for each file and kind.
// The apiVersion is shown, since a slip in it is the likeliest reason.
func (f *Files) PassOver(documents []manifest.Document) {
	names := map[[2]string][]string{}
	for _, d := range documents {
		where := [2]string{d.File + ": passed over " + d.Kind, d.APIVersion}
		names[where] = append(names[where], d.Name)
	}
	for _, where := range slices.SortedFunc(maps.Keys(names), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		f.Say("note", fmt.Sprintf("%s %s (%s)", where[0], finding.Summarize(names[where]), where[1]))
	}
}

// Fail reports an error that is about no one object.
func (f *Files) Fail(message string) {
	f.Failed = true
	f.Say("error", message)
}

// Say prints a line on standard error, and any details below it.
func (f *Files) Say(level, message string, details ...string) {
	lines := []string{level + ": " + finding.Printable(message)}
	for _, detail := range details {
		lines = append(lines, "  "+finding.Printable(detail))
	}
	_, _ = fmt.Fprintln(f.stderr, strings.Join(lines, "\n")) // There is nowhere to report this failure.
}

// Finish prints what was made, even if something else was refused.
func Finish[T any](f *Files, command *cobra.Command, objects []T) error {
	if err := manifest.Write(command.OutOrStdout(), f.format, objects); err != nil {
		return err
	}
	if f.Failed {
		return cmdline.ErrReported
	}
	return nil
}
