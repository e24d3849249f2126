// Package machines mirrors Machines and MachineSets between the Machine API and
// Cluster API, and hands them over. It gathers and writes; package pair decides.
package machines

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/controller/prereq"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/metrics"
)

// +kubebuilder:rbac:groups=machine.openshift.io,resources=machines,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=machine.openshift.io,resources=machinesets,verbs=get;list;watch;patch;delete
// +kubebuilder:rbac:groups=machine.openshift.io,resources=machines/status;machinesets/status,verbs=patch
// +kubebuilder:rbac:groups=machine.openshift.io,resources=machinesets/finalizers,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines;machinesets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machines/status;machinesets/status,verbs=patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters/finalizers;machines/finalizers;machinesets/finalizers,verbs=update
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=awsmachines;azuremachines;gcpmachines;ibmpowervsmachines;metal3machines;nutanixmachines;openstackmachines;vspheremachines;awsmachinetemplates;azuremachinetemplates;gcpmachinetemplates;ibmpowervsmachinetemplates;metal3machinetemplates;nutanixmachinetemplates;openstackmachinetemplates;vspheremachinetemplates,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=awsmachines/status;azuremachines/status;gcpmachines/status;ibmpowervsmachines/status;metal3machines/status;nutanixmachines/status;openstackmachines/status;vspheremachines/status,verbs=patch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=awsclusters;azureclusters;gcpclusters;ibmpowervsclusters;metal3clusters;nutanixclusters;openstackclusters;vsphereclusters,verbs=list;watch
// +kubebuilder:rbac:groups=infrastructure.cluster.x-k8s.io,resources=openstackservers;vspherevms,verbs=patch
// +kubebuilder:rbac:groups=config.openshift.io,resources=infrastructures;clusterversions;featuregates,verbs=list;watch
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicybindings,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get;list;watch
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=pods,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=create
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,resourceNames=machine-api-migration-leader;cluster-capi-operator-leader,verbs=get;update
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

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
	// A pass that follows Keelson's own write waits until the cache has it, and so never repeats it.
	c, err := client.New(writer, client.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: apply.FieldOwner,
		Cache: &client.CacheOptions{Reader: mgr.GetCache(), EnableReadYourWritesConsistency: new(true)},
	})
	if err != nil {
		return fmt.Errorf("create the client: %w", err)
	}
	o := &observer{
		platform: platform, kinds: platform.Traits().Kinds, namespaces: prereq.Namespaces(settings),
		cache: mgr.GetCache(), consistent: c, live: mgr.GetAPIReader(),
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
