package mesh

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// roster settles who gets what. A control plane that exists stays its owner's; any other claim goes to the oldest Mesh.
type roster struct {
	meshes   map[types.NamespacedName]*meshv1.Mesh
	verdicts map[types.NamespacedName]verdict
	// admitted holds the Meshes that are acted on, oldest first.
	admitted []*desired
	// byName holds them by their names, and subscribers the place of the oldest that installs each package.
	byName      map[string][]*desired
	subscribers map[string]int
	// claims says which of them has a namespace, and istioNames which has the name of an Istio.
	claims, istioNames map[string]*desired

	planesIn map[string][]Object
	planeOf  map[types.NamespacedName]Object
	rollOf   map[string]*maistra.ServiceMeshMemberRoll
	istios   map[string]*sail.Istio
	// clusterWide holds the control planes that allow no other.
	clusterWide []*maistra.ServiceMeshControlPlane
}

type verdict struct {
	// desired is nil unless the Mesh is admitted.
	desired *desired
	found   finding.List
}

func (w *World) roster() *roster {
	if w.memo != nil {
		return w.memo
	}
	r := &roster{
		meshes: map[types.NamespacedName]*meshv1.Mesh{}, verdicts: map[types.NamespacedName]verdict{},
		byName: map[string][]*desired{}, subscribers: map[string]int{},
		claims: map[string]*desired{}, istioNames: map[string]*desired{}, istios: map[string]*sail.Istio{},
		planesIn: map[string][]Object{}, planeOf: map[types.NamespacedName]Object{}, rollOf: map[string]*maistra.ServiceMeshMemberRoll{},
	}
	w.memo = r
	for _, m := range w.Meshes {
		r.meshes[keyOf(m)] = m
	}
	for _, plane := range w.controlPlanes() {
		r.planesIn[homeOf(plane)] = append(r.planesIn[homeOf(plane)], plane)
		r.planeOf[OwnerOf(plane)] = plane
		if istio, ok := plane.(*sail.Istio); ok {
			r.istios[istio.Name] = istio
		} else if smcp, ok := plane.(*maistra.ServiceMeshControlPlane); ok && smcp.Spec.Mode == maistra.ClusterWide {
			r.clusterWide = append(r.clusterWide, smcp)
		}
	}
	for _, roll := range w.Rolls {
		for _, member := range membersOf(roll) {
			r.rollOf[member] = roll
		}
	}
	for _, m := range slices.SortedFunc(slices.Values(w.Meshes), byAge) {
		r.verdicts[keyOf(m)] = r.judge(m, w)
	}
	return r
}

