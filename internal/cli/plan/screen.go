package plan

import (
	"strconv"

	"github.com/keelson-operator/keelson/internal/cli/internal/planner"
	"github.com/keelson-operator/keelson/internal/cli/internal/screen"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/plan"
)

// showPlan ends with the totals, where the eye lands.
func showPlan(s *screen.Screen, items []plan.Item, to lifecycle.API) {
	if len(items) == 0 {
		s.Say(screen.Plain, 0, "No MachineSets or Machines were found.")
		return
	}
	if s.Wide {
		rows := [][]string{{"KIND", "NAME", "VERDICT"}}
		for i := range items {
			rows = append(rows, []string{items[i].Kind, items[i].Name, string(items[i].Verdict)})
		}
		s.Table(rows)
	}
	planner.ShowFindings(s, plan.Groups(items))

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
	s.Gap()
	s.Table(rows)
}
