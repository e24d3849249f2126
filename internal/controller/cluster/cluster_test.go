package cluster_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/condition"
	controller "github.com/keelson-operator/keelson/internal/controller/cluster"
	"github.com/keelson-operator/keelson/internal/controller/machines"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
)

var (
	api    *cluster.Cluster
	fleets int
)

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{CRDs: fleet.CRDs()}, func(ctx context.Context, c *cluster.Cluster) error {
		api = c
		return fleet.Configure(ctx, c)
	})
}

// scene has namespaces of its own. There is one ClusterOperator, so the tests take turns.
type scene struct {
	*fleet.Test
	keelson  *cluster.Operator
	operator *configv1.ClusterOperator
}

func newScene(t *testing.T) *scene {
	t.Helper()
	fleets++
	f, err := fleet.New(t.Context(), api, machine.Namespaces{MAPI: fmt.Sprint("mapi-", fleets), CAPI: fmt.Sprint("capi-", fleets)})
	cluster.Must(t, err)
	s := &scene{Test: f.For(t), operator: &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "cluster-api"}}}
	s.Must(client.IgnoreNotFound(s.Delete(t.Context(), s.operator)))
	return s
}

// healthy has all that the controller needs.
func healthy(t *testing.T) *scene {
	t.Helper()
	s := newScene(t)
	s.Must(s.Create(t.Context(), s.ControlPlaneSet()))
	s.Must(s.AddToken(t.Context()))
	return s
}

func (s *scene) start() *scene {
	settings := s.Settings()
	settings.StuckAfter = time.Millisecond
	s.keelson = api.StartOperator(s.T, manager.Options{Settings: settings, Controllers: []manager.Controller{controller.Controller{}, machines.Controller{}}})
	return s
}

func (s *scene) awaitCondition(conditionType string, status configv1.ConditionStatus, text string) {
	s.T.Helper()
	s.Await(s.operator, func() error {
		found := condition.Find(s.operator.Status.Conditions, conditionType)
		return cluster.Expect(found != nil && found.Status == status && strings.Contains(found.Message, text), "want %s=%s with %q, got %+v", conditionType, status, text, found)
	})
}

func (s *scene) infraCluster() infra.Object {
	object := fleet.Kinds.Cluster.New()
	object.SetNamespace(s.CAPI)
	object.SetName(fleet.Name)
	return object
}

func (s *scene) awaitInfraCluster(spec string) infra.Object {
	s.T.Helper()
	object := s.infraCluster()
	s.Await(object, func() error {
		return cluster.Expect(jsondoc.Contains(jsondoc.Tree(object.Content().Spec), jsondoc.Tree(json.RawMessage(spec))), "got %s", object.Content().Spec)
	})
	return object
}

func TestAnEmptyNamespaceGetsAllThatClusterAPINeeds(t *testing.T) {
	s := healthy(t).start()
	s.awaitCondition("Available", "True", "")
	s.awaitCondition("Degraded", "False", "")
	s.Check(s.operator.Status.Versions[0] == configv1.OperandVersion{Name: "operator", Version: fleet.Release}, "got %v", s.operator.Status.Versions)

	infraCluster := s.awaitInfraCluster(`{"region": "us-east-1", "controlPlaneEndpoint": {"host": "api-int.demo.example.com", "port": 6443},
		"controlPlaneLoadBalancer": {"name": "demo-x7k2p-int", "scheme": "internal", "loadBalancerType": "nlb"},
		"secondaryControlPlaneLoadBalancer": {"name": "demo-x7k2p-ext", "scheme": "internet-facing"}}`)
	s.Check(strings.Contains(string(infraCluster.Content().Status), `"ready":true`) && infraCluster.GetAnnotations()[capiv1.ManagedByAnnotation] != "", "got %+v", infraCluster)

	var core capiv1.Cluster
	s.Must(s.Get(t.Context(), client.ObjectKeyFromObject(infraCluster), &core))
	s.Check(core.Spec.InfrastructureRef.Kind == "AWSCluster" && condition.Status(core.Status.Conditions, "ControlPlaneInitialized") == "True", "got %+v", core)

	var kubeconfig corev1.Secret
	s.Must(s.Get(t.Context(), client.ObjectKey{Namespace: s.CAPI, Name: fleet.Name + "-kubeconfig"}, &kubeconfig))
	cfg, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig.Data["value"])
	s.Must(err)
	asCAPI, err := client.New(cfg, client.Options{})
	s.Must(err)
	s.Must(asCAPI.List(t.Context(), &corev1.NodeList{}))
	s.Check(!strings.Contains(s.keelson.Log(), cfg.BearerToken), "the token was logged")

	s.keelson.Settle()
	writes := s.keelson.Restart().Writes()
	s.Check(len(writes) == 0, "a restart wrote:%s", writes)
}

func TestTheInfraClusterFollowsTheNewestMasterAndItsFailuresShow(t *testing.T) {
	s := newScene(t).start()
	s.awaitCondition("Available", "False", "master Machine")
	s.awaitCondition("KubeconfigControllerDegraded", "True", "capi-controllers-token")
	master := s.Master("master-0")
	s.Add(master)
	s.awaitCondition("Available", "True", "")

	s.Edit(master, `{"spec": {"providerSpec": {"value": {"loadBalancers": [{"name": "only", "type": "classic"}]}}}}`)
	stored := s.awaitInfraCluster(`{"controlPlaneLoadBalancer": {"name": "only", "loadBalancerType": "classic"}}`)
	s.Check(!strings.Contains(string(stored.Content().Spec), "secondary"), "got %s", stored.Content().Spec)
	s.Edit(master, `{"spec": {"providerSpec": {"value": {"loadBalancers": null}}}}`)
	s.awaitCondition("InfraClusterControllerDegraded", "True", "Machine/master-0 providerSpec.value.loadBalancers")
}

