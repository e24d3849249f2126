package machines

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/controller/prereq"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/manager"
)

// observeFunc gathers the pair of one name, from the cache or live.
type observeFunc func(ctx context.Context, name string, live bool) (pair.Pair, error)

type observer struct {
	platform   machine.Platform
	kinds      infra.Kinds
	namespaces machine.Namespaces

	// consistent is cache, but it waits for Keelson's own writes.
	cache, consistent, live client.Reader
}

// look is one observation. It keeps its first error and then reads nothing more.
// What it returns is the cache's own, and must not be changed.
type look struct {
	*observer
	reader client.Reader
	isLive bool
	err    error
}

func (o *observer) look(live bool) *look {
	if live {
		return &look{observer: o, reader: o.live, isLive: true}
	}
	return &look{observer: o, reader: o.consistent}
}

// get returns object filled in, or nil if there is none.
func get[T client.Object](ctx context.Context, l *look, from client.Reader, namespace, name string, object T) (found T) {
	if l.err != nil || name == "" {
		return found
	}
	err := from.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object, client.UnsafeDisableDeepCopy)
	if err == nil {
		return object
	}
	if !apierrors.IsNotFound(err) {
		l.err = fmt.Errorf("read %s/%s: %w", namespace, name, err)
	}
	return found
}

func (l *look) list(ctx context.Context, from client.Reader, namespace string, list client.ObjectList, filter client.ListOption) {
	if l.err != nil {
		return
	}
	if err := from.List(ctx, list, client.InNamespace(namespace), filter, client.UnsafeDisableDeepCopy); err != nil {
		l.err = fmt.Errorf("list in %s: %w", namespace, err)
	}
}

func (l *look) twinMachines(ctx context.Context, from client.Reader, name string) pair.TwinMachines {
	return pair.TwinMachines{
		MAPI: get(ctx, l, from, l.namespaces.MAPI, name, &mapiv1.Machine{}),
		CAPI: get(ctx, l, from, l.namespaces.CAPI, name, &capiv1.Machine{}),
	}
}

func (l *look) twinSets(ctx context.Context, from client.Reader, name string) pair.TwinSets {
	return pair.TwinSets{
		MAPI: get(ctx, l, from, l.namespaces.MAPI, name, &mapiv1.MachineSet{}),
		CAPI: get(ctx, l, from, l.namespaces.CAPI, name, &capiv1.MachineSet{}),
	}
}

// machines reads the sets after the Machines, so that whatever a set's deletion did to them comes with its cause.
func (o *observer) machines(ctx context.Context, name string, live bool) (pair.Pair, error) {
	l := o.look(live)
	twins := l.twinMachines(ctx, l.reader, name)
	p := &pair.Machines{Name: name, MAPI: twins.MAPI, CAPI: twins.CAPI, Sets: map[string]pair.TwinSets{}}
	p.Infra = l.infraMachine(ctx, name, twins.CAPI)

	setReader := l.cache
	if live {
		setReader = l.live
	}
	for _, set := range twins.OwnerNames() {
		p.Sets[set] = l.twinSets(ctx, setReader, set)
	}
	p.Surroundings = l.surroundings(ctx, "machines", twins.MirrorDeletedAlone())
	return p, l.err
}

// infraMachine follows the reference. One that outlives its Machine is found by its owner, since it may have another name.
func (l *look) infraMachine(ctx context.Context, name string, owner *capiv1.Machine) infra.Object {
	if owner != nil {
		name = owner.Spec.InfrastructureRef.Name
	} else {
		owned := l.kinds.Machine.NewList()
		l.list(ctx, l.cache, l.namespaces.CAPI, owned, client.MatchingFields{ownerIndex: name})
		if objects := owned.Objects(); len(objects) > 0 {
			name = objects[0].GetName()
		}
	}
	return get(ctx, l, l.reader, l.namespaces.CAPI, name, l.kinds.Machine.New())
}

