package status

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

	"github.com/keelson-operator/keelson/internal/cli/internal/remote"
	"github.com/keelson-operator/keelson/internal/cli/status/overview"
	"github.com/keelson-operator/keelson/internal/machine/standing"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/manager/heartbeat"
)

// survey reads every capability's objects, once or again and again.
type survey struct {
	cluster *remote.Cluster
	reader  client.Reader

	leases    coordinationv1.LeaseList
	machines  mapiv1.MachineList
	sets      mapiv1.MachineSetList
	resources []*unstructured.UnstructuredList
	queries   []remote.Query
	forbidden []string
}

// newSurvey prepares to read the objects that match a selector. An empty namespace is all of them.
func newSurvey(c *remote.Cluster, namespace string, selector labels.Selector) *survey {
	s := &survey{cluster: c, reader: c}
	inMAPI := &client.ListOptions{Namespace: c.MAPI, LabelSelector: selector}
	s.queries = []remote.Query{{List: &s.leases, Where: client.MatchingLabels(heartbeat.Labels)}, {List: &s.machines, Where: inMAPI}, {List: &s.sets, Where: inMAPI}}
	for _, kind := range overview.Kinds {
		list, where := &unstructured.UnstructuredList{}, &client.ListOptions{LabelSelector: selector}
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if kind.Namespaced {
			where.Namespace = namespace
		}
		s.resources, s.queries = append(s.resources, list), append(s.queries, remote.Query{List: list, Where: where})
	}
	return s
}

// Read returns what can be seen. A kind that is not served, or is forbidden, is left out from then on.
func (s *survey) Read(ctx context.Context) (overview.Overview, error) {
	var readable []remote.Query
	for i, err := range remote.ListAll(ctx, s.reader, s.queries) {
		switch {
		case err == nil:
			readable = append(readable, s.queries[i])
		case apierrors.IsForbidden(err):
			kind, _ := apiutil.GVKForObject(s.queries[i].List, s.cluster.Scheme()) // The request has needed the kind too.
			s.forbidden = append(s.forbidden, strings.TrimSuffix(kind.Kind, "List"))
		case !manager.IsAbsent(err):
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
func (s *survey) Forbidden() error {
	if len(s.forbidden) == 0 {
		return nil
	}
	return fmt.Errorf("you may not list these kinds, so they are left out: %s", strings.Join(s.forbidden, ", "))
}

// Follow makes later reads come from watches. See Cluster.Watch for the context.
func (s *survey) Follow(ctx context.Context) (context.Context, error) {
	scopes := map[client.Object]cache.ByObject{}
	for _, q := range s.queries {
		where := (&client.ListOptions{}).ApplyOptions([]client.ListOption{q.Where})
		scope := cache.ByObject{Label: where.LabelSelector}
		if where.Namespace != "" {
			scope.Namespaces = map[string]cache.Config{where.Namespace: {}}
		}
		kind, err := apiutil.GVKForObject(q.List, s.cluster.Scheme())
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
