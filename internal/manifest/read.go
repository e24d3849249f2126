// Package manifest reads and writes Kubernetes objects as people keep them in files.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

var extensions = []string{".yaml", ".yml", ".json"}

// Read returns the objects in files, folders and standard input, with Lists
// opened. What cannot be read gives an error each, beside everything that can.
func Read(paths []string, stdin io.Reader) ([]Document, []error) {
	var all contents
	for _, path := range paths {
		if path == Stdin {
			all.join(readStream("standard input", stdin))
		} else if info, err := os.Stat(path); err == nil && info.IsDir() {
			all.join(readFolder(path))
		} else {
			all.join(readFile(path))
		}
	}
	return all.documents, all.problems
}

// contents is what some of the input holds.
type contents struct {
	documents []Document
	problems  []error
}

func (c *contents) join(parts ...contents) {
	for _, part := range parts {
		c.documents, c.problems = append(c.documents, part.documents...), append(c.problems, part.problems...)
	}
}

func failed(err error) contents { return contents{problems: []error{err}} }

func readFolder(folder string) (all contents) {
	// The separator lets WalkDir enter a folder that is named through a link.
	root := filepath.Clean(folder) + string(filepath.Separator)
	var paths []string
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error { // It fails only if this function does.
		switch {
		case err != nil:
			all.join(failed(err))
		case path != root && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return filepath.SkipDir
			}
		case !entry.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
			paths = append(paths, path)
		}
		return nil
	})
	all.join(inParallel(paths, func(_ int, path string) contents {
		file := readFile(path)
		// A folder may hold other YAML and JSON, such as Helm values.
		if len(file.documents) == 0 {
			file.problems = slices.DeleteFunc(file.problems, func(err error) bool { return errors.Is(err, errNoObject) })
		}
		return file
	})...)
	return all
}

func readFile(path string) contents {
	file, err := os.Open(path) //nolint:gosec // The user names the files to read.
	if err != nil {
		return failed(err)
	}
	defer file.Close()
	return readStream(path, file)
}

func readStream(name string, in io.Reader) (all contents) {
	text, err := readText(in)
	if err != nil {
		return failed(fmt.Errorf("%s: %w", name, err))
	}
	documents := yamlDocuments
	if isJSON(text) {
		documents = jsonDocuments
	}
	var number int
	for tree, err := range documents(text) {
		number++
		at := place{name, fmt.Sprint("document ", number)}
		switch {
		case err != nil:
			all.join(at.failed(err))
		case nestsDeeper(tree, maxDepth):
			all.join(at.failed(errTooDeep))
		default:
			all.join(at.objects(tree, nil))
		}
	}
	return all
}
