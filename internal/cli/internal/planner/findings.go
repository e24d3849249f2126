package planner

import (
	"fmt"
	"strings"

	"github.com/keelson-operator/keelson/internal/cli/internal/screen"
	"github.com/keelson-operator/keelson/internal/machine/plan"
)

// groupsShown is about a screenful.
const groupsShown = 12

var verdictStyles = map[plan.Verdict]screen.Style{plan.Blocked: screen.Red, plan.Warning: screen.Yellow, plan.Skipped: screen.Bold}

// ShowFindings says each cause once, with the objects that have it.
func ShowFindings(s *screen.Screen, groups []plan.Group) {
	groups, sayRest := screen.Some(s, groups, groupsShown)
	for _, group := range groups {
		s.Gap()
		s.Say(verdictStyles[group.Verdict], 0, "%s: %s [%s]", group.Verdict, screen.Census(group.Objects), group.Reason)
		cause := group.Message
		if where := strings.TrimSpace(group.Object + " " + group.Field); where != "" {
			cause = fmt.Sprintf("%s: %s", where, cause)
		}
		s.Say(screen.Plain, 2, "%s", cause)
		if group.Fix != "" {
			s.Say(screen.Plain, 2, "Fix: %s", group.Fix)
		}
		if group.Verdict != plan.Skipped {
			s.Say(screen.Plain, 2, "In: %s", s.Names(group.Objects))
		}
	}
	sayRest()
}
