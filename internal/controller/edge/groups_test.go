package edge_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/controller/edge"
	"github.com/keelson-operator/keelson/internal/override"
	"github.com/keelson-operator/keelson/internal/override/nodegroup"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/sites"
)

func (s *site) awaitLabel(node *corev1.Node, key, want string) {
	s.Helper()
	s.eventually(func() error {
		*node = corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name}}
		s.must(api.Get(s.Context(), client.ObjectKeyFromObject(node), node))
		return cluster.Expect(node.Labels[key] == want, "got %v", node.Labels)
	})
}

// runningPod stands in for a scheduler and a kubelet. A pod with no group has no nodeSelector.
func (s *site) runningPod(name, node, group string) *corev1.Pod {
	p := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: name, Labels: map[string]string{"name": name}},
		Spec:       corev1.PodSpec{NodeName: node, TerminationGracePeriodSeconds: new(int64(0)), Containers: []corev1.Container{{Name: "main", Image: "app"}}},
	}
	if group != "" {
		p.Spec.NodeSelector = map[string]string{v1alpha1.BelongingToLabel: group}
	}
	s.must(api.Create(s.Context(), p))
	p.Status.Phase, p.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	s.must(api.Status().Update(s.Context(), p))
	return p
}

func TestANewNodeReachesEveryGroupAndPassesToTheLoser(t *testing.T) {
	s := started(t)
	first, second := sites.Group("dock"), sites.Group("dock-named")
	first.Spec.TopologyEnabled, second.Spec = true, v1alpha1.NodeGroupSpec{Nodes: []string{"crane"}}
	s.create(first, nodegroup.ReasonSelected)
	s.create(second, nodegroup.ReasonNodeMissing)
	node := sites.Node("crane", "dock")
	node.Labels[corev1.LabelTopologyZone] = "cloud-1a"
	s.must(api.Create(t.Context(), node))
	s.await(second, nodegroup.ReasonNodeConflict)
	s.expect(second.Status.NodeStatuses[0].ReadyStatus == v1alpha1.NodeReady, "got %+v", second.Status)
	s.awaitLabel(node, corev1.LabelTopologyZone, "dock")

	s.edit(node, func() { delete(node.Labels, v1alpha1.BelongingToLabel) })
	s.awaitLabel(node, v1alpha1.BelongingToLabel, "dock")
	s.Settle()
	s.expectNone(s.Restart().Writes())

	s.must(api.Delete(t.Context(), first))
	s.awaitGone("dock", first)
	s.await(second, nodegroup.ReasonSelected)
	s.awaitLabel(node, corev1.LabelTopologyZone, "cloud-1a")
}

func TestEvictionWaitsForTheBudgetAcrossARestart(t *testing.T) {
	s := started(t)
	node, group := sites.Node("pump", "well"), sites.Group("well")
	s.must(api.Create(t.Context(), node))
	s.create(group, nodegroup.ReasonSelected)
	guarded, free := s.runningPod("guarded", "pump", "well"), s.runningPod("free", "pump", "well")
	bystanders := []*corev1.Pod{s.runningPod("unplaced", "pump", ""), s.runningPod("elsewhere", "other", "well")}
	// With no controller to fill its status, a budget allows no disruption.
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "guard"},
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt(1)), Selector: &metav1.LabelSelector{MatchLabels: guarded.Labels}},
	}
	s.must(api.Create(t.Context(), budget))

	s.must(api.Delete(t.Context(), group))
	s.await(group, nodegroup.ReasonEvicting)
	s.awaitLabel(node, v1alpha1.BelongingToLabel, "")
	s.awaitGone(free.Name, free)
	s.Stop()
	s.must(s.get(guarded.Name, guarded))
	s.must(api.Delete(t.Context(), budget))
	s.Start()
	s.awaitGone(guarded.Name, guarded)
	s.awaitGone(group.Name, group)
	for _, p := range bystanders {
		s.must(s.get(p.Name, p))
	}
}

func TestNothingIsEvictedWhileNodesCannotBeRead(t *testing.T) {
	s := started(t)
	s.must(api.Create(t.Context(), sites.Node("mill", "farm")))
	s.create(sites.Group("farm"), nodegroup.ReasonSelected)
	s.runningPod("member", "mill", "farm")
	s.Stop()
	s.Take()
	s.Intercept(func(r cluster.Request) *http.Response {
		if r.Resource == "nodes" {
			return cluster.Answer(http.StatusInternalServerError)
		}
		return nil
	})
	s.Start()
	s.AwaitLog("list Node")
	s.Intercept(nil)
	s.create(s.app(settings), override.ReasonAvailable)
	s.expectNone(s.Settle().Writes().Where(func(r cluster.Request) bool { return r.Resource == "pods" || r.Name == "mill" || r.Name == "farm" }))
}

// cutShort loses the rest of the nodes, as a list does whose second page fails.
type cutShort struct{ client.Client }

func (c cutShort) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := c.Client.List(ctx, list, options...)
	if nodes, ok := list.(*corev1.NodeList); ok {
		nodes.Items, err = nodes.Items[:1], errors.New("the second page has expired")
	}
	return err
}

func TestAPartOfTheNodesDecidesNothing(t *testing.T) {
	s := started(t)
	kept, deleted := sites.Group("weir"), sites.Group("yard")
	objects := []client.Object{sites.Node("weir-1", "weir"), sites.Node("weir-2", "weir"), sites.Node("yard-1", "yard")}
	for _, node := range objects {
		s.must(api.Create(t.Context(), node))
	}
	s.create(kept, nodegroup.ReasonSelected)
	s.create(deleted, nodegroup.ReasonSelected)
	s.Settle()
	s.Stop()
	s.must(api.Delete(t.Context(), deleted))
	objects = append(objects, kept, deleted, s.runningPod("member", "weir-2", "weir"))
	versions := func() (all []string) {
		for _, object := range objects {
			s.must(api.Get(t.Context(), client.ObjectKeyFromObject(object), object))
			all = append(all, object.GetResourceVersion())
		}
		return all
	}
	before := versions()
	_, err := edge.Groups(cutShort{api}).Reconcile(t.Context(), reconcile.Request{})
	s.expect(err != nil && slices.Equal(versions(), before), "the pass ended with %v, and took the versions from %v to %v", err, before, versions())
	s.Start()
	s.awaitGone(deleted.Name, deleted)
}

func TestDeletingTheCRDEvictsNothing(t *testing.T) {
	s := started(t)
	node := sites.Node("kiln", "pottery")
	s.must(api.Create(t.Context(), node))
	s.create(sites.Group("pottery"), nodegroup.ReasonSelected)
	member := s.runningPod("member", "kiln", "pottery")
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "nodegroups." + v1alpha1.GroupVersion.Group}}
	s.must(api.Delete(t.Context(), crd))
	s.awaitGone(crd.Name, crd)
	s.Stop()
	s.must(api.Install(sites.CRDs()))
	s.must(errors.Join(api.Create(t.Context(), sites.Group("north")), api.Create(t.Context(), sites.Group("south"))))

	s.must(s.get(member.Name, member))
	s.awaitLabel(node, v1alpha1.BelongingToLabel, "pottery")
}
