package apiserver_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
)

func TestASettledServerCostsNoRequests(t *testing.T) {
	w := serving(t, controlplane.Bootstrapped(), controlplane.EncryptionKeys("aescbc"))
	w.awaits(health.APIServicesAvailable, "False/Error", "not available")
	before := w.Rest()

	for i := range 20 {
		editStatus(w, client.ObjectKey{Name: "master-0"}, func(n *corev1.Node) {
			n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Message: fmt.Sprint("beat ", i)}}
		})
	}
	requests := w.Settle()
	w.expect(w.Passes() == before && len(requests) == 0, "heartbeats started %v passes:%s", w.Passes()-before, requests)

	w.add(controlplane.ConfigMap(apiserver.Own("unrelated"), "key", "value"))
	w.eventually(func() error { return cluster.Expect(w.Passes() > before, "no pass has run") })
	requests = w.Settle()
	w.expect(len(requests) == 0, "a pass that changed nothing sent:%s", requests)

	before = w.Passes()
	requests = w.Restart()
	w.expect(w.Rest() > before, "no pass followed the restart")
	beyondLists := requests.Where(func(r cluster.Request) bool { return r.Verb != "list" })
	w.expect(len(beyondLists) == 0, "a restart sent:%s", beyondLists)
	t.Logf("a restart sends %d lists", len(requests))
}

func TestAnEditThatChangesNoContentRollsNothingAndWritesStatusOnce(t *testing.T) {
	w := serving(t)
	w.Rest()
	check := w.undisturbed()
	w.editSpec(func(spec *operatorv1.OperatorSpec) {
		spec.OperatorLogLevel, spec.ManagementState = operatorv1.Debug, operatorv1.Force
	})
	edit(w, apiserver.Own(apiserver.ServingCertName), func(s *corev1.Secret) { s.Data[corev1.TLSPrivateKeyKey] = []byte("rotated") })
	until(w, controlplane.Cluster, func(o *operatorv1.OpenShiftAPIServer) bool { return o.Status.ObservedGeneration == o.Generation })
	accepted := w.Settle().Where(func(r cluster.Request) bool { return !r.Failed() })
	w.expect(len(accepted) == 1 && accepted[0].Subresource == "status", "the edit cost:%s", accepted)
	check()
}

func TestSecretsReachNoLogEventStatusOrAnnotation(t *testing.T) {
	keys := controlplane.EncryptionKeys("aescbc")
	w := serving(t, keys)
	edit(w, apiserver.EncryptionSource, func(s *corev1.Secret) {
		s.Data[apiserver.EncryptionName] = []byte("resources: " + controlplane.Confidential)
	})
	w.awaits(health.WorkloadDegraded, "True/InvalidInput", "encryption-config-2")
	var events eventsv1.EventList
	w.eventually(func() error {
		w.must(plane.List(t.Context(), &events))
		return cluster.Expect(strings.Contains(string(jsondoc.Encode(events)), "Secret openshift-apiserver/encryption-config-2"), "no Event tells of the revision")
	})
	shown := w.Log() + string(jsondoc.Encode([]any{
		events, get[operatorv1.OpenShiftAPIServer](w, controlplane.Cluster), get[configv1.ClusterOperator](w, operatorKey),
		get[appsv1.Deployment](w, deploymentKey), get[corev1.Secret](w, apiserver.Own(apiserver.EtcdClientName)).ObjectMeta,
	}))
	for _, secret := range []string{controlplane.Confidential, base64.StdEncoding.EncodeToString([]byte("first " + controlplane.Confidential))} {
		w.expect(!strings.Contains(shown, secret), "%q is shown", secret)
	}
}
