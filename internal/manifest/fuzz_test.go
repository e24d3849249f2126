package manifest_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// Whatever can be read can be written in either format, drives no terminal, and reads back the same.
func FuzzWhatIsReadSurvivesWriting(f *testing.F) {
	for _, forms := range []map[string]string{savedForms, brokenForms} {
		for _, text := range forms {
			f.Add(text)
		}
	}
	f.Add(head + `texts: ["\e[2J", "\x9b2J", "\x7f", "a\nb\n", " ", "no", "1e3", "0o7", "2024-04-09", "<<", "=", "a\n\ufeffb"]`)
	f.Add(head + `keys: {"<<": {a: b}, "": 1, "1": 2, "a\nb": 3}`)
	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := manifest.Read([]string{manifest.Stdin}, strings.NewReader(text))
		for _, d := range documents {
			want := jsondoc.Lenient[map[string]any](d.JSON)
			delete(want, "status")
			for _, format := range []manifest.Format{manifest.YAML, manifest.JSON} {
				var written strings.Builder
				if err := manifest.Write(&written, format, []json.RawMessage{d.JSON}); err != nil {
					t.Fatal(err)
				}
				if strings.ContainsFunc(written.String(), func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
					t.Errorf("a control character is printed in %q", &written)
				}
				if got, problems := readText(written.String()); !reflect.DeepEqual(jsondoc.Lenient[map[string]any]([]byte(got)), want) {
					t.Errorf("%s\nis written as\n%s\nand read as\n%s%s", d.JSON, &written, got, problems)
				}
			}
		}
	})
}
