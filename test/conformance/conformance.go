// Package conformance is the suite that every platform adapter must pass.
package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/test/cluster"
)

const (
	generated = 500
	stored    = 40
)

// Suite describes an adapter to the tests.
type Suite struct {
	Platform machine.Platform
	// Folder is the provider's in KEELSON_CRDS.
	Folder  string
	Cluster machine.Cluster
	// ProviderSpec is the Go type whose every field must be accounted for.
	ProviderSpec reflect.Type
	// Running is a worker with a typical providerSpec, its providerID and its status.
	Running *mapiv1.Machine
	// ControlPlane is the providerSpec that the InfraCluster is made from.
	ControlPlane json.RawMessage
	// Credentials is the data of the Secret that the provider's identity is made from.
	Credentials map[string][]byte
	// AlwaysWarns is a field that has a warning whatever its value.
	AlwaysWarns string
	// Generate draws providerSpecs that must convert with no finding.
	Generate *rapid.Generator[json.RawMessage]

	// Probes gives the value to try for a path of either side, where an arbitrary one would mean something else.
	Probes map[string]any
	// Meaningless names the paths that may change or vanish unremarked, each with the reason.
	Meaningless map[string]string
}

// Run runs the suite on a cluster, where it installs the provider's CRDs.
func Run(t *testing.T, api *cluster.Cluster, s Suite) {
	t.Helper()
	cluster.Must(t, api.Install(cluster.Provider(s.Folder, s.Platform)))
	t.Run("every providerSpec field is mapped, warned about or refused", s.everyProviderSpecField)
	t.Run("every field of the CRD is mapped, warned about or refused", s.everyCRDField)
	t.Run("the manual's field table is the code's", s.documented)
	t.Run("generated specs survive the round trip", s.roundTrips)
	t.Run("what is not a providerSpec is refused", s.refusesRubbish)
	t.Run("the CRDs accept the output, and their defaults cause no rewrite", func(t *testing.T) { s.storesUnchanged(t, api) })
	t.Run("status is accepted, and settles in both directions", func(t *testing.T) { s.statusSettles(t, api) })
	t.Run("the CRD accepts the InfraCluster", func(t *testing.T) { s.storesInfraCluster(t, api) })
}

func fields(found *finding.List) machine.Fields {
	return machine.Fields{Spec: found.At("spec"), ProviderID: found.At("providerID"), Cluster: found.At("cluster")}
}

func (s Suite) toCAPI(providerSpec json.RawMessage, providerID string) (machine.CAPIInstance, finding.List) {
	var found finding.List
	converted := s.Platform.ToCAPI(machine.MAPIInstance{ProviderSpec: providerSpec, ProviderID: providerID}, s.Cluster, fields(&found))
	return converted, slices.DeleteFunc(found, func(f finding.Finding) bool { return f.Severity == finding.Warning && f.Field == "spec."+s.AlwaysWarns })
}

// extraVetoes are those that the typical providerSpec does not have.
func (s Suite) extraVetoes(converted machine.CAPIInstance) finding.List {
	typical, _ := s.toCAPI(s.Running.Spec.ProviderSpec.Value.Raw, "")
	return slices.DeleteFunc(converted.Veto, func(f finding.Finding) bool { return slices.Contains(typical.Veto, f) })
}

// toMAPI knows the cluster only from what the providerSpec implied, as an offline conversion would.
func (s Suite) toMAPI(from machine.CAPIInstance) (machine.MAPIInstance, finding.List) {
	var found finding.List
	known := s.Cluster
	known.InfraClusterSpec = from.ClusterSpec
	return s.Platform.ToMAPI(from, known, fields(&found)), found
}

func (s Suite) typical(t *testing.T) machine.CAPIInstance {
	t.Helper()
	instance, found := s.toCAPI(s.Running.Spec.ProviderSpec.Value.Raw, *s.Running.Spec.ProviderID)
	if len(found) > 0 {
		t.Fatalf("the typical providerSpec has findings: %s", found)
	}
	return instance
}

// everyProviderSpecField sets each field in turn. Unless a finding says otherwise, the value must come back.
func (s Suite) everyProviderSpecField(t *testing.T) {
	for _, probe := range s.adjust(probesOfType(s.ProviderSpec, nil)) {
		written := probe.setIn(s.Running.Spec.ProviderSpec.Value.Raw)
		converted, found := s.toCAPI(written, "")
		if len(found)+len(s.extraVetoes(converted)) > 0 {
			continue
		}
		if back, _ := s.toMAPI(converted); !probe.isIn(back.ProviderSpec) {
			t.Errorf("%s vanishes or changes with no finding: it comes back in %s", probe, back.ProviderSpec)
		}
	}
}

func (s Suite) everyCRDField(t *testing.T) {
	crds, err := cluster.Provider(s.Folder, s.Platform)()
	cluster.Must(t, err)
	typical := s.typical(t)
	capiOnly := s.Platform.Traits().CAPIOnlyFields
	for _, probe := range s.adjust(probesOfCRD(crds, s.Platform.Traits().Kinds.Machine)) {
		edited := typical
		edited.Spec = probe.setIn(typical.Spec)
		converted, found := s.toMAPI(edited)
		if slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Reason == finding.UnknownField }) {
			t.Errorf("%s is unknown to the adapter: %s", probe, found)
		}
		if len(found) > 0 {
			continue
		}
		if slices.Contains(capiOnly, strings.Join(probe.path, ".")) && probe.value != false {
			t.Errorf("%s is listed as Cluster API's alone, yet converts with no finding", probe)
		}
		back, found := s.toCAPI(converted.ProviderSpec, converted.ProviderID)
		if len(found) == 0 && !bytes.Equal(back.Spec, s.Platform.Normalize(edited.Spec)) {
			t.Errorf("%s vanishes or changes with no finding: it comes back in %s", probe, back.Spec)
		}
	}
}

