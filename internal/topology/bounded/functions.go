package bounded

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// functions holds all that a template may call. Those of text/template that build
// text are repeated, so that they can be metered; the others are nil.
var functions = sync.OnceValue(func() template.FuncMap {
	all := template.FuncMap{
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	}
	for _, name := range []string{"and", "or", "not", "call", "index", "len", "eq", "ne", "lt", "le", "gt", "ge"} {
		all[name] = nil
	}
	maps.Copy(all, sprig.HermeticTxtFuncMap())
	return all
})

// plain returns the function of which name may be the "must" form.
func plain(name string) string {
	if rest, isMust := strings.CutPrefix(name, "must"); isMust && rest != "" {
		return strings.ToLower(rest[:1]) + rest[1:]
	}
	return name
}

func isMerge(name string) bool { return strings.HasPrefix(plain(name), "merge") }

func isMutator(name string) bool { return name == "set" || name == "unset" || isMerge(name) }

// isUnstable reports whether a function's result depends on chance, the clock or the time zone.
func isUnstable(name string) bool {
	return strings.HasPrefix(name, "gen") || slices.Contains([]string{"randInt", "shuffle", "ago", "bcrypt", "htpasswd", "encryptAES", "toDate"}, plain(name))
}

// cost bounds a call's work and result before it is made. size is that of all its arguments.
type cost func(args []reflect.Value, size float64) float64

// costOf returns nil for a function whose work and result are in proportion to its arguments.
func costOf(name string) cost {
	switch name = plain(name); {
	case strings.HasPrefix(name, "gen"), name == "bcrypt", name == "htpasswd", name == "derivePassword":
		return func(args []reflect.Value, size float64) float64 { return maxRenderWork/4 + quadraticCost(args, size) }
	case name == "buildCustomCert", name == "semverCompare":
		return quadraticCost
	case name == "regexMatch", name == "regexFind":
		return func(args []reflect.Value, _ float64) float64 { return searchCost(args) }
	case name == "regexFindAll", name == "regexSplit", strings.HasPrefix(name, "regexReplaceAll"):
		// Each match may scan the rest of the text, and be replaced.
		return func(args []reflect.Value, size float64) float64 {
			return searchCost(args)*(1+length(args[1])/64) + length(args[1])*(size-length(args[1])-length(args[0]))
		}
	}
	return costs[name]
}

var costs = map[string]cost{
	"repeat":  func(args []reflect.Value, _ float64) float64 { return number(args[0]) * length(args[1]) },
	"indent":  indentCost,
	"nindent": indentCost,
	"until":   func(args []reflect.Value, _ float64) float64 { return countingCost(0, number(args[0]), 1) },
	"untilStep": func(args []reflect.Value, _ float64) float64 {
		return countingCost(number(args[0]), number(args[1]), number(args[2]))
	},
	"seq":    seqCost,
	"printf": printfCost,
	"replace": func(args []reflect.Value, _ float64) float64 {
		return occurrences(args[2], args[0].String()) * length(args[1])
	},
	"wrapWith":  func(args []reflect.Value, _ float64) float64 { return length(args[2]) * length(args[1]) },
	"join":      func(args []reflect.Value, _ float64) float64 { return length(args[0]) * length(args[1]) },
	"split":     splitCost,
	"splitn":    splitCost,
	"splitList": splitCost,
	"trimAll":   trimCost,
	"trimall":   trimCost,
	"uniq":      func(args []reflect.Value, size float64) float64 { return length(args[0]) * size / 2 },
	"without":   func(args []reflect.Value, size float64) float64 { return length(args[1]) * size },
}

func number(arg reflect.Value) float64 { return float64(arg.Int()) }

func length(arg reflect.Value) float64 {
	if arg = reflect.ValueOf(arg.Interface()); arg.Kind() == reflect.String || arg.Kind() == reflect.Slice {
		return float64(arg.Len())
	}
	return 1
}

