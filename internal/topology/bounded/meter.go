package bounded

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"text/template"
	"text/template/parse"
)

// meter counts one rendering. Its methods run inside template functions, where
// text/template turns a panic into the rendering's error.
type meter struct {
	budget *Budget
	work   float64
	depth  int
	// containers are all that a change in place could grow, since it grows whatever holds the changed dictionary too.
	// They are kept only for a template that makes such changes.
	containers []any
	tracked    map[container]bool
}

type container struct {
	address uintptr
	length  int
}

// track remembers a list or a dictionary, and if deep is set the dictionaries within a dictionary.
func (m *meter) track(value any, deep bool) {
	var key container
	switch held := reflect.ValueOf(value); held.Kind() {
	case reflect.Slice:
		key = container{held.Pointer(), held.Len()}
	case reflect.Map:
		key.address = held.Pointer()
	default:
		return
	}
	if !m.tracked[key] {
		m.tracked[key], m.containers = true, append(m.containers, value)
	}
	if dictionary, ok := value.(map[string]any); ok && deep {
		for _, name := range slices.Sorted(maps.Keys(dictionary)) {
			m.track(dictionary[name], deep)
		}
	}
}

func (m *meter) spend(work float64) {
	if m.work += work; m.work > maxRenderWork {
		panic(errRenderWork)
	}
	if err := m.budget.spend(work); err != nil {
		panic(err)
	}
}

func (m *meter) weigh(values ...any) (total int) {
	for _, value := range values {
		size := sizeOf(value)
		if size > maxValue {
			panic(errValue)
		}
		m.spend(float64(size))
		total += size
	}
	return total
}

// bind returns the named functions, metered, and those that instrument inserts.
func (m *meter) bind(names []string) template.FuncMap {
	bound := template.FuncMap{
		"_step": func(nodes, deeper int) string {
			if m.depth += deeper; m.depth > maxDepth {
				panic(errDepth)
			}
			m.spend(float64(nodes * stepCost))
			return ""
		},
		"_weigh": func(value any) any {
			m.weigh(value)
			return value
		},
	}
	for _, name := range names {
		if function := functions()[name]; function != nil {
			bound[name] = m.metered(name, reflect.ValueOf(function))
		}
	}
	return bound
}

// metered keeps a function's type, and so how its arguments are converted.
func (m *meter) metered(name string, function reflect.Value) any {
	invoke, estimate, mutates, merges := function.Call, costOf(name), isMutator(name), isMerge(name)
	if function.Type().IsVariadic() {
		invoke = function.CallSlice
	}
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		var size int
		for _, arg := range args {
			size += m.weigh(arg.Interface())
		}
		if estimate != nil {
			m.spend(max(0, estimate(args, float64(size))))
		}
		if merges {
			separate(args[0].Interface().(map[string]any), args[1].Interface().([]map[string]any))
		}
		results := invoke(args)
		result := results[0].Interface()
		m.weigh(result)
		if m.tracked != nil {
			m.track(result, merges)
		}
		if mutates {
			m.weigh(m.containers...)
		}
		return results
	}).Interface()
}

// instrument makes every loop body and every called template report to the meter.
func instrument(tree *parse.Tree, countDepth bool) {
	walk(tree.Root, func(node parse.Node) {
		switch node := node.(type) {
		case *parse.RangeNode:
			node.List.Nodes = append([]parse.Node{step(countNodes(node.List), 0)}, node.List.Nodes...)
		case *parse.PipeNode:
			weighMethodResults(node)
		}
	})
	if countDepth {
		tree.Root.Nodes = append([]parse.Node{step(countNodes(tree.Root), 1)}, append(tree.Root.Nodes, step(0, -1))...)
	}
}

// weighMethodResults covers the methods of dates and versions, which no function map holds.
func weighMethodResults(pipe *parse.PipeNode) {
	var commands []*parse.CommandNode
	for i, command := range pipe.Cmds {
		commands = append(commands, command)
		if functionOf(command) == "" && (i > 0 || len(command.Args) > 1) {
			commands = append(commands, action("_weigh").Pipe.Cmds[0])
		}
	}
	pipe.Cmds = commands
}

func countNodes(list *parse.ListNode) (nodes int) {
	walk(list, func(node parse.Node) {
		if node.Type() == parse.NodeCommand || node.Type() == parse.NodeList {
			nodes++
		}
	})
	return nodes
}

func step(nodes, deeper int) parse.Node { return action(fmt.Sprintf("_step %d %d", nodes, deeper)) }

func action(text string) *parse.ActionNode {
	trees, _ := parseTrees("{{" + text + "}}") // The text is this file's own.
	return trees[name].Root.Nodes[0].(*parse.ActionNode)
}
