package manager

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// PermissionPoll is how often a missing permission is tried again, since no watch tells of a new one.
const PermissionPoll = 10 * time.Second

// discoveryLag is how long after a CRD's event its API may still be missing from discovery.
const discoveryLag = 5 * time.Second

// WaitError says what a controller is waiting for, and what would end the wait.
type WaitError struct {
	Reason string
	// StandsBy is set if all that is in the way is the component that the controller replaces.
	StandsBy bool
	// Poll is set if no watch will tell when the wait is over.
	Poll time.Duration
	// Report, if set, says the same in a status. It is called once the controller has stopped, and again if it fails.
	Report func(context.Context) error
}

func (e *WaitError) Error() string { return e.Reason }

// Waiting returns a *WaitError.
func Waiting(format string, args ...any) error {
	return &WaitError{Reason: fmt.Sprintf(format, args...)}
}

// Gate lets a controller look at the cluster before it starts. It watches
// whatever is read through it, so waiting costs no requests.
type Gate struct {
	Settings Settings

	mgr     ctrl.Manager
	scopes  scopes
	profile *tlsProfile
	crds    *crdChanges
	changed chan struct{}
	watched map[schema.GroupVersionKind]bool
	schemas map[string]crdSchema
	// poll is what RunWithout has asked for during this Prepare.
	poll time.Duration

	mu sync.Mutex
	// probed holds the last answer for each kind, until a CRD of its group changes.
	probed       map[schema.GroupVersionKind]error
	groupChanged map[string]time.Time
}

func newGate(caches *pool, declared []Cache, settings Settings, profile *tlsProfile) (*Gate, error) {
	all, err := scopesOf(caches.mgr.GetScheme(), declared)
	if err != nil {
		return nil, err
	}
	mgr, err := caches.managerFor(all)
	return &Gate{
		Settings: settings, mgr: mgr, scopes: all, profile: profile, crds: &caches.crds, changed: make(chan struct{}, 1),
		watched: map[schema.GroupVersionKind]bool{}, schemas: map[string]crdSchema{},
		probed: map[schema.GroupVersionKind]error{}, groupChanged: map[string]time.Time{},
	}, err
}

// FollowTLSProfile has a server take the versions and ciphers of the cluster's TLS profile, as it is at each handshake.
func (g *Gate) FollowTLSProfile(server *tls.Config) { g.profile.follow(server) }

// Manager is for the rare look that the other methods do not offer.
func (g *Gate) Manager() ctrl.Manager { return g.mgr }

// Require waits until the objects' kinds are served and may be listed. It names all that are not.
func (g *Gate) Require(ctx context.Context, objects ...client.Object) error {
	var missing []string
	var poll time.Duration
	for _, object := range objects {
		kind, err := apiutil.GVKForObject(object, g.mgr.GetScheme())
		if err == nil {
			err = g.probe(ctx, kind)
		}
		if wait, ok := errors.AsType[*WaitError](err); ok {
			missing, poll = append(missing, wait.Reason), max(poll, wait.Poll)
		} else if err != nil {
			return err
		}
	}
	if len(missing) > 0 {
		return &WaitError{Reason: strings.Join(missing, "; "), Poll: poll}
	}
	return nil
}

// RequireAddOn is Require for kinds, or rights to them, that an administrator adds to an installation.
func (g *Gate) RequireAddOn(ctx context.Context, addOn string, objects ...client.Object) error {
	err := g.Require(ctx, objects...)
	if wait, waiting := errors.AsType[*WaitError](err); waiting {
		wait.Reason += "; this controller needs the add-on config/addons/" + addOn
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
		case meta.IsNoMatchError(err), apierrors.IsNotFound(err):
			wait := &WaitError{Reason: fmt.Sprintf("the API %s/%s is not served", name, kind.Version)}
			if time.Since(g.groupChanged[kind.Group]) < discoveryLag {
				wait.Poll = discoveryLag / 10
			} else {
				g.probed[kind] = wait
			}
			return wait
		case apierrors.IsForbidden(err):
			return &WaitError{Reason: "Keelson may not list " + name, Poll: PermissionPoll}
		case err != nil:
			return fmt.Errorf("list %s: %w", name, err)
		}
	}
	// A deleted CRD's API may answer for a moment yet.
	if time.Since(g.groupChanged[kind.Group]) < discoveryLag {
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
	_, group, _ := strings.Cut(name.Name, ".")
	g.crds.note()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.groupChanged[group] = time.Now()
	for kind := range g.probed {
		if kind.Group == group {
			delete(g.probed, kind)
		}
	}
}

// crdSchema is what HasField remembers of a CRD.
type crdSchema struct {
	resourceVersion string
	has             map[string]bool
}

// HasField reports whether a CRD's stored version has a field, given as a dotted path.
func (g *Gate) HasField(ctx context.Context, crdName, path string) (bool, error) {
	cached := MetadataOf(crdKind)
	if err := g.Get(ctx, client.ObjectKey{Name: crdName}, cached); err != nil {
		return false, err
	}
	if g.schemas[crdName].resourceVersion != cached.ResourceVersion {
		g.schemas[crdName] = crdSchema{cached.ResourceVersion, map[string]bool{}}
	}
	answers := g.schemas[crdName].has
	if _, known := answers[path]; !known {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := g.mgr.GetAPIReader().Get(ctx, client.ObjectKey{Name: crdName}, &crd); err != nil {
			return false, fmt.Errorf("read CRD %s: %w", crdName, err)
		}
		answers[path] = hasField(&crd, path)
	}
	return answers[path], nil
}

func hasField(crd *apiextensionsv1.CustomResourceDefinition, path string) bool {
	var node apiextensionsv1.JSONSchemaProps
	for _, version := range crd.Spec.Versions {
		if version.Storage && version.Schema != nil && version.Schema.OpenAPIV3Schema != nil {
			node = *version.Schema.OpenAPIV3Schema
		}
	}
	for name := range strings.SplitSeq(path, ".") {
		child, found := node.Properties[name]
		if !found {
			return node.XPreserveUnknownFields != nil && *node.XPreserveUnknownFields
		}
		node = child
	}
	return true
}

// CRDDeleting reports, from a live read, whether a CRD is being deleted, which deletes all its objects.
func CRDDeleting(ctx context.Context, live client.Reader, name string) (bool, error) {
	crd := MetadataOf(crdKind)
	err := live.Get(ctx, client.ObjectKey{Name: name}, crd)
	return crd.DeletionTimestamp != nil, err
}
