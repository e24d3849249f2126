package apiserver

import (
	"context"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/status"
)

var (
	upstreamKey = client.ObjectKey{Namespace: apiserver.UpstreamName, Name: apiserver.UpstreamName}
	upstream    = manager.Incumbent{
		Namespace: upstreamKey.Namespace, Name: upstreamKey.Name, PodLabels: labels.Set{"app": apiserver.UpstreamName}, TakeOver: apiserver.TakeOver,
	}
)

// standBy waits until the server is Keelson's to run. The gate asks again on
// every change of what is read here, and stops a pass that is under way.
func standBy(ctx context.Context, gate *manager.Gate) error {
	in := &apiserver.Inputs{Operator: &operatorv1.OpenShiftAPIServer{}}
	if err := gate.RequireRights(ctx, "apiserver", in.Operator); err != nil {
		return err
	}
	if err := gate.Get(ctx, client.ObjectKey{Name: apiserver.ResourceName}, in.Operator); err != nil {
		return err
	}
	if err := watch(ctx, gate, in,
		clusterWide(&configv1.Infrastructure{}, apiserver.ResourceName),
		clusterWide(&configv1.ClusterVersion{}, apiserver.ClusterVersionName),
		named(&appsv1.Deployment{}, upstreamKey)); err != nil {
		return err
	}
	if in.Topology() == configv1.ExternalTopologyMode {
		return manager.Waiting("the control plane is hosted elsewhere, and its OpenShift API server with it")
	}
	standby, err := obstacle(ctx, gate, in)
	if standby == nil {
		return err
	}
	return &manager.WaitError{Reason: standby.Message, StandsBy: true, Poll: standby.For, Report: func(ctx context.Context) error {
		marked := in.Operator.DeepCopy()
		health.MarkStandby(marked, *standby, time.Now())
		return status.Write(ctx, gate.Manager().GetClient(), in.Operator, marked)
	}}
}

// obstacle looks at upstream first, so that no Secret is read beside it.
func obstacle(ctx context.Context, gate *manager.Gate, in *apiserver.Inputs) (*apiserver.Standby, error) {
	if running, err := gate.Running(ctx, upstream); err != nil {
		return nil, err
	} else if running {
		return &apiserver.Standby{Reason: "UpstreamRunning", Message: upstream.Standby()}, nil
	}
	var lease coordinationv1.Lease
	if _, err := gate.Find(ctx, apiserver.UpstreamLease, &lease); err != nil {
		return nil, err
	}
	if standby := apiserver.UpstreamMayAct(in, &lease, time.Now()); standby != nil {
		return standby, nil
	}
	var kinds []client.Object
	for _, source := range sources() {
		kinds = append(kinds, source.object)
	}
	if err := gate.Require(ctx, kinds...); err != nil {
		return nil, err
	}
	encryption := append(revisionSources(), clusterWide(&configv1.APIServer{}, apiserver.ResourceName), named(&corev1.Secret{}, apiserver.EncryptionSource))
	if err := watch(ctx, gate, in, encryption...); err != nil {
		return nil, err
	}
	return apiserver.NeedsKMS(in), nil
}

// watch is gather through a gate.
func watch(ctx context.Context, gate *manager.Gate, in *apiserver.Inputs, sources ...source) error {
	for _, source := range sources {
		if err := gate.Watch(ctx, source.object); err != nil {
			return err
		}
	}
	return gather(ctx, gate.Manager().GetCache(), gate.Manager().GetScheme(), in, sources)
}
