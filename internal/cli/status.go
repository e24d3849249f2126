package cli

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/keelson-operator/keelson/internal/heartbeat"
	"github.com/keelson-operator/keelson/internal/machine/standing"
	"github.com/keelson-operator/keelson/internal/overview"
	"github.com/keelson-operator/keelson/internal/remote"
)

const (
	refreshEvery = time.Second
	clearScreen  = "\x1b[H\x1b[2J"
	stuckShown   = 5
	setsShown    = 6
)

type statusOptions struct {
	connection
	watch bool
}

func statusCommand(scheme *runtime.Scheme) *cobra.Command {
	o := &statusOptions{}
	command := &cobra.Command{
		Use:   "status",
		Short: "Show what is stuck, and where everything stands",
		Long: `Show what is stuck and why, what each controller is doing, the machines by
authority and set, and the API server, meshes, applications and libraries.`,
		Example: `  keelson status
  keelson status --watch
  keelson status -o json | jq .stuck`,
		Args: cobra.NoArgs,
		RunE: work(o.run),
	}
	o.addFlags(command, scheme, "show only this namespace's meshes and applications (default all)")
	command.Flags().BoolVarP(&o.watch, "watch", "w", false, "keep showing changes")
	return command
}

func (o *statusOptions) run(command *cobra.Command) error {
	ctx := command.Context()
	cluster, err := o.connect(command)
	if err != nil {
		return err
	}
	survey := cluster.Survey(o.namespace, o.selector.parsed)
	first, err := survey.Read(ctx)
	if err == nil {
		err = o.show(command, &first)
	}
	if err == nil && o.watch {
		// An interrupt is how a watch is meant to end.
		if err = o.follow(command, cluster, survey, first); errors.Is(err, context.Cause(ctx)) {
			return nil
		}
	}
	if err != nil {
		return err
	}
	return survey.Forbidden()
}

// follow shows each change. A terminal is drawn again in any case, since the ages move.
func (o *statusOptions) follow(command *cobra.Command, cluster *remote.Cluster, survey *remote.Survey, last overview.Overview) error {
	ctx, err := survey.Follow(command.Context())
	redraws := !o.output.forMachines() && newScreen(command.OutOrStdout(), o.output).terminal
	for tick := time.Tick(refreshEvery); err == nil; {
		select {
		case <-ctx.Done():
		case <-tick:
		}
		var now overview.Overview
		// A watch that has lost the cluster says nothing, and the screen would go stale.
		if err = cluster.Ping(ctx); err == nil {
			now, err = survey.Read(ctx)
		}
		if err == nil && (redraws || !reflect.DeepEqual(now, last)) {
			last, err = now, o.show(command, &now)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (o *statusOptions) show(command *cobra.Command, view *overview.Overview) error {
	if o.output.forMachines() {
		return encode(command.OutOrStdout(), o.output, view)
	}
	s := newScreen(command.OutOrStdout(), o.output)
	if o.watch {
		if s.terminal {
			s.text.WriteString(clearScreen)
		}
		s.say(plain, 0, "--- %s", time.Now().Format(time.TimeOnly))
	}
	s.stuck(view.Stuck)
	if !slices.Contains(view.Forbidden, "Lease") {
		s.controllers(view.Controllers)
	}
	s.machines(view)
	s.resources(view.Resources)
	return s.flush()
}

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
