// Package uninstall stops Keelson and takes away what would be in the way without it.
// It deletes no machine, mesh or workload, and no CRD or namespace that holds one.
package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/manager/heartbeat"
)

const poll = 500 * time.Millisecond

// uninstaller removes one installation. Each step can be repeated.
type uninstaller struct {
	// Client reads live.
	Client client.Client
	// Namespace is Keelson's own.
	Namespace string
	Machines  machine.Namespaces
	DryRun    bool
	// Out is told of each step.
	Out io.Writer
}

// Run uninstalls, unless it returns refusals.
func (u *uninstaller) Run(ctx context.Context) (finding.List, error) {
	if refusals, err := u.refusals(ctx); err != nil || len(refusals) > 0 {
		return refusals, err
	}
	if err := u.stop(ctx); err != nil {
		return nil, err
	}
	// This cannot wait for the second look: nothing answers the extension any more.
	if err := u.deleteOwned(ctx, extensionConfigs); err != nil {
		return nil, err
	}
	// Someone may have started a hand-over while Keelson was stopping.
	if refusals, err := u.refusals(ctx); err != nil || len(refusals) > 0 {
		u.say("Keelson has stopped, and its policies and finalizers are still in place")
		return refusals, err
	}
	if err := u.deleteOwned(ctx, policyBindings, policies); err != nil {
		return nil, err
	}
	if err := u.release(ctx); err != nil {
		return nil, err
	}
	// With its Lease left, "keelson status" would take Keelson to be down.
	return nil, u.deleteAll(ctx, coordinationv1.SchemeGroupVersion.WithKind("Lease"), client.InNamespace(u.Namespace), client.MatchingLabels(heartbeat.Labels))
}

func (u *uninstaller) say(format string, args ...any) {
	_, _ = fmt.Fprintln(u.Out, finding.Printable(fmt.Sprintf(format, args...))) // A closed terminal must not stop it halfway.
}

// change says what is done to an object, and does it unless this is a dry run.
func (u *uninstaller) change(object *metav1.PartialObjectMetadata, outcome string, write func() error) error {
	if u.DryRun {
		outcome += " (dry run)"
	} else if err := client.IgnoreNotFound(write()); err != nil {
		return fmt.Errorf("%s was not %s: %w", describe(object), outcome, err)
	}
	u.say("%s %s", describe(object), outcome)
	return nil
}

func (u *uninstaller) delete(ctx context.Context, object *metav1.PartialObjectMetadata) error {
	return u.change(object, "deleted", func() error {
		return u.Client.Delete(ctx, object.DeepCopy(), client.Preconditions{UID: &object.UID}, client.PropagationPolicy(metav1.DeletePropagationBackground))
	})
}

func describe(object *metav1.PartialObjectMetadata) string {
	return object.GroupVersionKind().GroupKind().String() + " " + strings.TrimPrefix(object.Namespace+"/"+object.Name, "/")
}

// list leaves the list empty if its kind is not served.
func (u *uninstaller) list(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return manager.IgnoreAbsent(u.Client.List(ctx, list, options...))
}

// find is list for metadata alone.
func (u *uninstaller) find(ctx context.Context, kind schema.GroupVersionKind, options ...client.ListOption) ([]*metav1.PartialObjectMetadata, error) {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind)
	err := u.list(ctx, &list, options...)
	found := make([]*metav1.PartialObjectMetadata, len(list.Items))
	for i := range list.Items {
		found[i] = &list.Items[i]
		found[i].SetGroupVersionKind(kind)
	}
	return found, err
}

// until repeats a try for as long as it returns an obstacle, which is the error if time runs out.
func until(ctx context.Context, try func() (obstacle, err error)) error {
	var last error
	err := wait.PollUntilContextCancel(ctx, poll, true, func(context.Context) (bool, error) {
		obstacle, err := try()
		last = cmp.Or(obstacle, last)
		return obstacle == nil, err
	})
	if err != nil && ctx.Err() != nil && last != nil {
		return fmt.Errorf("gave up waiting: %w", last)
	}
	return err
}
