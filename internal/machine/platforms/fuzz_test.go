package platforms_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms"
	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/test/mutate"
)

// example is a providerSpec of the examples, and its conversion.
type example struct {
	platform     machine.Platform
	providerSpec json.RawMessage
	converted    machine.CAPIInstance
}

func fields(found *finding.List) machine.Fields {
	return machine.Fields{Spec: found.At("spec"), ProviderID: found.At("providerID"), Cluster: found.At("cluster")}
}

func (e example) toCAPI(providerSpec json.RawMessage) (converted machine.CAPIInstance, found finding.List) {
	converted = e.platform.ToCAPI(machine.MAPIInstance{ProviderSpec: providerSpec, Confirmed: "host-name"}, machine.Cluster{Name: "demo", Account: "account"}, fields(&found))
	return converted, found
}

func (e example) toMAPI(from machine.CAPIInstance) (converted machine.MAPIInstance, found finding.List) {
	converted = e.platform.ToMAPI(from, machine.Cluster{Name: "demo", Account: "account", InfraClusterSpec: from.ClusterSpec}, fields(&found))
	return converted, found
}

func examples(t testing.TB) (all []example) {
	documents, problems := manifest.Read([]string{"../../../examples/machines"}, nil)
	covered := map[string]bool{}
	for _, d := range documents {
		value := jsondoc.Lenient[mapiv1.Machine](d.JSON).Spec.ProviderSpec.Value
		if d.Kind == machine.KindMachineSet {
			value = jsondoc.Lenient[mapiv1.MachineSet](d.JSON).Spec.Template.Spec.ProviderSpec.Value
		}
		if value == nil {
			continue
		}
		platform, err := platforms.ForKind(jsondoc.Lenient[metav1.TypeMeta](value.Raw).Kind)
		if err != nil {
			t.Fatal(err)
		}
		e := example{platform: platform, providerSpec: value.Raw}
		e.converted, _ = e.toCAPI(value.Raw)
		all, covered[platform.Traits().ProviderSpecKind] = append(all, e), true
	}
	if len(problems) > 0 || len(covered) != len(platforms.All()) {
		t.Fatalf("the examples cover only %v: %v", covered, problems)
	}
	return all
}

// What converts is normal, converts back, and then stays as it is. A mirror that changed on each trip would never settle.
func (e example) expectToSettle(t *testing.T, providerSpec json.RawMessage) {
	t.Helper()
	first, found := e.toCAPI(providerSpec)
	if found.Refused() || slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Reason == finding.MissingValue }) {
		return
	}
	if normal := e.platform.Normalize(first.Spec); !bytes.Equal(normal, first.Spec) {
		t.Fatalf("the output is not normal:\noutput %s\nnormal %s", first.Spec, normal)
	}
	back, found := e.toMAPI(first)
	if found.Refused() && len(first.Veto) > 0 {
		return
	}
	second, again := e.toCAPI(back.ProviderSpec)
	if found = append(found, again...); found.Refused() || !bytes.Equal(first.Spec, second.Spec) {
		t.Fatalf("%s\nwritten %s\nfirst   %s\nback    %s\nsecond  %s", found.Only(finding.Refusal), providerSpec, first.Spec, back.ProviderSpec, second.Spec)
	}
}

// editTest is given an example, and a function that edits one of its documents.
type editTest func(t *testing.T, e example, edit func(json.RawMessage) json.RawMessage)

func fuzzEdits(f *testing.F, test editTest) {
	all := examples(f)
	for i := range all {
		for j, value := range mutate.Values {
			f.Add(uint8(i), uint16(7*i+5*j), value)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, nth uint16, value string) {
		test(t, all[int(which)%len(all)], func(raw json.RawMessage) json.RawMessage { return mutate.Replace(raw, nth, value) })
	})
}

func settlesFromMAPI(t *testing.T, e example, edit func(json.RawMessage) json.RawMessage) {
	e.expectToSettle(t, edit(e.providerSpec))
}

func settlesFromCAPI(t *testing.T, e example, edit func(json.RawMessage) json.RawMessage) {
	e.converted.Spec = edit(e.converted.Spec)
	if normal := e.platform.Normalize(e.converted.Spec); !bytes.Equal(normal, e.platform.Normalize(normal)) {
		t.Fatalf("%s is not normal", normal)
	}
	if back, found := e.toMAPI(e.converted); !found.Refused() {
		e.expectToSettle(t, back.ProviderSpec)
	}
}

func FuzzAProviderSpecIsRefusedOrSettles(f *testing.F) { fuzzEdits(f, settlesFromMAPI) }

func FuzzAnInfraMachineIsRefusedOrSettles(f *testing.F) { fuzzEdits(f, settlesFromCAPI) }

func TestEveryFieldOfTheExamplesMayBeEmptyOrOdd(t *testing.T) {
	const moreThanAnyHas = 80
	for _, e := range examples(t) {
		t.Run(e.platform.Traits().ProviderSpecKind, func(t *testing.T) {
			t.Parallel()
			for nth := range uint16(moreThanAnyHas) {
				for _, value := range []string{"null", "[]", "a/b"} {
					edit := func(raw json.RawMessage) json.RawMessage { return mutate.Replace(raw, nth, value) }
					settlesFromMAPI(t, e, edit)
					settlesFromCAPI(t, e, edit)
				}
			}
		})
	}
}
