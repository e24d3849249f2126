// Package lean makes a kind with thousands of objects cheaper to read and to keep.
package lean

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/client-go/rest"
)

// Config returns a copy whose JSON responses come without managed fields. Those are
// half of a Machine, and client-go scans each byte of a watch event seven times.
func Config(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return stripper{next} })
	return config
}

type stripper struct{ next http.RoundTripper }

func (s stripper) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if err == nil && strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		response.Body, response.ContentLength = &stripped{Closer: response.Body, lines: bufio.NewReader(response.Body)}, -1
	}
	return response, err
}

// stripped works line by line, since the API server puts each document or watch event on one.
type stripped struct {
	io.Closer
	lines *bufio.Reader
	ready bytes.Buffer
	err   error
}

func (s *stripped) Read(into []byte) (int, error) {
	if s.ready.Len() == 0 && s.err == nil {
		var line string
		line, s.err = s.lines.ReadString('\n')
		strip(line, &s.ready)
	}
	if s.ready.Len() == 0 {
		return 0, s.err
	}
	return s.ready.Read(into)
}

// strip writes an object, a list or a watch event with null for the managed fields.
func strip(document string, to *bytes.Buffer) {
	written := 0
	cut := func(_, object gjson.Result) bool {
		if fields := object.Get("metadata.managedFields"); fields.IsArray() && fields.Index > written {
			to.WriteString(document[written:fields.Index])
			to.WriteString("null")
			written = fields.Index + len(fields.Raw)
		}
		return true
	}
	// An indented response has only parts of documents on its lines.
	if whole := gjson.Parse(document); strings.HasPrefix(document, "{") {
		whole.ForEach(func(key, value gjson.Result) bool {
			switch key.Str {
			case "object":
				cut(key, value)
			case "items":
				value.ForEach(cut)
			case "metadata":
				cut(key, whole)
			default:
				return true
			}
			return written == 0
		})
	}
	to.WriteString(document[written:])
}
