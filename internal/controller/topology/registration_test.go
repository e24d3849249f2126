package topology_test

import (
	"bytes"
	"errors"
	"net"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"github.com/keelson-operator/keelson/internal/controller/topology"
	"github.com/keelson-operator/keelson/internal/extension"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
)

func awaitWithdrawal(t *testing.T) {
	t.Helper()
	cluster.Eventually(t, func() error {
		return cluster.Expect(apierrors.IsNotFound(get(t, config())), "the ExtensionConfig is still there")
	})
}

func TestEveryHandlerDeclaresThatItsFailureCounts(t *testing.T) {
	var got hooksv1.DiscoveryResponse
	cluster.Must(t, serve(t).Call(t.Context(), classes.Discovery, &hooksv1.DiscoveryRequest{}, &got))
	if len(got.Handlers) != 2 {
		t.Fatalf("got %+v", got)
	}
	for _, handler := range got.Handlers {
		if handler.FailurePolicy == nil || *handler.FailurePolicy != hooksv1.FailurePolicyFail {
			t.Errorf("%s does not declare Fail", handler.Name)
		}
	}
}

func TestAStandbyServesAndWritesNothing(t *testing.T) {
	first, second := freeAddress(t), freeAddress(t)
	leaderOptions, standbyOptions := options(t, first, "--extension-url=https://"+first), options(t, second, "--extension-url=https://"+first)
	api.StartOperator(t, withElection(leaderOptions))
	caller := connect(t)
	standby := served{t, api.StartOperator(t, withElection(standbyOptions)), caller}
	standby.URL = "https://" + second
	createLibrary(t, "everywhere", addOne)
	standby.patches(request("everywhere"), addedOne)
	if writes := standby.Take().Writes(); len(writes) > 0 {
		t.Errorf("the standby wrote:%s", writes)
	}
}

func TestANewCertificateIsRegisteredAndServedWithoutARestart(t *testing.T) {
	s := serve(t)
	old, renewed, registered := secret(), secret(), config()
	cluster.Must(t, errors.Join(get(t, old), api.Delete(t.Context(), secret())))
	cluster.Eventually(t, func() error {
		err := errors.Join(get(t, renewed), get(t, registered))
		bundle := registered.Spec.ClientConfig.CABundle
		return errors.Join(err, cluster.Expect(bytes.Equal(bundle, renewed.Data[extension.BundleKey]) && !bytes.Contains(bundle, old.Data[corev1.TLSCertKey]), "the bundle is the old one"))
	})
	connect(t)
	if strings.Contains(s.Log(), "PRIVATE KEY") || bytes.Contains(registered.Spec.ClientConfig.CABundle, []byte("PRIVATE KEY")) {
		t.Error("a key has left the Secret")
	}
}

func TestTheRegistrationFollowsTheService(t *testing.T) {
	api.StartOperator(t, options(t, freeAddress(t)), keelson).AwaitLog("Not registering")
	awaitWithdrawal(t)
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: topology.ServiceName}, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}}}
	cluster.Must(t, api.Create(t.Context(), service))
	registered := config()
	cluster.Eventually(t, func() error { return get(t, registered) })
	if to := registered.Spec.ClientConfig.Service; to.Name != service.Name || to.Namespace != namespace || registered.OwnerReferences[0].Name != "patchlibraries.topology.keelson.dev" {
		t.Errorf("got %+v", registered)
	}
	cluster.Must(t, api.Delete(t.Context(), service))
	awaitWithdrawal(t)
}

func TestSwitchingOffWithdrawsOnlyThisInstallationsRegistration(t *testing.T) {
	serve(t).Stop()
	elsewhere := options(t, "0")
	elsewhere.Namespace = "kube-public"
	other := api.StartOperator(t, elsewhere)
	if writes := other.Restart().Writes(); len(writes) > 0 || get(t, config()) != nil {
		t.Errorf("another installation wrote:%s", writes)
	}
	api.StartOperator(t, options(t, "0"), keelson)
	awaitWithdrawal(t)
}

func TestNothingListensUntilTheRuntimeAPIIsServed(t *testing.T) {
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "extensionconfigs.runtime.cluster.x-k8s.io"}}
	cluster.Must(t, api.Delete(t.Context(), crd))
	cluster.Eventually(t, func() error { return cluster.Expect(apierrors.IsNotFound(get(t, crd)), "the CRD is still there") })
	address := freeAddress(t)
	operator := api.StartOperator(t, options(t, address, "--extension-url=https://"+address), keelson)
	operator.AwaitLog("ExtensionConfig.runtime.cluster.x-k8s.io/v1beta2 is not served")
	awaitReady(t, createLibrary(t, "early", addOne), metav1.ConditionTrue, "Valid", "")
	if connection, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", address); err == nil {
		t.Error("the extension listens", connection.Close())
	}
	if err := get(t, secret()); !apierrors.IsNotFound(err) {
		t.Errorf("a certificate was made: %v", err)
	}
	cluster.Must(t, api.Install(classes.RuntimeAPI()))
	connect(t)
}
