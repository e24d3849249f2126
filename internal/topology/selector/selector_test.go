package selector_test

import (
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"pgregory.net/rapid"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster/patches/inline"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/internal/topology/selector"
)

func builtin(value string) []hooksv1.Variable {
	return []hooksv1.Variable{{Name: "builtin", Value: apiextensionsv1.JSON{Raw: []byte(value)}}}
}

func TestAMissComesWithItsReason(t *testing.T) {
	const worker = selector.WorkerInfrastructurePath
	both := builtin(`{"machineDeployment": {"class": "gpu"}, "machinePool": {"class": "gpu"}}`)
	for name, test := range map[string]struct {
		selects, holder, path, want string
		variables                   []hooksv1.Variable
	}{
		"a pool is matched":               {`matchResources: {machinePoolClass: {names: [g*]}}`, "MachinePool", worker, "", both},
		"a pool is not its namesake":      {`matchResources: {machineDeploymentClass: {names: [gpu]}}`, "MachinePool", worker, "selects no MachinePool class", both},
		"a deployment is not a pool":      {`matchResources: {machinePoolClass: {names: [gpu]}}`, "MachineDeployment", worker, "selects no MachineDeployment class", both},
		"the older machine path":          {`matchResources: {controlPlane: true}`, "AnyPlane", selector.ControlPlaneMachinePathV1Beta1, "", nil},
		"the newer machine path":          {`matchResources: {controlPlane: true}`, "AnyPlane", selector.ControlPlaneMachinePath, "", nil},
		"a path that is never sent":       {`matchResources: {controlPlane: true}`, "KubeadmControlPlane", worker, "no selector reaches KubeadmControlPlane " + worker, nil},
		"false selects nothing":           {`matchResources: {infrastructureCluster: false}`, "Cluster", selector.InfrastructurePath, "infrastructureCluster is not true", nil},
		"infrastructure is not the plane": {`matchResources: {infrastructureCluster: true}`, "Cluster", selector.ControlPlanePath, "controlPlane is not true", nil},
		"an inner star is no glob":        {`matchResources: {machinePoolClass: {names: [g*u]}}`, "MachinePool", worker, `class "gpu" is not among ["g*u"]`, both},
		"a star needs a class":            {`matchResources: {machinePoolClass: {names: ["*"]}}`, "MachinePool", worker, "the builtin variable names no MachinePool class", nil},
		"another kind":                    {`kind: Other`, "MachinePool", worker, "selects kind Other", both},
		"another version":                 {`{apiVersion: a.io/v2, matchResources: {controlPlane: true}}`, "Cluster", selector.ControlPlanePath, "selects apiVersion a.io/v2, but the template is a.io/v1", nil},
	} {
		s := capiv1.PatchSelector{APIVersion: "a.io/v1", Kind: "T"}
		if err := yaml.Unmarshal([]byte(test.selects), &s); err != nil {
			t.Fatal(err)
		}
		target := selector.TargetOf(schema.FromAPIVersionAndKind("a.io/v1", "T"), hooksv1.HolderReference{Kind: test.holder, FieldPath: test.path}, test.variables)
		if got := selector.Explain(&s, &target); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

type question struct {
	selector capiv1.PatchSelector
	item     hooksv1.GeneratePatchesRequestItem
}

var questions = rapid.Custom(func(t *rapid.T) question {
	one := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }
	flag, names := rapid.Ptr(rapid.Bool(), true), rapid.SliceOfN(rapid.StringMatching(`[ab*<]{0,3}`), 0, 3)
	s := capiv1.PatchSelector{APIVersion: one("a.io/v1", "a.io/v1", "a.io/v1", "a.io/v2", "*"), Kind: one("T", "T", "T", "t")}
	s.MatchResources.ControlPlane, s.MatchResources.InfrastructureCluster = flag.Draw(t, ""), flag.Draw(t, "")
	if list := rapid.Ptr(names, true).Draw(t, ""); list != nil {
		s.MatchResources.MachineDeploymentClass = &capiv1.PatchSelectorMatchMachineDeploymentClass{Names: *list}
	}
	if list := rapid.Ptr(names, true).Draw(t, ""); list != nil {
		s.MatchResources.MachinePoolClass = &capiv1.PatchSelectorMatchMachinePoolClass{Names: *list}
	}
	class := func() string {
		return one(`{"class": "a"}`, `{"class": "ab"}`, `{"class": "ba"}`, `{"class": "a*"}`, `{"class": "<"}`, `{"class": "\u003c"}`, `{"class": ""}`, `{"class": null}`, `{"Class": "a"}`, `{}`, `null`)
	}
	template := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "a.io/v1", "kind": "T"}}
	return question{s, hooksv1.GeneratePatchesRequestItem{
		Object: runtime.RawExtension{Object: template}, Variables: builtin(`{"machineDeployment": ` + class() + `, "machinePool": ` + class() + `}`),
		HolderReference: hooksv1.HolderReference{
			Kind: one("MachineDeployment", "MachinePool", "Cluster", "KubeadmControlPlane"),
			FieldPath: one(selector.WorkerBootstrapPath, selector.WorkerInfrastructurePath, selector.InfrastructurePath, selector.ControlPlanePath,
				selector.ControlPlaneMachinePath, selector.ControlPlaneMachinePathV1Beta1, "spec.other"),
		},
	}}
})

func TestMatchersAgreeWithClusterAPI(t *testing.T) {
	const seeds = 100000
	var matches int
	for seed := range seeds {
		q := questions.Example(seed)
		oracle := inline.NewGenerator(&capiv1.ClusterClassPatch{Definitions: []capiv1.PatchDefinition{{Selector: q.selector}}})
		answer, err := oracle.Generate(t.Context(), nil, &hooksv1.GeneratePatchesRequest{Items: []hooksv1.GeneratePatchesRequestItem{q.item}})
		if err != nil {
			t.Fatal(err)
		}
		target := selector.TargetOf(q.item.Object.Object.GetObjectKind().GroupVersionKind(), q.item.HolderReference, q.item.Variables)
		matched, reason := selector.MatchesSelector(&q.selector, &target) == selector.Match, selector.Explain(&q.selector, &target)
		if matched != (len(answer.Items) == 1) || matched != (reason == "") {
			t.Fatalf("seed %d: matched is %v, for the reason %q, and Cluster API has %d matches", seed, matched, reason, len(answer.Items))
		}
		matches += len(answer.Items)
	}
	if matches < seeds/50 {
		t.Errorf("only %d inputs match, so little was compared", matches)
	}
}
