package bounded_test

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/internal/topology/bounded"
)

func data() map[string]any {
	return bounded.Data(map[string]any{
		"text": "a b", "n": int64(3), "none": nil, "list": []any{"b", "a", "b"},
		"map": map[string]any{"k": "v", "inner": map[string]any{"x": true}},
	})
}

func render(ctx context.Context, text string, data map[string]any) (string, error) {
	parsed, err := bounded.Parse(text)
	if err != nil {
		return "", err
	}
	out, err := parsed.Render(bounded.NewBudget(ctx), data)
	return string(out), err
}

func expectAsUnbounded(t *testing.T, text string) (succeeded bool) {
	t.Helper()
	var want strings.Builder
	plain, wantErr := template.New("tpl").Funcs(sprig.HermeticTxtFuncMap()).Parse(text)
	if wantErr == nil {
		wantErr = plain.Execute(&want, data())
	}
	given := data()
	got, err := render(t.Context(), text, given)
	if (err == nil) != (wantErr == nil) || err == nil && got != want.String() {
		t.Errorf("%s: got %q, %v; want %q, %v", text, got, err, want.String(), wantErr)
	}
	if !reflect.DeepEqual(given, data()) {
		t.Errorf("%s changed its data to %v", text, given)
	}
	return err == nil
}

func TestBoundsChangeNoOutput(t *testing.T) {
	for _, text := range []string{
		``, ` `, `{{/* nothing */}}`, `{{ .a.b.c }} {{ .none }} {{ mulf .n 1000000 }}`, `{{ eq .missing "x" }}`,
		`{{ range $i, $e := .list }}{{ if eq $i 1 }}{{ continue }}{{ end }}{{ $e }}{{ else }}none{{ end }}`,
		`{{ range 3 }}{{ . }}{{ break }}{{ end }}{{ range .none }}{{ end }}`,
		`{{ define "x" }}<{{ .k }}>{{ end }}{{ range until 500 }}{{ template "x" $.map }}{{ end }}`,
		`{{ define "x" }}{{ end }}a{{ template "x" }}{{ block "y" .n }}{{ . }}{{ end }}`,
		`{{ $_ := set .map "k" 1 }}{{ $_ := unset .map.inner "x" }}{{ .map | toJson }}`,
		`{{ $all := dict }}{{ range until 3 }}{{ $all = mergeOverwrite $all $.map }}{{ end }}{{ $all | toJson }}`,
		`{{ $v := semver "v1.34.1" }}{{ $v.Minor }} {{ $v.Compare (semver "1.2.3") }} {{ semver "2.0.0" | $v.LessThan }}`,
		`{{ printf "%05d %-4s|%*d" 7 "ab" 3 1 }} {{ .text | urlquery }} {{ .text | nindent 4 }}`,
		`{{ $d := dict }}{{ range until 200 }}{{ $_ := set $d (toString .) . }}{{ end }}{{ len $d }}`,
		`{{ repeat 200000 "a" | b64enc | indent 2 | len }}`,
	} {
		if !expectAsUnbounded(t, text) {
			t.Errorf("%s fails", text)
		}
	}
}

func TestEveryStableFunctionBehavesAsWithoutBounds(t *testing.T) {
	argument := rapid.SampledFrom([]string{".text", `"b"`, "2", ".list", ".map", ".n", ".none", ".missing", "nil", `"%v"`, "-1", `(dict "k" 1)`})
	var succeeded int
	for i, function := range append(slices.Sorted(maps.Keys(sprig.HermeticTxtFuncMap())), "print", "printf", "println", "html", "js", "urlquery") {
		if parsed, _ := bounded.Parse("{{ " + function + " }}"); len(parsed.Unstable) > 0 {
			continue
		}
		for seed := range 40 {
			if expectAsUnbounded(t, "{{ "+function+" "+strings.Join(rapid.SliceOfN(argument, 1, 3).Example(i*100+seed), " ")+" }}") {
				succeeded++
			}
		}
	}
	if succeeded < 1000 {
		t.Errorf("only %d calls succeed, so little was compared", succeeded)
	}
}

