package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/cli/internal/remote"
	"github.com/keelson-operator/keelson/internal/machine/batch"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

const (
	// glance is how often the watched objects are looked at, which costs no request.
	glance = 50 * time.Millisecond
	// parallelRequests bounds the load of a large batch.
	parallelRequests = 8
	fieldOwner       = client.FieldOwner("keelson-migrate")
)

// Migration is one run.
type Migration struct {
	Cluster  *remote.Cluster
	Progress *progress
	// Timeout is for each batch. Soak is how long the canary's Node is watched before the rest follow.
	Timeout, Soak time.Duration
	// Nodes is nil if their health is not to be checked.
	Nodes *Nodes

	watched client.Reader
}

// Run takes the batches in order, and returns the first failure.
func (m *Migration) Run(ctx context.Context, batches []batch.Batch) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ctx, watched, err := m.Cluster.Watch(ctx, map[client.Object]cache.ByObject{
		&mapiv1.Machine{}: m.Cluster.InMAPI(), &mapiv1.MachineSet{}: m.Cluster.InMAPI(), &corev1.Node{}: {Transform: onlyHealth},
	})
	m.watched = watched
	for i := 0; err == nil && i < len(batches); i++ {
		if err = m.take(ctx, batches[i]); err == nil && batches[i].Purpose == batch.Canary && i+1 < len(batches) {
			err = m.soak(ctx, batches[i].Moves[0])
		}
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (m *Migration) take(ctx context.Context, b batch.Batch) error {
	if err := m.Nodes.check(ctx, m.watched); err != nil {
		return err
	}
	m.Progress.Moving(b, 0)
	generations := make([]int64, len(b.Moves))
	requests, unlessFailed := errgroup.WithContext(ctx)
	requests.SetLimit(parallelRequests)
	for i, move := range b.Moves {
		requests.Go(func() (err error) {
			generations[i], err = m.request(unlessFailed, move)
			return err
		})
	}
	if err := requests.Wait(); err != nil {
		return err
	}

	var waiting []standing.Standing
	inTime, err := m.watch(ctx, m.Timeout, func() (done bool, err error) {
		if waiting, err = m.unfinished(ctx, b, generations); err == nil {
			m.Progress.Moving(b, len(b.Moves)-len(waiting))
		}
		return len(waiting) == 0, err
	})
	if err != nil || inTime {
		return err
	}
	return fmt.Errorf("%s has not moved in %s: %s", waiting[0].Ref, m.Timeout, waiting[0].Awaits())
}

// request returns the generation that holds the request, or 0 if the object has gone.
func (m *Migration) request(ctx context.Context, move batch.Move) (int64, error) {
	patch := `{"spec": {"authoritativeAPI": %[1]q}}`
	if move.IsSet() {
		patch = `{"spec": {"authoritativeAPI": %[1]q, "template": {"spec": {"authoritativeAPI": %[1]q}}}}`
	}
	object := objectOf(move.Ref)
	switch err := m.Cluster.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, patch, move.To)), fieldOwner); {
	case apierrors.IsNotFound(err):
		return 0, nil
	case err != nil:
		return 0, err
	case standing.Of(object).Wanted != move.To:
		return 0, errors.New("this cluster does not store spec.authoritativeAPI; a hand-over needs the feature gate MachineAPIMigration")
	}
	return object.GetGeneration(), nil
}

// unfinished returns the objects whose moves go on.
func (m *Migration) unfinished(ctx context.Context, b batch.Batch, generations []int64) ([]standing.Standing, error) {
	var waiting []standing.Standing
	for i, move := range b.Moves {
		now, err := look(ctx, m.watched, move.Ref)
		ended := false
		if err == nil && (now.Deleting || now.Generation >= generations[i]) {
			ended, err = b.Check(move, &now)
		}
		if err != nil {
			return nil, err
		}
		if ended {
			m.Nodes.follow(move.Ref)
		} else {
			waiting = append(waiting, now)
		}
	}
	return waiting, nil
}

func (m *Migration) soak(ctx context.Context, canary batch.Move) error {
	if m.Soak == 0 || !m.Nodes.follows(canary.Ref) {
		return nil
	}
	m.Progress.Soaking(m.Soak)
	_, err := m.watch(ctx, m.Soak, func() (bool, error) { return false, nil })
	return err
}

// watch checks the Nodes until something is done, and reports whether that was in time.
func (m *Migration) watch(ctx context.Context, limit time.Duration, done func() (bool, error)) (bool, error) {
	for deadline := time.Now().Add(limit); ; {
		isDone, err := done()
		if err == nil {
			err = m.Nodes.check(ctx, m.watched)
		}
		if err != nil || isDone || time.Now().After(deadline) {
			return isDone, err
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(glance):
		}
	}
}

// look reads an object. One that has gone counts as being deleted.
func look(ctx context.Context, from client.Reader, ref standing.Ref) (standing.Standing, error) {
	object := objectOf(ref)
	if err := from.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return standing.Standing{Ref: ref, Deleting: true}, client.IgnoreNotFound(err)
	}
	return standing.Of(object), nil
}

func objectOf(ref standing.Ref) client.Object {
	var object client.Object = &mapiv1.Machine{}
	if ref.IsSet() {
		object = &mapiv1.MachineSet{}
	}
	object.SetNamespace(ref.Namespace)
	object.SetName(ref.Name)
	return object
}
