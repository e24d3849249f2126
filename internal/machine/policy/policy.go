// Package policy decides the admission policies that keep users from editing a
// mirror or giving an instance a second owner. None looks at a delete or a
// status. An update is judged by the object alone, so its cost does not grow with the
// fleet. A create that is not Keelson's is compared with the twins, and a scale with the sets.
package policy

import (
	"fmt"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/machine"
)

// Cluster is what the policies depend on.
type Cluster struct {
	Name       string
	Traits     machine.Traits
	Namespaces machine.Namespaces
	// Operator is the user that Keelson runs as.
	Operator string
}

// Policy is a policy with its binding.
type Policy struct {
	Policy  *admissionv1.ValidatingAdmissionPolicy
	Binding *admissionv1.ValidatingAdmissionPolicyBinding
}

// All returns the policies of a cluster.
func All(c Cluster) []Policy {
	rules := slices.Concat(c.mirrors(), c.scaling(), c.creation(), c.authority(), c.unsupported())
	policies := make([]Policy, len(rules))
	for i, r := range rules {
		policies[i] = r.policy()
	}
	return policies
}

// rule is a policy in brief.
type rule struct {
	name       string
	namespace  string
	version    schema.GroupVersion
	resources  []string
	operations []admissionv1.OperationType
	// marked selects objects by Keelson's mirror label, before any expression runs.
	marked metav1.LabelSelectorOperator
	// params makes each object of a kind in paramsNamespace a parameter.
	params          schema.GroupVersionKind
	paramsNamespace string

	when      []string
	variables []admissionv1.Variable
	checks    []admissionv1.Validation
	onlyWarns bool
	// failsOpen allows a request that cannot be judged, as when a restarted API server has not found the parameters yet.
	failsOpen bool
}

var (
	onCreate = []admissionv1.OperationType{admissionv1.Create}
	onUpdate = []admissionv1.OperationType{admissionv1.Update}
	onWrite  = []admissionv1.OperationType{admissionv1.Create, admissionv1.Update}

	bothKinds = []string{"machines", "machinesets"}
)

func (r rule) policy() Policy {
	meta := metav1.ObjectMeta{Name: "keelson-" + r.name}
	match := &admissionv1.MatchResources{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: r.namespace}},
		ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: r.operations,
			Rule:       admissionv1.Rule{APIGroups: []string{r.version.Group}, APIVersions: []string{r.version.Version}, Resources: r.resources},
		}}},
	}
	if r.marked != "" {
		match.ObjectSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: machine.MirrorLabel, Operator: r.marked}}}
	}
	policy := admissionv1.ValidatingAdmissionPolicySpec{MatchConstraints: match, Variables: r.variables, Validations: r.checks, FailurePolicy: new(admissionv1.Fail)}
	for i, expression := range r.when {
		policy.MatchConditions = append(policy.MatchConditions, admissionv1.MatchCondition{Name: fmt.Sprint("when-", i), Expression: expression})
	}
	binding := admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}}
	if r.onlyWarns || r.failsOpen {
		policy.FailurePolicy = new(admissionv1.Ignore)
	}
	if r.onlyWarns {
		binding.ValidationActions = []admissionv1.ValidationAction{admissionv1.Warn}
	}
	if !r.params.Empty() {
		policy.ParamKind = &admissionv1.ParamKind{APIVersion: r.params.GroupVersion().String(), Kind: r.params.Kind}
		binding.ParamRef = &admissionv1.ParamRef{Namespace: r.paramsNamespace, Selector: &metav1.LabelSelector{}, ParameterNotFoundAction: new(admissionv1.AllowAction)}
	}
	return Policy{
		&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: policy},
		&admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: binding},
	}
}

// byUser exempts Keelson, MAPI's controllers and every account in CAPI's namespace.
func (c Cluster) byUser() string {
	return fmt.Sprintf("!(request.userInfo.username in [%s, %s]) && !request.userInfo.username.startsWith(%s)",
		text(c.Operator), text("system:serviceaccount:"+c.Namespaces.MAPI+":machine-api-controllers"), text("system:serviceaccount:"+c.Namespaces.CAPI+":"))
}

// text is a CEL string literal. Go's escapes are CEL's too.
func text(value string) string { return strconv.Quote(value) }

func check(expression, message string) admissionv1.Validation {
	return admissionv1.Validation{Expression: expression, Message: message}
}
