package prereq_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	controller "github.com/keelson-operator/keelson/internal/controller/cluster"
	"github.com/keelson-operator/keelson/internal/controller/machines"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/platforms/aws"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
)

const underMAPI = mapiv1.MachineAuthorityMachineAPI

var api *cluster.Cluster

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{}, func(_ context.Context, c *cluster.Cluster) error { api = c; return nil })
}

// The first case builds the cluster up from nothing, and the others go on from there.
func TestWhenTheSyncRuns(t *testing.T) {
	f, err := fleet.New(t.Context(), api, fleet.DefaultNamespaces)
	cluster.Must(t, err)
	for _, step := range []struct {
		name string
		test func(*fleet.Test)
	}{
		{"it says once what it waits for, and starts without a restart", waitsForEachThing},
		{"a variable overrides the release", releaseOverride},
		{"it stands by while upstream has replicas or pods", standsBy},
		{"only the leader writes, and it holds upstream's leases", onlyTheLeaderWrites},
		{"under upstream's policies it waits for the grant, and then impersonates", impersonates},
		{"taints that Cluster API prunes are reported", prunedTaints},
		{"an invalid authority is a terminal error", invalidAuthority},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.test(f.For(t)) }) {
			return
		}
	}
}

func options(f *fleet.Test) manager.Options {
	return manager.Options{Settings: f.Settings(), Controllers: []manager.Controller{machines.Controller{}}}
}

func addMachine(f *fleet.Test, name string) *mapiv1.Machine {
	f.T.Helper()
	m := f.Machine(name, nil)
	f.Add(m)
	return m
}

func waitsForEachThing(f *fleet.Test) {
	keelson := api.StartOperator(f.T, options(f))
	keelson.AwaitLog("ClusterVersion.config.openshift.io/v1 is not served")
	keelson.Settle()
	requests := keelson.Settle()
	f.Check(len(requests) == 0 && strings.Count(keelson.Log(), "is not served") == 1, "waiting is not quiet:%s", requests)

	f.Must(api.Install(cluster.OpenShiftConfig(), cluster.MachineAPI("Default")))
	keelson.AwaitLog("ClusterVersion version does not exist")
	gates, infrastructure := fleet.FeatureGate(), fleet.Infrastructure()
	gates.Status.FeatureGates[0].Enabled, infrastructure.Status.PlatformStatus.Type = nil, "None"
	f.Add(fleet.ClusterVersion(), gates, infrastructure)
	keelson.AwaitLog("MachineAPIMigration is off in release " + fleet.Release)

	gates.Status = fleet.FeatureGate().Status
	f.Must(f.Status().Update(f.T.Context(), gates))
	keelson.AwaitLog("has no spec.authoritativeAPI")
	f.Must(api.Install(cluster.MachineAPI("TechPreviewNoUpgrade")))
	keelson.AwaitLog(`platform \"None\" is not supported`)
	f.EditStatus(infrastructure, `{"platformStatus": {"type": "AWS"}}`)
	keelson.AwaitLog("AWSMachine.infrastructure.cluster.x-k8s.io/v1beta2 is not served")
	f.Must(api.Install(cluster.ClusterAPI(), cluster.Provider("aws", aws.Platform)))
	f.Must(f.AddCluster(f.T.Context()))
	f.AwaitSettled(underMAPI, addMachine(f, "first"))
}

func releaseOverride(f *fleet.Test) {
	overridden := options(f)
	overridden.ReleaseVersion = "9.9.9"
	api.StartOperator(f.T, overridden).AwaitLog("lists no gates for release 9.9.9")
}

func standsBy(f *fleet.Test) {
	keelson := api.StartOperator(f.T, options(f))
	keelson.AwaitLog("Starting workers")
	upstream := fleet.Deployment(f.CAPI, "capi-controllers")
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: f.CAPI, Name: "lingering", Labels: upstream.Spec.Template.Labels}, Spec: upstream.Spec.Template.Spec}
	f.Must(f.Create(f.T.Context(), upstream))
	f.Must(f.Create(f.T.Context(), pod))
	keelson.AwaitLog("standing by")

	keelson.Take()
	m := addMachine(f, "while-upstream-runs")
	f.Edit(upstream, `{"spec": {"replicas": 0}}`)
	writes := keelson.Settle().Writes()
	f.Check(len(writes) == 0, "it wrote beside upstream:%s", writes)
	f.Remove(pod)
	f.AwaitSettled(underMAPI, m)
}

