package cluster

import (
	"context"
	"errors"

	cpmsv1 "github.com/openshift/api/machine/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/clusterwide"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/status"
)

func (p *pass) infraCluster(ctx context.Context) (_ problem, err error) {
	stored := p.platform.Traits().Kinds.Cluster.New()
	if p.hasInfraCluster, err = p.find(ctx, p.converter.Cluster.Name, stored); err != nil || p.hasInfraCluster && !clusterwide.IsManaged(stored) {
		return problem{}, err
	}
	p.converter.Cluster.InfraClusterSpec = stored.Content().Spec
	source, err := p.clusterSource(ctx)
	if err != nil || source.Holder == "" && p.hasInfraCluster {
		return problem{}, err
	}
	described, found := clusterwide.InfraCluster(p.converter, source)
	if found.Refused() {
		return clusterwide.Refused(found), nil
	}
	if err := p.applyIdentity(ctx, described); err != nil {
		return problem{}, err
	}

	want := described.InfraCluster
	if stored, _, err = apply.Apply(ctx, p.Applier, want, apply.Options{Owns: isManaged}); err != nil {
		return problem{}, err
	}
	p.hasInfraCluster = true
	if wanted := want.Content().Status; jsondoc.Contains(jsondoc.Tree(stored.Content().Status), jsondoc.Tree(wanted)) {
		return problem{}, nil
	}
	marked, _ := stored.DeepCopyObject().(infra.Object)
	marked.Content().Status = jsondoc.CopyFields(stored.Content().Status, want.Content().Status, jsondoc.Changed(nil, want.Content().Status))
	return problem{}, status.Write(ctx, p.Client, stored, marked)
}

func isManaged(stored client.Object) bool { return clusterwide.IsManaged(stored) }

// clusterSource leaves a missing Secret for the adapter to report, key by key.
func (p *pass) clusterSource(ctx context.Context) (source clusterwide.Source, err error) {
	set, secret := &cpmsv1.ControlPlaneMachineSet{}, &corev1.Secret{}
	if p.hasControlPlaneSets {
		err = client.IgnoreNotFound(p.Client.Get(ctx, client.ObjectKey{Namespace: p.namespaces.MAPI, Name: controlPlaneSet}, set))
	}
	if credentials := p.platform.Traits().Credentials; err == nil && credentials.Name != "" {
		key := client.ObjectKey{Namespace: p.namespaces.CAPI, Name: credentials.Name}
		if credentials.InMAPI {
			key.Namespace = p.namespaces.MAPI
		}
		err = client.IgnoreNotFound(p.Client.Get(ctx, key, secret))
	}
	source.ControlPlane, source.Holder = clusterwide.ControlPlane(set, p.machines.Items)
	source.Credentials = secret.Data
	return source, err
}

// applyIdentity adopts the Secret, which the operator that Keelson replaces leaves unmarked. Someone else's identity stays theirs.
func (p *pass) applyIdentity(ctx context.Context, described clusterwide.Described) error {
	if described.Secret != nil {
		if _, _, err := apply.Apply(ctx, p.Applier, described.Secret, apply.Options{Adopt: apply.Any}); err != nil {
			return err
		}
	}
	if described.Identity == nil {
		return nil
	}
	if _, _, err := apply.Apply(ctx, p.Applier, described.Identity, apply.Options{Owns: isManaged}); !errors.Is(err, apply.ErrNotOwned) {
		return err
	}
	return nil
}
