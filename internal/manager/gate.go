package manager

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// PermissionPoll is how often a missing permission is tried again, since no watch tells of a new one.
const PermissionPoll = 10 * time.Second

const needsAddOn = "; this controller needs the add-on config/addons/"

// Gate lets a controller look at the cluster before it starts. It watches
// whatever is read through it, so waiting costs no requests.
type Gate struct {
	Settings Settings

	mgr     narrowed
	scopes  scopes
	profile *tlsProfile
	changed chan struct{}
	watched map[schema.GroupVersionKind]bool
	schemas map[string]crdSchema
	// poll is what RunWithout has asked for during this Prepare.
	poll time.Duration

	mu sync.Mutex
	// probed holds the last answer for each kind, until a CRD of its group changes.
	probed map[schema.GroupVersionKind]error
}

func newGate(caches *pool, declared []Cache, settings Settings, profile *tlsProfile) (*Gate, error) {
	all, err := scopesOf(caches.mgr.GetScheme(), declared)
	if err != nil {
		return nil, err
	}
	mgr, err := caches.managerFor(all)
	return &Gate{
		Settings: settings, mgr: mgr, scopes: all, profile: profile, changed: make(chan struct{}, 1),
		watched: map[schema.GroupVersionKind]bool{}, schemas: map[string]crdSchema{}, probed: map[schema.GroupVersionKind]error{},
	}, err
}

// FollowTLSProfile has a server take the versions and ciphers of the cluster's TLS profile, as it is at each handshake.
func (g *Gate) FollowTLSProfile(server *tls.Config) { g.profile.follow(server) }

// Manager is for the rare look that the other methods do not offer.
func (g *Gate) Manager() ctrl.Manager { return g.mgr }

// Require waits until the objects' kinds are served and may be listed. It names all that are not.
func (g *Gate) Require(ctx context.Context, objects ...client.Object) error {
	var missing []string
	var all WaitError
	for _, object := range objects {
		kind, err := apiutil.GVKForObject(object, g.mgr.GetScheme())
		if err == nil {
			err = g.probe(ctx, kind)
		}
		if wait, ok := errors.AsType[*WaitError](err); ok {
			missing = append(missing, wait.Reason)
			all.Poll, all.Forbidden = max(all.Poll, wait.Poll), all.Forbidden || wait.Forbidden
		} else if err != nil {
			return err
		}
	}
	if len(missing) > 0 {
		all.Reason = strings.Join(missing, "; ")
		return &all
	}
	return nil
}

// RequireAddOn is Require for kinds that an administrator adds to an installation, with the rights to them.
func (g *Gate) RequireAddOn(ctx context.Context, addOn string, objects ...client.Object) error {
	err := g.Require(ctx, objects...)
	if wait, waiting := errors.AsType[*WaitError](err); waiting {
		wait.Reason += needsAddOn + addOn
	}
	return err
}

// RequireRights is RequireAddOn for an add-on that has only rights, and so is no remedy for a kind that is not served.
func (g *Gate) RequireRights(ctx context.Context, addOn string, objects ...client.Object) error {
	err := g.Require(ctx, objects...)
	if wait, waiting := errors.AsType[*WaitError](err); waiting && wait.Forbidden {
		wait.Reason += needsAddOn + addOn
	}
	return err
}

// Serves is Require for an API that the controller can do without.
func (g *Gate) Serves(ctx context.Context, object client.Object) (bool, error) {
	err := g.Require(ctx, object)
	if wait, waiting := errors.AsType[*WaitError](err); waiting {
		g.RunWithout(wait)
		return false, nil
	}
	return err == nil, err
}

// RunWithout notes that the controller starts without something, so that Prepare is called again when that may have come.
func (g *Gate) RunWithout(wait *WaitError) {
	if wait.Poll > 0 && (g.poll == 0 || wait.Poll < g.poll) {
		g.poll = wait.Poll
	}
}

func (g *Gate) probe(ctx context.Context, kind schema.GroupVersionKind) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if answer, known := g.probed[kind]; known {
		return answer
	}
	if g.scopes[kind] == nil {
		return fmt.Errorf("no cache is declared for %s", kind)
	}
	name := kind.GroupKind().String()
	for namespace, part := range g.scopes[kind].parts {
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		err := g.mgr.GetAPIReader().List(ctx, list, &client.ListOptions{Namespace: namespace, FieldSelector: part.FieldSelector, Limit: 1})
		switch {
		case IsAbsent(err):
			wait := &WaitError{Reason: fmt.Sprintf("the API %s/%s is not served", name, kind.Version)}
			if g.mgr.crds.within(discoveryLag, kind.Group) {
				wait.Poll = discoveryLag / 10
			} else {
				g.probed[kind] = wait
			}
			return wait
		case apierrors.IsForbidden(err):
			return &WaitError{Reason: "Keelson may not list " + name, Forbidden: true, Poll: PermissionPoll}
		case err != nil:
			return fmt.Errorf("list %s: %w", name, err)
		}
	}
	// A deleted CRD's API may answer for a moment yet.
	if g.mgr.crds.within(discoveryLag, kind.Group) {
		g.RunWithout(&WaitError{Poll: discoveryLag})
	} else {
		g.probed[kind] = nil
	}
	return nil
}

// Get reads an object from the cache, and waits if it is missing.
func (g *Gate) Get(ctx context.Context, key client.ObjectKey, object client.Object) error {
	found, err := g.Find(ctx, key, object)
	if err != nil || found {
		return err
	}
	kind, err := apiutil.GVKForObject(object, g.mgr.GetScheme())
	if err != nil {
		return err
	}
	return Waiting("%s %s does not exist", kind.Kind, strings.TrimPrefix(key.String(), "/"))
}

// Find is Get for an object that may be missing.
func (g *Gate) Find(ctx context.Context, key client.ObjectKey, object client.Object) (bool, error) {
	if err := g.Watch(ctx, object); err != nil {
		return false, err
	}
	err := g.mgr.GetCache().Get(ctx, key, object)
	return err == nil, client.IgnoreNotFound(err)
}

// Watch requires a kind, fills its cache, and has Prepare called again when one of its objects changes.
func (g *Gate) Watch(ctx context.Context, object client.Object) error {
	if err := g.Require(ctx, object); err != nil {
		return err
	}
	kind, err := apiutil.GVKForObject(object, g.mgr.GetScheme())
	if err != nil || g.watched[kind] {
		return err
	}
	informer, err := g.mgr.GetCache().GetInformer(ctx, object)
	if err != nil {
		return fmt.Errorf("watch %s: %w", kind.Kind, err)
	}
	notify := func(changed any) {
		if kind == crdKind {
			g.forgetGroupOf(changed)
		}
		g.wake()
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(added any, initial bool) {
			if !initial {
				notify(added)
			}
		},
		UpdateFunc: func(_, updated any) { notify(updated) },
		DeleteFunc: notify,
	})
	g.watched[kind] = err == nil
	return err
}

func (g *Gate) wake() {
	select {
	case g.changed <- struct{}{}:
	default:
	}
}

func (g *Gate) forgetGroupOf(crd any) {
	name, err := toolscache.DeletionHandlingObjectToName(crd)
	if err != nil {
		return
	}
	group := g.mgr.crds.note(name.Name)
	g.mu.Lock()
	defer g.mu.Unlock()
	for kind := range g.probed {
		if kind.Group == group {
			delete(g.probed, kind)
		}
	}
}
