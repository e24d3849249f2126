package machine_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/aws"
	"github.com/keelson-operator/keelson/test/fleet"
)

var (
	offline   = fleet.Fleet{Namespaces: fleet.DefaultNamespaces}
	converter = machine.Converter{Platform: aws.Platform, Namespaces: offline.Namespaces, Cluster: machine.Cluster{Name: fleet.Name, Infrastructure: fleet.Infrastructure()}}
)

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func clean[T any](t *testing.T) func(T, finding.List) T {
	return func(result T, found finding.List) T {
		t.Helper()
		if found.Refused() {
			t.Fatal(found)
		}
		return result
	}
}

func toCAPI(t *testing.T, from *mapiv1.Machine) machine.CAPIObjects[*capiv1.Machine] {
	t.Helper()
	return clean[machine.CAPIObjects[*capiv1.Machine]](t)(converter.MachineToCAPI(from))
}

func toMAPI(t *testing.T, from machine.CAPIObjects[*capiv1.Machine], twin *mapiv1.Machine) *mapiv1.Machine {
	t.Helper()
	if twin == nil {
		twin = converter.NewMAPIMachine(from.Object, nil)
	}
	return clean[*mapiv1.Machine](t)(converter.MachineToMAPI(from.Object, from.Infra, twin))
}

func TestLabelsAreTranslatedAndTheInfraMachineGetsThemToo(t *testing.T) {
	set := offline.Set("workers", 1)
	m := offline.Machine("worker", set)
	m.Spec.Labels = map[string]string{"disk": "ssd"}
	converted := toCAPI(t, m)
	same(t, converted.Object.Labels, map[string]string{
		"cluster.x-k8s.io/cluster-name": fleet.Name, "cluster.x-k8s.io/set-name": "workers", "node-role.kubernetes.io/worker": "", "disk": "ssd",
		mapiv1.MachineClusterIDLabel: fleet.Name, machine.MachineSetOpenshiftLabelKey: "workers",
	})
	same(t, converted.Infra.GetLabels(), converted.Object.Labels)
}

func TestEveryKeyReturnsToWhereItCameFrom(t *testing.T) {
	values := rapid.SampledFrom([]string{"", "a", "b"})
	keys := rapid.MapOf(rapid.SampledFrom([]string{"x", "y", "node-role.kubernetes.io/infra", "node-role.kubernetes.io/worker", "cluster.x-k8s.io/watch-filter"}), values)
	machines := rapid.Custom(func(t *rapid.T) *mapiv1.Machine {
		m := offline.Machine("worker", nil)
		maps.Copy(m.Labels, keys.Draw(t, "labels"))
		m.Labels[machine.TypeLabel] = rapid.SampledFrom([]string{"worker", "infra"}).Draw(t, "type")
		m.Annotations = keys.Draw(t, "annotations")
		m.Spec.Labels, m.Spec.Annotations = keys.Draw(t, "node labels"), keys.Draw(t, "node annotations")
		return m
	})
	for seed := range 300 {
		original := machines.Example(seed)
		for _, twin := range []*mapiv1.Machine{original, nil} {
			back := toMAPI(t, toCAPI(t, original), twin)
			same(t, []map[string]string{back.Labels, back.Annotations, back.Spec.Labels, back.Spec.Annotations},
				[]map[string]string{original.Labels, original.Annotations, original.Spec.Labels, original.Spec.Annotations})
		}
	}
}

func TestASecondNodeRoleDoesNotChangeTheRole(t *testing.T) {
	original := offline.Machine("worker", nil)
	converted := toCAPI(t, original)
	converted.Object.Labels["node-role.kubernetes.io/aaa"] = ""
	back := toMAPI(t, converted, original)
	same(t, back.Labels, original.Labels)
	same(t, back.Spec.Labels, map[string]string{"node-role.kubernetes.io/aaa": ""})

	converted.Object.Annotations = nil
	for range 20 {
		same(t, toMAPI(t, converted, nil).Labels[machine.RoleLabel], "aaa")
	}
}

