// Package capi is the one door to Cluster API's own code: conversion, admission,
// variables and builtins. Upstream promises that code no stable interface.
package capi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/feature"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/topology"
)

// EnableFeatures switches on, for this process, the gates that Cluster API's code asks for.
var EnableFeatures = sync.OnceFunc(func() {
	utilruntime.Must(feature.MutableGates.SetFromMap(map[string]bool{
		string(feature.ClusterTopology): true, string(feature.RuntimeSDK): true, string(feature.MachineTaintPropagation): true,
	}))
})

// CheckClass returns what Cluster API's admission has against a ClusterClass.
func CheckClass(ctx context.Context, object string, class *capiv1.ClusterClass) (found finding.List) {
	EnableFeatures()
	_, err := (&admission.ClusterClass{}).ValidateCreate(ctx, class)
	if invalid, ok := errors.AsType[*apierrors.StatusError](err); ok && invalid.ErrStatus.Details != nil {
		for _, cause := range invalid.ErrStatus.Details.Causes {
			found.In(object, cause.Field).Refuse(topology.RefusedByClusterAPI, withoutDump(cause.Message), "")
		}
	} else if err != nil {
		found.In(object, "").Refuse(topology.RefusedByClusterAPI, err.Error(), "")
	}
	return found
}

// withoutDump drops the copy of a whole patch or selector that a message may start with.
func withoutDump(message string) string {
	if _, rest, dumped := strings.Cut(message, `\n}": `); dumped {
		return rest
	}
	return message
}

// IsIdleSelector reports whether admission's complaint is that a selector hits no template of the class.
func IsIdleSelector(f finding.Finding) bool {
	return strings.Contains(f.Message, "selector is enabled but")
}

// CheckPatches is CheckClass for variables and patches that belong to no class.
func CheckPatches(ctx context.Context, object string, variables []capiv1.ClusterClassVariable, patches []capiv1.ClusterClassPatch) finding.List {
	found := CheckClass(ctx, object, &capiv1.ClusterClass{Spec: capiv1.ClusterClassSpec{Variables: variables, Patches: patches}})
	return slices.DeleteFunc(found, func(f finding.Finding) bool {
		return IsIdleSelector(f) || !strings.HasPrefix(f.Field, "spec.variables") && !strings.HasPrefix(f.Field, "spec.patches")
	})
}

// Admit defaults a Cluster and checks it against its class, whose status lists the variables.
func Admit(ctx context.Context, cluster *capiv1.Cluster, class *capiv1.ClusterClass) (found finding.List) {
	EnableFeatures()
	version := &cluster.Spec.Topology.Version
	if *version == "" {
		found.At("spec.topology.version").Refuse(finding.MissingValue, "is not set", "")
	}
	*version = "v" + strings.TrimPrefix(*version, "v")
	problems := (&admission.Cluster{}).DefaultAndValidateVariables(ctx, cluster, nil, class)
	for _, problem := range append(problems, admission.ValidateClusterForClusterClass(cluster, class)...) {
		found.At(problem.Field).Refuse(topology.RefusedByClusterAPI, describe(problem), "")
	}
	return found
}

// describe leaves out the value, which may be a secret.
func describe(problem *field.Error) string {
	return cmp.Or(strings.TrimSpace(problem.Detail), problem.Type.String())
}