func TestSomeoneElsesInfraClusterIsLeftAlone(t *testing.T) {
	s := healthy(t)
	theirs := s.infraCluster()
	theirs.Content().Spec = []byte(`{"region": "theirs"}`)
	s.Must(s.Create(t.Context(), theirs))
	s.start().awaitCondition("Available", "True", "")
	s.Check(s.awaitInfraCluster(`{"region": "theirs"}`).GetResourceVersion() == theirs.GetResourceVersion(), "it was written")
}

func TestAnOldTokenIsEmptiedAndItsSuccessorIsUsed(t *testing.T) {
	s := newScene(t)
	token := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.CAPI, Name: "capi-controllers-token", Annotations: map[string]string{
			corev1.ServiceAccountNameKey: "capi-controllers", "cluster-api.openshift.io/last-token-refresh": "2020-01-01T00:00:00Z",
		}},
		Type: corev1.SecretTypeServiceAccountToken, StringData: map[string]string{"token": "old", "ca.crt": "ca"},
	}
	s.Must(s.Create(t.Context(), token))
	s.start().Await(token, func() error { return cluster.Expect(len(token.Data) == 0, "it is not empty") })
	s.Edit(token, `{"stringData": {"token": "new", "ca.crt": "ca"}}`)
	kubeconfig := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.CAPI, Name: fleet.Name + "-kubeconfig"}}
	s.Await(kubeconfig, func() error {
		return cluster.Expect(strings.Contains(string(kubeconfig.Data["value"]), "token: new"), "it has the old token")
	})
}

func TestBlockedHandOversAndMissingUserDataShow(t *testing.T) {
	s := healthy(t).start()
	stuck, refused := s.Machine("never-pauses", nil), s.Machine("refused", nil)
	stuck.Spec.ProviderSpec = fleet.ProviderSpec(func(c *mapiv1.AWSMachineProviderConfig) { c.UserDataSecret.Name = "absent" })
	refused.Spec.ProviderSpec = mapiv1.ProviderSpec{}
	s.Add(stuck, refused)
	s.awaitCondition("SecretSyncControllerDegraded", "True", "absent")
	s.Must(s.Request(t.Context(), mapiv1.MachineAuthorityClusterAPI, stuck, refused))
	s.awaitCondition("MachineHandOverDegraded", "True", "AwaitingMachineAPIPause since")
	s.awaitCondition("Degraded", "True", ": refused")

	s.Must(s.Request(t.Context(), mapiv1.MachineAuthorityMachineAPI, stuck, refused))
	s.awaitCondition("MachineHandOverDegraded", "False", "")
}

func TestAWorkersChangeDoesNotWakeTheControllerButAMastersDoes(t *testing.T) {
	s := healthy(t)
	worker, master := s.Machine("worker", nil), s.Master("master-0")
	s.Add(worker, master)
	s.start().AwaitSettled(mapiv1.MachineAuthorityMachineAPI, worker)
	const edit = `{"spec": {"providerSpec": {"value": {"tags": [{"name": "rack", "value": "7"}]}}}}`

	before := s.keelson.Rest("cluster")
	s.Edit(worker, edit)
	s.AwaitSettled(mapiv1.MachineAuthorityMachineAPI, worker)
	s.Check(s.keelson.Rest("cluster") == before, "a worker's edit woke it")
	s.Edit(master, edit)
	cluster.Eventually(t, func() error {
		return cluster.Expect(s.keelson.Rest("cluster") > before, "a master's edit did not wake it")
	})
}

func TestTheInstallersConditionsAreLeftToItUntilItIsStopped(t *testing.T) {
	s := healthy(t)
	s.Must(s.EnsureNamespaces(t.Context(), s.Settings().OperatorNamespace))
	installer := fleet.Deployment(s.Settings().OperatorNamespace, "capi-operator")
	s.Must(s.Create(t.Context(), installer))
	s.operator.Status.Conditions = []configv1.ClusterOperatorStatusCondition{{Type: "Available", Status: "False", Message: "theirs", LastTransitionTime: metav1.Now()}}
	s.Add(s.operator)

	s.start().awaitCondition("InfraClusterControllerAvailable", "True", "")
	s.awaitCondition("Available", "False", "theirs")
	s.Edit(installer, `{"spec": {"replicas": 0}}`)
	s.awaitCondition("Available", "True", "")
}

func TestAWebhookThatUpstreamLeftIsNamed(t *testing.T) {
	s := healthy(t).start()
	left := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "openshift-capi-controllers"}}
	s.Must(s.Create(t.Context(), left))
	s.awaitCondition("TakeOverDegraded", "True", left.Name)
	s.Remove(left)
	s.awaitCondition("TakeOverDegraded", "False", "")
}

func TestAnUnsupportedPlatformIsAvailableAndGetsNothing(t *testing.T) {
	s := healthy(t)
	infrastructure := fleet.Infrastructure()
	s.EditStatus(infrastructure, `{"platformStatus": {"type": "None"}}`)
	defer s.EditStatus(infrastructure, `{"platformStatus": {"type": "AWS"}}`)
	s.start().awaitCondition("Available", "True", "")
	s.Check(len(s.operator.Status.Conditions) == 4 && len(s.operator.Status.Versions) == 1, "got %+v", s.operator.Status)
	s.AwaitGone(s.infraCluster())
}
