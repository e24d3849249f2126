package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/keelson-operator/keelson/internal/finding"
)

// yamlDocuments decodes each document as kubectl would. It stops at a syntax error.
func yamlDocuments(text []byte) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		// Files that were joined each bring their own byte-order mark.
		decoder := yaml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n"))))
		for b := (builder{anchors: map[*yaml.Node]anchor{}}); ; {
			var document yaml.Node
			if err := decoder.Decode(&document); err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, errors.New("cannot be parsed: "+explainSyntax(err, text)))
				}
				return
			}
			if !yield(b.build(document.Content[0])) {
				return
			}
		}
	}
}

var (
	unknownAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
	plainWords    = strings.NewReplacer(
		"yaml: ", "",
		"found character that cannot start any token", "found a tab, or a value that starts with @, % or ` and has no quotes",
		"found unexpected end of stream", "a quote is not closed, or the file is cut short")
)

func explainSyntax(err error, text []byte) string {
	// The parser would repeat the name, which may be a password that lacks its quotes.
	if name := unknownAnchor.FindStringSubmatch(err.Error()); name != nil {
		return fmt.Sprintf("line %d: a value starts with * but names no anchor; put it in quotes", lineAt(text, bytes.Index(text, []byte("*"+name[1]))))
	}
	cause := plainWords.Replace(err.Error())
	// Text from a web page has these, and no editor shows them.
	if at := bytes.IndexRune(text, '\u00a0'); at >= 0 {
		cause += fmt.Sprintf("; line %d has a no-break space, which YAML does not take for a space", lineAt(text, at))
	}
	return cause
}

// builder turns a file's nodes into decoded JSON. The library's own decoder takes quadratic
// time on a large map, does not bound how long aliases are, and quotes values in its errors.
type builder struct {
	anchors map[*yaml.Node]anchor
	// size is about the bytes that have been built, and aliased the part of them that aliases stand for.
	size, aliased int
}

// anchor is built once, and shared by its aliases.
type anchor struct {
	tree any
	size int
}

func refuse(node *yaml.Node, cause string) error { return fmt.Errorf("line %d: %s", node.Line, cause) }

func (b *builder) build(node *yaml.Node) (tree any, err error) {
	const nodeSize = 16
	before := b.size
	b.size += nodeSize + len(node.Value)
	switch node.Kind {
	case yaml.AliasNode:
		tree, err = b.alias(node)
	case yaml.MappingNode:
		tree, err = b.mapping(node)
	case yaml.SequenceNode:
		tree, err = b.sequence(node)
	default:
		tree, err = scalar(node)
	}
	if node.Anchor != "" && err == nil {
		b.anchors[node] = anchor{tree, b.size - before}
	}
	node.Content = nil // The nodes of a large List take more memory than all else.
	return tree, err
}

func (b *builder) alias(node *yaml.Node) (any, error) {
	target, built := b.anchors[node.Alias]
	if !built {
		return nil, refuse(node, "the alias stands for a value that contains it, or that could not be read")
	}
	if b.size, b.aliased = b.size+target.size, b.aliased+target.size; b.aliased > maxAliased {
		return nil, refuse(node, errAliased.Error())
	}
	return target.tree, nil
}

func (b *builder) sequence(node *yaml.Node) (items []any, err error) {
	items = make([]any, len(node.Content))
	for i, item := range node.Content {
		if items[i], err = b.build(item); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (b *builder) mapping(node *yaml.Node) (map[string]any, error) {
	fields := make(map[string]any, len(node.Content)/2)
	var merge *yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		name, err := b.key(key)
		if err != nil {
			return nil, err
		}
		if _, taken := fields[name]; taken {
			return nil, refuse(key, fmt.Sprintf("duplicate key %q already defined", finding.Shorten(name, 100)))
		}
		if fields[name], err = b.build(node.Content[i+1]); err != nil {
			return nil, err
		}
		if key.Tag == "!!merge" && name == mergeKey {
			merge = key
		}
	}
	if merge != nil && !mergeInto(fields) {
		return nil, refuse(merge, mergeKey+" takes a map, or a list of maps")
	}
	return fields, nil
}

// key is text as it was written, even where a value would be a number.
func (b *builder) key(node *yaml.Node) (string, error) {
	written := node
	if node.Alias != nil {
		written = node.Alias
	}
	if written.Kind != yaml.ScalarNode {
		return "", refuse(node, "a key is a map or a list; fill in any {{ placeholder }}, or put it in quotes")
	}
	if b.size += len(written.Value); node.Alias == nil && node.Anchor == "" {
		return written.Value, nil
	}
	_, err := b.build(node)
	return written.Value, err
}

const mergeKey = "<<"

// mergeInto replaces the merge key with the fields that it brings. A map's own fields win, and then the earliest.
func mergeInto(fields map[string]any) bool {
	sources, isList := fields[mergeKey].([]any)
	if !isList {
		sources = []any{fields[mergeKey]}
	}
	delete(fields, mergeKey)
	for _, source := range sources {
		more, isMap := source.(map[string]any)
		if !isMap {
			return false
		}
		for name, value := range more {
			if _, taken := fields[name]; !taken {
				fields[name] = value
			}
		}
	}
	return true
}

// olderBooleans are those of YAML 1.1, which kubectl follows.
var olderBooleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

func scalar(node *yaml.Node) (value any, err error) {
	if truth, isOlder := olderBooleans[node.Value]; isOlder && (node.Style == 0 || node.Tag == "!!bool") {
		return truth, nil
	}
	if node.Tag == "!!str" || node.Tag == "!!timestamp" {
		return node.Value, nil
	}
	if node.Decode(&value) != nil {
		return nil, refuse(node, "the value does not fit its tag "+node.Tag)
	}
	if number, _ := value.(float64); math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, refuse(node, "JSON has no such number; put it in quotes")
	}
	return value, nil
}
