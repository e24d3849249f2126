// Package machines mirrors Machines and MachineSets between the Machine API and
// Cluster API, and hands them over. It gathers and writes; package pair decides.
package machines

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/controller/machines/metrics"
	"github.com/keelson-operator/keelson/internal/controller/prereq"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/manager/lean"
)

const upstreamLease = "machine-api-migration-leader"

// Controller is "machines" in --controllers.
type Controller struct{}

// Name implements manager.Controller.
func (Controller) Name() string { return "machines" }

// Caches implements manager.Controller.
func (Controller) Caches(settings manager.Settings) []manager.Cache { return prereq.Caches(settings) }

// Prepare implements manager.Controller.
func (Controller) Prepare(ctx context.Context, gate *manager.Gate) (manager.Plan, error) {
	platform, err := prereq.Migration(ctx, gate)
	if err != nil {
		return manager.Plan{}, err
	}
	if err := gate.StandBy(ctx, prereq.Upstream(gate.Settings)); err != nil {
		return manager.Plan{}, err
	}
	writer, err := prereq.Writer(ctx, gate)
	if err != nil {
		return manager.Plan{}, err
	}
	return manager.Plan{
		Leases:  []client.ObjectKey{{Namespace: gate.Settings.CAPINamespace, Name: upstreamLease}},
		Variant: string(platform.Traits().Type) + " " + writer.Impersonate.UserName,
		Setup: func(ctx context.Context, mgr ctrl.Manager) error {
			return setup(ctx, mgr, platform, writer, gate.Settings)
		},
	}, nil
}

func setup(ctx context.Context, mgr ctrl.Manager, platform machine.Platform, writer *rest.Config, settings manager.Settings) error {
	c, err := manager.ConsistentClient(mgr, lean.Config(writer))
	live, liveErr := client.New(lean.Config(mgr.GetConfig()), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err := errors.Join(err, liveErr); err != nil {
		return err
	}
	o := &observer{
		platform: platform, kinds: platform.Traits().Kinds, namespaces: prereq.Namespaces(settings),
		cache: mgr.GetCache(), consistent: c, live: live,
	}
	if err := o.addIndexes(ctx, mgr.GetFieldIndexer()); err != nil {
		return err
	}
	recorder := mgr.GetEventRecorder(apply.FieldOwner)
	newReconciler := func(observe observeFunc) *reconciler {
		return &reconciler{
			observe: observe, delegate: platform.Traits().Delegate, client: c, live: o.live,
			events: recorder, stuckAfter: settings.StuckAfter, started: time.Now(),
		}
	}
	return errors.Join(
		o.watchSets(mgr).Complete(newReconciler(o.sets)),
		o.watchMachines(mgr).Complete(newReconciler(o.machines)),
		mgr.Add(metrics.Machines{Cache: mgr.GetCache(), Namespace: o.namespaces.MAPI, Events: recorder}),
		setupUserData(ctx, mgr, o.namespaces))
}
