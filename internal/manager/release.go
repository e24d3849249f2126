package manager

import (
	"context"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	clusterVersionName = "version"
	featureGateName    = "cluster"
)

// ReleaseCaches returns what Release and RequireFeature read.
func ReleaseCaches() []Cache {
	return []Cache{
		{Object: &configv1.ClusterVersion{}, Field: Named(clusterVersionName)},
		{Object: &configv1.FeatureGate{}, Field: Named(featureGateName)},
	}
}

// Release returns the OpenShift release that the cluster runs or is moving to.
func (g *Gate) Release(ctx context.Context) (string, error) {
	if g.Settings.ReleaseVersion != "" {
		return g.Settings.ReleaseVersion, nil
	}
	var version configv1.ClusterVersion
	if err := g.Get(ctx, client.ObjectKey{Name: clusterVersionName}, &version); err != nil {
		return "", err
	}
	if version.Status.Desired.Version == "" {
		return "", Waiting("ClusterVersion %s names no release yet", clusterVersionName)
	}
	return version.Status.Desired.Version, nil
}

// RequireFeature waits until an OpenShift feature gate is on for the cluster's release.
func (g *Gate) RequireFeature(ctx context.Context, name configv1.FeatureGateName) error {
	release, err := g.Release(ctx)
	if err != nil {
		return err
	}
	var gates configv1.FeatureGate
	if err := g.Get(ctx, client.ObjectKey{Name: featureGateName}, &gates); err != nil {
		return err
	}
	for _, details := range gates.Status.FeatureGates {
		if details.Version != release {
			continue
		}
		if slices.Contains(details.Enabled, configv1.FeatureGateAttributes{Name: name}) {
			return nil
		}
		return Waiting("the feature gate %s is off in release %s; it needs a Tech Preview cluster", name, release)
	}
	return Waiting("FeatureGate %s lists no gates for release %s", featureGateName, release)
}
