package edge_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/controller/edge"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/override"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/sites"
	"github.com/keelson-operator/keelson/test/standin"
)

func (s *site) appWithEveryKind() *v1alpha1.EdgeApplication {
	return s.app(web, database, job, service, settings,
		`{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: probe}, `+selecting,
		`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: plain}, `+selecting,
		`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: "@daily", jobTemplate: {spec: `+oneOff+`}}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: single}, spec: {containers: [{name: main, image: "app:1"}]}}`,
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: large}, data: {blob: `+strings.Repeat("x", 300<<10)+`}}`)
}

func TestEveryKindIsMadeWithOneWriteAndThenLeftAlone(t *testing.T) {
	s := started(t)
	app := s.appWithEveryKind()
	s.create(app, progressing)
	const objects = 7*2 + 3
	requests := s.Settle().Where(func(r cluster.Request) bool {
		return r.Namespace == s.namespace && r.Verb != "list" && r.Resource != "edgeapplications"
	})
	s.expect(len(requests) == objects && len(app.Status.WorkloadStatus) == objects, "got %s and%s", entries(app), requests)
	s.expectNone(s.Restart().Where(func(r cluster.Request) bool { return r.IsWrite() || r.Namespace == s.namespace && r.Verb == "get" }))
}

func TestEveryKindIsFoundWithoutItsLabelAndIsPruned(t *testing.T) {
	s := started(t)
	app := s.appWithEveryKind()
	s.create(app, progressing)
	s.Settle()
	var objects []client.Object
	for _, entry := range app.Status.WorkloadStatus {
		id := entry.Identifier
		object := s.object(fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: %s}}`, path.Join(id.Group, id.Version), id.Kind, id.Name))
		s.tamper(object, `{metadata: {labels: {`+override.GeneratedLabel+`: null}}}`)
		objects = append(objects, object)
	}
	for _, object := range objects {
		uid := object.GetUID()
		s.eventually(func() error {
			err := s.get(object.GetName(), object)
			return errors.Join(err, cluster.Expect(object.GetUID() == uid && object.GetLabels()[override.GeneratedLabel] != "", "%s is not restored", object.GetName()))
		})
	}
	s.edit(app, func() { app.Spec = s.app(`{apiVersion: v1, kind: ConfigMap, metadata: {name: last}}`).Spec })
	for _, object := range objects {
		s.awaitGone(object.GetName(), object)
	}
}

func TestReadyFollowsTheRollout(t *testing.T) {
	s := started(t)
	app := s.app()
	s.create(app, progressing)
	s.must(standin.RollOut(t.Context(), api, s.namespace))
	s.await(app, available)
	s.expect(entries(app) == "web-north=Available web-south=Available" && app.Status.WorkloadStatus[0].Identifier.Version == "v1", "got %+v", app.Status)

	s.edit(app, func() { app.Spec.WorkloadScope.TargetNodeGroups[0].Overriders.ImageOverriders[0].Value = "new.example" })
	s.await(app, progressing)
	s.expect(entries(app) == "web-north=Processing web-south=Available", "got %s", entries(app))
}

func TestDriftIsRepairedAndUnrenderedReplicasAreLeft(t *testing.T) {
	s := started(t)
	app := s.app(web, settings)
	app.Spec.WorkloadScope.TargetNodeGroups[1].Overriders.Replicas = nil
	s.create(app, progressing)
	isRight := func(name string, replicas int32) {
		t.Helper()
		s.eventually(func() error {
			var d appsv1.Deployment
			if err := s.get(name, &d); err != nil {
				return err
			}
			return cluster.Expect(*d.Spec.Replicas == replicas && strings.HasSuffix(d.Spec.Template.Spec.Containers[0].Image, "app:1") && d.Labels[override.GeneratedLabel] != "", "got %+v", d)
		})
	}
	const patch = `{spec: {replicas: 7, template: {spec: {containers: [{name: main, image: other}]}}}}`
	s.tamper(s.deployment("web-north"), patch)
	s.tamper(s.deployment("web-south"), patch)
	isRight("web-north", 2)
	isRight("web-south", 7)
	s.tamper(s.deployment("web-north"), `{metadata: {labels: null}}`)
	isRight("web-north", 2)
	s.must(api.Delete(t.Context(), s.deployment("web-north")))
	isRight("web-north", 2)

	s.tamper(s.object(settings), `{data: {mode: other}}`)
	s.eventually(func() error {
		var c corev1.ConfigMap
		s.must(s.get("settings", &c))
		return cluster.Expect(c.Data["mode"] == "edge", "got %v", c.Data)
	})
}

