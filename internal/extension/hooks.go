package extension

import (
	"context"
	"crypto/subtle"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/topology/library"
)

const (
	// timeout is what Cluster API is told to wait. A request is given up sooner, so that the reason still reaches it.
	timeout    = 10 * time.Second
	workLimit  = 8 * time.Second
	maxMessage = 4096
	// maxCompiled is far more libraries than are in use at once. It only lets deleted ones go.
	maxCompiled = 256
)

// hooks answers Cluster API from the libraries in a cache.
type hooks struct {
	cache client.Reader
	// turns leaves half the processors to the controllers, whatever the requests hold.
	turns    *semaphore.Weighted
	compiled *lru.Cache
}

func newHooks(cache client.Reader) *hooks {
	return &hooks{cache: cache, turns: semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2))), compiled: lru.New(maxCompiled)}
}

func (h *hooks) discoverVariables(ctx context.Context, request *hooksv1.DiscoverVariablesRequest, response *hooksv1.DiscoverVariablesResponse) {
	h.answer(ctx, request.Settings, response, func(_ context.Context, l *library.Library) finding.List {
		response.Variables = l.Variables
		return nil
	})
}

func (h *hooks) generatePatches(ctx context.Context, request *hooksv1.GeneratePatchesRequest, response *hooksv1.GeneratePatchesResponse) {
	h.answer(ctx, request.Settings, response, func(ctx context.Context, l *library.Library) (found finding.List) {
		response.Items, found = l.Generate(ctx, request)
		return found
	})
}

type work func(context.Context, *library.Library) finding.List

func (h *hooks) answer(ctx context.Context, settings map[string]string, response hooksv1.ResponseObject, do work) {
	ctx, cancel := context.WithTimeout(ctx, workLimit)
	defer cancel()
	response.SetStatus(hooksv1.ResponseStatusSuccess)
	if failure := h.try(ctx, settings, do); failure != "" {
		response.SetStatus(hooksv1.ResponseStatusFailure)
		response.SetMessage(finding.Shorten(failure, maxMessage))
	}
}

// try returns why the work could not be done, or "".
func (h *hooks) try(ctx context.Context, settings map[string]string, do work) string {
	var config runtimev1.ExtensionConfig
	if err := h.cache.Get(ctx, client.ObjectKey{Name: topologyv1.ExtensionName}, &config, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Sprintf("the extension's registration cannot be read: %v", err)
	}
	// There is no token while an earlier Keelson still leads, and then the caller sends none.
	if subtle.ConstantTimeCompare([]byte(config.Spec.Settings[topologyv1.TokenSetting]), []byte(settings[topologyv1.TokenSetting])) != 1 {
		return fmt.Sprintf("the request lacks the setting %q of ExtensionConfig %s", topologyv1.TokenSetting, config.Name)
	}
	name := settings[topologyv1.LibrarySetting]
	if name == "" {
		return fmt.Sprintf("the patch names no PatchLibrary; set external.settings.%s in the ClusterClass", topologyv1.LibrarySetting)
	}
	var stored topologyv1.PatchLibrary
	if err := h.cache.Get(ctx, client.ObjectKey{Name: name}, &stored, client.UnsafeDisableDeepCopy); apierrors.IsNotFound(err) {
		return fmt.Sprintf("PatchLibrary %q does not exist", name)
	} else if err != nil {
		return fmt.Sprintf("PatchLibrary %q cannot be read: %v", name, err)
	}
	if found := library.PinsOf(&config).Check(&stored); found.Refused() {
		return fmt.Sprintf("PatchLibrary %q is not served: %s", name, found)
	}
	if h.turns.Acquire(ctx, 1) != nil {
		return fmt.Sprintf("Keelson is too busy to serve PatchLibrary %q", name)
	}
	defer h.turns.Release(1)
	c := h.compile(ctx, &stored)
	if c.library == nil {
		return fmt.Sprintf("PatchLibrary %q is invalid: %s", name, c.found)
	}
	return do(ctx, c.library).String()
}

type compiled struct {
	library *library.Library
	found   finding.List
}

// compile does not go by the Ready condition, which only the leader writes.
func (h *hooks) compile(ctx context.Context, stored *topologyv1.PatchLibrary) compiled {
	revision := struct {
		types.UID
		generation int64
	}{stored.UID, stored.Generation}
	known, _ := h.compiled.Get(revision)
	c, ok := known.(compiled)
	if !ok {
		// The result outlives this request, so its end must not count against the library.
		c.library, c.found = library.Compile(context.WithoutCancel(ctx), stored)
		h.compiled.Add(revision, c)
	}
	return c
}