func (s Suite) adjust(probes []probe) []probe {
	probes = slices.DeleteFunc(probes, func(p probe) bool { return s.Meaningless[strings.Join(p.path, ".")] != "" })
	for i := range probes {
		if value, given := s.Probes[strings.Join(probes[i].path, ".")]; given {
			probes[i].value = value
		}
	}
	return probes
}

func (s Suite) roundTrips(t *testing.T) {
	for seed := range generated {
		written := s.Generate.Example(seed)
		first, there := s.toCAPI(written, *s.Running.Spec.ProviderID)
		back, andBack := s.toMAPI(first)
		second, again := s.toCAPI(back.ProviderSpec, back.ProviderID)
		if found := slices.Concat(there, andBack, again); len(found) > 0 {
			t.Fatalf("seed %d: %s\nin %s", seed, found, written)
		}
		if !reflect.DeepEqual(first, second) {
			t.Fatalf("seed %d:\nfirst  %s\nsecond %s", seed, jsondoc.Encode(first), jsondoc.Encode(second))
		}
		if !jsondoc.Contains(jsondoc.Tree(back.ProviderSpec), withoutZeros(jsondoc.Tree(written))) {
			t.Fatalf("seed %d:\nwritten %s\nback    %s", seed, written, back.ProviderSpec)
		}
		if normal := s.Platform.Normalize(first.Spec); !bytes.Equal(normal, first.Spec) {
			t.Fatalf("seed %d: the output is not normal:\noutput %s\nnormal %s", seed, first.Spec, normal)
		}
	}
}

func (s Suite) refusesRubbish(t *testing.T) {
	for _, rubbish := range []string{`"text"`, `[1]`, `7`, `{}`, `{"kind": "Other"}`, `{"kind": 3}`} {
		if _, found := s.toCAPI(json.RawMessage(rubbish), ""); !found.Refused() {
			t.Errorf("%s converts to Cluster API", rubbish)
		}
		if _, found := s.toMAPI(machine.CAPIInstance{Spec: json.RawMessage(rubbish)}); !found.Refused() {
			t.Errorf("%s converts to the Machine API", rubbish)
		}
	}
}

func create(t *testing.T, api *cluster.Cluster, kind infra.Kind, name string, spec json.RawMessage) infra.Object {
	t.Helper()
	object := kind.New()
	object.SetNamespace(metav1.NamespaceDefault)
	object.SetName(name)
	object.Content().Spec = spec
	if err := api.Create(t.Context(), object, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
		t.Fatalf("%v\nin %s", err, spec)
	}
	return object
}

func (s Suite) storesUnchanged(t *testing.T, api *cluster.Cluster) {
	kinds := s.Platform.Traits().Kinds
	for seed := range stored {
		name := fmt.Sprint("seed-", seed)
		want, _ := s.toCAPI(s.Generate.Example(seed), "")
		infraMachine := create(t, api, kinds.Machine, name, want.Spec)
		template := create(t, api, kinds.Template, name, jsondoc.Encode(infra.Template{Template: infra.TemplateResource{Spec: want.Spec}}))
		for _, spec := range []json.RawMessage{infraMachine.Content().Spec, infra.TemplateSpec(template)} {
			if have := s.Platform.Normalize(spec); !bytes.Equal(have, want.Spec) {
				t.Fatalf("seed %d:\nsent   %s\nstored %s", seed, want.Spec, have)
			}
		}
	}
}

func (s Suite) statusSettles(t *testing.T, api *cluster.Cluster) {
	now := metav1.Now()
	object := create(t, api, s.Platform.Traits().Kinds.Machine, "running", s.typical(t).Spec)
	body := object.Content()
	body.Status = s.Platform.InfraStatus(s.Running, *body, now)
	cluster.Must(t, api.Status().Update(t.Context(), object, client.FieldValidation(metav1.FieldValidationStrict)))
	if again := s.Platform.InfraStatus(s.Running, *body, now); len(body.Status) == 0 || !bytes.Equal(again, body.Status) {
		t.Errorf("the stored status would be rewritten:\nstored %s\nwanted %s", body.Status, again)
	}
	// A hand-over must find the Machine's own status right as it is.
	if written := s.Running.Status.ProviderStatus; written != nil {
		if back := s.Platform.ProviderStatus(*body, written.Raw, now); !bytes.Equal(back, written.Raw) {
			t.Errorf("the providerStatus would be rewritten:\nstored %s\nwanted %s", written.Raw, back)
		}
	}
}

func (s Suite) storesInfraCluster(t *testing.T, api *cluster.Cluster) {
	var found finding.List
	source := machine.ClusterSource{
		Infrastructure: s.Cluster.Infrastructure, Endpoint: capiv1.APIEndpoint{Host: "api-int.example.com", Port: 6443},
		ControlPlane: s.ControlPlane, Namespace: metav1.NamespaceDefault, Credentials: s.Credentials,
	}
	want := s.Platform.InfraCluster(source, found.At("spec"))
	if len(found) > 0 {
		t.Fatal(found)
	}
	object := create(t, api, s.Platform.Traits().Kinds.Cluster, s.Cluster.Name, want.Spec)
	known := s.Cluster
	known.InfraClusterSpec = object.Content().Spec
	s.Platform.ToCAPI(machine.MAPIInstance{ProviderSpec: s.ControlPlane, ControlPlane: true}, known, fields(&found))
	if s.Platform.ToMAPI(s.typical(t), known, fields(&found)); found.Refused() {
		t.Errorf("the cluster's own machines contradict its InfraCluster: %s", found)
	}
}
