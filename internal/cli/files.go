package cli

import (
	"bytes"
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

// passOver notes the objects that a command has no use for, in one line for each file and kind.
func (f *files) passOver(documents []manifest.Document) {
	names := map[string][]string{}
	for _, d := range documents {
		where := d.File + ": passed over " + d.Kind
		names[where] = append(names[where], d.Name)
	}
	for _, where := range slices.Sorted(maps.Keys(names)) {
		f.say("note", where+" "+finding.Summarize(names[where]))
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
