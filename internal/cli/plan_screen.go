package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/plan"
)

// groupsShown is about a screenful.
const groupsShown = 12

var verdictStyles = map[plan.Verdict]style{plan.Blocked: red, plan.Warning: yellow, plan.Skipped: bold}

// plan ends with the totals, where the eye lands.
func (s *screen) plan(items []plan.Item, to lifecycle.API) {
	if len(items) == 0 {
		s.say(plain, 0, "No MachineSets or Machines were found.")
		return
	}
	if s.wide {
		rows := [][]string{{"KIND", "NAME", "VERDICT"}}
		for i := range items {
			rows = append(rows, []string{items[i].Kind, items[i].Name, string(items[i].Verdict)})
		}
		s.table(rows)
	}
	s.findings(plan.Groups(items))

	totals := map[string]map[plan.Verdict]int{machine.KindMachineSet: {}, machine.KindMachine: {}}
	for i := range items {
		totals[items[i].Kind][items[i].Verdict]++
	}
	rows := [][]string{{"TO " + string(to), "READY", "WARNING", "BLOCKED", "SKIPPED"}}
	for _, kind := range []string{machine.KindMachineSet, machine.KindMachine} {
		row := []string{kind + "s"}
		for _, verdict := range []plan.Verdict{plan.Ready, plan.Warning, plan.Blocked, plan.Skipped} {
			row = append(row, strconv.Itoa(totals[kind][verdict]))
		}
		rows = append(rows, row)
	}
	s.gap()
	s.table(rows)
}

func (s *screen) findings(groups []plan.Group) {
	groups, sayRest := some(s, groups, groupsShown)
	for _, group := range groups {
		s.gap()
		s.say(verdictStyles[group.Verdict], 0, "%s: %s [%s]", group.Verdict, census(group.Objects), group.Reason)
		cause := group.Message
		if where := strings.TrimSpace(group.Object + " " + group.Field); where != "" {
			cause = fmt.Sprintf("%s: %s", where, cause)
		}
		s.say(plain, 2, "%s", cause)
		if group.Fix != "" {
			s.say(plain, 2, "Fix: %s", group.Fix)
		}
		if group.Verdict != plan.Skipped {
			s.say(plain, 2, "In: %s", s.names(group.Objects))
		}
	}
	sayRest()
}
