// Package servicemesh stands in for OLM, Maistra's operator and the Sail operator.
// They act only when stepped, so a test decides who is slow. No proxy runs, and no address is dialled.
package servicemesh

import (
	"context"
	"errors"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/mesh"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
	"github.com/keelson-operator/keelson/test/cluster"
)

// The CRDs, in the groups in which they arrive.
var (
	MeshCRD = cluster.FromModule("github.com/keelson-operator/keelson", "config/crd/bases/mesh.*.yaml")
	OLMCRDs = cluster.FromModule("github.com/operator-framework/api", "crds/*_subscriptions.yaml",
		"crds/*_operatorgroups.yaml", "crds/*_installplans.yaml", "crds/*_clusterserviceversions.yaml")
	MaistraCRDs = external("maistra",
		cluster.StandInCRD{Kind: maistra.V2.WithKind("ServiceMeshControlPlane")}, cluster.StandInCRD{Kind: maistra.V1.WithKind("ServiceMeshMemberRoll")})
	FederationCRDs = external("maistra", cluster.StandInCRD{Kind: maistra.Federation.WithKind("ServiceMeshPeer")},
		cluster.StandInCRD{Kind: maistra.Federation.WithKind("ExportedServiceSet")}, cluster.StandInCRD{Kind: maistra.Federation.WithKind("ImportedServiceSet")})
	SailCRDs = external("sail",
		cluster.StandInCRD{Kind: sail.V1.WithKind("Istio"), ClusterScoped: true}, cluster.StandInCRD{Kind: sail.V1.WithKind("IstioCNI"), ClusterScoped: true})
)

func external(folder string, kinds ...cluster.StandInCRD) cluster.CRDs {
	return func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
		crds, err := cluster.External(folder, kinds...)()
		return slices.DeleteFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Spec.Group != kinds[0].Kind.Group }), err
	}
}

// Cluster describes a cluster with OLM and Keelson's CRD, and no mesh operator.
func Cluster() cluster.Options {
	return cluster.Options{CRDs: []cluster.CRDs{MeshCRD, OLMCRDs}, AddToScheme: []func(*runtime.Scheme) error{mesh.AddToScheme}}
}

// StandIns are the three operators on one cluster.
type StandIns struct {
	*cluster.Cluster
	addresses int
}

// Step lets each of them answer what it finds.
func (s *StandIns) Step(ctx context.Context) error {
	return errors.Join(s.StepOLM(ctx), s.StepMaistra(ctx), s.StepSail(ctx))
}

// each works on every object of a kind, if the kind is served. What loses a race is left for the next step.
func each[T client.Object](ctx context.Context, s *StandIns, list client.ObjectList, work func(context.Context, T) error, options ...client.ListOption) error {
	if err := s.List(ctx, list, options...); meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		object, _ := item.(T)
		if err := work(ctx, object); !apierrors.IsConflict(err) {
			return client.IgnoreNotFound(err)
		}
		return nil
	})
}

// setStatus patches a status, if change alters it.
func (s *StandIns) setStatus(ctx context.Context, object client.Object, change func()) error {
	before, _ := object.DeepCopyObject().(client.Object)
	if change(); equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return s.Status().Patch(ctx, object, client.MergeFrom(before))
}

// readyCondition is true unless there is a problem.
func readyCondition(reason, problem string) []metav1.Condition {
	return []metav1.Condition{{
		Type: "Ready", Status: condition.Of[metav1.ConditionStatus](problem == ""), Reason: reason, Message: problem, LastTransitionTime: metav1.NewTime(time.Unix(1, 0)),
	}}
}
