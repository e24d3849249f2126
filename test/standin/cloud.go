package standin

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
)

// Cloud keeps a ledger of instances, and of which controller is acting on each.
type Cloud struct {
	// nodes is where an instance's Node is registered, if anywhere.
	nodes *cluster.Cluster

	mu        sync.Mutex
	instances map[string]*instance
	ledger    Ledger
	// addresses holds providerIDs by whatever a provider searches with.
	addresses sync.Map
}

type instance struct {
	machine    string
	terminated bool
	owners     map[Controller]bool
}

// Ledger says what has happened in the cloud, by the names of Machines.
type Ledger struct {
	// Running has a name twice if it has two instances.
	Running             []string
	Created, Terminated []string
	// DoublyOwned had two controllers acting on their instance at once.
	DoublyOwned []string
}

// Place makes an instance one that a provider finds under an address: its path, name or UUID, as the platform has it.
func (c *Cloud) Place(address, providerID string) { c.addresses.Store(address, providerID) }

// IsRunBy reports whether a controller is acting on an instance.
func (c *Cloud) IsRunBy(by Controller, providerID string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := c.instances[path.Base(providerID)]
	return i != nil && i.owners[by]
}

func (c *Cloud) at(address string) string {
	placed, _ := c.addresses.Load(address)
	providerID, _ := placed.(string)
	return providerID
}

// Ledger returns the ledger so far. An instance that was there from the start does not count as created.
func (c *Cloud) Ledger() Ledger {
	c.mu.Lock()
	defer c.mu.Unlock()
	ledger := Ledger{Created: slices.Clone(c.ledger.Created), Terminated: slices.Clone(c.ledger.Terminated), DoublyOwned: slices.Clone(c.ledger.DoublyOwned)}
	for i := range maps.Values(c.instances) {
		if !i.terminated {
			ledger.Running = append(ledger.Running, i.machine)
		}
	}
	slices.Sort(ledger.Running)
	slices.Sort(ledger.Terminated)
	return ledger
}

// Of returns the part about the Machines whose names have a prefix.
func (l Ledger) Of(prefix string) Ledger {
	only := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	}
	return Ledger{only(l.Running), only(l.Created), only(l.Terminated), only(l.DoublyOwned)}
}

// Untouched returns an error if any instance was created, terminated or doubly owned.
func (l Ledger) Untouched() error {
	return cluster.Expect(len(l.Created)+len(l.Terminated)+len(l.DoublyOwned) == 0, "created %v, terminated %v, doubly owned %v", l.Created, l.Terminated, l.DoublyOwned)
}

// run finds a Machine's instance by providerID, or else among those that this controller launched, or else launches one.
func (c *Cloud) run(ctx context.Context, by Controller, machine, providerID string) (id string, err error) {
	id, isNew := c.own(by, machine, providerID)
	if c.nodes == nil || !isNew {
		return id, nil
	}
	return id, c.nodes.CreateWithStatus(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: fleet.NodeName(id)},
		Spec:       corev1.NodeSpec{ProviderID: fleet.ProviderID(id)},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue}, {Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse},
			{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse}, {Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse},
		}},
	})
}

var launches atomic.Int64

func (c *Cloud) own(by Controller, machine, providerID string) (id string, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id = c.find(by, machine, providerID); id == "" {
		id = fmt.Sprintf("i-1%016x", launches.Add(1))
		c.ledger.Created = append(c.ledger.Created, machine)
	}
	if isNew = c.instances[id] == nil; isNew {
		if c.instances == nil {
			c.instances = map[string]*instance{}
		}
		c.instances[id] = &instance{machine: machine, owners: map[Controller]bool{}}
	}
	owners := c.instances[id].owners
	owners[by] = true
	if owners[MachineAPI] && owners[Provider] && !slices.Contains(c.ledger.DoublyOwned, machine) {
		c.ledger.DoublyOwned = append(c.ledger.DoublyOwned, machine)
	}
	return id, isNew
}

func (c *Cloud) find(by Controller, machine, providerID string) string {
	if providerID != "" {
		return path.Base(providerID)
	}
	for id, i := range c.instances {
		if _, launched := i.owners[by]; launched && i.machine == machine && !i.terminated {
			return id
		}
	}
	return ""
}

// pause notes that a controller has stopped acting on a Machine's instance.
func (c *Cloud) pause(by Controller, machine, providerID string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.instances[c.find(by, machine, providerID)]; i != nil && i.owners[by] {
		i.owners[by] = false
	}
}

func (c *Cloud) terminate(ctx context.Context, by Controller, machine, providerID string) error {
	c.mu.Lock()
	id := c.find(by, machine, providerID)
	if i := c.instances[id]; id != "" && (i == nil || !i.terminated) {
		c.ledger.Terminated = append(c.ledger.Terminated, machine)
		if i != nil {
			i.terminated = true
		}
	}
	c.mu.Unlock()
	if c.nodes == nil || id == "" {
		return nil
	}
	return client.IgnoreNotFound(c.nodes.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fleet.NodeName(id)}}))
}