func (o *observer) sets(ctx context.Context, name string, live bool) (pair.Pair, error) {
	l := o.look(live)
	p := &pair.Sets{TwinSets: l.twinSets(ctx, l.reader, name), Templates: map[string]infra.Object{}}
	p.Surroundings = l.surroundings(ctx, "machinesets", p.MirrorDeletedAlone())

	labelled := l.kinds.Template.NewList()
	l.list(ctx, l.reader, l.namespaces.CAPI, labelled, client.MatchingLabels{machine.MachineSetOpenshiftLabelKey: machine.TemplateLabel(name)})
	for _, template := range labelled.Objects() {
		p.Templates[template.GetName()] = template
	}
	for _, name := range p.TemplateNames() {
		if p.Templates[name] != nil {
			continue
		}
		if template := get(ctx, l, l.reader, l.namespaces.CAPI, name, l.kinds.Template.New()); template != nil {
			p.Templates[name] = template
		}
	}
	if p.NeedsMembers() {
		p.Members = l.members(ctx, p.TwinSets)
	}
	return p, l.err
}

// members finds a set's Machines by owner in the cache. A live look adds those that only the API server knows of yet.
func (l *look) members(ctx context.Context, sets pair.TwinSets) map[string]pair.TwinMachines {
	members := map[string]pair.TwinMachines{}
	for _, name := range l.ownedBy(ctx, sets.MAPI.Name) {
		members[name] = pair.TwinMachines{}
	}
	reader := l.cache
	if l.isLive {
		reader = l.live
		l.addSelected(ctx, sets, members)
	}
	for name, twins := range members {
		if twins.MAPI == nil || twins.CAPI == nil {
			members[name] = l.twinMachines(ctx, reader, name)
		}
	}
	return members
}

func (l *look) addSelected(ctx context.Context, sets pair.TwinSets, members map[string]pair.TwinMachines) {
	var mapi mapiv1.MachineList
	l.list(ctx, l.live, l.namespaces.MAPI, &mapi, client.MatchingLabels(sets.MAPI.Spec.Selector.MatchLabels))
	for i := range mapi.Items {
		members[mapi.Items[i].Name] = pair.TwinMachines{MAPI: &mapi.Items[i]}
	}
	if sets.CAPI == nil {
		return
	}
	var capi capiv1.MachineList
	l.list(ctx, l.live, l.namespaces.CAPI, &capi, client.MatchingLabels(sets.CAPI.Spec.Selector.MatchLabels))
	for i := range capi.Items {
		name := capi.Items[i].Name
		members[name] = pair.TwinMachines{MAPI: members[name].MAPI, CAPI: &capi.Items[i]}
	}
}

// ownedBy names the cached Machines, of either API, that a set of this name owns.
func (l *look) ownedBy(ctx context.Context, set string) []string {
	return l.names(ctx, &mapiv1.MachineList{}, &capiv1.MachineList{}, client.MatchingFields{ownerIndex: set})
}

// surroundings asks the API server why a mirror is being deleted alone, before that deletion is carried across.
func (l *look) surroundings(ctx context.Context, resource string, deleted lifecycle.Target) pair.Surroundings {
	around := pair.Surroundings{Converter: machine.Converter{Platform: l.platform, Namespaces: l.namespaces}}
	infrastructure := get(ctx, l, l.cache, "", prereq.InfrastructureKey.Name, &configv1.Infrastructure{})
	if infrastructure == nil {
		return around
	}
	name := infrastructure.Status.InfrastructureName
	around.Converter.Cluster = machine.Cluster{Name: name, Infrastructure: infrastructure}
	if infraCluster := get(ctx, l, l.cache, l.namespaces.CAPI, name, l.kinds.Cluster.New()); infraCluster != nil {
		around.Converter.Cluster.InfraClusterSpec = infraCluster.Content().Spec
	}

	clusterReader := l.cache
	switch {
	case !l.isLive:
	case deleted == lifecycle.MAPI:
		around.Teardown = l.tornDown(ctx, l.namespaces.MAPI, resource+"."+mapiv1.GroupName)
	case deleted == lifecycle.CAPI:
		around.Teardown = l.tornDown(ctx, l.namespaces.CAPI, resource+"."+capiv1.GroupVersion.Group)
		clusterReader = l.live
	}
	around.Cluster = get(ctx, l, clusterReader, l.namespaces.CAPI, name, &capiv1.Cluster{})
	return around
}

func (l *look) tornDown(ctx context.Context, namespace, crd string) bool {
	if found := get(ctx, l, l.live, "", namespace, &corev1.Namespace{}); found == nil || found.DeletionTimestamp != nil {
		return true
	}
	deleting, err := manager.CRDDeleting(ctx, l.live, crd)
	l.err = err
	return deleting
}
