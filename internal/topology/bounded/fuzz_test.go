package bounded_test

import (
	"bytes"
	"errors"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/internal/topology/bounded"
)

func FuzzATemplateIsStoppedOrRendersAsWithoutBounds(f *testing.F) {
	for _, text := range []string{
		`{{ range $i, $e := .list }}- {{ $e | quote }}{{ else }}none{{ end }}`, `{{ define "x" }}{{ template "x" . }}{{ end }}{{ template "x" }}`,
		`{{ $_ := set .map "k" .map }}{{ .map }}`, `{{ printf "%*d" 3 1 | repeat 2 | indent 1 }}`, `{{ range until 9 }}{{ . | add1 }}{{ end }}`,
		`{{ with semver "1.2.3" }}{{ .Minor }}{{ end }}`, `{{ merge (dict) .map | toJson }}`, `[&a x, *a]`, `m6i.large`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := bounded.Parse(text); err != nil || len(parsed.Unstable) > 0 {
			return
		}
		out, err := render(t.Context(), text, data())
		if _, stopped := errors.AsType[bounded.LimitError](err); stopped || !expectAsUnbounded(t, text) {
			return
		}
		if got, err := bounded.ToJSON([]byte(out)); err == nil {
			if want, _ := yaml.YAMLToJSON([]byte(out)); !bytes.Equal(got, want) {
				t.Errorf("%q is read as %s, want %s", out, got, want)
			}
		}
	})
}