func occurrences(text reflect.Value, part string) float64 {
	return float64(strings.Count(text.String(), part))
}

func indentCost(args []reflect.Value, _ float64) float64 {
	return number(args[0]) * (1 + occurrences(args[1], "\n"))
}

func splitCost(args []reflect.Value, _ float64) float64 {
	return occurrences(args[len(args)-1], args[0].String()) * stepCost
}

func quadraticCost(_ []reflect.Value, size float64) float64 { return size * size / 8 }

func trimCost(args []reflect.Value, _ float64) float64 { return length(args[0]) * length(args[1]) }

func countingCost(from, to, step float64) float64 {
	// Near the end of int's range sprig's counter wraps around, and never arrives.
	if max(math.Abs(from), math.Abs(to), math.Abs(step)) > 1<<53 {
		return math.Inf(1)
	}
	return math.Abs(to-from) / max(1, math.Abs(step)) * stepCost
}

func seqCost(args []reflect.Value, _ float64) float64 {
	switch given := args[0]; given.Len() {
	case 1:
		return countingCost(1, number(given.Index(0)), 1)
	case 2:
		return countingCost(number(given.Index(0)), number(given.Index(1)), 1)
	case 3:
		return countingCost(number(given.Index(0)), number(given.Index(2)), number(given.Index(1)))
	default:
		return 0
	}
}

var verbNumbers = sync.OnceValues(func() (verbs, digits *regexp.Regexp) {
	return regexp.MustCompile(`%[-+# .*\[\]0-9]+`), regexp.MustCompile(`[0-9]+`)
})

// printfCost allows for each verb to print every argument, with each element padded to the greatest width.
func printfCost(args []reflect.Value, size float64) float64 {
	verbs, digits := verbNumbers()
	modifiers := strings.Join(verbs.FindAllString(args[0].String(), -1), "")
	var width float64
	for _, text := range digits.FindAllString(modifiers, -1) {
		given, _ := strconv.ParseFloat(text, 64) // Too many digits give infinity.
		width = max(width, given)
	}
	for _, arg := range args[1].Seq2() {
		if arg = arg.Elem(); arg.CanInt() && strings.Contains(modifiers, "*") {
			width = max(width, math.Abs(number(arg)))
		}
	}
	return (1 + occurrences(args[0], "%")) * size * (1 + width/nodeSize)
}

// searchCost is the size of the compiled expression times that of the text.
func searchCost(args []reflect.Value) float64 {
	const maxExpression = 1 << 10
	if length(args[0]) > maxExpression {
		return math.Inf(1)
	}
	expression, err := syntax.Parse(args[0].String(), syntax.Perl)
	if err != nil {
		return 0 // The function will say so.
	}
	program, err := syntax.Compile(expression.Simplify())
	if err != nil {
		return 0
	}
	return float64(len(program.Inst)) * (stepCost + length(args[1]))
}

// separate replaces the sources of a merge with copies if any dictionary takes part twice.
// The merge could otherwise tie it to itself, and then recurse until the process ends.
func separate(into map[string]any, sources []map[string]any) {
	seen := map[uintptr]bool{}
	var repeats func(map[string]any) bool
	repeats = func(dictionary map[string]any) bool {
		address := reflect.ValueOf(dictionary).Pointer()
		repeated := seen[address]
		seen[address] = true
		for _, value := range dictionary {
			nested, isDictionary := value.(map[string]any)
			repeated = repeated || isDictionary && repeats(nested)
		}
		return repeated
	}
	if repeats(into) || slices.ContainsFunc(sources, repeats) {
		for i, source := range sources {
			sources[i] = copyDictionaries(source)
		}
	}
}

func copyDictionaries(dictionary map[string]any) map[string]any {
	copied := maps.Clone(dictionary)
	for key, value := range copied {
		if nested, isDictionary := value.(map[string]any); isDictionary {
			copied[key] = copyDictionaries(nested)
		}
	}
	return copied
}
