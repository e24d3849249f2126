package manifest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"runtime"

	yamlv2 "go.yaml.in/yaml/v2"
	"golang.org/x/sync/errgroup"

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
	encoded := make([]json.RawMessage, len(objects))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, object := range objects {
		group.Go(func() (err error) {
			tree := jsondoc.Tree(object)
			delete(tree, "status")
			if format == JSON {
				encoded[i] = jsondoc.Encode(tree)
			} else {
				encoded[i], err = yamlv2.Marshal(tree)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("encode the output: %w", err)
	}
	if format == JSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(struct {
			APIVersion string            `json:"apiVersion"`
			Kind       string            `json:"kind"`
			Items      []json.RawMessage `json:"items"`
		}{"v1", "List", encoded})
	}
	var stream bytes.Buffer
	for i, document := range encoded {
		if i > 0 {
			stream.WriteString("---\n")
		}
		stream.Write(document)
	}
	_, err := stream.WriteTo(out)
	return err
}
