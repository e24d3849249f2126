package controlplane

import (
	"context"
	"fmt"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/condition"
	controller "github.com/keelson-operator/keelson/internal/controller/apiserver"
	"github.com/keelson-operator/keelson/test/cluster"
)

// Options describe a cluster that serves all that the controller reads.
func Options() cluster.Options {
	const config = "config/v1/zz_generated.crd-manifests/"
	return cluster.Options{
		AddToScheme: []func(*runtime.Scheme) error{controller.AddToScheme},
		CRDs: []cluster.CRDs{cluster.OpenShiftConfig(), cluster.FromModule("github.com/openshift/api",
			"operator/v1/zz_generated.crd-manifests/*_openshiftapiservers-Default.crd.yaml", config+"*_apiservers-TechPreviewNoUpgrade.crd.yaml",
			config+"*_images.crd.yaml", config+"*_ingresses-Default.crd.yaml", config+"*_projects.crd.yaml", config+"*_proxies.crd.yaml")},
	}
}

// Plane is a cluster with helpers for the server's objects.
type Plane struct{ *cluster.Cluster }

// Add creates objects, with their namespaces and the status that other operators would write.
func (p Plane) Add(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		var err error
		if namespace := object.GetNamespace(); namespace != "" {
			if err = p.EnsureNamespaces(ctx, namespace); err != nil {
				return err
			}
		}
		switch object.(type) {
		case *configv1.ClusterVersion, *configv1.Infrastructure, *configv1.FeatureGate:
			err = p.CreateWithStatus(ctx, object)
		default:
			err = p.Create(ctx, object)
		}
		if err != nil {
			return fmt.Errorf("add %T: %w", object, err)
		}
	}
	return nil
}

// Complete adds all that the controller reads, and some more objects, to a cluster that may have part of it already.
func (p Plane) Complete(ctx context.Context, more ...client.Object) error {
	for _, object := range append(append(Objects(), ServingCert(), Bootstrapped()), more...) {
		if err := client.IgnoreAlreadyExists(p.Add(ctx, object)); err != nil {
			return err
		}
	}
	version := &configv1.ClusterVersion{}
	return p.Edit(ctx, client.ObjectKey{Name: apiserver.ClusterVersionName}, version, func() {
		version.Spec.Overrides = []configv1.ComponentOverride{Override()}
	})
}

// Edit reads the object of a key, calls change, and updates it.
func (p Plane) Edit(ctx context.Context, key client.ObjectKey, object client.Object, change func()) error {
	return p.edit(ctx, key, object, change, func() error { return p.Update(ctx, object) })
}

// EditStatus is Edit for the status.
func (p Plane) EditStatus(ctx context.Context, key client.ObjectKey, object client.Object, change func()) error {
	return p.edit(ctx, key, object, change, func() error { return p.Status().Update(ctx, object) })
}

func (p Plane) edit(ctx context.Context, key client.ObjectKey, object client.Object, change func(), update func() error) error {
	backoff := retry.DefaultRetry
	backoff.Steps = 100
	return retry.RetryOnConflict(backoff, func() error {
		if err := p.Get(ctx, key, object); err != nil {
			return err
		}
		change()
		return update()
	})
}

// Says returns an error unless a condition of the OpenShiftAPIServer has a state, such as "True/AsExpected", and mentions some texts.
func (p Plane) Says(ctx context.Context, conditionType, state string, texts ...string) error {
	var operator operatorv1.OpenShiftAPIServer
	if err := p.Get(ctx, Cluster, &operator); err != nil {
		return err
	}
	found := condition.Find(operator.Status.Conditions, conditionType)
	if found == nil {
		return fmt.Errorf("there is no condition %s", conditionType)
	}
	matches := string(found.Status)+"/"+found.Reason == state
	for _, text := range texts {
		matches = matches && strings.Contains(found.Message, text)
	}
	return cluster.Expect(matches, "%s is %s/%s (%s), not %s %q", conditionType, found.Status, found.Reason, found.Message, state, texts)
}

// Reports returns an error unless the ClusterOperator gives a version for the server, or for "" none.
func (p Plane) Reports(ctx context.Context, want string) error {
	var operator configv1.ClusterOperator
	if err := p.Get(ctx, client.ObjectKey{Name: apiserver.Namespace}, &operator); err != nil {
		return err
	}
	versions := map[string]string{}
	for _, version := range operator.Status.Versions {
		versions[version.Name] = version.Version
	}
	return cluster.Expect(versions[apiserver.Namespace] == want, "the versions are %v, not %q for the server", versions, want)
}

// RolledOut returns an error unless a number of pods run a Deployment that a check accepts, and no others are left.
func (p Plane) RolledOut(ctx context.Context, replicas int32, accepts func(*appsv1.Deployment) bool) error {
	var d appsv1.Deployment
	if err := p.Get(ctx, apiserver.Own(apiserver.DeploymentName), &d); err != nil {
		return err
	}
	if !accepts(&d) {
		return fmt.Errorf("generation %d of the Deployment is not the one expected", d.Generation)
	}
	s := d.Status
	return cluster.Expect(s.ObservedGeneration == d.Generation && s.Replicas == replicas && s.UpdatedReplicas == replicas && s.AvailableReplicas == replicas,
		"%d pods are not rolled out: %+v", replicas, s)
}

// Runs accepts a Deployment whose server has an image.
func Runs(image string) func(*appsv1.Deployment) bool {
	return func(d *appsv1.Deployment) bool { return d.Spec.Template.Spec.Containers[0].Image == image }
}
