// Package overview sums up every capability for "keelson status".
package overview

import (
	"cmp"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/standing"
	"github.com/keelson-operator/keelson/internal/manager/heartbeat"
)

// Inputs are what was read of the cluster.
type Inputs struct {
	Leases []coordinationv1.Lease
	// Machines holds the sets too.
	Machines []standing.Standing
	// Resources are the objects of Kinds.
	Resources []unstructured.Unstructured
	Forbidden []string
}

// Overview is the state of a cluster.
type Overview struct {
	// Stuck has hand-overs first, and then the oldest.
	Stuck []Stuck `json:"stuck"`
	// Controllers is empty unless a Keelson holds its Lease.
	Controllers []heartbeat.Controller `json:"controllers"`
	Machines    Counts                 `json:"machines"`
	// Sets has first those that are not wholly under one API.
	Sets      []Set      `json:"sets"`
	Resources []Resource `json:"resources"`
	// Forbidden are the kinds that the user may not list.
	Forbidden []string `json:"forbidden,omitempty"`
}

// Stuck is a blocked hand-over, a failing controller, or an object that is not synchronized or not ready.
type Stuck struct {
	standing.Ref
	// To is where a hand-over is bound.
	To      lifecycle.API `json:"to,omitempty"`
	Since   metav1.Time   `json:"since"`
	Blocker string        `json:"blocker"`
	Message string        `json:"message"`
}

// Counts are Machines by the API in charge. One whose hand-over has been asked for counts as migrating.
type Counts struct {
	MachineAPI int `json:"machineAPI"`
	ClusterAPI int `json:"clusterAPI"`
	Migrating  int `json:"migrating"`
}

// Set is a MachineSet with its Machines.
type Set struct {
	Name      string        `json:"name"`
	Authority lifecycle.API `json:"authority"`
	Machines  Counts        `json:"machines"`
}

// Of sums up.
func Of(in Inputs, now time.Time) Overview {
	o := Overview{Stuck: []Stuck{}, Controllers: []heartbeat.Controller{}, Sets: []Set{}, Resources: []Resource{}, Forbidden: in.Forbidden}
	o.addControllers(in.Leases, now)
	o.addMachines(in.Machines)
	for i := range in.Resources {
		o.addResource(&in.Resources[i])
	}
	slices.SortFunc(o.Resources, func(a, b Resource) int { return compareRefs(a.Ref, b.Ref) })
	slices.SortFunc(o.Stuck, func(a, b Stuck) int {
		return cmp.Or(trueFirst(a.To != "", b.To != ""), a.Since.Compare(b.Since.Time), compareRefs(a.Ref, b.Ref))
	})
	return o
}

func (o *Overview) addControllers(leases []coordinationv1.Lease, now time.Time) {
	leases = slices.SortedFunc(slices.Values(leases), func(a, b coordinationv1.Lease) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	var lapsed []Stuck
	for i := range leases {
		lease := &leases[i]
		controllers, held := heartbeat.Read(lease, now)
		if !held && lease.Spec.RenewTime != nil {
			lapsed = append(lapsed, Stuck{
				Ref: standing.Ref{Kind: "Lease", Namespace: lease.Namespace, Name: lease.Name}, Since: metav1.Time(*lease.Spec.RenewTime),
				Blocker: "NotRunning", Message: "Keelson no longer renews its Lease; look at its pods in " + lease.Namespace,
			})
		}
		for _, c := range controllers {
			if o.Controllers = append(o.Controllers, c); c.State == heartbeat.Failing {
				o.Stuck = append(o.Stuck, Stuck{Ref: standing.Ref{Kind: "Controller", Name: c.Name}, Since: c.Since, Blocker: string(c.State), Message: c.Reason})
			}
		}
	}
	if len(o.Controllers) == 0 {
		o.Stuck = append(o.Stuck, lapsed...)
	}
}

func (o *Overview) addMachines(all []standing.Standing) {
	bySet := map[string]Counts{}
	for i := range all {
		s := &all[i]
		if s.IsSet() {
			o.Sets = append(o.Sets, Set{Name: s.Name, Authority: authorityOf(s)})
		} else {
			o.Machines, bySet[s.Set.Name] = o.Machines.with(s), bySet[s.Set.Name].with(s)
		}
		switch {
		case s.IsBlocked():
			o.Stuck = append(o.Stuck, Stuck{s.Ref, s.Wanted, s.Blocked.LastTransitionTime, s.Blocked.Reason, s.Awaits()})
		case s.Sync == standing.Refused:
			o.Stuck = append(o.Stuck, Stuck{s.Ref, "", s.SyncCondition.LastTransitionTime, s.SyncCondition.Reason, s.SyncCondition.Message})
		}
	}
	for i := range o.Sets {
		o.Sets[i].Machines = bySet[o.Sets[i].Name]
	}
	slices.SortFunc(o.Sets, func(a, b Set) int { return cmp.Or(trueFirst(a.isMixed(), b.isMixed()), cmp.Compare(a.Name, b.Name)) })
}

func authorityOf(s *standing.Standing) lifecycle.API {
	if s.Step != "" {
		return lifecycle.Migrating
	}
	return s.Source
}

func (c Counts) with(s *standing.Standing) Counts {
	switch authorityOf(s) {
	case lifecycle.Migrating:
		c.Migrating++
	case lifecycle.ClusterAPI:
		c.ClusterAPI++
	default:
		c.MachineAPI++
	}
	return c
}

func (s Set) isMixed() bool {
	m := s.Machines
	return s.Authority == lifecycle.Migrating || m.Migrating > 0 ||
		s.Authority == lifecycle.MachineAPI && m.ClusterAPI > 0 || s.Authority == lifecycle.ClusterAPI && m.MachineAPI > 0
}

func compareRefs(a, b standing.Ref) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}
