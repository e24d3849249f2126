package jsondoc

import "strings"

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// SplitPointer returns the keys of a JSON pointer. It splits first, so that a slash in a key stays text.
func SplitPointer(pointer string) []string {
	keys := strings.Split(strings.TrimPrefix(pointer, "/"), "/")
	for i := range keys {
		keys[i] = pointerEscapes.Replace(keys[i])
	}
	return keys
}
