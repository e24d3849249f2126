package bounded

import (
	"bytes"
	"fmt"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// ToJSON reads a template's output as YAML 1.1, as Cluster API does.
func ToJSON(text []byte) ([]byte, error) {
	if word := bytes.TrimSuffix(text, []byte("\n")); isName(word) {
		return slices.Concat([]byte(`"`), word, []byte(`"`)), nil
	}
	raw, err := toJSON(text)
	if err != nil {
		return nil, fmt.Errorf("read the template's output: %w", err)
	}
	return raw, nil
}

// isName spares the parser the commonest output. It starts with a letter, so it is no number, and is too long for a keyword.
func isName(text []byte) bool {
	isLetter := func(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
	return len(text) > len("false") && isLetter(text[0]) && !slices.ContainsFunc(text, func(c byte) bool {
		return !isLetter(c) && (c < '-' || c > '9') && c != '_'
	})
}

func toJSON(text []byte) ([]byte, error) {
	// The decoder bounds how many aliases it expands, but not how long they are.
	if bytes.Contains(text, []byte("&")) && bytes.Contains(text, []byte("*")) {
		var document yamlv3.Node
		if err := yamlv3.Unmarshal(text, &document); err != nil {
			return nil, err
		}
		if addExpandedSize(0, &document, 0) > maxValue {
			return nil, errValue
		}
	}
	return yaml.YAMLToJSON(text)
}

func addExpandedSize(size int, node *yamlv3.Node, depth int) int {
	if size += nodeSize + len(node.Value); size > maxValue || depth > maxDepth {
		return maxValue + 1
	}
	if node.Alias != nil {
		return addExpandedSize(size, node.Alias, depth+1)
	}
	for _, child := range node.Content {
		size = addExpandedSize(size, child, depth+1)
	}
	return size
}
