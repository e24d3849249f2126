// Package manifest reads and writes Kubernetes objects as people keep them in files.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// MaxFileSize is about five times an export of 10,000 Machines.
const MaxFileSize = 256 << 20

var extensions = []string{".yaml", ".yml", ".json"}

// Document is one object of the input.
type Document struct {
	metav1.TypeMeta
	Namespace, Name string
	// File is where it came from.
	File string
	JSON json.RawMessage
}

func (d Document) String() string { return fmt.Sprintf("%s: %s/%s", d.File, d.Kind, d.Name) }

// Decode reads a document into its type, and reports what does not fit.
func Decode[T any](d Document, target *T) finding.List {
	var found finding.List
	jsondoc.Decode(d.JSON, target, jsondoc.ExactCase, found.At(""))
	return found
}

// Read returns the objects in files, folders and standard input, with Lists
// opened. What cannot be read gives an error each, beside everything that can.
func Read(paths []string, stdin io.Reader) ([]Document, []error) {
	var r reader
	for _, path := range paths {
		if path == Stdin {
			r.stream("standard input", stdin)
		} else if err := filepath.WalkDir(resolved(path), r.visit(resolved(path))); err != nil {
			r.problems = append(r.problems, err)
		}
	}
	return r.documents, r.problems
}

// resolved lets WalkDir enter a folder that is named through a link.
func resolved(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Clean(path) + string(filepath.Separator)
	}
	return path
}

type reader struct {
	documents []Document
	problems  []error
}

// visit reads a file that was asked for whatever its name, and in a folder those that look like manifests.
func (r *reader) visit(root string) fs.WalkDirFunc {
	return func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && path != root && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			r.problems = append(r.problems, err)
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case hidden, entry.IsDir():
		case path == root, slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
			r.file(path, path != root)
		}
		return nil
	}
}

func (r *reader) file(path string, inFolder bool) {
	file, err := os.Open(path) //nolint:gosec // The user names the files to read.
	if err != nil {
		r.problems = append(r.problems, err)
		return
	}
	defer file.Close()
	documents, problems := len(r.documents), len(r.problems)
	r.stream(path, file)
	// A folder may hold other YAML and JSON, such as Helm values.
	if inFolder && len(r.documents) == documents {
		r.problems = append(r.problems[:problems], slices.DeleteFunc(r.problems[problems:], func(err error) bool { return errors.Is(err, errNoObject) })...)
	}
}

func (r *reader) stream(name string, in io.Reader) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), MaxFileSize+1))
	if len(text) > MaxFileSize {
		err = fmt.Errorf("larger than %d MiB; split it", MaxFileSize>>20)
	}
	if err != nil {
		r.problems = append(r.problems, fmt.Errorf("%s: %w", name, err))
		return
	}
	next := yamlDocuments(text)
	if utilyaml.IsJSONBuffer(text) {
		next = jsonDocuments(text)
	}
	for number := 1; ; number++ {
		raw, err := next()
		if errors.Is(err, io.EOF) {
			return
		}
		if err == nil {
			err = r.add(name, raw, metav1.TypeMeta{})
		}
		if err != nil {
			r.problems = append(r.problems, fmt.Errorf("%s: document %d: %w", name, number, err))
		}
		if errors.Is(err, errSyntax) {
			return
		}
	}
}

var (
	kindName = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)

	errSyntax   = errors.New("cannot be parsed")
	errNoObject = errors.New("not a Kubernetes object, which has apiVersion and kind")
)

// add takes an object or a List. The items of a typed list, as the API server sends it, have no kind of their own.
func (r *reader) add(file string, raw json.RawMessage, implied metav1.TypeMeta) error {
	if string(raw) == "null" {
		return nil
	}
	head := struct {
		metav1.TypeMeta
		Metadata struct{ Namespace, Name string } `json:"metadata"`
		Items    []json.RawMessage                `json:"items"`
	}{TypeMeta: implied}
	_ = json.Unmarshal(raw, &head) // A field of the wrong type is reported, by name, when the object is decoded.
	if head.Kind == "" || head.APIVersion == "" {
		return errNoObject
	}
	if !kindName.MatchString(head.Kind) {
		return fmt.Errorf("%q is not the name of a kind, such as MachineSet", head.Kind)
	}
	itemKind, isList := strings.CutSuffix(head.Kind, "List")
	if !isList {
		r.documents = append(r.documents, Document{head.TypeMeta, head.Metadata.Namespace, head.Metadata.Name, file, raw})
		return nil
	}
	var problems []error
	for i, item := range head.Items {
		if err := r.add(file, item, metav1.TypeMeta{APIVersion: head.APIVersion, Kind: itemKind}); err != nil {
			problems = append(problems, fmt.Errorf("items[%d]: %w", i, err))
		}
	}
	return errors.Join(problems...)
}

func jsonDocuments(text []byte) func() (json.RawMessage, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	return func() (json.RawMessage, error) {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%w as JSON: %w", errSyntax, err)
		}
		return raw, jsondoc.RefuseDuplicates(raw)
	}
}
