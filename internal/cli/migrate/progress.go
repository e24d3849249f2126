package migrate

import (
	"fmt"
	"strings"
	"time"

	"github.com/keelson-operator/keelson/internal/cli/internal/screen"
	"github.com/keelson-operator/keelson/internal/machine/batch"
)

const barWidth = 20

// progress is a bar on a terminal, and elsewhere a line for each batch.
type progress struct {
	*screen.Screen
	// ended counts the moves of all batches, and earlier those of the batches that are over.
	total, ended, earlier int
	last                  string
}

// Moving is called often, with how many of a batch's moves have ended, and last with all.
func (p *progress) Moving(b batch.Batch, ended int) {
	p.ended = p.earlier + ended
	what := b.Moves[0].Name
	if len(b.Moves) > 1 {
		what += fmt.Sprintf(" and %d more", len(b.Moves)-1)
	}
	if ended == len(b.Moves) {
		p.earlier = p.ended
	}
	if p.Terminal || ended == 0 {
		p.show(fmt.Sprintf("%s: %s", b.Purpose, what))
	}
}

// Soaking is called once the canary has moved.
func (p *progress) Soaking(soak time.Duration) {
	p.show(fmt.Sprintf("Watching the canary's Node for %s", soak))
}

func (p *progress) show(activity string) {
	line := fmt.Sprintf("%*d/%d  %s", len(fmt.Sprint(p.total)), p.ended, p.total, activity)
	if line == p.last {
		return
	}
	if p.last = line; p.Terminal {
		filled := barWidth * p.ended / p.total
		line = "[" + strings.Repeat("=", filled) + strings.Repeat(" ", barWidth-filled) + "] " + line
	}
	p.Progress(line)
}
