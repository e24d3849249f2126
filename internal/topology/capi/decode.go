package capi

import (
	"context"

	capiv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// DecodeCluster reads a Cluster of either version, and returns nil if it refuses it.
func DecodeCluster(ctx context.Context, apiVersion string, raw []byte, at finding.Field) *capiv1.Cluster {
	return decode(ctx, apiVersion, raw, at, conversion.ConvertClusterV1Beta1ToHub)
}

// DecodeClass is DecodeCluster for a ClusterClass.
func DecodeClass(ctx context.Context, apiVersion string, raw []byte, at finding.Field) *capiv1.ClusterClass {
	return decode(ctx, apiVersion, raw, at, conversion.ConvertClusterClassV1Beta1ToHub)
}

func decode[Old, New any](ctx context.Context, apiVersion string, raw []byte, at finding.Field, convert func(context.Context, *Old, *New) error) *New {
	var old Old
	var current New
	switch apiVersion {
	case capiv1.GroupVersion.String():
		if jsondoc.Decode(raw, &current, jsondoc.ExactCase, at) {
			return &current
		}
	case capiv1beta1.GroupVersion.String():
		if !jsondoc.Decode(raw, &old, jsondoc.ExactCase, at) {
			return nil
		}
		err := convert(ctx, &old, &current)
		if err == nil {
			return &current
		}
		at.Refuse(finding.InvalidValue, err.Error(), "")
	default:
		at.Child("apiVersion").RefuseValue(apiVersion, capiv1beta1.GroupVersion.String(), capiv1.GroupVersion.String())
	}
	return nil
}
