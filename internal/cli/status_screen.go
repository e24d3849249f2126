package cli

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/keelson-operator/keelson/internal/cli/overview"
	"github.com/keelson-operator/keelson/internal/machine/standing"
	"github.com/keelson-operator/keelson/internal/manager/heartbeat"
)

const (
	stuckShown = 5
	setsShown  = 6
)

func age(since metav1.Time) string {
	if since.IsZero() {
		return "an unknown time"
	}
	return duration.HumanDuration(max(time.Since(since.Time), 0))
}

// stuck shows what has the same cause once, under the one that has waited longest.
func (s *screen) stuck(all []overview.Stuck) {
	type group struct {
		overview.Stuck
		others []standing.Ref
	}
	var groups []*group
	byCause := map[[4]string]*group{}
	for _, one := range all {
		cause := [4]string{one.Kind, string(one.To), one.Blocker, one.Message}
		if same := byCause[cause]; same != nil {
			same.others = append(same.others, one.Ref)
		} else {
			byCause[cause] = &group{Stuck: one}
			groups = append(groups, byCause[cause])
		}
	}
	groups, sayRest := some(s, groups, stuckShown)
	for _, g := range groups {
		what := g.String()
		if g.To != "" {
			what += ", moving to " + string(g.To)
		} else if g.Namespace != "" && !g.IsSet() && g.Kind != "Machine" {
			what += " in " + g.Namespace
		}
		s.say(red, 0, "Stuck for %s: %s", age(g.Since), what)
		s.say(plain, 2, "%s: %s", g.Blocker, g.Message)
		if len(g.others) > 0 {
			s.say(plain, 2, "Also: %s", s.names(g.others))
		}
	}
	sayRest()
}

func (s *screen) controllers(all []heartbeat.Controller) {
	s.gap()
	s.say(bold, 0, "Controllers")
	if len(all) == 0 {
		s.say(plain, 2, "No Keelson holds a Lease: it is not running, or runs with --leader-elect=false.")
	}
	// Controllers that are doing the same share a line.
	var order []heartbeat.Controller
	for _, c := range all {
		if i := slices.IndexFunc(order, func(o heartbeat.Controller) bool { return o.State == c.State && o.Reason == c.Reason }); i >= 0 {
			order[i].Name += ", " + c.Name
		} else {
			order = append(order, c)
		}
	}
	verbs := map[heartbeat.State]string{heartbeat.Waiting: "Waiting", heartbeat.StandingBy: "Standing by", heartbeat.Failing: "Failing"}
	for _, c := range order {
		if c.State == heartbeat.Running {
			s.say(green, 2, "Running: %s", c.Name)
		} else {
			s.say(yellow, 2, "%s for %s: %s", verbs[c.State], age(c.Since), c.Name)
			s.say(plain, 4, "%s", c.Reason)
		}
	}
}

func (s *screen) machines(view *overview.Overview) {
	if view.Machines == (overview.Counts{}) && len(view.Sets) == 0 {
		return
	}
	row := func(name, authority string, c overview.Counts) []string {
		return []string{name, authority, strconv.Itoa(c.MachineAPI), strconv.Itoa(c.ClusterAPI), strconv.Itoa(c.Migrating)}
	}
	rows := [][]string{{"MACHINESET", "AUTHORITY", "MAPI", "CAPI", "MOVING"}, row("(all Machines)", "", view.Machines)}
	sets, sayRest := some(s, view.Sets, setsShown)
	for _, set := range sets {
		rows = append(rows, row(set.Name, string(set.Authority), set.Machines))
	}
	s.gap()
	s.table(rows)
	sayRest()
}

// resources counts each kind, or with -o wide lists them.
func (s *screen) resources(all []overview.Resource) {
	if len(all) == 0 {
		return
	}
	s.gap()
	if s.wide {
		rows := [][]string{{"KIND", "NAMESPACE", "NAME", "READY", "REASON"}}
		for _, r := range all {
			rows = append(rows, []string{r.Kind, r.Namespace, r.Name, string(r.Ready), r.Reason})
		}
		s.table(rows)
		return
	}
	rows := [][]string{{"KIND", "READY", "STUCK", "UNKNOWN"}}
	for _, kind := range overview.Kinds {
		counts := map[metav1.ConditionStatus]int{}
		for _, r := range all {
			if r.Kind == kind.Kind {
				counts[r.Ready]++
			}
		}
		if len(counts) > 0 {
			rows = append(rows, []string{kind.Kind, fmt.Sprint(counts[metav1.ConditionTrue]), fmt.Sprint(counts[metav1.ConditionFalse]), fmt.Sprint(counts[metav1.ConditionUnknown])})
		}
	}
	s.table(rows)
}
