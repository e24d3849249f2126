package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	strictjson "sigs.k8s.io/json"
)

var jsonStart = regexp.MustCompile(`^[\s\[]*\{\s*"`)

// isJSON leaves to YAML what only looks like JSON: keys without quotes, and documents with --- between them.
func isJSON(text []byte) bool {
	return jsonStart.Match(text) && !bytes.Contains(text, []byte("\n---"))
}

// jsonDocuments decodes values that follow each other, as jq prints them. It stops at a syntax error.
func jsonDocuments(text []byte) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
			var raw json.RawMessage
			if err := decoder.Decode(&raw); err != nil {
				if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
					yield(nil, fmt.Errorf("cannot be parsed as JSON: line %d: %w", lineAt(text, int(syntax.Offset)-1), err))
				} else if !errors.Is(err, io.EOF) {
					yield(nil, errors.New("cannot be parsed as JSON: the file is cut short"))
				}
				return
			}
			var tree any
			duplicates, err := strictjson.UnmarshalStrict(raw, &tree, strictjson.DisallowDuplicateFields)
			if len(duplicates) > 0 {
				err = duplicates[0]
			}
			if !yield(tree, err) {
				return
			}
		}
	}
}
