package conformance_test

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/aws"
	"github.com/keelson-operator/keelson/internal/machine/platforms/azure"
	"github.com/keelson-operator/keelson/internal/machine/platforms/baremetal"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/conformance"
	"github.com/keelson-operator/keelson/test/fleet"
)

const (
	otherID      = "92e5b7d0-4a18-4fc3-8b69-d1a3c0f7e254"
	password     = "not-for-the-log"
	allConfirmed = "other, host-name"
)

var api *cluster.Cluster

func TestMain(m *testing.M) {
	crds := []cluster.CRDs{cluster.OpenShiftConfig(), cluster.MachineAPI("TechPreviewNoUpgrade"), cluster.ClusterAPI(), cluster.Provider("aws", aws.Platform)}
	for _, c := range cases {
		crds = append(crds, cluster.Provider(c.Folder, c.Platform))
	}
	if cluster.HasRealCRDs() {
		crds = append(crds, cluster.StandIns(cluster.StandInCRD{Kind: azure.Platform.Traits().Kinds.Identity.GroupVersionKind}))
	}
	cluster.Main(m, cluster.Options{CRDs: crds}, func(ctx context.Context, c *cluster.Cluster) error {
		api = c
		return c.CreateWithStatus(ctx, fleet.ClusterVersion(), fleet.FeatureGate())
	})
}

func merged(document []byte, patch string) []byte {
	result, err := jsonpatch.MergePatch(document, []byte(patch))
	if err != nil {
		panic(err)
	}
	return result
}

func (c *platformCase) infrastructure() *configv1.Infrastructure {
	infrastructure := fleet.Infrastructure()
	infrastructure.Spec.PlatformSpec = jsondoc.Lenient[configv1.PlatformSpec]([]byte("{" + c.platformSpec + "}"))
	infrastructure.Status.PlatformStatus = new(jsondoc.Lenient[configv1.PlatformStatus]([]byte("{" + c.platformStatus + "}")))
	infrastructure.Spec.PlatformSpec.Type, infrastructure.Status.PlatformStatus.Type = c.Platform.Traits().Type, c.Platform.Traits().Type
	return infrastructure
}

func (c *platformCase) spec(edit string) mapiv1.ProviderSpec {
	userData := `{"userDataSecret": {"name": "worker-user-data"}}`
	if c.Platform == baremetal.Platform {
		userData = `{"userData": {"name": "worker-user-data"}}`
	}
	return mapiv1.ProviderSpec{Value: &runtime.RawExtension{Raw: merged(merged([]byte(c.providerSpec), userData), edit)}}
}

func (c *platformCase) running(f fleet.Fleet, name string, set *mapiv1.MachineSet) *mapiv1.Machine {
	m := f.Machine(name, set)
	m.Spec.ProviderSpec, m.Spec.ProviderID, m.Status.ProviderStatus = c.spec(`{}`), new(c.providerID), nil
	m.Annotations = map[string]string{machine.InstanceStateAnnotation: c.state, machine.InstancePathAnnotation: vmPath, machine.ConfirmedAnnotation: allConfirmed}
	if c.providerStatus != "" {
		m.Status.ProviderStatus = &runtime.RawExtension{Raw: []byte(c.providerStatus)}
	}
	return m
}

func (c *platformCase) converter() machine.Converter {
	return machine.Converter{Platform: c.Platform, Cluster: machine.Cluster{Name: fleet.Name, Infrastructure: c.infrastructure(), Account: c.Cluster.Account}}
}

func caseOf(folder string) *platformCase {
	return &cases[slices.IndexFunc(cases, func(c platformCase) bool { return c.Folder == folder })]
}

// setWith is a set with an edit of the typical providerSpec.
func (c *platformCase) setWith(edit string) *mapiv1.MachineSet {
	set := fleet.Fleet{}.Set("workers", 1)
	set.Spec.Template.Spec.ProviderSpec = c.spec(edit)
	set.Spec.Template.Annotations = map[string]string{machine.ConfirmedAnnotation: allConfirmed}
	return set
}

func forEachPlatform(t *testing.T, test func(*testing.T, *platformCase)) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Folder, func(t *testing.T) { test(t, &c) })
	}
}

func TestEveryAdapterConforms(t *testing.T) {
	forEachPlatform(t, func(t *testing.T, c *platformCase) {
		t.Parallel()
		s := c.Suite
		s.Cluster, s.Running, s.ControlPlane = c.converter().Cluster, c.running(fleet.Fleet{}, worker, nil), c.spec(`{}`).Value.Raw
		s.Meaningless = map[string]string{"apiVersion": "every version means the same"}
		maps.Copy(s.Meaningless, c.Meaningless)
		s.Generate = rapid.Custom(func(t *rapid.T) json.RawMessage {
			spec := c.spec(`{}`).Value.Raw
			for _, group := range c.variations {
				spec = merged(spec, rapid.SampledFrom(slices.Concat(group, []string{`{}`})).Draw(t, "variation"))
			}
			return spec
		})
		conformance.Run(t, api, s)
	})
}

func TestDefaultsThatDifferAreWrittenOut(t *testing.T) {
	forEachPlatform(t, func(t *testing.T, c *platformCase) {
		converted, found := c.converter().MachineToCAPI(c.running(fleet.Fleet{}, worker, nil))
		if spec := converted.Infra.Content().Spec; found.Refused() || !jsondoc.Contains(jsondoc.Tree(spec), jsondoc.Tree(json.RawMessage(c.writtenOut))) {
			t.Errorf("%s lacks %s: %s", spec, c.writtenOut, found)
		}
	})
}