func TestAKeyThatIsNewInClusterAPIGoesToTheMachineAndItsNode(t *testing.T) {
	original := offline.Machine("worker", nil)
	converted := toCAPI(t, original)
	converted.Object.Labels["team"] = "db"
	converted.Object.Annotations[capiv1.DeleteMachineAnnotation] = "yes"
	converted.Object.Annotations[capiv1.PausedAnnotation] = ""
	back := toMAPI(t, converted, original)
	same(t, []string{back.Labels["team"], back.Spec.Labels["team"]}, []string{"db", "db"})
	same(t, back.Annotations, map[string]string{"machine.openshift.io/delete-machine": "yes"})
}

func TestHooksKeepTheirNamesAndOrder(t *testing.T) {
	original := offline.Machine("worker", nil)
	original.Spec.LifecycleHooks.PreDrain = []mapiv1.LifecycleHook{{Name: "zeta", Owner: "one"}, {Name: "example.com/Alpha", Owner: "two"}}
	converted := toCAPI(t, original)
	same(t, converted.Object.Annotations["pre-drain.delete.hook.machine.cluster.x-k8s.io/zeta"], "one")
	same(t, toMAPI(t, converted, original).Spec, original.Spec)
	same(t, toMAPI(t, converted, nil).Spec.LifecycleHooks.PreDrain, []mapiv1.LifecycleHook{{Name: "example.com/Alpha", Owner: "two"}, {Name: "zeta", Owner: "one"}})
}

func TestTaintsTravelBothWays(t *testing.T) {
	original := offline.Machine("worker", nil)
	original.Spec.Taints = []corev1.Taint{{Key: "gpu", Value: "yes", Effect: corev1.TaintEffectNoSchedule}}
	converted := toCAPI(t, original)
	same(t, converted.Object.Spec.Taints, []capiv1.MachineTaint{{Key: "gpu", Value: "yes", Effect: corev1.TaintEffectNoSchedule, Propagation: "Always"}})
	same(t, toMAPI(t, converted, nil).Spec.Taints, original.Spec.Taints)
}

func TestAControlPlaneMachineKeepsItsLoadBalancers(t *testing.T) {
	converted := toCAPI(t, offline.Master("master"))
	if _, labelled := converted.Object.Labels[capiv1.MachineControlPlaneLabel]; !labelled {
		t.Fatalf("got %v", converted.Object.Labels)
	}
	withCluster := converter
	withCluster.Cluster.InfraClusterSpec = converted.ClusterSpec
	back := clean[*mapiv1.Machine](t)(withCluster.MachineToMAPI(converted.Object, converted.Infra, converter.NewMAPIMachine(converted.Object, nil)))
	if spec := string(back.Spec.ProviderSpec.Value.Raw); !strings.Contains(spec, fleet.Name+"-int") || !strings.Contains(spec, fleet.Name+"-ext") {
		t.Fatalf("got %s", spec)
	}
}

func TestAutoscalerAnnotationsAreTranslatedBothWays(t *testing.T) {
	const size, capacity = "/cluster-api-autoscaler-node-group-", "capacity.cluster-autoscaler.kubernetes.io/"
	original := offline.Set("workers", 1)
	original.Annotations = map[string]string{
		"machine.openshift.io" + size + "min-size": "0", "machine.openshift.io" + size + "max-size": "5",
		"machine.openshift.io/vCPU": "4", "machine.openshift.io/memoryMb": "16384", "machine.openshift.io/GPU": "1",
	}
	converted := clean[machine.CAPIObjects[*capiv1.MachineSet]](t)(converter.SetToCAPI(original))
	annotations := maps.Clone(converted.Object.Annotations)
	delete(annotations, machine.OriginAnnotation)
	same(t, annotations, map[string]string{
		"cluster.x-k8s.io" + size + "min-size": "0", "cluster.x-k8s.io" + size + "max-size": "5",
		capacity + "cpu": "4", capacity + "memory": "16384Mi", capacity + "gpu-count": "1", capacity + "gpu-type": "nvidia.com/gpu",
	})

	converted.Object.Annotations["cluster.x-k8s.io"+size+"max-size"], original.Annotations["machine.openshift.io"+size+"max-size"] = "9", "9"
	converted.Object.Annotations[capacity+"memory"], original.Annotations["machine.openshift.io/memoryMb"] = "32Gi", "32768"
	back := clean[*mapiv1.MachineSet](t)(converter.SetToMAPI(converted.Object, converted.Infra, converter.NewMAPISet(converted.Object)))
	same(t, back.Annotations, original.Annotations)
	same(t, back.Spec.Selector, original.Spec.Selector)
}