func TestATemplateThatLoopsOrGrowsIsStopped(t *testing.T) {
	const big = `{{ $big := repeat 500000 "a" }}`
	for _, text := range []string{
		`{{ range 1000000000000 }}{{ end }}`,
		`{{ $l := until 1000 }}{{ range $l }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}{{ end }}`,
		`{{ define "x" }}{{ template "x" }}{{ end }}{{ template "x" }}`,
		`{{ template "tpl" }}`,
		`{{ define "x" }}{{ if lt . 60 }}{{ template "x" add1 . }}{{ template "x" add1 . }}{{ end }}{{ end }}{{ template "x" 0 }}`,
		`{{ range 1000 }}` + strings.Repeat("a", 1000) + `{{ end }}`,
		`{{ repeat 1000000000000 "a" }}`, `{{ indent 1000000000000 "a" }}`, `{{ nindent 1000000000000 "a" }}`,
		`{{ until 1000000000000 }}`, `{{ until -1000000000000 }}`, `{{ seq 1000000000000 }}`, `{{ seq 1 2 1000000000000 }}`,
		`{{ untilStep 0 9223372036854775807 4611686018427387904 }}`,
		`{{ $s := "a" }}{{ range 100 }}{{ $s = print $s $s }}{{ end }}`,
		`{{ $s := "\\" }}{{ range 100 }}{{ $s = js $s }}{{ end }}`,
		`{{ $l := list }}{{ range 100 }}{{ $l = list $l $l }}{{ end }}{{ $l }}`,
		`{{ $l := list }}{{ range 1000 }}{{ $l = list $l }}{{ end }}`,
		`{{ $d := dict }}{{ $_ := set $d "self" $d }}{{ $d }}`,
		big + `{{ $d := dict }}{{ $l := list $d $d $d $d }}{{ $l = list $l $l $l $l }}{{ $_ := set $d "k" $big }}{{ eq $l $l }}`,
		big + `{{ replace "a" $big $big }}`, big + `{{ join $big (until 30000) }}`, big + `{{ wrapWith 1 $big $big }}`,
		big + `{{ regexReplaceAll "a" $big $big }}`, big + `{{ mustRegexFindAll "a*b|a" $big -1 }}`, big + `{{ regexMatch "(a|aa){500}b" $big }}`,
		big + `{{ printf (repeat 10000 "%[1]s") $big }}`, big + `{{ split "" $big }}`,
		`{{ printf "%999999v" (until 30000) }}`, `{{ printf "%*v" 999999 (until 30000) }}`,
		`{{ uniq (until 30000) }}`, `{{ semverCompare (repeat 50000 "1 - 2 ") "1.0.0" }}`,
		`{{ $t := toDate "2006-01-02" "2020-11-11" }}{{ $s := "1" }}{{ range 100 }}{{ $s = $t.Format $s }}{{ end }}`,
		big + `{{ $m := .map }}{{ $i := .map.inner }}{{ $_ := unset . "map" }}{{ range until 9 }}{{ $_ := set $m (toString .) $i }}{{ end }}{{ $_ := set $i "k" $big }}`,
	} {
		if _, err := render(t.Context(), text, data()); !isLimit(err) {
			t.Errorf("%.100s: got %v", text, err)
		}
	}
}

func isLimit(err error) bool {
	_, is := errors.AsType[bounded.LimitError](err)
	return is
}

func TestAMergeCannotRecurseForever(t *testing.T) {
	const text = `{{ $a := dict }}{{ merge (dict "p" $a "q" $a) (dict "p" (dict "x" $a)) (dict "q" $a) | toJson }}`
	if got, err := render(t.Context(), text, nil); err != nil || got != `{"p":{"x":{}},"q":{"x":{}}}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOneBudgetCoversAllRenderings(t *testing.T) {
	parsed, _ := bounded.Parse(`{{ range 100000 }}{{ end }}`)
	budget := bounded.NewBudget(t.Context())
	for i := range 20 {
		if _, err := parsed.Render(budget, nil); i > 0 && isLimit(err) {
			return
		}
	}
	t.Error("the budget never ran out")
}

func TestRenderingEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := render(ctx, "text", nil); !isLimit(err) {
		t.Errorf("got %v", err)
	}
}

func TestAliasesCannotMultiplyTheOutput(t *testing.T) {
	if _, err := bounded.ToJSON([]byte("[&a " + strings.Repeat("x", 100000) + strings.Repeat(", *a", 90) + "]")); !isLimit(err) {
		t.Errorf("got %v", err)
	}
	if got, err := bounded.ToJSON([]byte("[&a no, *a, 1.30]")); err != nil || string(got) != "[false,false,1.3]" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOutputIsReadAsClusterAPIReadsIt(t *testing.T) {
	outputs := rapid.StringMatching(`(false|FALSE|null|Yes|off|NaN|Infinity|e|0x|1_|[a-z]{5})[-./0-9_a-f:# ]{0,4}\n?`)
	for seed := range 5000 {
		text := []byte(outputs.Example(seed))
		got, err := bounded.ToJSON(text)
		if want, wantErr := yaml.YAMLToJSON(text); string(got) != string(want) || (err == nil) != (wantErr == nil) {
			t.Errorf("%q: got %s, %v; want %s, %v", text, got, err, want, wantErr)
		}
	}
}

func TestNoFunctionReachesOutside(t *testing.T) {
	for _, function := range []string{"env", "expandenv", "getHostByName", "now", "toYaml", "_step", "_weigh"} {
		if _, err := bounded.Parse("{{ " + function + " }}"); err == nil || !strings.Contains(err.Error(), function) {
			t.Errorf("%s: got %v", function, err)
		}
	}
}

func TestFactsShowWhatIsReadAndWhatVaries(t *testing.T) {
	for text, want := range map[string]string{
		`{{ .a.b }}{{ with .c }}{{ .no }}{{ . }}{{ $.d }}{{ else }}{{ .e }}{{ end }}`: "a.b c d e",
		`{{ range .a }}{{ .no }}{{ end }}{{ (.b).no }}`:                               "a b",
		`{{ index . "a" }}`:                        "a all",
		`{{ range .a }}{{ toJson $ }}{{ end }}`:    "a all",
		`{{ template "x" . }}`:                     "all",
		`{{ randInt 1 2 }}{{ genCA "a" 1 }}`:       "genCA randInt",
		`{{ keys .a | first }}{{ values .a }}`:     "a a keys values",
		`{{ keys .a | uniq | sortAlpha | first }}`: "a",
		`{{ len (keys .a) }}{{ .a | keys | len }}`: "a a",
	} {
		parsed, err := bounded.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, path := range parsed.Reads {
			got = append(got, strings.Join(path, "."))
		}
		if parsed.ReadsAll {
			got = append(got, "all")
		}
		if got := strings.Join(append(got, parsed.Unstable...), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
