package mesh

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// phase is an object's place in the teardown, which is the reverse of the setup.
type phase int

const (
	never phase = iota
	serviceSets
	peering
	membership
	gateways
	controlPlanes
	homeLabels
)

// NamespaceLabels are those that a Mesh puts on a Namespace.
var NamespaceLabels = []string{sail.DiscoveryLabel, sail.RevisionLabel, meshv1.OwnerNamespaceLabel, meshv1.OwnerNameLabel}

// phaseOf goes by the stored object alone, so a Mesh whose spec has turned invalid is still cleaned up.
// To remove a Namespace is to take the Mesh's labels off it.
func phaseOf(object Object) phase {
	switch object := object.(type) {
	case *maistra.ExportedServiceSet, *maistra.ImportedServiceSet:
		return serviceSets
	case *maistra.ServiceMeshPeer, *corev1.ConfigMap:
		return peering
	case *maistra.ServiceMeshMemberRoll:
		return membership
	case *corev1.Namespace:
		if object.Labels[sail.RevisionLabel] != "" {
			return membership
		}
		return homeLabels
	case *appsv1.Deployment, *corev1.Service, *corev1.ServiceAccount, *rbacv1.Role, *rbacv1.RoleBinding:
		return gateways
	case *maistra.ServiceMeshControlPlane, *sail.Istio:
		return controlPlanes
	}
	return never // Operators and the IstioCNI are shared.
}

// IsRemovable reports whether objects of this kind go with their Mesh.
func IsRemovable(object Object) bool { return phaseOf(object) != never }

func inTeardownOrder(owned []Object, chosen func(Object) bool) []Object {
	objects := slices.DeleteFunc(slices.Clone(owned), func(object Object) bool { return !IsRemovable(object) || !chosen(object) })
	slices.SortFunc(objects, func(a, b Object) int {
		return cmp.Or(cmp.Compare(phaseOf(a), phaseOf(b)), cmp.Compare(Describe(a), Describe(b)))
	})
	return objects
}

// Teardown returns the objects of a deleted Mesh that must vanish next, and none once it may go itself.
func Teardown(m *meshv1.Mesh, w *World) ([]Object, State) {
	if IsMirror(m) {
		return nil, State{}
	}
	// An adopted control plane stays, and would go blind without its namespaces' labels.
	plane := w.roster().planeOf[keyOf(m)]
	keepsLabels := plane != nil && IsAdopted(plane)
	objects := inTeardownOrder(w.Owned, func(object Object) bool {
		_, isNamespace := object.(*corev1.Namespace)
		return !IsAdopted(object) && (!isNamespace || !keepsLabels)
	})
	if len(objects) > 0 {
		first := phaseOf(objects[0])
		objects = slices.DeleteFunc(objects, func(object Object) bool { return phaseOf(object) != first })
	} else if cni := unusedCNI(w); cni != nil && (w.Allowed.Has(m.Namespace) || OwnerOf(cni) == keyOf(m)) {
		objects = []Object{cni}
	}
	blockers := make([]string, len(objects))
	for i, object := range objects {
		if blockers[i] = Describe(object); object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) > 0 {
			blockers[i] += " (held by " + strings.Join(object.GetFinalizers(), ", ") + ", which needs its operator to be running)"
		}
	}
	return objects, Unmet(ReasonDeleting, "waiting for the removal of %s", finding.Summarize(blockers))
}
