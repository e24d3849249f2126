// Package manager runs the one controller-runtime Manager: its caches, leases,
// probes and metrics, and which controllers start and when.
package manager

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Controller is one name in --controllers. It may run several reconcilers.
// One that has flags of its own also has the method AddFlags(*pflag.FlagSet),
// and one that /readyz must wait for has Ready(*http.Request) error.
type Controller interface {
	Name() string
	// Caches declares every kind that the controller or its gate reads.
	Caches(Settings) []Cache
	// Prepare returns how to run the controller, or an error from Waiting. It is
	// called again whenever something that it read through the gate changes, and a
	// running controller is stopped as soon as it has to wait.
	Prepare(context.Context, *Gate) (Plan, error)
}

// EveryReplica is a Controller with a part that serves requests, and so runs on standby replicas too.
type EveryReplica interface {
	// PrepareEveryReplica is Prepare for that part, which has a gate of its own.
	PrepareEveryReplica(context.Context, *Gate) (Plan, error)
}

// Plan says how to run a controller.
type Plan struct {
	// Setup adds the reconcilers. Its context and its Manager last until the controller is stopped.
	// It is nil if Prepare does all the work.
	Setup func(context.Context, ctrl.Manager) error
	// Leases are those of the component that the controller replaces. They are held while it runs.
	Leases []client.ObjectKey
	// Variant names the inputs that Setup captured. A change restarts the controller.
	Variant string
}

// Settings are the flags that controllers read.
type Settings struct {
	// Namespace is Keelson's own.
	Namespace string

	MAPINamespace, CAPINamespace, OperatorNamespace string
	// ReleaseVersion overrides the release that ClusterVersion names.
	ReleaseVersion string
	Workers        int
	// StuckAfter is how long a hand-over may wait before that is reported.
	StuckAfter time.Duration
}

// Select returns the controllers that a --controllers value names. "*" is all
// of them, "-name" leaves one out, and a list of only those starts from all.
func Select(all []Controller, names []string) ([]Controller, error) {
	known := Names(all)
	wantsAll := true
	for _, name := range names {
		if name != "*" && !slices.Contains(known, strings.TrimPrefix(name, "-")) {
			return nil, fmt.Errorf("unknown controller %q; there are %s", name, strings.Join(known, ", "))
		}
		wantsAll = wantsAll && strings.HasPrefix(name, "-")
	}
	wantsAll = wantsAll || slices.Contains(names, "*")
	selected := slices.DeleteFunc(slices.Clone(all), func(c Controller) bool {
		return slices.Contains(names, "-"+c.Name()) || !wantsAll && !slices.Contains(names, c.Name())
	})
	if len(selected) == 0 {
		return nil, fmt.Errorf("%q leaves no controller to run", strings.Join(names, ","))
	}
	return selected, nil
}

// Names lists the controllers' names.
func Names(controllers []Controller) []string {
	names := make([]string, len(controllers))
	for i, controller := range controllers {
		names[i] = controller.Name()
	}
	return names
}
