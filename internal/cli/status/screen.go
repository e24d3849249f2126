package status

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/keelson-operator/keelson/internal/cli/internal/screen"
	"github.com/keelson-operator/keelson/internal/cli/status/overview"
	"github.com/keelson-operator/keelson/internal/machine"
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

// showStuck shows what has the same cause once, under the one that has waited longest.
func showStuck(s *screen.Screen, all []overview.Stuck) {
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
	groups, sayRest := screen.Some(s, groups, stuckShown)
	for _, g := range groups {
		state, what := "Stuck", g.String()
		switch {
		case g.To != "":
			what += ", moving to " + string(g.To)
		case g.IsSet() || g.Kind == machine.KindMachine:
			state = "Not synchronized"
		case slices.ContainsFunc(overview.Kinds, func(k overview.Kind) bool { return k.Kind == g.Kind }):
			state = "Not ready"
		}
		if g.Namespace != "" && !g.IsSet() && g.Kind != machine.KindMachine {
			what += " in " + g.Namespace
		}
		s.Say(screen.Red, 0, "%s for %s: %s", state, age(g.Since), what)
		s.Say(screen.Plain, 2, "%s: %s", g.Blocker, g.Message)
		if len(g.others) > 0 {
			s.Say(screen.Plain, 2, "Also: %s", s.Names(g.others))
		}
	}
	sayRest()
}

func showControllers(s *screen.Screen, all []heartbeat.Controller) {
	s.Gap()
	s.Say(screen.Bold, 0, "Controllers")
	if len(all) == 0 {
		s.Say(screen.Plain, 2, "No Keelson holds a Lease: it is not running, or runs with --leader-elect=false.")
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
			s.Say(screen.Green, 2, "Running: %s", c.Name)
		} else {
			s.Say(screen.Yellow, 2, "%s for %s: %s", verbs[c.State], age(c.Since), c.Name)
			s.Say(screen.Plain, 4, "%s", c.Reason)
		}
	}
}

func showMachines(s *screen.Screen, view *overview.Overview) {
	if view.Machines == (overview.Counts{}) && len(view.Sets) == 0 {
		return
	}
	row := func(name, authority string, c overview.Counts) []string {
		return []string{name, authority, strconv.Itoa(c.MachineAPI), strconv.Itoa(c.ClusterAPI), strconv.Itoa(c.Migrating)}
	}
	rows := [][]string{{"MACHINESET", "AUTHORITY", "MAPI", "CAPI", "MOVING"}, row("(all Machines)", "", view.Machines)}
	sets, sayRest := screen.Some(s, view.Sets, setsShown)
	for _, set := range sets {
		rows = append(rows, row(set.Name, string(set.Authority), set.Machines))
	}
	s.Gap()
	s.Table(rows)
	sayRest()
}

// showResources counts each kind, or with -o wide lists them.
func showResources(s *screen.Screen, all []overview.Resource) {
	if len(all) == 0 {
		return
	}
	s.Gap()
	if s.Wide {
		rows := [][]string{{"KIND", "NAMESPACE", "NAME", "READY", "REASON"}}
		for _, r := range all {
			rows = append(rows, []string{r.Kind, r.Namespace, r.Name, string(r.Ready), r.Reason})
		}
		s.Table(rows)
		return
	}
	rows := [][]string{{"KIND", "READY", "UNREADY", "UNKNOWN"}}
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
	s.Table(rows)
}
