package manifest_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/keelson-operator/keelson/internal/manifest"
)

const (
	head      = "apiVersion: v1\nkind: Thing\nmetadata:\n  name: a\n"
	plain     = head + "spec:\n  count: 3\n  ready: true\n  text: naïve\n"
	canonical = `{"apiVersion":"v1","kind":"Thing","metadata":{"name":"a"},"spec":{"count":3,"ready":true,"text":"naïve"}}`
)

// read returns the objects as JSON and the problems, each on a line.
func read(in io.Reader, paths ...string) (objects, problems string) {
	documents, errs := manifest.Read(paths, in)
	var lines []string
	for _, d := range documents {
		lines = append(lines, string(d.JSON))
	}
	for _, err := range errs {
		problems += err.Error() + "\n"
	}
	return strings.Join(lines, "\n"), problems
}

func readText(text string) (objects, problems string) {
	return read(strings.NewReader(text), manifest.Stdin)
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	wide, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return wide
}

var savedForms = map[string]string{
	"plain YAML":                plain,
	"CRLF":                      strings.ReplaceAll(plain, "\n", "\r\n"),
	"a byte-order mark":         "\ufeff" + plain,
	"joined files with marks":   "\ufeff# first\n---\n\ufeff" + plain,
	"a PowerShell redirect":     utf16(unicode.LittleEndian, unicode.UseBOM, strings.ReplaceAll(plain, "\n", "\r\n")),
	"big-endian JSON":           utf16(unicode.BigEndian, unicode.UseBOM, canonical),
	"comments and empty parts":  "# notes\n---\n---\n" + plain + "  # more\n...\n---\nnull\n",
	"anchors and a merge":       head + "spec:\n  <<: [&first {count: 3, text: x}, {count: 4}, *first]\n  ready: yes\n  text: naïve\n",
	"managed fields":            strings.Replace(plain, "  name: a", "  name: a\n  managedFields: [{manager: m}]", 1),
	"JSON in another order":     `{"spec": {"text": "na\u00efve", "ready": true, "count": 3.0},` + "\n\t" + `"metadata": {"name": "a"}, "kind": "Thing", "apiVersion": "v1"}`,
	"JSON between markers":      canonical + "\n---\n",
	"JSON after a comment":      "# notes\n" + canonical,
	"flow style":                strings.NewReplacer(`"`, "", ":", ": ").Replace(canonical),
	"a List":                    `{"apiVersion": "v1", "kind": "List", "items": [` + canonical + `]}`,
	"a List in a List":          "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: List, items: [" + canonical + "]}]}",
	"a typed list":              "{apiVersion: v1, kind: ThingList, items: [{metadata: {name: a}, spec: {count: 3, ready: true, text: naïve}}]}",
	"the items alone":           "[" + canonical + "]",
	"JSON values after another": `{"apiVersion": "v1", "kind": "List", "items": null}` + canonical,
}

func TestEverySavedFormGivesTheSameBytes(t *testing.T) {
	for name, text := range savedForms {
		if objects, problems := readText(text); objects != canonical || problems != "" {
			t.Errorf("%s gives %s\n%s", name, objects, problems)
		}
	}
}

func TestScalarsMeanWhatTheyDoToKubectl(t *testing.T) {
	for written, want := range map[string]string{
		"off": "false", "Y": "true", `"no"`: `"no"`, "yEs": `"yEs"`, "0644": "420", "1e3": "1000", "~": "null", "!!str 1": `"1"`,
		"2024-04-09": `"2024-04-09"`, "9007199254740993": "9007199254740993", "{80: a, on: b}": `{"80":"a","on":"b"}`, `{"<<": 1}`: `{"\u003c\u003c":1}`,
	} {
		if objects, problems := readText(head + "v: " + written); !strings.HasSuffix(objects, `"v":`+want+"}") {
			t.Errorf("%s gives %s%s, want %s", written, objects, problems, want)
		}
	}
}

func TestAKindThatOnlyEndsInListIsAnObject(t *testing.T) {
	if objects, _ := readText("{apiVersion: v1, kind: AllowList}"); objects != `{"apiVersion":"v1","kind":"AllowList"}` {
		t.Error(objects)
	}
}

