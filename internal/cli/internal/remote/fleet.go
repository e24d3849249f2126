package remote

import (
	"cmp"
	"context"
	"errors"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/plan"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/manager"
)

// Fleet reads both APIs' machines, of which Cluster API's need not be installed, and the Infrastructure, which may be nil.
func (c *Cluster) Fleet(ctx context.Context) (*plan.Fleet, *configv1.Infrastructure, error) {
	var kinds []infra.Kind
	infrastructure := &configv1.Infrastructure{}
	if err := c.Get(ctx, client.ObjectKey{Name: machine.InfrastructureResourceName}, infrastructure); manager.IsAbsent(err) {
		infrastructure = nil
	} else if err != nil {
		return nil, nil, err
	} else if platform, unsupported := platforms.Of(infrastructure); unsupported == nil {
		kinds = platform.Traits().Kinds.All()
	}

	var (
		machines     mapiv1.MachineList
		sets         mapiv1.MachineSetList
		capiMachines capiv1.MachineList
		capiSets     capiv1.MachineSetList
		clusters     capiv1.ClusterList
	)
	inMAPI, inCAPI := client.InNamespace(c.MAPI), client.InNamespace(c.CAPI)
	queries := []Query{{&machines, inMAPI}, {&sets, inMAPI}, {&capiMachines, inCAPI}, {&capiSets, inCAPI}, {&clusters, inCAPI}}
	provided := make([]infra.ObjectList, len(kinds))
	for i, kind := range kinds {
		provided[i] = kind.NewList()
		queries = append(queries, Query{provided[i], inCAPI})
	}
	errs := ListAll(ctx, c, queries)
	if manager.IsAbsent(errs[0]) {
		return nil, nil, errors.New("this cluster does not serve the Machine API; is it the right context?")
	}
	for i := range errs {
		errs[i] = manager.IgnoreAbsent(errs[i])
	}
	if err := cmp.Or(errs...); err != nil {
		return nil, nil, err
	}

	fleet := &plan.Fleet{
		Machines: machines.Items, Sets: sets.Items, CAPIMachines: capiMachines.Items, CAPISets: capiSets.Items, Clusters: clusters.Items,
		Provided: map[plan.ProvidedKey]infra.Object{},
	}
	for i, list := range provided {
		for _, object := range list.Objects() {
			fleet.Provided[plan.ProvidedKey{Kind: kinds[i].Kind, Name: object.GetName()}] = object
		}
	}
	return fleet, infrastructure, nil
}
