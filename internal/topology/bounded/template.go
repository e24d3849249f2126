// Package bounded renders Go templates as Cluster API does, but parses each
// once, and stops one that loops or grows.
package bounded

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"text/template"
	"text/template/parse"
)

// name is Cluster API's, since a template can call itself by it.
const name = "tpl"

// Template is parsed, and safe for concurrent use.
type Template struct {
	Facts
	// instances each have functions that are bound to a meter of their own. They share the parse trees.
	instances sync.Pool
}

type instance struct {
	template *template.Template
	meter    meter
}

// Parse accepts the functions that Cluster API offers, none of which reads a variable of the environment or reaches the network.
func Parse(text string) (*Template, error) {
	trees, err := parseTrees(text)
	if err != nil {
		return nil, err
	}
	t := &Template{Facts: inspect(trees)}
	for _, function := range t.functions {
		if _, known := functions()[function]; !known {
			return nil, fmt.Errorf("function %q is not defined", function)
		}
	}
	for _, tree := range trees {
		instrument(tree, t.callsTemplates)
	}
	t.instances.New = func() any {
		i := &instance{}
		i.template = template.New(name).Funcs(i.meter.bind(t.functions))
		for defined, tree := range trees {
			template.Must(i.template.AddParseTree(defined, tree))
		}
		return i
	}
	return t, nil
}

func parseTrees(text string) (map[string]*parse.Tree, error) {
	trees, root := map[string]*parse.Tree{}, parse.New(name)
	root.Mode = parse.SkipFuncCheck
	_, err := root.Parse(text, "", "", trees)
	return trees, err
}

// Render returns the template's text. It leaves data as it was.
func (t *Template) Render(budget *Budget, data map[string]any) ([]byte, error) {
	if err := budget.spend(stepCost); err != nil {
		return nil, err
	}
	i, _ := t.instances.Get().(*instance)
	defer func() {
		i.meter = meter{}
		t.instances.Put(i)
	}()
	i.meter.budget = budget
	if t.mutates {
		data = Data(data)
		i.meter.tracked = map[container]bool{}
		i.meter.track(data, false)
	}
	var out output
	err := i.template.Execute(&out, data)
	if limit, exceeded := errors.AsType[LimitError](err); exceeded {
		return nil, limit
	}
	if err != nil {
		return nil, err
	}
	return out.text.Bytes(), budget.spend(float64(out.text.Len() * nodeSize))
}

type output struct{ text bytes.Buffer }

func (o *output) Write(text []byte) (int, error) {
	if o.text.Len()+len(text) > maxOutput {
		return 0, errOutput
	}
	return o.text.Write(text)
}

// Data copies decoded JSON into what a template is given, where every number is a float64.
func Data(fields map[string]any) map[string]any {
	copied := make(map[string]any, len(fields))
	for key, value := range fields {
		copied[key] = withFloats(value)
	}
	return copied
}

func withFloats(value any) any {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case map[string]any:
		return Data(value)
	case []any:
		copied := make([]any, len(value))
		for i, element := range value {
			copied[i] = withFloats(element)
		}
		return copied
	}
	return value
}