var brokenForms = map[string]string{
	`line 13: duplicate key "kind"`:               head + "kind: Other",
	"cannot be parsed: line 10: found a tab":      "spec:\n\tcount: 1",
	"cannot be parsed: line 13: a quote is not":   head + `text: "cut sho`,
	"lacks apiVersion or kind":                    "apiVersion: v1\nitems:\n- kind: Thing",
	"not a Kubernetes object":                     "just: text",
	"items[1]: not a Kubernetes object":           "{apiVersion: v1, kind: List, items: [null, 7]}",
	"items must be a list":                        "{apiVersion: v1, kind: List, items: {a: b}}",
	`"thing" is not the name of a kind`:           "{apiVersion: v1, kind: thing}",
	`"a/b/v1" is not an apiVersion`:               "{apiVersion: a/b/v1, kind: Thing}",
	"line 13: a key is a map or a list; fill in":  head + "count: {{ .Values.count }}",
	"line 13: JSON has no such number":            head + "count: .inf",
	"line 13: << takes a map":                     head + "<<: text",
	"line 13: the alias stands for a value that":  head + "a: &a [*a]",
	"line 13: the value does not fit its tag":     head + "pin: !!int hunter2",
	"cannot be parsed: line 13: a value starts w": head + "pin: *hunter2",
}

func TestABrokenDocumentIsNamedWithItsCauseAndTheOneBeforeIsKept(t *testing.T) {
	before := strings.Replace(plain, "  ready: true\n", "", 1) + "---\n"
	for cause, text := range brokenForms {
		objects, problems := readText(before + text)
		if !strings.HasPrefix(problems, "standard input: document 2: "+cause) || strings.Contains(problems, "hunter2") || !strings.HasSuffix(objects, `"naïve"}}`) {
			t.Errorf("want %q, got %s%s", cause, problems, objects)
		}
	}
}

func TestBrokenJSONAndEncodingsAreNamed(t *testing.T) {
	for text, cause := range map[string]string{
		`{"spec": {"a": 1, "a": 2}}`:                           `document 1: duplicate field "spec.a"`,
		canonical + "\n{\"count\":\n${COUNT}}":                 "document 2: cannot be parsed as JSON: line 3: invalid character '$'",
		canonical[:40]:                                         "document 1: cannot be parsed as JSON: the file is cut short",
		strings.Replace(canonical, "ï", "\xef", 1):             "save it as UTF-8",
		utf16(unicode.LittleEndian, unicode.IgnoreBOM, "a: b"): "save it as UTF-8",
	} {
		if _, problems := readText(text); !strings.Contains(problems, cause) {
			t.Errorf("want %q, got %s", cause, problems)
		}
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	doubling := "a0: &a0 [x, x]\n"
	for i := range 60 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, c := range []struct{ text, cause string }{
		{doubling, "aliases stand for more than 64 MiB"},
		{"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 100) + "]", "aliases stand for more than 64 MiB"},
		{"a: " + strings.Repeat("[", 201) + strings.Repeat("]", 201), "nests more than 200 levels"},
		{"a: " + strings.Repeat("x", 3<<20), "larger than 3 MiB"},
		{"a: [" + strings.Repeat(",", 16_000_000), "more than 16 million"},
	} {
		if objects, problems := readText(head + c.text); objects != "" || !strings.Contains(problems, c.cause) {
			t.Errorf("want %q, got %s", c.cause, problems)
		}
	}
}

type endless struct{}

func (endless) Read(into []byte) (int, error) { return len(into), nil }

func TestEndlessInputIsRefused(t *testing.T) {
	if _, problems := read(endless{}, manifest.Stdin); !strings.Contains(problems, "larger than 256 MiB") {
		t.Error(problems)
	}
}

func TestTenThousandObjectsMayShareAnAnchor(t *testing.T) {
	item := "- {metadata: {name: a}, spec: *spec}\n"
	documents, problems := manifest.Read([]string{manifest.Stdin}, strings.NewReader(
		"apiVersion: v1\nkind: ThingList\nshared: &spec ["+strings.Repeat("some-value, ", 100)+"]\nitems:\n"+strings.Repeat(item, 10_000)))
	if len(documents) != 10_000 || len(problems) > 0 {
		t.Error(len(documents), problems)
	}
}

func TestAFolderPassesOverOtherFilesButNotBrokenManifests(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"below/thing.YML": plain, "cut.yaml": "apiVersion: v1\nitems:\n- kind: Thing",
		"Chart.yaml": "apiVersion: v2\nname: chart", "kustomization.yaml": "kind: Kustomization", "play.yaml": "- hosts: all", "data.json": "[1, 2]",
		"notes.txt": "\t:", ".swap.yaml": "\t:", ".git/config.yaml": "\t:",
	} {
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	objects, problems := read(nil, folder)
	if lines := slices.Collect(strings.Lines(problems)); objects != canonical || len(lines) != 1 || !strings.Contains(problems, "cut.yaml: document 1: lacks") {
		t.Error(objects, problems)
	}
}