func TestARenderErrorChangesAndPrunesNothing(t *testing.T) {
	s := started(t)
	app := s.app(web, service)
	s.create(app, progressing)
	s.must(standin.RollOut(t.Context(), api, s.namespace))
	s.await(app, available)
	s.Take()

	s.edit(app, func() {
		app.Spec.WorkloadTemplate.Manifests[1] = s.raw(settings)
		app.Spec.WorkloadScope.TargetNodeGroups[0].Overriders.Replicas = new(5)
		app.Spec.WorkloadScope.TargetNodeGroups[1].Overriders.ImageOverriders[0].Value = "not a host"
	})
	s.await(app, string(override.InvalidImage))
	s.awaitEvent(string(override.InvalidImage), `group "south"`)
	s.expect(entries(app) == "web-north=Available web-south=Processing front=Available settings=Processing", "got %s", entries(app))
	s.edit(app, func() {
		app.Spec.WorkloadTemplate.Manifests[0] = s.raw(strings.Replace(web, "image:", "args: text, image:", 1))
	})
	s.await(app, "InvalidValue")
	s.expectNone(s.Settle().Writes().Where(func(r cluster.Request) bool { return r.Resource != "edgeapplications" && r.Resource != "events" }))
	s.expectNone(s.Restart().Writes())

	s.edit(app, func() { app.Spec = s.app(web).Spec })
	s.await(app, available)
	s.awaitGone("front", &corev1.Service{})
}

func TestReorderingPrunesNothingAndAKindCanReturn(t *testing.T) {
	s := started(t)
	app := s.app(service, web)
	s.create(app, progressing)
	s.Take()
	s.edit(app, func() { slices.Reverse(app.Spec.WorkloadTemplate.Manifests) })
	s.await(app, progressing)
	s.edit(app, func() { app.Spec = s.app(web).Spec })
	s.awaitGone("front", &corev1.Service{})
	requests := s.Settle().Where(func(r cluster.Request) bool {
		return r.Namespace == s.namespace && r.Verb != "list" && r.Resource != "edgeapplications"
	})
	s.expect(len(requests) == 1 && requests[0].Verb == "delete", "got%s", requests)

	s.edit(app, func() { app.Spec = s.app(web, service).Spec })
	s.await(app, progressing)
	s.must(api.Delete(t.Context(), s.object(service)))
	s.eventually(func() error { return s.get("front", &corev1.Service{}) })
}

func TestAFailedDeleteStaysListedAndIsRetried(t *testing.T) {
	s := started(t)
	app := s.app(settings, service)
	s.create(app, available)
	s.Stop()
	s.must(api.Delete(t.Context(), s.object(settings)))
	s.edit(app, func() { app.Spec.WorkloadTemplate.Manifests = nil })
	s.Intercept(func(r cluster.Request) *http.Response {
		if r.Verb == "delete" {
			return cluster.Answer(http.StatusInternalServerError)
		}
		return nil
	})
	s.Start()
	s.await(app, "ServiceDeleteFailed")
	s.expect(entries(app) == "front=Processing" && strings.Contains(app.Annotations[override.InventoryAnnotation], "front"), "got %s and %v", entries(app), app.Annotations)
	s.Intercept(nil)
	s.awaitGone("front", &corev1.Service{})
	s.await(app, available)
}

