package conformance_test

import (
	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/test/cluster"
)

// delegates are the objects through which some providers run an instance.
var delegates = map[configv1.PlatformType]schema.GroupVersionKind{
	configv1.OpenStackPlatformType: {Group: infra.Group, Version: "v1alpha1", Kind: "OpenStackServer"},
	configv1.VSpherePlatformType:   {Group: infra.Group, Version: "v1beta1", Kind: "VSphereVM"},
}

// addPausedDelegate leaves what an earlier hand-back would have. It returns nil if the provider has no delegate.
func (s *scene) addPausedDelegate() client.Object {
	kind, delegated := delegates[s.Platform.Traits().Type]
	if !delegated {
		return nil
	}
	s.Must(api.Install(cluster.StandIns(cluster.StandInCRD{Kind: kind})))
	delegate := &unstructured.Unstructured{}
	delegate.SetGroupVersionKind(kind)
	delegate.SetNamespace(s.CAPI)
	delegate.SetName(worker)
	delegate.SetAnnotations(map[string]string{capiv1.PausedAnnotation: ""})
	s.Must(s.Create(s.T.Context(), delegate))
	return delegate
}

// remakeDelegate leaves it as if the provider's last pass had made it after the InfraMachine's pause.
func (s *scene) remakeDelegate(delegate client.Object) {
	s.T.Helper()
	if s.checkPaused(delegate, true); delegate != nil {
		delegate.SetAnnotations(nil)
		s.Must(s.Update(s.T.Context(), delegate))
	}
}

func (s *scene) checkPaused(delegate client.Object, want bool) {
	s.T.Helper()
	if delegate == nil {
		return
	}
	s.Must(s.Get(s.T.Context(), client.ObjectKeyFromObject(delegate), delegate))
	_, paused := delegate.GetAnnotations()[capiv1.PausedAnnotation]
	s.Check(paused == want, "the delegate's pause is %t", paused)
}
