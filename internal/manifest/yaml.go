package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// yamlDocuments returns each document as JSON. The library refuses duplicate
// keys, and nesting or alias expansion that is out of proportion.
func yamlDocuments(text []byte) func() (json.RawMessage, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	return func() (json.RawMessage, error) {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w", errSyntax, err)
		}
		readAsKubectl(&node, false)
		var value any
		if err := node.Decode(&value); err != nil {
			return nil, errors.New(strings.Join(strings.Fields(err.Error()), " "))
		}
		return json.Marshal(value)
	}
}

var olderBooleans = map[string]string{"y": "true", "yes": "true", "on": "true", "n": "false", "no": "false", "off": "false"}

// readAsKubectl gives plain scalars the meaning that kubectl gives them: yes is true, and keys and dates are text.
func readAsKubectl(node *yaml.Node, isKey bool) {
	switch {
	case node.Kind != yaml.ScalarNode:
		for i, child := range node.Content {
			readAsKubectl(child, node.Kind == yaml.MappingNode && i%2 == 0)
		}
	case node.Style != 0, node.Tag == "!!merge":
	case isKey, node.Tag == "!!timestamp":
		node.Tag = "!!str"
	case len(node.Value) <= len("yes") && olderBooleans[strings.ToLower(node.Value)] != "":
		node.Tag, node.Value = "!!bool", olderBooleans[strings.ToLower(node.Value)]
	}
}
