package standin

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/test/fleet"
)

// provider is how one of Cluster API's providers is known to behave. It is written apart from the adapters, so that it checks them.
type provider struct {
	finalizer string
	// address is where it looks for an instance. If nothing is there, it makes one.
	address func(sought) string
	// silent is true if it reports no Paused condition.
	silent bool
	// newContract is true if that condition is at the top of its status, not under v1beta2.
	newContract bool
	// delegates is true if the garbage collector ends the instance when it follows a deleted InfraMachine.
	delegates bool
}

// sought is all that any provider reads to find an instance.
type sought struct {
	name, zone string

	Spec struct {
		ProviderID, Folder string
		ServiceInstance    struct{ ID string }
	}
	Status  struct{ VMUUID string }
	cluster struct{ ResourceGroup, Project string }
}

var providers = map[configv1.PlatformType]provider{
	configv1.AzurePlatformType: {finalizer: "azuremachine." + infra.Group, silent: true,
		address: func(s sought) string {
			return s.cluster.ResourceGroup + "/" + path.Base(cmp.Or(s.Spec.ProviderID, s.name))
		}},
	configv1.GCPPlatformType: {finalizer: "gcpmachine." + infra.Group, silent: true,
		address: func(s sought) string { return s.cluster.Project + "/" + s.zone + "/" + s.name }},
	configv1.VSpherePlatformType: {finalizer: "vspheremachine." + infra.Group, delegates: true,
		address: func(s sought) string { return s.Spec.Folder + "/" + s.name }},
	configv1.OpenStackPlatformType: {finalizer: "openstackmachine." + infra.Group, silent: true, delegates: true,
		address: func(s sought) string { return s.name }},
	configv1.PowerVSPlatformType: {finalizer: "ibmpowervsmachine." + infra.Group,
		address: func(s sought) string { return s.Spec.ServiceInstance.ID + "/" + s.name }},
	configv1.NutanixPlatformType: {finalizer: infra.Group + "/nutanixmachine", silent: true,
		address: func(s sought) string { return cmp.Or(s.Status.VMUUID, s.name) }},
	// It sees no host outside its own namespace.
	configv1.BareMetalPlatformType: {finalizer: "metal3machine." + infra.Group, newContract: true, address: func(sought) string { return "" }},
}

// infraMachine stands in for any provider but AWS's.
func (m *Machines) infraMachine(ctx context.Context, object infra.Object) error {
	p, name := providers[m.options.Platform.Traits().Type], object.GetName()
	providerID, err := m.lookUp(ctx, p, object)
	if err != nil {
		return err
	}
	deleting, guarded := object.GetDeletionTimestamp() != nil, controllerutil.ContainsFinalizer(object, p.finalizer)
	if isPaused(object) {
		m.Cloud.pause(Provider, name, providerID)
	}
	switch {
	case deleting && controllerutil.ContainsFinalizer(object, metav1.FinalizerOrphanDependents):
		// This is the garbage collector's part. Once the dependents are freed, nothing is left that could end the instance.
		return edit(ctx, m.client, object, func() {
			object.SetFinalizers(slices.DeleteFunc(object.GetFinalizers(), func(f string) bool { return f == p.finalizer || f == metav1.FinalizerOrphanDependents }))
		})
	case deleting && guarded && (p.delegates || !isPaused(object)):
		if err := m.Cloud.terminate(ctx, Provider, name, providerID); err != nil {
			return err
		}
		return edit(ctx, m.client, object, func() { controllerutil.RemoveFinalizer(object, p.finalizer) })
	case !p.silent && object.Content().Condition(capiv1.PausedCondition) != pausedCondition(object).Status:
		return editStatus(ctx, m.client, object, func() {
			object.Content().Status = EditJSON(object.Content().Status, func(status *pausedStatus) {
				conditions := &status.V1Beta2.Conditions
				if p.newContract {
					conditions = &status.Conditions
				}
				condition.Set(conditions, metav1.Now(), pausedCondition(object))
			})
		})
	case deleting || isPaused(object):
		return nil
	}
	if _, err := m.Cloud.run(ctx, Provider, name, providerID); err != nil {
		return err
	}
	return edit(ctx, m.client, object, func() { controllerutil.AddFinalizer(object, p.finalizer) })
}

type pausedStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	V1Beta2    struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"v1beta2,omitzero"`
}

// lookUp returns the providerID of the instance that a provider would find, or "".
func (m *Machines) lookUp(ctx context.Context, p provider, object infra.Object) (string, error) {
	owner, infraCluster := &capiv1.Machine{}, m.kinds.Cluster.New()
	err := errors.Join(client.IgnoreNotFound(m.fleet.Get(ctx, client.ObjectKeyFromObject(object), owner)),
		m.fleet.Get(ctx, client.ObjectKey{Namespace: object.GetNamespace(), Name: fleet.Name}, infraCluster))
	s := jsondoc.Lenient[sought](jsondoc.Encode(object.Content()))
	s.name, s.zone = object.GetName(), owner.Spec.FailureDomain
	s.cluster = jsondoc.Lenient[struct{ ResourceGroup, Project string }](infraCluster.Content().Spec)
	return m.Cloud.at(p.address(s)), err
}
