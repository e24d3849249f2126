// Package screen lays out what the commands say about a cluster, for people or for scripts.
package screen

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/keelson-operator/keelson/internal/finding"
)

// Style is an ANSI graphics code.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Red    Style = "1;31"
	Green  Style = "1;32"
	Yellow Style = "1;33"
)

const (
	defaultWidth = 80
	minWidth     = 40
)

// Screen lays out text for people. Whatever it is given is shown as text, and never drives the terminal.
type Screen struct {
	text   bytes.Buffer
	out    io.Writer
	width  int
	colour bool
	// Terminal is set if the screen can be drawn over, and Wide if no list is to be cut short.
	Terminal, Wide bool
}

// New returns an empty screen.
func New(out io.Writer, output Output) *Screen {
	s := &Screen{out: out, width: defaultWidth, Wide: output.Value == outputWide}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			s.Terminal, s.colour, s.width = true, printers.AllowsColorOutput(out), max(width, minWidth)
		}
	}
	return s
}

// Flush prints what has been laid out.
func (s *Screen) Flush() error {
	_, err := s.text.WriteTo(s.out)
	return err
}

// Say wraps a paragraph at the screen's width. A word is never broken, so that a name can be copied.
func (s *Screen) Say(look Style, indent int, format string, args ...any) {
	var line string
	emit := func() {
		if s.colour && look != Plain {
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

// Gap leaves an empty line, unless nothing precedes it.
func (s *Screen) Gap() {
	if s.text.Len() > 0 {
		s.text.WriteByte('\n')
	}
}

// Clear has a terminal wiped before what follows.
func (s *Screen) Clear() {
	if s.Terminal {
		s.text.WriteString("\x1b[H\x1b[2J")
	}
}

// Progress prints a line at once. On a terminal it takes the place of the last one, and an empty one erases that.
func (s *Screen) Progress(line string) {
	if line = finding.Printable(line); s.Terminal {
		line = "\r\x1b[K" + finding.Shorten(line, s.width-1)
	} else if line != "" {
		line += "\n"
	}
	_, _ = io.WriteString(s.out, line) // A failure to show progress stops no work.
}

// Table aligns rows as kubectl does.
func (s *Screen) Table(rows [][]string) {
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

// Some returns as many entries as the screen shows, and a function that says how many it does not.
func Some[T any](s *Screen, all []T, limit int) (shown []T, sayRest func()) {
	if s.Wide || len(all) <= limit {
		return all, func() {}
	}
	return all[:limit], func() { s.Say(Plain, 0, "... and %d more; -o wide shows all.", len(all)-limit) }
}
