package mesh

import (
	"strings"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
)

// backend is a product that runs meshes.
type backend interface {
	name() string
	// parse completes d, and checks the rules that the product's webhooks would enforce later.
	parse(d *desired, found *finding.List)
	// kind returns an empty control plane.
	kind() Object
	// conflicts refuses a new control plane that the product cannot run beside the existing ones.
	conflicts(d *desired, w *World, found *finding.List)
	// operators returns what OLM must install, the mesh operator first, before spec.operator is laid over it.
	operators(d *desired) []operator
	// plan adds the stages that follow the operators'.
	plan(p *Plan, d *desired, w *World)
}

// chooseBackend returns nil for a provider that it does not know.
func chooseBackend(spec meshv1.MeshSpec, found *finding.List) backend {
	switch spec.MeshProvider {
	case meshv1.ProviderUpstreamIstio, meshv1.ProviderCommunityIstio:
		return communitySail
	case meshv1.ProviderOpenShift, "":
		if strings.HasPrefix(strings.TrimPrefix(spec.ControlPlane.Version, "v"), "1.") {
			return ossm3
		}
		return ossm2{}
	}
	oneOf(found.At("spec.meshProvider"), spec.MeshProvider, meshv1.ProviderOpenShift, meshv1.ProviderUpstreamIstio, meshv1.ProviderCommunityIstio)
	return nil
}
