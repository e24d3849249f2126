package edge_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/controller/edge"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/override"
	"github.com/keelson-operator/keelson/test/cluster"
)

const secret = `{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {pin: hunter2}}`

// grant gives a subject a role's rules, in the test's namespace or with the prefix Cluster everywhere.
func (s *site) grant(prefix, subject, rules string) {
	s.Helper()
	head := `{apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: ` + fmt.Sprint("role-", tests.Add(1)) + `}, kind: ` + prefix
	role := s.object(head + `Role, rules: [` + rules + `]}`)
	binding := s.object(head + `RoleBinding, roleRef: {kind: ` + prefix + `Role, name: ` + role.GetName() + `}, subjects: [` + subject + `]}`)
	s.must(errors.Join(api.Create(s.Context(), role), api.Create(s.Context(), binding)))
}

func (s *site) allowImpersonation() {
	s.must(api.Create(s.Context(), s.object(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: impersonation},
		roleRef: {kind: ClusterRole, name: keelson-edge-impersonation}, subjects: [{kind: User, name: keelson}]}`)))
}

func TestSomeoneElsesObjectIsReportedAndLeft(t *testing.T) {
	s := started(t)
	other := s.app(service)
	other.Name = "other"
	s.create(other, available)
	theirs := s.object(strings.Replace(settings, "edge", "theirs", 1))
	s.must(api.Create(t.Context(), theirs))
	s.Take()

	app := s.app(settings, service, web)
	s.create(app, string(edge.NotOwned))
	s.awaitEvent(string(edge.NotOwned), `Service "front"`)
	s.deployment("web-north")
	s.edit(app, func() { app.Spec = s.app(web).Spec })
	s.await(app, progressing)
	s.expectNone(s.Take().Writes().Where(func(r cluster.Request) bool {
		return !r.Failed() && (r.Resource == "services" || r.Resource == "configmaps")
	}))
}

func TestAForgedInventoryDeletesNothing(t *testing.T) {
	s := started(t)
	s.must(errors.Join(api.Create(t.Context(), s.object(settings)), api.Create(t.Context(), s.object(secret))))
	app := s.app(service)
	app.Annotations = map[string]string{override.InventoryAnnotation: string(jsondoc.Encode([]v1alpha1.ResourceIdentifier{
		{Version: "v1", Kind: "ConfigMap", Namespace: s.namespace, Name: "settings"},
		{Version: "v1", Kind: "Secret", Namespace: s.namespace, Name: "key"},
		{Version: "v1", Kind: "Service", Namespace: "default", Name: "kubernetes"},
	}))}
	s.create(app, available)
	s.expectNone(s.Take().Where(func(r cluster.Request) bool {
		return r.Verb == "delete" || r.Resource == "secrets" || r.Namespace == "default"
	}))
}

func TestOtherNamespacesAndKindsAreRefused(t *testing.T) {
	s := started(t)
	app := s.app(settings, strings.Replace(service, "name: front", "name: front, namespace: default", 1))
	s.create(app, string(override.ForbiddenNamespace))
	s.edit(app, func() { app.Spec = s.app(settings, secret).Spec })
	s.await(app, string(override.ForbiddenKind))
	s.edit(app, func() {
		app.Annotations[override.AccountAnnotation] = "deployer"
		app.Spec = s.app(`{apiVersion: v1, kind: Namespace, metadata: {name: mine}}`).Spec
	})
	s.awaitEvent(string(override.ForbiddenKind), "cluster-scoped")
	s.expectNone(s.Take().Writes().Where(func(r cluster.Request) bool {
		return r.Resource != "edgeapplications" && r.Resource != "events" && r.Resource != "nodegroups"
	}))
}

func TestAnAccountsRightsApplyAndPruneAndKeelsonsAreNeverUsed(t *testing.T) {
	s := newSite(t).start(override.Policy{DefaultAccount: "deployer"})
	const deployer = `{kind: ServiceAccount, name: deployer}`
	s.grant("", deployer, `{apiGroups: [""], resources: [secrets, configmaps], verbs: [get, create, patch, delete]},
		{apiGroups: [apps.kubeedge.io], resources: [edgeapplications/finalizers], verbs: [update]}`)
	app := s.app(settings)
	s.create(app, "ConfigMapCreateFailed")
	s.awaitEvent("ConfigMapCreateFailed", "impersonate")

	s.allowImpersonation()

	s.edit(app, func() { app.Spec = s.app(settings, secret).Spec })
	s.await(app, available)
	var stored corev1.Secret
	s.must(s.get("key", &stored))
	said := fmt.Sprint(stored.Annotations, app.Annotations, app.Status, s.Log())
	s.expect(string(stored.Data["pin"]) == "hunter2" && !strings.Contains(said, "hunter2") && !strings.Contains(said, "aHVudGVyMg"), "got %v and %s", stored.Data, said)
	s.Settle()
	s.expectNone(s.Restart().Writes())

	s.edit(app, func() { app.Spec = s.app(settings, service).Spec })
	s.await(app, "ServiceCreateFailed")
	s.awaitGone("key", &stored)
	s.edit(app, func() {
		app.Annotations[override.AccountAnnotation] = "powerless"
		app.Spec.WorkloadTemplate.Manifests = nil
	})
	s.await(app, "ConfigMapDeleteFailed")
}

func TestAKindThatTheAdministratorAllowsIsWatchedToo(t *testing.T) {
	s := newSite(t).start(override.Policy{ExtraKinds: override.Kinds{{Group: "policy", Kind: "PodDisruptionBudget"}}})
	const budget = `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, spec: {minAvailable: 1}}`
	app := s.app(budget)
	s.create(app, "PodDisruptionBudgetReadFailed")
	s.grant("Cluster", `{kind: User, name: keelson}`, `{apiGroups: [policy], resources: [poddisruptionbudgets], verbs: ["*"]}`)
	s.await(app, available)
	s.must(api.Delete(t.Context(), s.object(budget)))
	s.eventually(func() error { return s.get("web", &policyv1.PodDisruptionBudget{}) })
}

func TestTheServiceAccountExampleWorks(t *testing.T) {
	s := started(t)
	s.namespace = "default"
	s.allowImpersonation()
	s.must(install(t.Context(), "examples/edge/service-account.yaml"))
	app := &v1alpha1.EdgeApplication{}
	s.must(api.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "signage-budget"}, app))
	s.await(app, available)
}
