package standin

import (
	"bytes"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// EditJSON changes the part of a document that T describes and keeps the rest.
// If nothing changes it returns raw itself.
func EditJSON[T any](raw json.RawMessage, change func(*T)) json.RawMessage {
	value := jsondoc.Lenient[T](raw)
	before := jsondoc.Encode(value)
	change(&value)
	after := jsondoc.Encode(value)
	if bytes.Equal(before, after) {
		return raw
	}
	if !bytes.HasPrefix(raw, []byte("{")) {
		return after
	}
	return must(jsonpatch.MergePatch(raw, must(jsonpatch.CreateMergePatch(before, after))))
}

func must(raw []byte, err error) []byte {
	if err != nil {
		panic(fmt.Errorf("merge two JSON objects: %w", err))
	}
	return raw
}
