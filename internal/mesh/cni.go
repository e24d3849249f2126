package mesh

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// cniTask creates the IstioCNI that all meshes share. One that Keelson made follows the control planes upwards.
func cniTask(d *desired, w *World, found *finding.List) Task {
	want := typed(sail.V1, &sail.IstioCNI{ObjectMeta: d.meta("", sail.CNIName), Spec: sail.Spec{Namespace: sail.CNINamespace, Version: d.version}})
	cni := named(w.CNIs, "", sail.CNIName)
	if cni == nil {
		return Task{Writes: append(ensureNamespace(w, sail.CNINamespace), Write{Object: want, Access: Ensure}), State: Progressing(want)}
	}
	task := Task{State: readyState(cni, cni.Status.ObservedGeneration, cni.Status.Conditions)}
	if oldest := oldestRunning(w.Istios); madeByKeelson(cni) && compareVersions(oldest, cni.Spec.Version) > 0 {
		want.Labels, want.Spec = OwnerLabels(OwnerOf(cni)), sail.Spec{Namespace: cni.Spec.Namespace, Version: oldest}
		task.Writes = []Write{{Object: want, Stored: cni}}
	} else if own, its := releaseOf(d.version).minor, releaseOf(cni.Spec.Version).minor; own != 0 && its != 0 && max(own-its, its-own) > 1 {
		found.At(versionPath).Warn(ReasonUnsupportedVersion, fmt.Sprintf("the shared IstioCNI is at %s, more than one minor version away", cni.Spec.Version),
			"bring the cluster's control planes closer together")
	}
	return task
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
	cni := named(w.CNIs, "", sail.CNIName)
	if cni == nil || !madeByKeelson(cni) || len(w.Istios) > 0 || slices.ContainsFunc(w.roster().admitted, func(d *desired) bool {
		backend, isSail := d.backend.(sailBackend)
		return isSail && backend.usesCNI(d, w)
	}) {
		return nil
	}
	return cni
}
