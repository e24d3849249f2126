package patch

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
)

// Change is an operation as it was carried out.
type Change struct {
	*Operation
	// Old is what was at the path, if Existed. An element that is inserted into a list replaces nothing.
	Old     any
	Existed bool
	// InList is set if the path's parent is a list.
	InList bool
	// New is empty for remove, and the added elements for append.
	New Value
}

// MissingError names the part of a path that a template lacks.
type MissingError string

func (e MissingError) Error() string { return "the template has no " + string(e) }

func child(parent any, key string) (any, bool) {
	switch parent := parent.(type) {
	case map[string]any:
		value, found := parent[key]
		return value, found
	case []any:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(parent) {
			return parent[i], true
		}
	}
	return nil, false
}

// prefix returns the first segments of the path, as written.
func (o *Operation) prefix(segments int) string {
	return strings.Join(strings.Split(o.Path, "/")[:segments+1], "/")
}

// carryOut makes the change below node, which is depth segments along the path, and returns what takes node's place.
func (c *Change) carryOut(node any, depth int) (any, error) {
	key := c.Segments[depth]
	fields, isObject := node.(map[string]any)
	list, isList := node.([]any)
	switch last := depth == len(c.Segments)-1; {
	case !isObject && !isList:
		return nil, fmt.Errorf("%s is neither an object nor a list", c.prefix(depth))
	case last && isObject:
		return node, c.changeField(fields, key)
	case last:
		return c.insert(list, key)
	}
	below, _ := child(node, key)
	if below == nil || key == "" {
		return nil, MissingError(c.prefix(depth + 1))
	}
	below, err := c.carryOut(below, depth+1)
	if err != nil {
		return nil, err
	}
	if isObject {
		fields[key] = below
	} else {
		i, _ := strconv.Atoi(key) // child has read it.
		list[i] = below
	}
	return node, nil
}

func (c *Change) changeField(fields map[string]any, key string) error {
	c.Old, c.Existed = fields[key]
	switch {
	case c.Op == topologyv1.OpAppend:
		return c.appendTo(fields, key)
	// Cluster API's JSON patch library finds the empty key in every object that it is to be replaced in.
	case c.Op == topologyv1.OpAdd, c.Op == topologyv1.OpReplace && (c.Existed || key == ""):
		fields[key] = runtime.DeepCopyJSONValue(c.New.Tree)
	case c.Existed:
		delete(fields, key)
	default:
		return MissingError(c.Path)
	}
	return nil
}

func (c *Change) appendTo(fields map[string]any, key string) error {
	// A template that ranges over nothing gives null.
	if c.New.Tree == nil {
		c.New = treeValue([]any{})
	}
	elements, isList := runtime.DeepCopyJSONValue(c.New.Tree).([]any)
	if !isList {
		return errors.New("the value is not a list of elements")
	}
	list, isList := c.Old.([]any)
	if c.Existed = c.Old != nil; c.Existed && !isList {
		return fmt.Errorf("%s is not a list", c.Path)
	}
	if fields[key] = elements; c.Existed {
		fields[key] = append(list, elements...)
	}
	return nil
}

// insert is all that Cluster API admits on a list.
func (c *Change) insert(list []any, key string) (any, error) {
	i, err := strconv.Atoi(key)
	if key == "-" {
		i, err = len(list), nil
	}
	switch parent := len(c.Segments) - 1; {
	case c.Op != topologyv1.OpAdd:
		return nil, fmt.Errorf("%s is a list, whose elements %s cannot address", c.prefix(parent), c.Op)
	case err != nil || i < 0 || i > len(list):
		return nil, fmt.Errorf("%s is a list, so it takes 0 or -, not the key %q", c.prefix(parent), key)
	}
	c.InList = true
	return slices.Insert(list, i, runtime.DeepCopyJSONValue(c.New.Tree)), nil
}

// Encode returns changes as one JSON patch of RFC 6902, which has no append.
func Encode(changes []Change) []byte {
	const usualSize = 128
	out := make([]byte, 0, usualSize*len(changes))
	add := func(op string, path, value []byte) {
		out = append(append(append(append(out, `,{"op":"`...), op...), `","path":`...), path...)
		if value != nil {
			out = append(append(out, `,"value":`...), value...)
		}
		out = append(out, '}')
	}
	for _, c := range changes {
		switch {
		case c.Op != topologyv1.OpAppend:
			add(c.Op, c.encodedPath, c.New.Raw)
		case !c.Existed:
			add(topologyv1.OpAdd, c.encodedPath, c.New.Raw)
		default:
			for _, element := range c.New.Tree.([]any) {
				add(topologyv1.OpAdd, c.encodedEnd, treeValue(element).Raw)
			}
		}
	}
	if len(out) == 0 {
		return []byte("[]")
	}
	out[0] = '['
	return append(out, ']')
}
