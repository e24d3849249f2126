package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/plan"
	"github.com/keelson-operator/keelson/internal/machine/standing"
	"github.com/keelson-operator/keelson/internal/remote"
)

// groupsShown is about a screenful.
const groupsShown = 12

// planner is what plan and migrate share: which objects, and where to.
type planner struct {
	connection
	to        choice
	sets      []string
	known     inventory
	selection plan.Selection
}

func (p *planner) addFlags(command *cobra.Command, scheme *runtime.Scheme) {
	p.connection.addFlags(command, scheme, "the same as --mapi-namespace")
	p.known.addAccountFlags(command.Flags())
	p.to.addFlag(command, "to", "", "the API to move to", string(lifecycle.ClusterAPI), string(lifecycle.MachineAPI))
	command.Flags().StringSliceVar(&p.sets, "set", nil, "a MachineSet, with its Machines; repeat it for more")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("set", p.completeNames(machine.KindMachineSet)))
	command.ValidArgsFunction = p.completeNames(machine.KindMachineSet, machine.KindMachine)
}

func (p *planner) parse(_ *cobra.Command, names []string) error {
	p.namespaces.MAPI = cmp.Or(p.namespace, p.namespaces.MAPI)
	p.selection.Selector = p.selector.parsed
	for _, set := range p.sets {
		names = append(names, machine.KindMachineSet+"/"+set)
	}
	for _, name := range names {
		ref, err := plan.ParseName(name)
		if err != nil {
			return err
		}
		p.selection.Names = append(p.selection.Names, ref)
	}
	return nil
}

func (p *planner) target() lifecycle.API { return lifecycle.API(p.to.value) }

func (p *planner) planLive(ctx context.Context, cluster *remote.Cluster) ([]plan.Item, error) {
	fleet, infrastructure, err := cluster.Fleet(ctx)
	if err != nil {
		return nil, err
	}
	return p.plan(fleet, infrastructure)
}

func (p *planner) plan(fleet *plan.Fleet, infrastructure *configv1.Infrastructure) ([]plan.Item, error) {
	p.known.namespaces, p.known.infrastructure = p.namespaces, infrastructure
	fleet.Converter = p.known.forPlan
	return p.selection.Of(plan.Make(fleet, p.target()))
}

// forPlan picks the platform as the controller does, by the Infrastructure, and without one as convert does.
func (v *inventory) forPlan(object pair.Object, found *finding.List) (machine.Converter, bool) {
	var spec *mapiv1.MachineSpec
	cluster, taints := object.GetLabels()[mapiv1.MachineClusterIDLabel], "spec.taints"
	switch object := object.(type) {
	case *mapiv1.Machine:
		spec = &object.Spec
	case *mapiv1.MachineSet:
		spec, taints = &object.Spec.Template.Spec, "spec.template.spec.taints"
		cluster = cmp.Or(cluster, object.Spec.Template.Labels[mapiv1.MachineClusterIDLabel])
	}
	if standing.Of(object).Sync != standing.Synchronized {
		warnOfTaints(spec, found.At(taints))
	}
	if v.infrastructure != nil {
		return v.forMAPI("", cluster, found)
	}
	return v.forMAPI(providerSpecKind(spec), cluster, found)
}

type planOptions struct {
	planner
	files files
}

func planCommand(scheme *runtime.Scheme) *cobra.Command {
	o := &planOptions{planner: planner{to: choice{value: string(lifecycle.ClusterAPI)}}}
	command := &cobra.Command{
		Use:   "plan [NAME...]",
		Short: "Show which machines can move to the other API",
		Long: `Show which MachineSets and Machines can move to the other API, what stands in
the way of the rest, and how to mend it. Nothing is changed.

It reads a cluster, which needs neither Keelson nor Cluster API, or with -f
exported files or an unpacked must-gather. The exit code is 1 if anything is
blocked.`,
		Example: `  keelson plan
  keelson plan machineset/prod-worker-a --to MachineAPI
  keelson plan -f must-gather.local.5419 -o json`,
		PreRunE: o.parse,
		RunE:    work(o.run),
	}
	o.addFlags(command, scheme)
	command.Flags().StringArrayVarP(&o.files.paths, "filename", "f", nil, "file, folder or must-gather to read in place of a cluster, or - for standard input")
	command.Flags().StringVar(&o.known.clusterName, "cluster-name", "", "the cluster's infrastructure name, for files that do not give it")
	return command
}

func (o *planOptions) run(command *cobra.Command) error {
	items, err := o.items(command)
	if err != nil {
		return err
	}
	if o.output.forMachines() {
		err = encode(command.OutOrStdout(), o.output, map[string][]plan.Item{"items": items})
	} else {
		s := newScreen(command.OutOrStdout(), o.output)
		s.plan(items, o.target())
		err = s.flush()
	}
	if err == nil && (o.files.failed || slices.ContainsFunc(items, func(item plan.Item) bool { return item.Verdict == plan.Blocked })) {
		return errReported
	}
	return err
}

func (o *planOptions) items(command *cobra.Command) ([]plan.Item, error) {
	if len(o.files.paths) == 0 {
		cluster, err := o.connect(command)
		if err != nil {
			return nil, err
		}
		return o.planLive(command.Context(), cluster)
	}
	fleet, infrastructure := o.readFleet(command)
	if len(fleet.Machines)+len(fleet.Sets)+len(fleet.CAPIMachines)+len(fleet.CAPISets) > 0 {
		return o.plan(fleet, infrastructure)
	}
	if o.files.failed {
		return nil, errReported
	}
	return nil, errors.New("the input holds no Machine or MachineSet")
}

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