func byAge(a, b *meshv1.Mesh) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// controlPlanes returns those of both kinds, in a stable order.
func (w *World) controlPlanes() []Object {
	var planes []Object
	for _, smcp := range w.SMCPs {
		planes = append(planes, smcp)
	}
	for _, istio := range w.Istios {
		planes = append(planes, istio)
	}
	slices.SortFunc(planes, func(a, b Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return planes
}

// homeOf returns the namespace that a control plane runs in.
func homeOf(plane Object) string {
	if istio, ok := plane.(*sail.Istio); ok {
		return istio.Spec.Namespace
	}
	return plane.GetNamespace()
}

func (r *roster) judge(m *meshv1.Mesh, w *World) verdict {
	var found finding.List
	switch {
	case !w.Preview && !w.Allowed.Has(m.Namespace):
		found.At("metadata.namespace").Refuse(ReasonNamespaceNotAllowed, "Keelson does not act on Meshes in "+m.Namespace,
			fmt.Sprintf("a cluster administrator can allow it with: kubectl label namespace %s %s=true", m.Namespace, meshv1.AllowedLabel))
	case IsMirror(m), m.DeletionTimestamp != nil:
	case w.Cluster != "" && m.Spec.Cluster != "" && m.Spec.Cluster != w.Cluster:
		found.At("spec.cluster").Refuse(ReasonOtherCluster, fmt.Sprintf("this cluster is %q", w.Cluster), "create the Mesh on its own cluster")
	default:
		return r.admit(m, w)
	}
	return verdict{found: found}
}

func (r *roster) admit(m *meshv1.Mesh, w *World) verdict {
	d, found := parse(m)
	if d == nil {
		return verdict{found: found}
	}
	if held := r.planeOf[keyOf(m)]; held == nil {
		r.checkVacancy(d, w, &found)
		d.backend.conflicts(d, w, &found)
	} else if !d.isPlane(held) {
		found.At("spec").Refuse(ReasonImmutable, fmt.Sprintf("this would replace %s in namespace %s, and cut off its workloads", Describe(held), homeOf(held)),
			"undo the change of namespace, revision or product, and create another Mesh")
	}
	if found.Refused() {
		return verdict{found: found}
	}
	for _, plane := range r.planesIn[d.planeNamespace] {
		if d.isPlane(plane) && (!d.owns(plane) || IsAdopted(plane)) {
			d.adopt(plane)
		}
	}
	for _, o := range d.operators() {
		if _, taken := r.subscribers[o.Name]; !taken && d.installsOperators() {
			r.subscribers[o.Name] = len(r.admitted)
		}
	}
	r.admitted, r.byName[d.Name] = append(r.admitted, d), append(r.byName[d.Name], d)
	for _, namespace := range append([]string{d.planeNamespace}, d.members...) {
		r.claims[namespace] = cmp.Or(r.claims[namespace], d)
	}
	if _, isIstio := d.backend.kind().(*sail.Istio); isIstio {
		r.istioNames[d.planeName] = d
	}
	return verdict{d, found}
}

// firstSubscriber returns the oldest Mesh that installs an admitted Mesh's operator or its rival, and which of the two.
func (r *roster) firstSubscriber(o operator) (*desired, string) {
	first := r.subscribers[o.Name]
	if rival, wanted := r.subscribers[o.rival]; wanted && rival < first {
		return r.admitted[rival], o.rival
	}
	return r.admitted[first], o.Name
}

// isPlane reports whether a control plane is the one that the Mesh describes.
func (d *desired) isPlane(plane Object) bool {
	return KindOf(plane) == KindOf(d.backend.kind()) && plane.GetName() == d.planeName && homeOf(plane) == d.planeNamespace
}

// adopt notes a control plane that the Mesh has found. Peers must be told the trust domain that it runs with.
func (d *desired) adopt(plane Object) {
	d.adopted = plane
	if smcp, federates := plane.(*maistra.ServiceMeshControlPlane); federates {
		d.trustDomain = cmp.Or(d.statedTrustDomain(), smcp.Spec.Security.Trust.Domain, defaultTrustDomain)
	}
}

// checkVacancy refuses a new control plane whose namespace is in use.
func (r *roster) checkVacancy(d *desired, w *World, found *finding.List) {
	const elsewhere = "choose another namespace"
	at := found.At(namespacePath)
	for _, plane := range r.planesIn[d.planeNamespace] {
		switch {
		case w.hasOwner(plane):
			at.Refuse(ReasonNamespaceConflict, fmt.Sprintf("%s has the control plane of Mesh %s", d.planeNamespace, OwnerOf(plane)), elsewhere)
		case !d.isPlane(plane):
			at.Refuse(ReasonNamespaceConflict, fmt.Sprintf("%s has %s", d.planeNamespace, Describe(plane)), elsewhere)
		case !d.Spec.Adopt:
			at.Refuse(ReasonNamespaceConflict, Describe(plane)+" exists already", "set spec.adopt to manage it, or "+elsewhere)
		}
	}
	if holder := r.holderOf(d.planeNamespace, d, w); holder != "" && !found.Refused() {
		at.Refuse(ReasonNamespaceConflict, d.planeNamespace+" belongs to "+holder, elsewhere)
	}
}

// holderOf names the other mesh that has a namespace as a member or a claim, or returns "".
func (r *roster) holderOf(name string, d *desired, w *World) string {
	if claimant := r.claims[name]; claimant != nil && claimant != d {
		return "Mesh " + keyOf(claimant).String()
	}
	if roll := r.rollOf[name]; roll != nil && roll.Namespace != d.planeNamespace {
		return Describe(roll)
	}
	namespace := w.Namespaces[name]
	switch {
	case namespace == nil, d.owns(namespace):
		return ""
	case w.hasOwner(namespace):
		return "Mesh " + OwnerOf(namespace).String()
	}
	for _, label := range [][2]string{{maistra.MemberOfLabel, d.planeNamespace}, {sail.RevisionLabel, d.planeName}, {sail.DiscoveryLabel, d.planeName}} {
		if value := namespace.Labels[label[0]]; value != "" && value != label[1] {
			return fmt.Sprintf("the mesh of its label %s=%s", label[0], value)
		}
	}
	return ""
}
