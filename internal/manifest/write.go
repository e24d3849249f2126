package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	yamlv2 "go.yaml.in/yaml/v2"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// Format is a value of -o.
type Format string

// YAML is a stream of block documents, and JSON is one List.
const (
	YAML Format = "yaml"
	JSON Format = "json"
)

// String implements pflag.Value.
func (f *Format) String() string { return string(*f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "yaml|json" }

// Set implements pflag.Value.
func (f *Format) Set(value string) error {
	if *f = Format(value); *f != YAML && *f != JSON {
		return fmt.Errorf("use %s or %s", YAML, JSON)
	}
	return nil
}

// Write prints objects without their status. Keys are sorted, so equal objects give equal bytes.
func Write[T any](out io.Writer, format Format, objects []T) error {
	if format == JSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(struct {
			APIVersion string            `json:"apiVersion"`
			Kind       string            `json:"kind"`
			Items      []json.RawMessage `json:"items"`
		}{"v1", "List", inParallel(objects, func(_ int, object T) json.RawMessage { return asJSON(withoutStatus(object)) })})
	}
	documents := inParallel(objects, func(_ int, object T) []byte { return asYAML(withoutStatus(object)) })
	_, err := out.Write(bytes.Join(documents, []byte("---\n")))
	return err
}

func asJSON(tree map[string]any) []byte { return jsondoc.Printable(jsondoc.Encode(tree)) }

func asYAML(tree map[string]any) []byte {
	text, err := yamlv2.Marshal(tree)
	utilruntime.Must(err) // YAML can say all that JSON can.
	// The library does not quote this key, so it would be read as a merge. JSON is YAML too.
	if bytes.Contains(text, []byte(mergeKey+":")) && bytes.Contains(asJSON(tree), append(jsondoc.Encode(mergeKey), ':')) {
		return append(asJSON(tree), '\n')
	}
	return text
}

func withoutStatus[T any](object T) map[string]any {
	tree := jsondoc.Tree(object)
	delete(tree, "status")
	return tree
}
