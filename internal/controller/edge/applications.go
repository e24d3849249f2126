package edge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/override"
	"github.com/keelson-operator/keelson/internal/status"
)

const (
	groupIndex = "group"
	// driftPoll is how often objects are compared whose kind only a service account may read, and so is not watched.
	driftPoll = 5 * time.Minute
)

// applications reconciles EdgeApplications.
type applications struct {
	mgr       ctrl.Manager
	client    client.Client
	live      client.Client
	events    events.EventRecorder
	policy    override.Policy
	summary   summarizer
	generated *generated
	// memories holds a *memory for each application's key.
	memories sync.Map
}

func setupApplications(ctx context.Context, mgr ctrl.Manager, c client.Client, policy override.Policy, summary summarizer) error {
	labelled, cacheErr := manager.Labelled(mgr, labels.Set{override.GeneratedLabel: "true"}, keepWhatIsRead)
	live, clientErr := liveClient(mgr, "")
	if err := errors.Join(cacheErr, clientErr, mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.EdgeApplication{}, groupIndex, groupsOf)); err != nil {
		return err
	}
	a := &applications{
		mgr: mgr, client: c, live: live, events: mgr.GetEventRecorder(apply.FieldOwner), policy: policy, summary: summary,
		generated: &generated{mgr: mgr, cache: labelled, indexed: map[schema.GroupVersionKind]bool{}, seen: map[schema.GroupVersionKind]string{}},
	}
	var err error
	a.generated.controller, err = ctrl.NewControllerManagedBy(mgr).WithOptions(manager.Backoff(firstRetry)).
		For(&v1alpha1.EdgeApplication{}, builder.WithPredicates(manager.OnChange(inputsOf))).
		Watches(&v1alpha1.NodeGroup{}, handler.EnqueueRequestsFromMapFunc(a.targeting), builder.WithPredicates(manager.OnChange(client.Object.GetName))).
		Build(a)
	return err
}

func groupsOf(object client.Object) (names []string) {
	app, _ := object.(*v1alpha1.EdgeApplication)
	for _, target := range app.Spec.WorkloadScope.TargetNodeGroups {
		names = append(names, target.Name)
	}
	return names
}

func (a *applications) targeting(ctx context.Context, group client.Object) []ctrl.Request {
	return manager.Indexed(ctx, a.mgr, &v1alpha1.EdgeApplication{}, groupIndex, group.GetName())
}

// inputs are all of an application that its objects depend on.
type inputs struct {
	uid            types.UID
	generation     int64
	account, split string
}

func inputsOf(app client.Object) inputs {
	return inputs{app.GetUID(), app.GetGeneration(), app.GetAnnotations()[override.AccountAnnotation], app.GetAnnotations()[override.SplitAnnotation]}
}

// Reconcile implements reconcile.Reconciler.
func (a *applications) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	app := &v1alpha1.EdgeApplication{}
	// The garbage collector deletes an application's objects, or orphans them if that was asked for.
	if err := a.client.Get(ctx, request.NamespacedName, app); apierrors.IsNotFound(err) || app.DeletionTimestamp != nil {
		a.memories.Delete(request.NamespacedName)
		return ctrl.Result{}, nil
	} else if err != nil {
		return ctrl.Result{}, err
	}
	p, err := a.newPass(app)
	if err != nil {
		return ctrl.Result{}, err
	}
	if p.memory.isAhead(a.generated) {
		return ctrl.Result{RequeueAfter: catchUp}, nil
	}
	if err := p.run(ctx); err != nil {
		return manager.Retry(err)
	}
	if err := a.report(ctx, app, p.outcome); err != nil {
		return manager.Retry(err)
	}
	switch {
	case len(p.failures) > 0:
		return ctrl.Result{}, errors.New(finding.Shorten(p.failures.String(), apply.MaxEventNote))
	case p.polls:
		return ctrl.Result{RequeueAfter: driftPoll}, nil
	}
	return ctrl.Result{}, nil
}

func (a *applications) newPass(app *v1alpha1.EdgeApplication) (p *pass, err error) {
	p = &pass{
		applications: a, app: app, actor: a.live, memory: a.memoryOf(app), recorded: override.Recorded(app),
		owned: map[override.ID]stored{}, listed: map[schema.GroupVersionKind]error{}, unknown: map[int][]string{},
		outcome: override.Outcome{Available: map[override.ID]bool{}},
	}
	if account := a.policy.Account(app); account != "" {
		p.actor, err = liveClient(a.mgr, serviceaccount.MakeUsername(app.Namespace, account))
	}
	return p, err
}

// report writes the status, and an Event for each kind of finding that is new.
func (a *applications) report(ctx context.Context, app *v1alpha1.EdgeApplication, outcome override.Outcome) error {
	news, reported := outcome.News(app)
	if err := a.annotate(ctx, app, override.ReportedAnnotation, reported); err != nil {
		return err
	}
	status.Announce(a.events, app, news)
	marked := app.DeepCopy()
	marked.Status.WorkloadStatus = outcome.Entries(len(app.Spec.WorkloadTemplate.Manifests))
	a.summary.mark(&marked.Status.Summary, app.Generation, outcome.Ready())
	return status.Write(ctx, a.client, app, marked)
}

// annotate sets an annotation, or removes one that is given no value, and updates app.
func (a *applications) annotate(ctx context.Context, app *v1alpha1.EdgeApplication, key, value string) error {
	if app.Annotations[key] == value {
		return nil
	}
	read := &v1alpha1.EdgeApplication{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name, ResourceVersion: app.ResourceVersion, Annotations: app.Annotations}}
	marked := read.DeepCopy()
	metav1.SetMetaDataAnnotation(&marked.ObjectMeta, key, value)
	maps.DeleteFunc(marked.Annotations, func(name, value string) bool { return name == key && value == "" })
	if err := apply.Patch(ctx, a.client, read, marked); err != nil {
		return fmt.Errorf("write the annotation %s: %w", key, err)
	}
	app.ObjectMeta = marked.ObjectMeta
	return nil
}
