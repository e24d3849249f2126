package main

import (
	"context"
	"encoding/json"
	"fmt"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/platforms/aws"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
)

// mirrorWrites is the six writes that a mirror needs, worked out before the clock starts.
type mirrorWrites struct {
	mapi  *mapiv1.Machine
	capi  *capiv1.Machine
	infra infra.Object

	finalizer, capiStatus, infraStatus, synchronized client.Patch
}

// floor sends those writes from eight workers, with no operator.
func (m *machines) floor(ctx context.Context) {
	converter := machine.Converter{Platform: aws.Platform, Cluster: machine.Cluster{Name: fleet.Name}, Namespaces: m.fleet.Namespaces}
	var all []mirrorWrites
	for _, worker := range m.workers {
		source, _ := worker.(*mapiv1.Machine)
		all = append(all, prepareMirror(converter, source))
	}
	var c client.Client
	m.prepare(func() error {
		user, err := m.AddUser(cluster.OperatorUser, "system:masters")
		if err == nil {
			c, err = client.New(user.Config, client.Options{Scheme: m.Scheme()})
		}
		return err
	})
	m.measure(ctx, "mirror", func(ctx context.Context) error {
		workers := cluster.Workers()
		for _, writes := range all {
			workers.Go(func() error { return writes.send(ctx, c) })
		}
		return workers.Wait()
	})
}

func prepareMirror(converter machine.Converter, source *mapiv1.Machine) mirrorWrites {
	now := metav1.Now()
	converted, _ := converter.MachineToCAPI(source)
	for _, object := range []pair.Object{converted.Object, converted.Infra} {
		pair.Pause(object)
		object.SetFinalizers([]string{machine.SyncFinalizer})
		delete(object.GetAnnotations(), machine.OriginAnnotation)
	}
	machine.MachineStatusToCAPI(source, converted.Object, now)
	capiStatus := jsondoc.Encode(converted.Object.Status)
	converted.Object.Status = capiv1.MachineStatus{}
	condition.Set(&source.Status.Conditions, now, mapiv1.Condition{Type: pair.SynchronizedCondition, Status: "True", Reason: pair.ReasonResourceSynchronized})

	merge := func(format string, value json.RawMessage) client.Patch {
		return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, value))
	}
	return mirrorWrites{
		mapi: source, capi: converted.Object, infra: converted.Infra,
		finalizer:    merge(`{"metadata": {"finalizers": %s}}`, jsondoc.Encode(append(source.Finalizers, machine.SyncFinalizer))),
		capiStatus:   merge(`{"status": %s}`, capiStatus),
		infraStatus:  merge(`{"status": %s}`, converter.Platform.InfraStatus(source, *converted.Infra.Content(), now)),
		synchronized: merge(`{"status": {"synchronizedGeneration": 1, "conditions": %s}}`, jsondoc.Encode(source.Status.Conditions)),
	}
}

func (w mirrorWrites) send(ctx context.Context, c client.Client) error {
	for _, write := range []func() error{
		func() error { return c.Patch(ctx, w.mapi, w.finalizer) },
		func() error { return c.Create(ctx, w.capi) },
		func() error { return c.Status().Patch(ctx, w.capi, w.capiStatus) },
		func() error {
			w.infra.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(w.capi, capiv1.GroupVersion.WithKind(machine.KindMachine))})
			return c.Create(ctx, w.infra)
		},
		func() error { return c.Status().Patch(ctx, w.infra, w.infraStatus) },
		func() error { return c.Status().Patch(ctx, w.mapi, w.synchronized) },
	} {
		if err := write(); err != nil {
			return err
		}
	}
	return nil
}
