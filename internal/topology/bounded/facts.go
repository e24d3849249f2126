package bounded

import (
	"slices"
	"text/template/parse"
)

// Facts are what a template's text shows.
type Facts struct {
	// Reads are the paths that it takes from its data.
	Reads [][]string
	// ReadsAll is set if it hands on its data whole, and so may read anything.
	ReadsAll bool
	// Unstable names the functions that make its output vary.
	Unstable []string

	functions               []string
	mutates, callsTemplates bool
}

func inspect(trees map[string]*parse.Tree) Facts {
	var f Facts
	for _, tree := range trees {
		f.noteFunctions(tree.Root)
	}
	// A defined template sees only what it is handed.
	f.noteReads(trees[name].Root, true)
	slices.Sort(f.functions)
	slices.Sort(f.Unstable)
	f.functions, f.Unstable = slices.Compact(f.functions), slices.Compact(f.Unstable)
	return f
}

func (f *Facts) noteFunctions(root parse.Node) {
	ordered := map[parse.Node]bool{}
	walk(root, func(node parse.Node) {
		switch node := node.(type) {
		case *parse.TemplateNode:
			f.callsTemplates = true
		case *parse.PipeNode:
			markOrdered(node, ordered)
		case *parse.IdentifierNode:
			f.functions, f.mutates = append(f.functions, node.Ident), f.mutates || isMutator(node.Ident)
			if isUnstable(node.Ident) || (node.Ident == "keys" || node.Ident == "values") && !ordered[node] {
				f.Unstable = append(f.Unstable, node.Ident)
			}
		}
	})
}

// markOrdered marks the functions and inner pipelines whose result's order makes no difference.
func markOrdered(pipe *parse.PipeNode, ordered map[parse.Node]bool) {
	harmless := ordered[pipe] && len(pipe.Decl) == 0
	for _, command := range slices.Backward(pipe.Cmds) {
		ordered[command.Args[0]] = harmless
		function := plain(functionOf(command))
		harmless = function == "sortAlpha" || function == "len" || function == "has" || harmless && function == "uniq"
		if len(command.Args) > 1 {
			ordered[command.Args[len(command.Args)-1]] = harmless
		}
	}
}

// noteReads is told whether the dot is still the data itself.
func (f *Facts) noteReads(node parse.Node, atRoot bool) {
	switch node := node.(type) {
	case *parse.DotNode:
		f.ReadsAll = f.ReadsAll || atRoot
	case *parse.FieldNode:
		if atRoot {
			f.Reads = append(f.Reads, node.Ident)
		}
	case *parse.VariableNode:
		if node.Ident[0] == "$" && len(node.Ident) > 1 {
			f.Reads = append(f.Reads, node.Ident[1:])
		}
		f.ReadsAll = f.ReadsAll || node.String() == "$"
	case *parse.CommandNode:
		if slices.Contains([]string{"index", "get", "hasKey"}, functionOf(node)) && len(node.Args) > 2 {
			key, isLiteral := node.Args[2].(*parse.StringNode)
			if from := node.Args[1].String(); isLiteral && (from == "$" || from == "." && atRoot) {
				f.Reads = append(f.Reads, []string{key.Text})
			}
		}
	}
	for i, child := range children(node) {
		movesDot := i == 1 && (node.Type() == parse.NodeRange || node.Type() == parse.NodeWith)
		f.noteReads(child, atRoot && !movesDot)
	}
}

func functionOf(command *parse.CommandNode) string {
	if function, ok := command.Args[0].(*parse.IdentifierNode); ok {
		return function.Ident
	}
	return ""
}

// walk visits each node before those below it.
func walk(node parse.Node, visit func(parse.Node)) {
	visit(node)
	for _, child := range children(node) {
		walk(child, visit)
	}
}

func children(node parse.Node) []parse.Node {
	switch node := node.(type) {
	case *parse.ListNode:
		return node.Nodes
	case *parse.CommandNode:
		return node.Args
	case *parse.ActionNode:
		return []parse.Node{node.Pipe}
	case *parse.ChainNode:
		return []parse.Node{node.Node}
	case *parse.IfNode:
		return branches(node.BranchNode)
	case *parse.RangeNode:
		return branches(node.BranchNode)
	case *parse.WithNode:
		return branches(node.BranchNode)
	case *parse.TemplateNode:
		if node.Pipe != nil {
			return []parse.Node{node.Pipe}
		}
	case *parse.PipeNode:
		commands := make([]parse.Node, len(node.Cmds))
		for i, command := range node.Cmds {
			commands[i] = command
		}
		return commands
	}
	return nil
}

// branches returns the condition, the body, and what follows else.
func branches(node parse.BranchNode) []parse.Node {
	if node.ElseList == nil {
		return []parse.Node{node.Pipe, node.List}
	}
	return []parse.Node{node.Pipe, node.List, node.ElseList}
}
