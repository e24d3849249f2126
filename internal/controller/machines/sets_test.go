package machines_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
)

func TestASetIsMirroredWithItsTemplateItsMachinesAndItsStatus(t *testing.T) {
	s, set := withSet(t)
	mirror, member := s.CAPISet(set.Name), s.CAPIMachine("workers-0")
	s.Await(mirror, nil)
	s.Await(member, nil)
	s.Check(isPaused(mirror) && *mirror.Spec.Replicas == 2 && ownerUID(member) == mirror.UID, "got %+v", mirror)
	s.Check(slices.Equal(s.templates(), []string{mirror.Spec.Template.Spec.InfrastructureRef.Name}), "got %v", s.templates())
	s.Check(*mirror.Status.ReadyReplicas == 2 && condition.Status(mirror.Status.Conditions, capiv1.MachinesReadyCondition) == "True", "got %+v", mirror.Status)
	s.awaitCondition(set, pair.SynchronizedCondition, "ResourceSynchronized", "Successfully synchronized MAPI MachineSet to CAPI")
	s.quiet()
}

func TestAnEditedProviderSpecMakesANewTemplateAndCollectsOnlyLabelledOnes(t *testing.T) {
	s, set := withSet(t)
	old := s.Template(s.templates()[0])
	s.Await(old, nil)
	theirs := s.Template("theirs")
	theirs.Content().Spec = old.Content().Spec
	s.Must(s.Create(t.Context(), theirs))

	s.Edit(set, templateProviderSpec(`{"instanceType": "m7i.large"}`))
	s.AwaitGone(old)
	mirror := s.CAPISet(set.Name)
	s.Await(mirror, nil)
	current := mirror.Spec.Template.Spec.InfrastructureRef.Name
	s.awaitSpec(s.Template(current), "m7i.large")
	s.Check(slices.Equal(s.templates(), []string{"theirs", current}), "got %v", s.templates())
}

func TestATemplateThatMeansTheSameKeepsItsName(t *testing.T) {
	s, set := withSet(t)
	s.keelson.Stop()
	old, renamed := s.Template(s.templates()[0]), s.Template("named-by-another-release")
	s.Await(old, nil)
	renamed.SetLabels(old.GetLabels())
	renamed.Content().Spec = json.RawMessage(strings.Replace(string(old.Content().Spec), `"ignition":{`, `"ignition":{"version":"3.4",`, 1))
	s.Must(s.Create(t.Context(), renamed))
	s.Remove(old)
	s.Edit(s.CAPISet(set.Name), `{"spec": {"template": {"spec": {"infrastructureRef": {"name": "named-by-another-release"}}}}}`)
	s.keelson.Restart()
	s.Check(slices.Equal(s.templates(), []string{renamed.GetName()}), "got %v", s.templates())
}

func TestAnUnparsableSetIsMarkedAndItsMachinesSaySo(t *testing.T) {
	s := newScene(t)
	set := s.Set("workers", 0)
	m := func() *mapiv1.Machine { s.Add(set); return s.Machine("member", set) }()
	s.Edit(set, templateProviderSpec(`{"ami": "not-an-object"}`))
	s.Add(m)
	s.start().awaitCondition(set, pair.SynchronizedCondition, "FailedToConvertMAPIMachineSetToCAPI", "value.ami")
	s.awaitCondition(m, pair.SynchronizedCondition, "FailedToConvertMAPIMachineToCAPI", "MachineSet workers")

	s.Edit(set, templateProviderSpec(`{"ami": {"id": "ami-1"}}`))
	s.AwaitSettled(underMAPI, set, m)
}

func TestUnderClusterAPIASetsEditsAndCountsReachTheMachineAPI(t *testing.T) {
	s, set := withSet(t)
	s.HandOver(underCAPI, set)
	source, old, template := s.CAPISet(set.Name), s.Template(s.templates()[0]), s.Template("unlabelled")
	s.Await(old, nil)
	template.Content().Spec = json.RawMessage(strings.Replace(string(old.Content().Spec), "m6i.xlarge", "m7i.large", 1))
	s.Edit(source, `{"metadata": {"annotations": {"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": "9"}},
		"spec": {"replicas": 3, "deletion": {"order": "Oldest"}, "template": {"spec": {"infrastructureRef": {"name": "unlabelled"}}}}}`)
	s.awaitCondition(set, pair.SynchronizedCondition, "FailedToGetCAPIInfraResources", "unlabelled")
	s.Must(s.Create(t.Context(), template))
	s.EditStatus(source, `{"observedGeneration": 2, "replicas": 3, "readyReplicas": 1, "selector": "a=b"}`)
	s.Await(set, func() error {
		return cluster.Expect(*set.Spec.Replicas == 3 && set.Spec.DeletePolicy == "Oldest" && set.Spec.Template.Spec.AuthoritativeAPI == underMAPI &&
			set.Annotations["machine.openshift.io/cluster-api-autoscaler-node-group-max-size"] == "9" &&
			strings.Contains(string(set.Spec.Template.Spec.ProviderSpec.Value.Raw), "m7i.large") &&
			set.Status.Replicas == 3 && set.Status.ReadyReplicas == 1 && set.Status.LabelSelector == "a=b", "got %+v", set)
	})
	s.Check(len(s.templates()) == 2, "a template was collected under Cluster API: %v", s.templates())
	s.quiet()
}

