// Package standin takes the place of controllers that cannot run without a
// cloud. Each does only what the real one is known to do.
package standin

import (
	"context"
	"errors"
	"sync"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
)

// Options choose what the machine stand-ins do.
type Options struct {
	// OnlyAcknowledge makes them report Paused and do nothing else. It leaves out CAPI's sets,
	// from which the controller that Keelson replaces would remove that condition for ever.
	OnlyAcknowledge bool
	// RealClusterAPI leaves CAPI's Machines and sets to its own manager, and gives each instance a Node.
	RealClusterAPI bool
	// Scale makes MAPI's sets create, adopt and delete Machines.
	Scale bool
	// Platform is the provider to stand in for, if it is not AWS.
	Platform machine.Platform
}

// Controller names one stand-in.
type Controller string

// The stand-ins.
const (
	MachineAPI Controller = "Machine API"
	ClusterAPI Controller = "Cluster API"
	Provider   Controller = "provider"
)

// Machines stands in for the Machine API's controllers, core Cluster API's and one provider's.
type Machines struct {
	Cloud *Cloud
	// Cache holds what the stand-ins watch.
	Cache cache.Cache
	// Stop ends them before the cluster does.
	Stop func()

	options Options
	kinds   infra.Kinds
	fleet   fleet.Fleet
	client  client.Client
	stalled sync.Map
}

// StartMachines runs the stand-ins for a fleet.
func StartMachines(f fleet.Fleet, options Options) (*Machines, error) {
	user, err := f.AddUser("system:serviceaccount:"+f.MAPI+":machine-api-controllers", "system:masters")
	if err != nil {
		return nil, err
	}
	mgr, err := NewManager(f.Cluster, user, f.MAPI, f.CAPI)
	if err != nil {
		return nil, err
	}
	m := &Machines{Cloud: &Cloud{}, Cache: mgr.GetCache(), options: options, fleet: f, client: mgr.GetClient()}
	provide := m.awsMachine
	if m.kinds = fleet.Kinds; options.Platform != nil {
		m.kinds, provide = options.Platform.Traits().Kinds, m.infraMachine
	}
	if options.RealClusterAPI {
		m.Cloud.nodes = f.Cluster
	}
	err = errors.Join(
		ctrl.NewControllerManagedBy(mgr).For(&mapiv1.Machine{}).Complete(each(m, MachineAPI, func() *mapiv1.Machine { return &mapiv1.Machine{} }, m.mapiMachine)),
		ctrl.NewControllerManagedBy(mgr).For(&mapiv1.MachineSet{}).Owns(&mapiv1.Machine{}).Complete(each(m, MachineAPI, func() *mapiv1.MachineSet { return &mapiv1.MachineSet{} }, m.mapiSet)),
		ctrl.NewControllerManagedBy(mgr).For(m.kinds.Machine.New()).Complete(each(m, Provider, m.kinds.Machine.New, provide)))
	if !options.RealClusterAPI {
		err = errors.Join(err,
			ctrl.NewControllerManagedBy(mgr).For(&capiv1.Machine{}).Owns(m.kinds.Machine.New()).Complete(each(m, ClusterAPI, func() *capiv1.Machine { return &capiv1.Machine{} }, m.capiMachine)))
	}
	if !options.RealClusterAPI && !options.OnlyAcknowledge {
		err = errors.Join(err,
			ctrl.NewControllerManagedBy(mgr).For(&capiv1.MachineSet{}).Complete(each(m, ClusterAPI, func() *capiv1.MachineSet { return &capiv1.MachineSet{} }, m.capiSet)))
	}
	if err != nil {
		return nil, err
	}
	m.Stop = f.Go(mgr)
	return m, nil
}

// NewManager returns a Manager for stand-ins, to be started with Cluster.Go.
func NewManager(c *cluster.Cluster, as cluster.User, namespaces ...string) (ctrl.Manager, error) {
	scope := map[string]cache.Config{}
	for _, namespace := range namespaces {
		scope[namespace] = cache.Config{}
	}
	return ctrl.NewManager(as.Config, ctrl.Options{
		Scheme:     c.Scheme(),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: scope, DefaultTransform: cache.TransformStripManagedFields()},
		Controller: config.Controller{SkipNameValidation: new(true), MaxConcurrentReconciles: 8},
	})
}

// Stall makes one stand-in ignore the objects of a name, as a stuck controller would, until resume is called.
func (m *Machines) Stall(controller Controller, name string) (resume func()) {
	key := [2]string{string(controller), name}
	m.stalled.Store(key, true)
	return func() { m.stalled.Delete(key) }
}

// each gives a stand-in its object. A conflict needs no retry: the write that won brings another pass.
func each[T client.Object](m *Machines, controller Controller, empty func() T, work func(context.Context, T) error) reconcile.Func {
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		object := empty()
		err := m.client.Get(ctx, request.NamespacedName, object)
		if _, stalled := m.stalled.Load([2]string{string(controller), request.Name}); stalled {
			return ctrl.Result{RequeueAfter: 50 * time.Millisecond}, nil
		}
		if err == nil {
			err = work(ctx, object)
		}
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return ctrl.Result{RequeueAfter: 200 * time.Millisecond}, nil
		}
		return ctrl.Result{}, nil
	}
}

// edit patches an object, or its status, if change alters it.
func edit[T client.Object](ctx context.Context, c client.Client, object T, change func()) error {
	return patchWith(object, change, func(patch client.Patch) error { return c.Patch(ctx, object, patch) })
}

func editStatus[T client.Object](ctx context.Context, c client.Client, object T, change func()) error {
	return patchWith(object, change, func(patch client.Patch) error { return c.Status().Patch(ctx, object, patch) })
}

func patchWith(object client.Object, change func(), send func(client.Patch) error) error {
	before, _ := object.DeepCopyObject().(client.Object)
	if change(); equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return send(client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
