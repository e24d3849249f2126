package mesh

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// cniTask creates the IstioCNI that all meshes share.
func cniTask(d *desired, w *World, found *finding.List) Task {
	cni := w.cni()
	if cni == nil {
		want := newCNI(keyOf(d), sail.CNINamespace, d.version)
		return Task{Writes: append(ensureNamespace(w, sail.CNINamespace), Write{Object: want, Access: Ensure}), State: Progressing(want)}
	}
	if own, its := releaseOf(d.version).minor, releaseOf(cni.Spec.Version).minor; own != 0 && its != 0 && max(own-its, its-own) > 1 {
		found.At(versionPath).Warn(ReasonUnsupportedVersion, fmt.Sprintf("the shared IstioCNI is at %s, more than one minor version away", cni.Spec.Version),
			"bring the cluster's control planes closer together")
	}
	return Task{State: readyState(cni, cni.Status.ObservedGeneration, cni.Status.Conditions)}
}

// UpgradedCNI returns the IstioCNI that Keelson made if it has to follow the control planes upwards, or else nil.
func UpgradedCNI(w *World) *sail.IstioCNI {
	cni, oldest := w.cni(), oldestRunning(w.Istios)
	if cni == nil || !madeByKeelson(cni) || compareVersions(oldest, cni.Spec.Version) <= 0 || !w.needsCNI() {
		return nil
	}
	return newCNI(OwnerOf(cni), cni.Spec.Namespace, oldest)
}

func newCNI(owner types.NamespacedName, namespace, version string) *sail.IstioCNI {
	return typed(sail.V1, &sail.IstioCNI{
		ObjectMeta: metav1.ObjectMeta{Name: sail.CNIName, Labels: OwnerLabels(owner)}, Spec: sail.Spec{Namespace: namespace, Version: version},
	})
}

func (w *World) cni() *sail.IstioCNI { return named(w.CNIs, "", sail.CNIName) }

func (w *World) needsCNI() bool {
	return slices.ContainsFunc(w.roster().admitted, func(d *desired) bool {
		backend, isSail := d.backend.(sailBackend)
		return isSail && backend.usesCNI(d, w)
	})
}

func madeByKeelson(object metav1.Object) bool { return OwnerOf(object).Name != "" }

// oldestRunning returns the oldest version among the control planes, or "" while any is still on its way to its own.
func oldestRunning(istios []*sail.Istio) string {
	if len(istios) == 0 || slices.ContainsFunc(istios, func(istio *sail.Istio) bool { state, _ := inspect(istio); return !state.Met }) {
		return ""
	}
	return slices.MinFunc(istios, func(a, b *sail.Istio) int { return compareVersions(a.Spec.Version, b.Spec.Version) }).Spec.Version
}

// unusedCNI returns the IstioCNI if Keelson made it and nothing needs it any more.
func unusedCNI(w *World) *sail.IstioCNI {
	if cni := w.cni(); cni != nil && madeByKeelson(cni) && len(w.Istios) == 0 && !w.needsCNI() {
		return cni
	}
	return nil
}
