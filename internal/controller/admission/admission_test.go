package admission_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/controller/admission"
	"github.com/keelson-operator/keelson/internal/controller/machines"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/standin"
)

const (
	underMAPI = mapiv1.MachineAuthorityMachineAPI
	underCAPI = mapiv1.MachineAuthorityClusterAPI
	allowed   = ""
)

var shared fleet.Fleet

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{CRDs: fleet.CRDs()}, func(ctx context.Context, c *cluster.Cluster) (err error) {
		shared, err = fleet.New(ctx, c, fleet.DefaultNamespaces)
		return errors.Join(err, fleet.Configure(ctx, c), shared.AddCluster(ctx))
	})
}

// scene has the set "stays" under the Machine API and "moved" under Cluster API, each with one Machine.
type scene struct {
	*fleet.Test
	keelson  *cluster.Operator
	standIns *standin.Machines
}

// verdict waits for a request to be denied with a text, or allowed. A policy takes a moment to come into force.
func (s scene) verdict(want, what string, request func() error) {
	s.T.Helper()
	cluster.Eventually(s.T, func() error {
		err := request()
		return cluster.Expect(want == allowed && err == nil || want != allowed && err != nil && strings.Contains(err.Error(), want), "%s: want %q, got %v", what, want, err)
	})
}

func (s scene) patch(want string, object client.Object, patch string) {
	s.T.Helper()
	s.verdict(want, object.GetName()+" "+patch, func() error {
		return s.Patch(s.T.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)), client.DryRunAll)
	})
}

func (s scene) create(want string, object client.Object) {
	s.T.Helper()
	s.verdict(want, "create "+object.GetName(), func() error {
		fresh, _ := object.DeepCopyObject().(client.Object)
		return s.Create(s.T.Context(), fresh, client.DryRunAll)
	})
}

// The policies are cluster-wide, so the cases share one operator.
func TestAdmission(t *testing.T) {
	user, err := shared.AddUser(`any "name" at all`, "system:masters")
	cluster.Must(t, err)
	s := scene{Test: shared.For(t)}
	s.standIns, err = standin.StartMachines(shared, standin.Options{})
	s.Must(err)
	s.keelson = shared.StartOperator(t, manager.Options{Settings: shared.Settings(), Controllers: []manager.Controller{admission.Controller{}, machines.Controller{}}}, user)
	s.create("The only Cluster", &capiv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: s.CAPI, Name: "other"}, Spec: capiv1.ClusterSpec{Paused: new(true)}})
	for _, name := range []string{"stays", "moved"} {
		set := s.Set(name, 1)
		set.Spec.Template.Labels["team"] = "db"
		s.Must(s.AddSet(t.Context(), set))
		s.AwaitSettled(underMAPI, set, s.MAPIMachine(name+"-0"))
	}
	s.HandOver(underCAPI, s.MAPISet("moved"), s.MAPIMachine("moved-0"))

	for name, test := range map[string]func(scene){
		"a mirror is frozen and its source is not":           mirrorsAreFrozen,
		"a mirror set cannot be scaled, and its source can":  onlySourcesScale,
		"a new object cannot run beside its twin":            newObjects,
		"only a Machine with an instance is handed over":     handOverRequests,
		"what could not be mirrored is kept out":             unsupportedFields,
		"deletes, statuses and controllers are never denied": neverDenied,
		"policies are restored, and then left alone":         restored,
	} {
		t.Run(name, func(t *testing.T) { test(scene{shared.For(t), s.keelson, s.standIns}) })
	}
}

