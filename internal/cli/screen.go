package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// The values of -o. Without one, long lists are cut short.
const (
	outputWide = "wide"
	outputJSON = "json"
	outputYAML = "yaml"
)

// style is an ANSI graphics code.
type style string

const (
	plain  style = ""
	bold   style = "1"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

const (
	defaultWidth = 80
	minWidth     = 40
)

// screen lays out text for people. Whatever it is given is shown as text, and never drives the terminal.
type screen struct {
	text                   bytes.Buffer
	out                    io.Writer
	width                  int
	terminal, colour, wide bool
}

func newScreen(out io.Writer, output choice) *screen {
	s := &screen{out: out, width: defaultWidth, wide: output.value == outputWide}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			s.terminal, s.colour, s.width = true, printers.AllowsColorOutput(out), max(width, minWidth)
		}
	}
	return s
}

func (s *screen) flush() error {
	_, err := s.text.WriteTo(s.out)
	return err
}

// say wraps a paragraph at the screen's width. A word is never broken, so that a name can be copied.
func (s *screen) say(look style, indent int, format string, args ...any) {
	var line string
	emit := func() {
		if s.colour && look != plain {
			line = "\x1b[" + string(look) + "m" + line + "\x1b[0m"
		}
		s.text.WriteString(strings.Repeat(" ", indent) + line + "\n")
	}
	for word := range strings.FieldsSeq(fmt.Sprintf(format, args...)) {
		switch word = finding.Printable(word); {
		case line == "":
			line = word
		case indent+len(line)+1+len(word) > s.width:
			emit()
			line = word
		default:
			line += " " + word
		}
	}
	emit()
}

func (s *screen) gap() {
	if s.text.Len() > 0 {
		s.text.WriteByte('\n')
	}
}

// table aligns rows as kubectl does.
func (s *screen) table(rows [][]string) {
	var aligned bytes.Buffer
	writer := printers.GetNewTabWriter(&aligned)
	for _, row := range rows {
		for i := range row {
			row[i] = finding.Printable(row[i])
		}
		_, _ = fmt.Fprintln(writer, strings.Join(row, "\t")) // A buffer takes every write.
	}
	_ = writer.Flush()
	for line := range strings.Lines(aligned.String()) {
		s.text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

// some returns as many entries as the screen shows, and a function that says how many it does not.
func some[T any](s *screen, all []T, limit int) (shown []T, sayRest func()) {
	if s.wide || len(all) <= limit {
		return all, func() {}
	}
	return all[:limit], func() { s.say(plain, 0, "... and %d more; -o wide shows all.", len(all)-limit) }
}

// names lists objects: a few, or with -o wide all.
func (s *screen) names(refs []standing.Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Name
	}
	if s.wide {
		return strings.Join(names, ", ")
	}
	return finding.Summarize(names)
}

// census counts objects, as in "1 set and 20 Machines".
func census(refs []standing.Ref) string {
	var sets int
	for _, ref := range refs {
		if ref.IsSet() {
			sets++
		}
	}
	switch machines := len(refs) - sets; {
	case sets == 0:
		return count(machines, machine.KindMachine)
	case machines == 0:
		return count(sets, "set")
	default:
		return count(sets, "set") + " and " + count(machines, machine.KindMachine)
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func (c choice) forMachines() bool { return c.value == outputJSON || c.value == outputYAML }

// encode prints a value in the format of -o.
func encode[T any](out io.Writer, output choice, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if text = append(jsondoc.Printable(text), '\n'); err == nil && output.value == outputYAML {
		text, err = yaml.JSONToYAML(text)
		text = append([]byte("---\n"), text...)
	}
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}