func TestAMachineThatAClusterAPISetMakesGetsATwin(t *testing.T) {
	s, set := withSet(t)
	s.HandOver(underCAPI, set)
	source, template := s.CAPISet(set.Name), s.Template(s.templates()[0])
	s.Await(source, nil)
	s.Await(template, nil)

	born, infraMachine := s.CAPIMachine("born"), s.InfraMachine("named-otherwise")
	born.Labels, born.Spec = source.Spec.Template.Labels, source.Spec.Template.Spec
	born.Spec.InfrastructureRef = machine.RefTo(fleet.Kinds.Machine, infraMachine.GetName())
	born.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(source, capiv1.GroupVersion.WithKind("MachineSet"))}
	s.Must(s.Create(t.Context(), born))
	infraMachine.Content().Spec = infra.TemplateSpec(template)
	infraMachine.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(born, capiv1.GroupVersion.WithKind("Machine"))})
	s.Must(s.Create(t.Context(), infraMachine))

	twin := s.MAPIMachine("born")
	s.Await(twin, func() error { return cluster.Expect(twin.Spec.ProviderID != nil, "no instance yet") })
	s.AwaitSettled(underCAPI, twin)
	s.Check(ownerUID(twin) == set.UID && twin.Labels[machine.RoleLabel] == "worker" && len(twin.Spec.Labels) == 0, "got %+v", twin)
	s.Check(slices.Contains(twin.Finalizers, mapiv1.MachineFinalizer), "got %v", twin.Finalizers)

	s.HandOver(underMAPI, twin)
	s.Remove(twin)
	s.AwaitGone(twin, born, infraMachine)
	ledger := s.standIns.Cloud.Ledger()
	s.Check(slices.Equal(ledger.Created, []string{"born"}) && slices.Equal(ledger.Terminated, []string{"born"}), "got %+v", ledger)
}

func TestASetBornUnderClusterAPIIsSeededRunning(t *testing.T) {
	s := newScene(t).start()
	set := s.Set("workers", 0)
	set.Spec.AuthoritativeAPI = underCAPI
	s.Must(s.Create(t.Context(), set))
	s.AwaitSettled(underCAPI, set)
	seeded := s.CAPISet(set.Name)
	s.Check(s.exists(seeded) && !isPaused(seeded) && len(s.templates()) == 1, "got %+v", seeded)
	s.quiet()
}

func secret(namespace, name string, data map[string]string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, StringData: data}
}

func (s *scene) awaitSecret(namespace, name, key, value string) {
	s.T.Helper()
	stored := secret(namespace, name, nil)
	s.Await(stored, func() error { return cluster.Expect(string(stored.Data[key]) == value, "got %q", stored.Data) })
}

func TestEveryUserDataSecretInUseIsCopied(t *testing.T) {
	s, set := withSet(t)
	original := secret(s.MAPI, "gpu-user-data", map[string]string{"userData": "marked-one"})
	original.Immutable = new(true)
	s.Must(s.Create(t.Context(), original))
	s.Must(s.Create(t.Context(), secret(s.MAPI, "unused", map[string]string{"userData": "x"})))
	s.Edit(set, templateProviderSpec(`{"userDataSecret": {"name": "gpu-user-data"}}`))
	s.awaitSecret(s.CAPI, "gpu-user-data", "value", "marked-one")
	s.awaitSecret(s.CAPI, machine.DefaultUserDataSecret, "format", "ignition")

	s.Remove(original)
	s.Must(s.Create(t.Context(), secret(s.MAPI, "gpu-user-data", map[string]string{"userData": "marked-two"})))
	s.awaitSecret(s.CAPI, "gpu-user-data", "value", "marked-two")
	s.quiet()
	s.Check(!s.exists(secret(s.CAPI, "unused", nil)) && !strings.Contains(s.keelson.Log(), "marked-"), "an unused Secret was copied, or one was logged")
}

func TestUserDataThatOnlyClusterAPIHasIsCopiedBackButOtherSecretsAreNot(t *testing.T) {
	s, set := withSet(t)
	s.Must(s.Create(t.Context(), secret(s.CAPI, "capi-user-data", map[string]string{"value": "boot", "format": "ignition"})))
	s.Must(s.Create(t.Context(), secret(s.CAPI, "a-kubeconfig", map[string]string{"value": "credentials"})))
	s.Edit(set, templateProviderSpec(`{"userDataSecret": {"name": "capi-user-data"}}`))
	s.awaitSecret(s.MAPI, "capi-user-data", "userData", "boot")

	s.Edit(set, templateProviderSpec(`{"userDataSecret": {"name": "a-kubeconfig"}}`))
	s.keelson.AwaitLog("a-kubeconfig: not found")
	s.Check(!s.exists(secret(s.MAPI, "a-kubeconfig", nil)), "a Secret that is no user data was copied")
}