func mirrorsAreFrozen(s scene) {
	const mirror = "this is a mirror"
	for _, pair := range [][2]client.Object{
		{s.CAPIMachine("stays-0"), s.CAPIMachine("moved-0")}, {s.MAPIMachine("moved-0"), s.MAPIMachine("stays-0")},
	} {
		for _, patch := range []string{
			`{"spec": {"providerID": "aws:///a/i-2"}}`,
			`{"metadata": {"labels": {"team": "web"}}}`,
			`{"metadata": {"labels": {"machine.openshift.io/cluster-api-cluster": null}}}`,
			`{"metadata": {"labels": {"machine-template-hash": "1"}}}`,
			`{"metadata": {"annotations": {"cluster.x-k8s.io/delete-machine": "yes"}}}`,
		} {
			s.patch(mirror, pair[0], patch)
			s.patch(allowed, pair[1], patch)
		}
		s.patch(allowed, pair[0], `{"metadata": {"labels": {"unrelated": "x"}, "annotations": {"note": "x"}, "ownerReferences": null, "finalizers": null}}`)
	}
	for _, set := range []client.Object{s.CAPISet("stays"), s.MAPISet("moved")} {
		s.patch(mirror, set, `{"spec": {"replicas": 5}}`)
		s.patch(mirror, set, `{"spec": {"template": {"metadata": {"annotations": {"a": "b"}}}}}`)
	}
	s.patch(allowed, s.MAPISet("moved"), `{"spec": {"authoritativeAPI": "MachineAPI", "template": {"spec": {"authoritativeAPI": "ClusterAPI"}}}}`)

	const unpause, unmark = `{"metadata": {"annotations": {"cluster.x-k8s.io/paused": null}}}`, `{"metadata": {"labels": {"machine.keelson.dev/mirror": null}}}`
	for _, patch := range []string{unpause, unmark} {
		s.patch(mirror, s.CAPIMachine("stays-0"), patch)
		s.patch("two controllers would run", s.InfraMachine("stays-0"), patch)
	}
}

func onlySourcesScale(s scene) {
	scale := func(want string, set client.Object, replicas int) {
		s.T.Helper()
		s.verdict(want, fmt.Sprint("scale ", client.ObjectKeyFromObject(set), " to ", replicas), func() error {
			patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, replicas))
			return s.SubResource("scale").Patch(s.T.Context(), set, patch, client.DryRunAll, client.WithSubResourceBody(&autoscalingv1.Scale{}))
		})
	}
	for _, pair := range [][2]client.Object{{s.CAPISet("stays"), s.MAPISet("stays")}, {s.MAPISet("moved"), s.CAPISet("moved")}} {
		for _, replicas := range []int{0, 5} {
			scale("this is a mirror", pair[0], replicas)
			scale(allowed, pair[1], replicas)
		}
		scale(allowed, pair[0], 1)
	}
}

func newObjects(s scene) {
	source, alone := s.CAPIMachine("moved-0"), s.CAPIMachine("alone")
	s.Await(source, nil)
	alone.Spec = source.Spec
	alone.Spec.InfrastructureRef.Name = "alone"
	s.Must(s.Create(s.T.Context(), alone))
	twin := s.Machine("alone", nil)
	s.create("set spec.authoritativeAPI to ClusterAPI", twin)
	twin.Labels[machine.MirrorLabel] = "true"
	s.create("A mirror must have", twin)
	twin.Spec.AuthoritativeAPI = underCAPI
	s.create(allowed, twin)

	unconvertible := s.Machine("unconvertible", nil)
	unconvertible.Spec.ProviderSpec = mapiv1.ProviderSpec{}
	s.standIns.Stall(standin.MachineAPI, "unconvertible")
	s.Add(unconvertible)
	running := s.CAPIMachine("unconvertible")
	running.Spec = source.Spec
	s.create("add the annotation", running)
	running.Labels = map[string]string{machine.MirrorLabel: "true"}
	s.create("A mirror must have", running)
	running.Annotations = map[string]string{capiv1.PausedAnnotation: ""}
	s.create(allowed, running)

	// Keelson's own seeding passes.
	born := s.MAPIMachine("born")
	born.Spec = mapiv1.MachineSpec{AuthoritativeAPI: underCAPI, ProviderSpec: fleet.ProviderSpec()}
	s.Must(s.Create(s.T.Context(), born))
	s.Await(born, func() error { return cluster.Expect(born.Spec.ProviderID != nil, "no instance yet") })
}

type warnings []string

func (w *warnings) HandleWarningHeader(_ int, _, text string) { *w = append(*w, text) }