func TestAnImmutableChangeIsReportedAndRecreatesNothing(t *testing.T) {
	s := started(t)
	app := s.app(job, database, `{apiVersion: v1, kind: Pod, metadata: {name: single}, spec: {containers: [{name: main, image: "app:1"}]}}`)
	s.create(app, progressing)
	s.Take()
	s.edit(app, func() {
		app.Spec.WorkloadTemplate.Manifests[1] = s.raw(strings.Replace(database, "spec: {", "spec: {serviceName: other, ", 1))
		app.Spec.WorkloadScope.TargetNodeGroups[0].Overriders.ArgsOverriders[0].Value = []string{"--new"}
	})
	s.await(app, string(edge.ImmutableField))
	for _, text := range []string{`Job "once-north" spec.template`, `Pod "single-north"`, `StatefulSet "db-south"`} {
		s.awaitEvent(string(edge.ImmutableField), text)
	}
	requests := s.Settle()
	s.expectNone(requests.Where(func(r cluster.Request) bool { return r.Verb == "delete" }))
	s.expect(len(requests.Where(writesTo("jobs"))) == 1, "the refusal was retried:%s", requests)

	var once batchv1.Job
	s.must(s.get("once-north", &once))
	s.must(api.Delete(t.Context(), &once, client.PropagationPolicy("Background")))
	s.eventually(func() error {
		if err := s.get("once-north", &once); err != nil {
			return err
		}
		return cluster.Expect(slices.Contains(once.Spec.Template.Spec.Containers[0].Args, "--new"), "got %+v", once.Spec)
	})
}

func TestAFieldThatTheServerLacksWarnsAndIsAskedAboutOnce(t *testing.T) {
	s := started(t)
	stray := strings.Replace(web, "containers: [{", "terminationGracePeriodSeconds: 9007199254740993, ports: [80], containers: [{colour: red, ", 1)
	app := s.app(stray)
	s.create(app, progressing)
	s.awaitEvent("UnknownField", "spec.template.spec.containers[0].colour")
	s.awaitEvent("UnknownField", "spec.template.spec.ports")
	s.expect(*s.deployment("web-south").Spec.Template.Spec.TerminationGracePeriodSeconds == 9007199254740993, "a large integer has changed")
	s.Settle()
	s.expectNone(s.Restart().Writes())
}

func TestAMissingGroupWarnsUntilItExists(t *testing.T) {
	s := started(t)
	app := sites.Application(s.namespace, "web", "late")
	s.create(app, progressing)
	s.deployment("web-late")
	s.awaitEvent(string(override.NodeGroupMissing), `"late"`)
	s.create(sites.Group("late"), "NodesSelected")
	s.eventually(func() error {
		s.await(app, progressing)
		return cluster.Expect(!strings.Contains(app.Status.Conditions[0].Message, "no NodeGroup"), "got %v", app.Status.Conditions)
	})
}

func TestOneApplicationsBadQuantityStopsNoOther(t *testing.T) {
	s := newSite(t)
	bad := sites.Application(s.namespace, "bad", "north")
	bad.Spec.WorkloadScope.TargetNodeGroups[0].Overriders.ResourcesOverriders[0].Value.Limits["cpu"] = "1e1.5"
	s.must(api.Create(t.Context(), bad))
	s.start(override.Policy{}).create(s.app(), progressing)
	s.await(bad, "InvalidValue")
}

// narrow declares the caches that another controller might, and never runs.
type narrow []manager.Cache

func (narrow) Name() string                              { return "narrow" }
func (n narrow) Caches(manager.Settings) []manager.Cache { return n }
func (narrow) Prepare(context.Context, *manager.Gate) (manager.Plan, error) {
	return manager.Plan{}, manager.Waiting("for ever")
}

func TestCopiesAreWatchedInANamespaceThatAnotherControllerNarrows(t *testing.T) {
	s := newSite(t)
	s.start(override.Policy{}, narrow{
		{Object: &corev1.ConfigMap{}, Namespaces: []string{s.namespace}, Field: manager.Named("theirs")},
		{Object: manager.MetadataOf(corev1.SchemeGroupVersion.WithKind("Node"))},
	})
	s.create(s.app(settings), available)
	s.must(api.Delete(t.Context(), s.object(settings)))
	s.eventually(func() error { return s.get("settings", &corev1.ConfigMap{}) })
}

func TestAnApplicationThatIsBeingDeletedIsLeftAlone(t *testing.T) {
	s := started(t)
	app := s.app(settings)
	s.create(app, available)
	s.Stop()
	s.must(api.Delete(t.Context(), app, client.PropagationPolicy("Orphan")))
	s.must(api.Delete(t.Context(), s.object(settings)))
	s.expectNone(s.Restart().Where(writesTo("configmaps")))
}
