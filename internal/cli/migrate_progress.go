package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine/batch"
)

const (
	barWidth  = 20
	clearLine = "\r\x1b[K"
)

// progress is a bar on a terminal, and elsewhere a line for each batch. A failure to show it stops no migration.
type progress struct {
	*screen
	// ended counts the moves of all batches, and earlier those of the batches that are over.
	total, ended, earlier int
	last                  string
}

// Moving implements migrate.Progress.
func (p *progress) Moving(b batch.Batch, ended int) {
	p.ended = p.earlier + ended
	what := b.Moves[0].Name
	if len(b.Moves) > 1 {
		what += fmt.Sprintf(" and %d more", len(b.Moves)-1)
	}
	if ended == len(b.Moves) {
		p.earlier = p.ended
	}
	if p.terminal || ended == 0 {
		p.show(fmt.Sprintf("%s: %s", b.Purpose, what))
	}
}

// Soaking implements migrate.Progress.
func (p *progress) Soaking(soak time.Duration) {
	p.show(fmt.Sprintf("Watching the canary's Node for %s", soak))
}

func (p *progress) show(activity string) {
	line := finding.Printable(fmt.Sprintf("%*d/%d  %s", len(fmt.Sprint(p.total)), p.ended, p.total, activity))
	if line == p.last {
		return
	}
	if p.last = line; p.terminal {
		filled := barWidth * p.ended / p.total
		p.print(clearLine + finding.Shorten("["+strings.Repeat("=", filled)+strings.Repeat(" ", barWidth-filled)+"] "+line, p.width-1))
	} else {
		p.print(line + "\n")
	}
}

func (p *progress) end() {
	if p.terminal {
		p.print(clearLine)
	}
}

func (p *progress) print(text string) { _, _ = fmt.Fprint(p.out, text) }
