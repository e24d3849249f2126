package policy

import (
	"testing"

	"k8s.io/apiserver/pkg/cel/environment"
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
