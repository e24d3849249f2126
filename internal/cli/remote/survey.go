package remote

import (
	"context"
	"fmt"
	"strings"
	"time"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/keelson-operator/keelson/internal/cli/overview"
	"github.com/keelson-operator/keelson/internal/machine/standing"
	"github.com/keelson-operator/keelson/internal/manager/heartbeat"
)

// Survey reads every capability's objects, once or again and again.
type Survey struct {
	cluster *Cluster
	reader  client.Reader

	leases    coordinationv1.LeaseList
	machines  mapiv1.MachineList
	sets      mapiv1.MachineSetList
	resources []*unstructured.UnstructuredList
	queries   []query
	forbidden []string
}

// Survey prepares to read the objects that match a selector. An empty namespace is all of them.
func (c *Cluster) Survey(namespace string, selector labels.Selector) *Survey {
	s := &Survey{cluster: c, reader: c}
	inMAPI := &client.ListOptions{Namespace: c.MAPI, LabelSelector: selector}
	s.queries = []query{{&s.leases, client.MatchingLabels(heartbeat.Labels)}, {&s.machines, inMAPI}, {&s.sets, inMAPI}}
	for _, kind := range overview.Kinds {
		list, where := &unstructured.UnstructuredList{}, &client.ListOptions{LabelSelector: selector}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if kind.Namespaced {
			where.Namespace = namespace
		}
		s.resources, s.queries = append(s.resources, list), append(s.queries, query{list, where})
	}
	return s
}

// Read returns what can be seen. A kind that is not served, or is forbidden, is left out from then on.
func (s *Survey) Read(ctx context.Context) (overview.Overview, error) {
	var readable []query
	for i, err := range listAll(s.queries, func(q query) error { return s.reader.List(ctx, q.list, q.where) }) {
		switch {
		case err == nil:
			readable = append(readable, s.queries[i])
		case apierrors.IsForbidden(err):
			kind, _ := apiutil.GVKForObject(s.queries[i].list, s.cluster.Scheme()) // The request has needed the kind too.
			s.forbidden = append(s.forbidden, strings.TrimSuffix(kind.Kind, "List"))
		case !isAbsent(err):
			return overview.Overview{}, err
		}
	}
	s.queries = readable

	in := overview.Inputs{Leases: s.leases.Items, Machines: standing.All(s.sets.Items, s.machines.Items), Forbidden: s.forbidden}
	for _, list := range s.resources {
		in.Resources = append(in.Resources, list.Items...)
	}
	return overview.Of(in, time.Now()), nil
}

// Forbidden names, in one error, the kinds that Read had to leave out.
func (s *Survey) Forbidden() error {
	if len(s.forbidden) == 0 {
		return nil
	}
	return fmt.Errorf("you may not list these kinds, so they are left out: %s", strings.Join(s.forbidden, ", "))
}

// Follow makes later reads come from watches. See Watch for the context.
func (s *Survey) Follow(ctx context.Context) (context.Context, error) {
	scopes := map[client.Object]cache.ByObject{}
	for _, q := range s.queries {
		where := (&client.ListOptions{}).ApplyOptions([]client.ListOption{q.where})
		scope := cache.ByObject{Label: where.LabelSelector}
		if where.Namespace != "" {
			scope.Namespaces = map[string]cache.Config{where.Namespace: {}}
		}
		kind, err := apiutil.GVKForObject(q.list, s.cluster.Scheme())
		if err != nil {
			return ctx, err
		}
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(kind.GroupVersion().WithKind(strings.TrimSuffix(kind.Kind, "List")))
		scopes[object] = scope
	}
	ctx, watched, err := s.cluster.Watch(ctx, scopes)
	s.reader = watched
	return ctx, err
}
