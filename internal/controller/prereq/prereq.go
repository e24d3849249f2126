// Package prereq holds what the machines, cluster and admission controllers all
// wait for, and what they know of the operator that they replace.
package prereq

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/manager"
)

const migrationGate configv1.FeatureGateName = "MachineAPIMigration"

// InfrastructureKey names the cluster's Infrastructure.
var InfrastructureKey = client.ObjectKey{Name: machine.InfrastructureResourceName}

// Caches declares both APIs' kinds, for every platform, and all that this package reads.
func Caches(settings manager.Settings) []manager.Cache {
	mapi, capi := []string{settings.MAPINamespace}, []string{settings.CAPINamespace}
	caches := []manager.Cache{
		{Object: &configv1.Infrastructure{}, Field: manager.Named(InfrastructureKey.Name)},
		{Object: &mapiv1.Machine{}, Namespaces: mapi, Lean: true},
		{Object: &mapiv1.MachineSet{}, Namespaces: mapi},
		{Object: &capiv1.Machine{}, Namespaces: capi, Lean: true},
		{Object: &capiv1.MachineSet{}, Namespaces: capi},
		{Object: &capiv1.Cluster{}, Namespaces: capi},
		{Object: &corev1.Secret{}, Namespaces: []string{settings.MAPINamespace, settings.CAPINamespace}},
	}
	for _, platform := range platforms.All() {
		kinds := platform.Traits().Kinds
		for _, kind := range kinds.All() {
			caches = append(caches, manager.Cache{Object: kind.New(), Namespaces: capi, Lean: kind.Kind == kinds.Machine.Kind})
		}
	}
	caches = append(caches, manager.ReleaseCaches()...)
	return append(caches, upstreamCaches(settings)...)
}

// Namespaces returns the two APIs' namespaces.
func Namespaces(settings manager.Settings) machine.Namespaces {
	return machine.Namespaces{MAPI: settings.MAPINamespace, CAPI: settings.CAPINamespace}
}

// Platform waits for a supported platform, and for both APIs and the provider's to be served.
func Platform(ctx context.Context, gate *manager.Gate) (machine.Platform, error) {
	var infrastructure configv1.Infrastructure
	if err := gate.Get(ctx, InfrastructureKey, &infrastructure); err != nil {
		return nil, err
	}
	platform, err := platforms.Of(&infrastructure)
	if err != nil {
		return nil, manager.Waiting("%v", err)
	}
	if infrastructure.Status.InfrastructureName == "" {
		return nil, manager.Waiting("Infrastructure %s has no infrastructureName yet", infrastructure.Name)
	}
	kinds := platform.Traits().Kinds
	if err := gate.Require(ctx, &mapiv1.Machine{}, &mapiv1.MachineSet{}, &capiv1.Machine{}, &capiv1.MachineSet{}, &capiv1.Cluster{},
		kinds.Machine.New(), kinds.Template.New(), kinds.Cluster.New()); err != nil {
		return nil, err
	}
	return platform, gate.RequireRights(ctx, "machine-secrets", &corev1.Secret{})
}

// Migration is Platform on a cluster that has the hand-over switched on.
func Migration(ctx context.Context, gate *manager.Gate) (machine.Platform, error) {
	// The feature gate comes first: without it a cluster has no Cluster API, and this is why.
	if err := gate.RequireFeature(ctx, migrationGate); err != nil {
		return nil, err
	}
	for _, resource := range []string{"machines", "machinesets"} {
		crd := fmt.Sprintf("%s.%s", resource, mapiv1.GroupName)
		has, err := gate.HasField(ctx, crd, "spec.authoritativeAPI")
		if err != nil {
			return nil, err
		}
		if !has {
			return nil, manager.Waiting("the CRD %s has no spec.authoritativeAPI; it needs a Tech Preview cluster", crd)
		}
	}
	return Platform(ctx, gate)
}