func handOverRequests(s scene) {
	const ask = `{"spec": {"authoritativeAPI": "ClusterAPI"}}`
	m := s.Machine("provisioning", nil)
	m.Status.Phase = new(mapiv1.PhaseProvisioning)
	s.standIns.Stall(standin.MachineAPI, m.Name)
	s.Add(m)
	s.patch("once it has its instance", m, ask)
	s.patch(allowed, s.MAPIMachine("stays-0"), ask)
	s.Remove(m)
	s.patch("being deleted", m, ask)

	bad := s.Set("bad", 0)
	bad.Spec.Template.Spec.ProviderSpec = mapiv1.ProviderSpec{}
	s.Add(bad)
	var heard warnings
	cfg := rest.CopyConfig(s.Config)
	cfg.WarningHandler = &heard
	listening, err := client.New(cfg, client.Options{Scheme: s.Scheme()})
	s.Must(err)
	cluster.Eventually(s.T, func() error {
		err := listening.Patch(s.T.Context(), bad, client.RawPatch(types.MergePatchType, []byte(ask)), client.DryRunAll)
		return errors.Join(err, cluster.Expect(strings.Contains(strings.Join(heard, ""), "will not start until"), "got the warnings %q", heard))
	})
}

func unsupportedFields(s scene) {
	s.patch("cannot express version", s.CAPIMachine("moved-0"), `{"spec": {"version": "v1.34.0"}}`)
	s.patch("cannot express readinessGates", s.CAPISet("moved"), `{"spec": {"template": {"spec": {"readinessGates": [{"conditionType": "X"}]}}}}`)
	s.patch("cannot express ignition.proxy", s.InfraMachine("moved-0"), `{"spec": {"ignition": {"proxy": {"httpProxy": "http://proxy.example.com"}}}}`)
	template := s.Template("by-lookup")
	template.Content().Spec = []byte(`{"template": {"spec": {"instanceType": "m5.large", "imageLookupOrg": "1"}}}`)
	s.create("cannot express imageLookupOrg", template)
	s.patch("must be of kind AWSCluster", &capiv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: s.CAPI, Name: fleet.Name}}, `{"spec": {"infrastructureRef": {"kind": "Other"}}}`)
}

func neverDenied(s scene) {
	for _, mirror := range []client.Object{s.CAPIMachine("stays-0"), s.InfraMachine("stays-0"), s.MAPIMachine("moved-0"), s.MAPISet("moved")} {
		s.Must(s.Delete(s.T.Context(), mirror, client.DryRunAll))
		s.Must(s.Status().Patch(s.T.Context(), mirror, client.RawPatch(types.MergePatchType, []byte(`{"status": {"conditions": null}}`)), client.DryRunAll))
	}
	user, err := s.AddUser(cluster.CAPIUser, "system:masters")
	s.Must(err)
	controller, err := client.New(user.Config, client.Options{Scheme: s.Scheme()})
	s.Must(err)
	s.Must(controller.Patch(s.T.Context(), s.CAPIMachine("stays-0"), client.RawPatch(types.MergePatchType, []byte(`{"spec": {"minReadySeconds": 3}}`)), client.DryRunAll))
}

func restored(s scene) {
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: metav1.ObjectMeta{Name: "keelson-hand-over-warning"}}
	s.Edit(binding, `{"spec": {"validationActions": ["Audit"]}}`)
	s.Await(binding, func() error {
		return cluster.Expect(slices.Contains(binding.Spec.ValidationActions, admissionv1.Warn), "got %v", binding.Spec)
	})
	s.Remove(binding)
	s.Await(binding, nil)

	var policies admissionv1.ValidatingAdmissionPolicyList
	s.Must(s.List(s.T.Context(), &policies))
	for _, policy := range policies.Items {
		match := policy.Spec.MatchConstraints
		onlyScale := slices.Equal(match.ResourceRules[0].Resources, []string{"machinesets/scale"}) && *policy.Spec.FailurePolicy == admissionv1.Ignore
		s.Check(policy.Spec.ParamKind == nil || onlyScale || len(match.ResourceRules[0].Operations) == 1 && match.ResourceRules[0].Operations[0] == admissionv1.Create &&
			match.ObjectSelector.MatchExpressions[0].Operator == metav1.LabelSelectorOpDoesNotExist, "%s takes parameters on updates or on Keelson's creates", policy.Name)
	}
	s.keelson.Settle()
	writes := s.keelson.Restart().Writes().Where(func(r cluster.Request) bool { return r.Resource != "selfsubjectreviews" })
	s.Check(len(writes) == 0, "a restart wrote:%s", writes)
}