func TestWhatTheOtherAPICannotExpressIsRefusedByField(t *testing.T) {
	refuses := func(field string, found finding.List) {
		t.Helper()
		if !strings.Contains(found.Only(finding.Refusal).String(), field+":") {
			t.Errorf("%s is not refused: %s", field, found)
		}
	}
	for field, edit := range map[string]func(*mapiv1.MachineSet){
		"spec.template.spec.metadata.name":      func(s *mapiv1.MachineSet) { s.Spec.Template.Spec.Name = "x" },
		"spec.template.spec.providerSpec.value": func(s *mapiv1.MachineSet) { s.Spec.Template.Spec.ProviderSpec.Value.Raw = []byte(`"text"`) },
		"spec.template.spec.taints[0].effect":   func(s *mapiv1.MachineSet) { s.Spec.Template.Spec.Taints = []corev1.Taint{{Key: "k", Effect: "Never"}} },
		"metadata.ownerReferences":              func(s *mapiv1.MachineSet) { s.OwnerReferences = []metav1.OwnerReference{{Kind: "Other"}} },
		"spec.selector": func(s *mapiv1.MachineSet) {
			s.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: machine.RoleLabel, Operator: "Exists"}}
		},
		"preTerminate[0].name": func(s *mapiv1.MachineSet) {
			s.Spec.Template.Spec.LifecycleHooks.PreTerminate = []mapiv1.LifecycleHook{{Name: strings.Repeat("a", 64), Owner: "owner"}}
		},
	} {
		set := offline.Set("workers", 1)
		edit(set)
		_, found := converter.SetToCAPI(set)
		refuses(field, found)
	}
	for field, edit := range map[string]func(*capiv1.Machine){
		"spec.bootstrap.configRef": func(m *capiv1.Machine) {
			m.Spec.Bootstrap = capiv1.Bootstrap{ConfigRef: capiv1.ContractVersionedObjectReference{Name: "config"}}
		},
		"spec.version":                          func(m *capiv1.Machine) { m.Spec.Version = "v1.34.0" },
		"spec.deletion.nodeDrainTimeoutSeconds": func(m *capiv1.Machine) { m.Spec.Deletion.NodeDrainTimeoutSeconds = new(int32(1)) },
		"spec.taints[0].propagation":            func(m *capiv1.Machine) { m.Spec.Taints = []capiv1.MachineTaint{{Propagation: "OnInitialization"}} },
		"cluster.x-k8s.io/ownerless]": func(m *capiv1.Machine) {
			m.Annotations["pre-drain.delete.hook.machine.cluster.x-k8s.io/ownerless"] = ""
		},
	} {
		converted := toCAPI(t, offline.Machine("worker", nil))
		edit(converted.Object)
		_, found := converter.MachineToMAPI(converted.Object, converted.Infra, &mapiv1.Machine{})
		refuses(field, found)
	}
}

func TestSetCountsPreferTheCurrentFields(t *testing.T) {
	source := &capiv1.MachineSet{Status: capiv1.MachineSetStatus{
		Replicas: new(int32(3)), ReadyReplicas: new(int32(2)), Selector: "a=b",
		Deprecated: &capiv1.MachineSetDeprecatedStatus{V1Beta1: &capiv1.MachineSetV1Beta1DeprecatedStatus{ReadyReplicas: 9, AvailableReplicas: 1, FullyLabeledReplicas: 3}},
	}}
	var mirror mapiv1.MachineSet
	machine.SetStatusToMAPI(source, &mirror)
	same(t, mirror.Status, mapiv1.MachineSetStatus{Replicas: 3, ReadyReplicas: 2, AvailableReplicas: 1, FullyLabeledReplicas: 3, LabelSelector: "a=b"})
}
