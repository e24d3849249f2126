package manifest

import (
	"bytes"
	"fmt"
	"slices"
)

const (
	// maxFileSize is twice the largest form of 10,000 Machines: indented JSON with managed fields.
	maxFileSize = 256 << 20
	// maxEntries is more than an export of that size holds. Denser text would take far more memory to parse.
	maxEntries = 16_000_000
	// maxObjectSize is the largest request that an API server takes.
	maxObjectSize = 3 << 20
	// maxAliased lets 10,000 Machines share a spec.
	maxAliased = 64 << 20
	maxDepth   = 200
)

var (
	errFileSize   = fmt.Errorf("larger than %d MiB; split it", maxFileSize>>20)
	errEntries    = fmt.Errorf("holds more than %d million keys and values; split it", maxEntries/1_000_000)
	errObjectSize = fmt.Errorf("larger than %d MiB, which no API server takes", maxObjectSize>>20)
	errAliased    = fmt.Errorf("the file's aliases stand for more than %d MiB", maxAliased>>20)
	errTooDeep    = fmt.Errorf("nests more than %d levels deep", maxDepth)
)

// countEntries needs no parser, since every entry of a list or a map comes with one of these marks.
func countEntries(text []byte) (entries int) {
	for _, mark := range []string{",", "[", "{", ": ", ":\n", ":\r", ":\t", "- ", "-\n", "-\r", "? ", "?\n", "?\r"} {
		entries += bytes.Count(text, []byte(mark))
	}
	return entries
}

func nestsDeeper(tree any, levels int) bool {
	switch tree := tree.(type) {
	case map[string]any:
		for _, field := range tree {
			if levels == 0 || nestsDeeper(field, levels-1) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(tree, func(item any) bool { return levels == 0 || nestsDeeper(item, levels-1) })
	}
	return false
}
