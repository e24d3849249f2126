package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/test/cluster"
)

// tablesHeading starts the generated end of a platform's page.
const tablesHeading = "## Fields\n"

// documented compares the page's tables with what the adapter does. With UPDATE_DOCS set, it writes them.
func (s Suite) documented(t *testing.T) {
	root, err := cluster.Root()
	cluster.Must(t, err)
	file := filepath.Join(root, "docs", "platforms", strings.ToLower(string(s.Platform.Traits().Type))+".md")
	page, err := os.ReadFile(file)
	cluster.Must(t, err)
	prose, _, _ := strings.Cut(string(page), tablesHeading)
	want := prose + tablesHeading + s.tables()
	if os.Getenv("UPDATE_DOCS") != "" {
		cluster.Must(t, os.WriteFile(file, []byte(want), 0o600))
	} else if string(page) != want {
		t.Errorf("%s is out of date; run this test with UPDATE_DOCS=1", file)
	}
}

func (s Suite) tables() string {
	var text strings.Builder
	traits := s.Platform.Traits()
	fmt.Fprintf(&text, "\nA test generates this table by setting each field of a typical worker in turn.\n\n| providerSpec | %s spec |\n|---|---|\n", traits.Kinds.Machine.Kind)
	for _, p := range probesOfType(s.ProviderSpec, nil) {
		if value, given := s.Probes[strings.Join(p.path, ".")]; given {
			p.value = value
		}
		fmt.Fprintf(&text, "| `%s` | %s |\n", shown(p.path), cmp.Or(s.fateOf(p), s.Meaningless[strings.Join(p.path, ".")], "only together with the fields beside it"))
	}
	fmt.Fprintf(&text, "\nThe Machine API cannot express these fields of the %s, so conversion and admission refuse them: `%s`.\n",
		traits.Kinds.Machine.Kind, strings.Join(traits.CAPIOnlyFields, "`, `"))
	return text.String()
}

func shown(steps []string) string {
	return strings.NewReplacer("."+firstItem, firstItem, "."+probeText, "").Replace(strings.Join(steps, "."))
}

// fateOf says where a value goes, or why it does not.
func (s Suite) fateOf(p probe) string {
	typical := s.Running.Spec.ProviderSpec.Value.Raw
	if p.value == true && p.isIn(typical) {
		p.value = false
	}
	converted, found := s.toCAPI(p.setIn(typical), "")
	var notes []string
	for _, f := range append(found, s.extraVetoes(converted)...).Sorted() {
		allowed, isEnum := strings.CutPrefix(f.Fix, "use one of ")
		switch {
		case isEnum && f.Field == "spec."+strings.ReplaceAll(shown(p.path), firstItem, "[0]"):
			// One of the values may be the typical one, which would show nothing.
			for value := range strings.SplitSeq(allowed, ", ") {
				if converted, _ = s.toCAPI(probe{p.path, value}.setIn(typical), ""); len(s.targets(converted)) > 0 {
					break
				}
			}
			notes = append(notes, "one of "+allowed)
		case f.Reason == finding.UnsupportedField:
			return "**Refused:** " + f.Message
		case f.Reason == finding.MissingValue && p.value == false:
			return "**Refused** if " + f.Message
		case f.Reason == machine.UnsafeAdoption:
			notes = append(notes, "**Veto:** "+f.Message)
		case f.Reason == finding.DroppedField:
			notes = append(notes, "**Warning:** "+f.Message)
		case strings.Contains(f.Message, "one value for the whole cluster"):
			return "must be the cluster's"
		}
	}
	return strings.Join(append(s.targets(converted), slices.Compact(notes)...), "; ")
}

// targets lists the places where a converted spec differs from the typical one.
func (s Suite) targets(converted machine.CAPIInstance) []string {
	typical, _ := s.toCAPI(s.Running.Spec.ProviderSpec.Value.Raw, "")
	var places []string
	only := func(in, notIn json.RawMessage) {
		for _, leaf := range leaves(jsondoc.Tree(in), nil) {
			if !leaf.isIn(notIn) && leaf.value != "" && leaf.value != int64(0) {
				places = append(places, "`"+shown(leaf.path)+"`")
			}
		}
	}
	if only(converted.Spec, typical.Spec); len(places) == 0 {
		only(typical.Spec, converted.Spec)
	}
	switch {
	case converted.FailureDomain != typical.FailureDomain:
		places = append(places, "the Machine's `failureDomain`")
	case converted.UserDataSecret != typical.UserDataSecret:
		places = append(places, "the Machine's `bootstrap.dataSecretName`")
	case len(places) == 0 && !bytes.Equal(converted.ClusterSpec, typical.ClusterSpec):
		places = append(places, "held by the "+s.Platform.Traits().Kinds.Cluster.Kind)
	}
	return slices.Compact(places)
}

func leaves(node any, steps []string) []probe {
	var all []probe
	switch node := node.(type) {
	case nil:
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(node)) {
			all = append(all, leaves(node[name], below(steps, name))...)
		}
	case []any:
		for _, item := range node {
			all = append(all, leaves(item, below(steps, firstItem))...)
		}
	default:
		all = []probe{{steps, node}}
	}
	return all
}
