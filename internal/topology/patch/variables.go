package patch

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	strictjson "sigs.k8s.io/json"

	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology/bounded"
)

// Value is JSON, both encoded and decoded. It is shared, so it is never changed.
type Value struct {
	Raw  json.RawMessage
	Tree any
}

func valueOf(raw []byte) (Value, error) {
	if len(raw) == 0 {
		raw = []byte("null")
	}
	var tree any
	err := strictjson.UnmarshalCaseSensitivePreserveInts(raw, &tree)
	return Value{raw, tree}, err
}

func treeValue(tree any) Value { return Value{jsondoc.Encode(tree), tree} }

// Source is where a value comes from: a literal, a variable or a template.
type Source struct {
	Place
	bounded.Facts

	literal  Value
	variable []string
	template *bounded.Template
}

// IsTemplate reports whether the value is rendered.
func (s *Source) IsTemplate() bool { return s.template != nil }

// parseVariable splits a.b[1].c into a, b, [1] and c. It returns nil for a malformed path.
func parseVariable(text string) (path []string) {
	for segment := range strings.SplitSeq(text, ".") {
		key, rest, opens := strings.Cut(segment, "[")
		digits, _, closes := strings.Cut(rest, "]")
		index, err := strconv.Atoi(digits)
		if strings.Contains(key, "]") || opens && (!closes || err != nil || index < 0) || key == "" && path == nil {
			return nil
		}
		if path = append(path, key); opens {
			path = append(path, "["+strconv.Itoa(index)+"]")
		}
	}
	return path
}

// Scope is the variables that a patch sees.
type Scope struct {
	budget *bounded.Budget
	// cluster is the scope that this one overrides, and nil in the Cluster's own.
	cluster *Scope
	given   []hooksv1.Variable

	// exact keeps whole numbers, and data is what templates get. Both are decoded on first use.
	exact, data map[string]any
	computed    map[*Source]Value
}

// NewScope returns the scope of a whole Cluster.
func NewScope(budget *bounded.Budget, variables []hooksv1.Variable) *Scope {
	return &Scope{budget: budget, given: variables, computed: map[*Source]Value{}}
}

// With returns the scope of one template, whose variables replace the Cluster's. Only builtin is merged.
func (s *Scope) With(variables []hooksv1.Variable) *Scope {
	return &Scope{budget: s.budget, cluster: s, given: variables}
}

func (s *Scope) decode() error {
	if s.exact != nil {
		return nil
	}
	exact := map[string]any{}
	for _, variable := range s.given {
		value, err := valueOf(variable.Value.Raw)
		if err != nil {
			return fmt.Errorf("decode variable %q: %w", variable.Name, err)
		}
		exact[variable.Name] = value.Tree
	}
	data := bounded.Data(exact)
	if s.cluster != nil {
		if err := s.cluster.decode(); err != nil {
			return err
		}
		exact, data = overlay(s.cluster.exact, exact), overlay(s.cluster.data, data)
	}
	s.exact, s.data = exact, data
	return nil
}

func overlay(cluster, own map[string]any) map[string]any {
	merged := maps.Clone(cluster)
	maps.Copy(merged, own)
	builtin := map[string]any{}
	for _, variables := range []map[string]any{cluster, own} {
		fields, _ := variables[hooksv1.BuiltinsName].(map[string]any)
		maps.Copy(builtin, fields)
	}
	merged[hooksv1.BuiltinsName] = builtin
	return merged
}

// overrides reports whether a path may lead elsewhere than it does in the Cluster's scope.
func (s *Scope) overrides(path []string) bool {
	if path[0] == hooksv1.BuiltinsName {
		return len(path) == 1 || path[1] != "cluster"
	}
	return slices.ContainsFunc(s.given, func(v hooksv1.Variable) bool { return v.Name == path[0] })
}

// value computes what depends on the Cluster alone once, for all its templates.
func (s *Scope) value(source *Source) (Value, error) {
	if source.literal.Raw != nil {
		return source.literal, nil
	}
	if s.cluster == nil || source.ReadsAll || slices.ContainsFunc(source.Reads, s.overrides) {
		return s.compute(source)
	}
	value, known := s.cluster.computed[source]
	if known {
		return value, nil
	}
	value, err := s.cluster.compute(source)
	if err == nil {
		s.cluster.computed[source] = value
	}
	return value, err
}

func (s *Scope) compute(source *Source) (Value, error) {
	if err := s.decode(); err != nil {
		return Value{}, err
	}
	if source.template == nil {
		return s.lookUp(source.variable)
	}
	text, err := source.template.Render(s.budget, s.data)
	if err != nil {
		return Value{}, err
	}
	raw, err := bounded.ToJSON(text)
	if err != nil {
		return Value{}, err
	}
	return valueOf(raw)
}

// UnsetError names a variable that a patch needs and did not get.
type UnsetError string

func (e UnsetError) Error() string { return fmt.Sprintf("variable %q is not set", string(e)) }

func (s *Scope) lookUp(path []string) (Value, error) {
	value, found := s.exact[path[0]]
	if !found {
		return Value{}, UnsetError(path[0])
	}
	for i, segment := range path[1:] {
		key := strings.Trim(segment, "[]")
		_, isList := value.([]any)
		if value, found = child(value, key); !found || key != segment && !isList {
			return Value{}, fmt.Errorf("variable %s has no %s", strings.ReplaceAll(strings.Join(path[:i+1], "."), ".[", "["), segment)
		}
	}
	return treeValue(value), nil
}
