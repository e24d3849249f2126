package manifest

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errEncoding = errors.New("is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8")

// readText returns UTF-8 that is small enough to parse.
func readText(in io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxFileSize:
		return nil, errFileSize
	case !utf8.Valid(text), bytes.IndexByte(text, 0) >= 0:
		return nil, errEncoding
	case countEntries(text) > maxEntries:
		return nil, errEntries
	}
	return text, nil
}

// lineAt returns the number of the line that holds a byte.
func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}