func onlyTheLeaderWrites(f *fleet.Test) {
	elected := options(f)
	elected.Controllers = append(elected.Controllers, controller.Controller{})
	// The lease outlasts the test's patience, so only its release lets the standby in.
	elected.Election = manager.Election{Enabled: true, Namespace: f.CAPI, Name: "keelson-leader", LeaseDuration: time.Hour, RenewDeadline: time.Minute, RetryPeriod: time.Second}
	held := func(want bool) {
		for _, name := range []string{"machine-api-migration-leader", "cluster-capi-operator-leader"} {
			lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: f.CAPI, Name: name}}
			f.Await(lease, func() error {
				return cluster.Expect(strings.HasPrefix(ptr.Deref(lease.Spec.HolderIdentity, ""), "keelson") == want, "%s: got %+v", name, lease.Spec)
			})
		}
	}
	leader := api.StartOperator(f.T, elected)
	held(true)
	standby := api.StartOperator(f.T, elected)
	f.AwaitSettled(underMAPI, addMachine(f, "for-the-leader"))
	f.Check(len(standby.Settle().Writes()) == 0, "the standby wrote")

	leader.Stop()
	f.AwaitSettled(underMAPI, addMachine(f, "for-the-standby"))
	held(true)
	standby.Stop()
	held(false)
}

func impersonates(f *fleet.Test) {
	ctx, upstream := f.T.Context(), "system:serviceaccount:"+f.CAPI+":capi-controllers"
	meta := metav1.ObjectMeta{Name: "cluster-api-machine-vap"}
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{"cluster.x-k8s.io"}, APIVersions: []string{"*"}, Resources: []string{"machines"}},
		}}}},
		Validations: []admissionv1.Validation{{Expression: `request.userInfo.username == "` + upstream + `"`}},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}}}
	f.Must(errors.Join(f.Create(ctx, policy), f.Create(ctx, binding), f.AddToken(ctx), f.EnsureNamespaces(ctx, "keelson-system")))
	defer f.Remove(binding)
	mirror := f.CAPIMachine("first")
	cluster.Eventually(f.T, func() error {
		return cluster.Expect(f.Patch(ctx, mirror, client.RawPatch(types.MergePatchType, []byte(`{}`))) != nil, "the policy is not in force yet")
	})

	user, err := api.AddUser("system:serviceaccount:keelson-system:keelson-controller-manager")
	f.Must(errors.Join(err, api.ApplyFiles(ctx, "config/rbac/roles/machines.yaml"), f.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "machines"},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "machines"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "keelson-system", Name: "keelson-controller-manager"}},
	})))
	api.StartOperator(f.T, options(f), user).AwaitLog("cluster-api-machine-vap let only " + upstream)
	f.Must(api.ApplyFiles(ctx, "config/addons/impersonation/impersonation.yaml"))
	f.Edit(f.MAPIMachine("first"), `{"metadata": {"labels": {"team": "db"}}}`)
	f.Await(mirror, func() error { return cluster.Expect(mirror.Labels["team"] == "db", "got %v", mirror.Labels) })
}

// editSchema changes a field of a CRD's spec, and waits until a patch shows the change to be served.
func editSchema(f *fleet.Test, crd, version, patch string, served func() error) {
	f.T.Helper()
	f.Must(f.Patch(f.T.Context(), &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd}},
		client.RawPatch(types.JSONPatchType, []byte(`[{"op": "remove", "path": "/spec/versions/`+version+`/schema/openAPIV3Schema/properties/spec/properties/`+patch+`"}]`))))
	cluster.Eventually(f.T, served)
}

func prunedTaints(f *fleet.Test) {
	editSchema(f, "machines.cluster.x-k8s.io", "1", "taints", func() error {
		probe := f.CAPIMachine("first")
		err := f.Patch(f.T.Context(), probe, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"taints": [{"key": "a", "effect": "NoSchedule", "propagation": "Always"}]}}`)), client.DryRunAll)
		return errors.Join(err, cluster.Expect(len(probe.Spec.Taints) == 0, "taints are still kept"))
	})
	keelson := api.StartOperator(f.T, options(f))
	m := f.Machine("tainted", nil)
	m.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	f.Add(m)
	f.Await(m, func() error {
		synchronized := pair.AuthorityOf(m).Condition(pair.SynchronizedCondition)
		return cluster.Expect(synchronized.Status == corev1.ConditionFalse && strings.Contains(synchronized.Message, "MachineTaintPropagation"), "got %+v", synchronized)
	})
	keelson.Settle()
	f.Edit(m, `{"spec": {"taints": null}}`)
	f.AwaitSettled(underMAPI, m)
}

func invalidAuthority(f *fleet.Test) {
	m := f.MAPIMachine("first")
	editSchema(f, "machines.machine.openshift.io", "0", "authoritativeAPI/enum", func() error { return f.Request(f.T.Context(), "Nonsense", m) })
	keelson := api.StartOperator(f.T, options(f))
	keelson.AwaitLog("terminal error: spec.authoritativeAPI must be MachineAPI or ClusterAPI")
	f.AwaitSettled(underMAPI, m)
}
