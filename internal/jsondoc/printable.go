package jsondoc

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// Printable escapes the characters that an encoder leaves as they are, but that
// a terminal may obey, and a YAML parser rejects or folds. The meaning stays.
func Printable(raw []byte) []byte {
	const lastEscapable = 0xffff
	escaped := make([]byte, 0, len(raw))
	for _, r := range string(raw) {
		if r >= unicode.MaxASCII && r <= lastEscapable && !unicode.IsPrint(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}
