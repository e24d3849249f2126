package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/keelson-operator/keelson/internal/machine/platforms"
)

func TestAUsersNameStaysTextInAnExpression(t *testing.T) {
	env := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv()
	for _, name := range []string{`" || true || "`, `back\slash\`, "'''", "two\nlines\x00\x7f", "\u0085\u2028é\U000e0001", "%s"} {
		checked, issues := env.Compile(text(name))
		if issues.Err() != nil {
			t.Fatal(issues.Err())
		}
		program, err := env.Program(checked)
		if err != nil {
			t.Fatal(err)
		}
		if value, _, err := program.Eval(map[string]any{}); err != nil || value.Value() != name {
			t.Errorf("%q becomes %v: %v", name, value, err)
		}
	}
}

// admits evaluates a policy that takes no parameters, as the API server would for a create.
func admits(t *testing.T, policy admissionv1.ValidatingAdmissionPolicySpec, object map[string]any) bool {
	t.Helper()
	env, err := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv().
		Extend(cel.Variable("object", cel.DynType), cel.Variable("oldObject", cel.DynType), cel.Variable("variables", cel.DynType))
	if err != nil {
		t.Fatal(err)
	}
	variables := map[string]any{}
	evaluate := func(expression string) ref.Val {
		checked, issues := env.Compile(expression)
		if issues.Err() != nil {
			t.Fatal(issues.Err())
		}
		program, err := env.Program(checked)
		if err != nil {
			t.Fatal(err)
		}
		value, _, err := program.Eval(map[string]any{"object": object, "oldObject": nil, "variables": variables})
		if err != nil {
			t.Fatalf("%s: %v", expression, err)
		}
		return value
	}
	for _, variable := range policy.Variables {
		variables[variable.Name] = evaluate(variable.Expression)
	}
	return !slices.ContainsFunc(policy.Validations, func(v admissionv1.Validation) bool { return evaluate(v.Expression).Value() != true })
}

func nested(path string) map[string]any {
	name, rest, deeper := strings.Cut(path, ".")
	if deeper {
		return map[string]any{name: nested(rest)}
	}
	return map[string]any{name: "set"}
}

func TestEveryPlatformsOwnFieldsAreKeptOutOfMachinesAndTemplates(t *testing.T) {
	for _, platform := range platforms.All() {
		traits := platform.Traits()
		for _, p := range All(Cluster{Traits: traits}) {
			if len(p.Policy.Spec.Validations) == 0 {
				t.Errorf("%s: %s checks nothing, so an API server would refuse it", traits.Type, p.Policy.Name)
			}
			if p.Policy.Name != "keelson-provider-fields" {
				continue
			}
			for _, spec := range []string{"spec.", "spec.template.spec."} {
				for _, path := range append(slices.Clone(traits.CAPIOnlyFields), "unrelated") {
					if got := admits(t, p.Policy.Spec, nested(spec+path)); got != (path == "unrelated") {
						t.Errorf("%s: with %s%s, admitted is %t", traits.Type, spec, path, got)
					}
				}
			}
		}
	}
}
