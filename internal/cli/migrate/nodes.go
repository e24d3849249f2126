package migrate

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine/batch"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/plan"
	"github.com/keelson-operator/keelson/internal/machine/standing"
)

// Nodes follows the Nodes of the Machines that have moved. A nil *Nodes follows none.
type Nodes struct {
	// answerable and followed hold Nodes' names by Machine.
	answerable, followed map[standing.Ref]string
}

// SurveyNodes notes, before anything moves, which Nodes a migration answers for.
func SurveyNodes(ctx context.Context, from client.Reader, items []plan.Item, to lifecycle.API) (*Nodes, error) {
	var list corev1.NodeList
	if err := from.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("%w; --check-nodes=false does without", err)
	}
	byName := map[string]*corev1.Node{}
	for i := range list.Items {
		byName[list.Items[i].Name] = &list.Items[i]
	}
	n := &Nodes{answerable: map[standing.Ref]string{}, followed: map[standing.Ref]string{}}
	for i := range items {
		if m := &items[i].Standing; items[i].Movable() && batch.Answerable(m, byName[m.Node], to) {
			if n.answerable[m.Ref] = m.Node; to == lifecycle.ClusterAPI && m.Under(to) {
				n.follow(m.Ref)
			}
		}
	}
	return n, nil
}

func (n *Nodes) follow(moved standing.Ref) {
	if n != nil && n.answerable[moved] != "" {
		n.followed[moved] = n.answerable[moved]
	}
}

func (n *Nodes) follows(moved standing.Ref) bool { return n != nil && n.followed[moved] != "" }

func (n *Nodes) check(ctx context.Context, from client.Reader) error {
	if n == nil {
		return nil
	}
	for ref, name := range n.followed {
		node := &corev1.Node{}
		if err := from.Get(ctx, client.ObjectKey{Name: name}, node); client.IgnoreNotFound(err) != nil {
			return err
		} else if err != nil {
			node = nil
		}
		m, err := look(ctx, from, ref)
		if err == nil {
			err = batch.CheckNode(&m, node)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// onlyHealth drops the rest of a Node, whose list of images alone is large.
func onlyHealth(object any) (any, error) {
	if node, ok := object.(*corev1.Node); ok {
		return &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion},
			Status:     corev1.NodeStatus{Conditions: node.Status.Conditions},
		}, nil
	}
	return object, nil
}
