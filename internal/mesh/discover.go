package mesh

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// Mirrors returns a read-only Mesh, in the given namespace, for each control plane that has no Mesh of its own.
func Mirrors(w *World, namespace string) []*meshv1.Mesh {
	// An Istio that comes back in another namespace needs a new mirror, since a Mesh cannot move.
	names, taken := map[[2]string]string{}, map[string]bool{}
	for _, m := range w.Meshes {
		if m.Namespace == namespace {
			source := [2]string{m.Annotations[meshv1.MirrorOfAnnotation], m.Spec.ControlPlane.Namespace}
			// A copy of a mirror must not take turns with the original.
			names[source], taken[m.Name] = min(cmp.Or(names[source], m.Name), m.Name), true
		}
	}
	var mirrors []*meshv1.Mesh
	for _, plane := range w.controlPlanes() {
		if claimant := w.roster().claims[homeOf(plane)]; w.hasOwner(plane) || claimant != nil && claimant.isPlane(plane) {
			continue
		}
		name := cmp.Or(names[[2]string{Describe(plane), homeOf(plane)}], mirrorName(w.Cluster, plane, taken))
		taken[name] = true
		mirror := typed(meshv1.GroupVersion, &meshv1.Mesh{ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name,
			Labels:      map[string]string{meshv1.DiscoveryLabel: "true"},
			Annotations: map[string]string{meshv1.MirrorOfAnnotation: Describe(plane)},
		}})
		switch plane := plane.(type) {
		case *maistra.ServiceMeshControlPlane:
			mirror.Spec = specOfSMCP(plane, w)
		case *sail.Istio:
			mirror.Spec = specOfIstio(plane, w)
		}
		mirror.Spec.Cluster, mirror.Spec.TrustDomain = w.Cluster, cmp.Or(mirror.Spec.TrustDomain, defaultTrustDomain)
		mirrors = append(mirrors, mirror)
	}
	return mirrors
}

// mirrorName adds a hash where the plain name is too long, or is taken: a-b/c and a/b-c share one.
func mirrorName(cluster string, plane Object, taken map[string]bool) string {
	name := strings.TrimPrefix(cluster+"-"+homeOf(plane)+"-"+plane.GetName(), "-")
	if len(name) <= validation.DNS1123LabelMaxLength && !taken[name] {
		return name
	}
	sum := sha256.Sum256([]byte(Describe(plane)))
	suffix := fmt.Sprintf("-%x", sum[:4])
	return strings.TrimRight(name[:min(len(name), validation.DNS1123LabelMaxLength-len(suffix))], "-.") + suffix
}

func specOfSMCP(smcp *maistra.ServiceMeshControlPlane, w *World) meshv1.MeshSpec {
	_, readiness := inspect(smcp)
	spec := meshv1.MeshSpec{MeshProvider: meshv1.ProviderOpenShift, TrustDomain: smcp.Spec.Security.Trust.Domain, ControlPlane: meshv1.ControlPlane{
		Namespace: smcp.Namespace, Version: cmp.Or(smcp.Spec.Version, smcp.Status.AppliedSpec.Version), Profiles: smcp.Spec.Profiles,
		Components: sortedSet(slices.Concat(slices.Collect(maps.Values(readiness))...)),
	}}
	if log := smcp.Spec.Proxy.AccessLogging.File; log.Name != "" {
		spec.MeshConfig.ProxyConfig.AccessLogging = meshv1.AccessLogging{File: log.Name, Encoding: log.Encoding, Format: log.Format}
	}
	if roll := named(w.Rolls, smcp.Namespace, maistra.RollName); roll != nil {
		spec.MeshMemberRoll = membersOf(roll)
	}
	return spec
}

func specOfIstio(istio *sail.Istio, w *World) meshv1.MeshSpec {
	config := istio.Spec.Values.MeshConfig
	spec := meshv1.MeshSpec{MeshProvider: meshv1.ProviderUpstreamIstio, TrustDomain: config.TrustDomain, ControlPlane: meshv1.ControlPlane{
		Namespace: istio.Spec.Namespace, Version: istio.Spec.Version, Revision: istio.Name, Components: []string{componentIstiod},
	}}
	isOSSM3 := w.hasPackage(ossm3Package)
	if isOSSM3 {
		spec.MeshProvider = meshv1.ProviderOpenShift
	}
	if istio.Spec.Profile != "" {
		spec.ControlPlane.Profiles = []string{istio.Spec.Profile}
	}
	if ptr.Deref(istio.Spec.Values.Pilot.CNI.Enabled, isOSSM3 || w.OpenShift) {
		spec.ControlPlane.Components = []string{componentCNI, componentIstiod}
	}
	if config.AccessLogFile != "" {
		spec.MeshConfig.ProxyConfig.AccessLogging = meshv1.AccessLogging{File: config.AccessLogFile, Encoding: config.AccessLogEncoding, Format: config.AccessLogFormat}
	}
	for name, namespace := range w.Namespaces {
		if name != istio.Spec.Namespace && isInjectedBy(namespace, revisionOf(istio)) {
			spec.MeshMemberRoll = append(spec.MeshMemberRoll, name)
		}
	}
	slices.Sort(spec.MeshMemberRoll)
	return spec
}

// planMirror reports on the control plane, and writes nothing.
func planMirror(p *Plan, m *meshv1.Mesh, w *World) {
	task := Task{State: Unmet(ReasonControlPlaneMissing, "namespace %q has no control plane to show", m.Spec.ControlPlane.Namespace)}
	source := m.Annotations[meshv1.MirrorOfAnnotation]
	for _, plane := range w.roster().planesIn[m.Spec.ControlPlane.Namespace] {
		if source == "" || source == Describe(plane) {
			task.State, p.readiness = inspect(plane)
		}
	}
	p.add(Stage{Condition: meshv1.ConditionControlPlaneReady, Tasks: []Task{task}})
}
