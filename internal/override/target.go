package override

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// OverriderInfo is one target: a group or a selector, and its rules.
type OverriderInfo struct {
	TargetNodeGroup         string
	TargetNodeLabelSelector *metav1.LabelSelector
	Overriders              v1alpha1.Overriders

	rule rule
	// suffix ends the names of the target's copies.
	suffix string
}

func (info OverriderInfo) rules() rule { return info.rule.child("overriders") }

func (info OverriderInfo) String() string {
	if info.TargetNodeLabelSelector == nil {
		return "group " + quote(info.TargetNodeGroup)
	}
	return "nodes " + quote(metav1.FormatLabelSelector(info.TargetNodeLabelSelector))
}

func targetsOf(scope v1alpha1.WorkloadScope) []OverriderInfo {
	const at rule = "spec.workloadScope"
	var targets []OverriderInfo
	for i, group := range scope.TargetNodeGroups {
		targets = append(targets, OverriderInfo{
			TargetNodeGroup: group.Name, Overriders: group.Overriders, rule: at.item("targetNodeGroups", i), suffix: group.Name,
		})
	}
	for i, nodes := range scope.TargetNodeLabels {
		targets = append(targets, OverriderInfo{
			TargetNodeLabelSelector: &nodes.LabelSelector, Overriders: nodes.Overriders, rule: at.item("targetNodeLabels", i), suffix: suffixOf(nodes.LabelSelector),
		})
	}
	return targets
}

// suffixOf is KubeEdge's wherever there are labels, though {a: bc} and {ab: c} collide.
func suffixOf(selector metav1.LabelSelector) string {
	hash := sha256.New()
	for _, key := range sortedKeys(selector.MatchLabels) {
		hash.Write([]byte(key + selector.MatchLabels[key]))
	}
	if len(selector.MatchLabels) == 0 {
		hash.Write(jsondoc.Encode(requirementsOf(selector)))
	}
	return fmt.Sprintf("ls-%x", hash.Sum(nil)[:4])
}

// checker reports what is wrong with a target, whichever workload it meets.
type checker struct {
	OverriderInfo
	found finding.List
}

func (info OverriderInfo) check() finding.List {
	c := checker{OverriderInfo: info}
	c.checkNodes()
	rules, at := info.Overriders, info.rules()
	if replicas := rules.Replicas; replicas != nil && (*replicas < 0 || *replicas > math.MaxInt32) {
		c.refuse(at.child("replicas"), finding.InvalidValue, fmt.Sprintf("%d is no number of replicas", *replicas), "use 0 to 2147483647")
	}
	for i, r := range rules.ImageOverriders {
		c.checkImageRule(r, at.item("imageOverriders", i))
	}
	for i, r := range rules.CommandOverriders {
		oneOf(&c, at.item("commandOverriders", i).child("operator"), r.Operator, v1alpha1.Add, v1alpha1.Remove)
	}
	for i, r := range rules.ArgsOverriders {
		oneOf(&c, at.item("argsOverriders", i).child("operator"), r.Operator, v1alpha1.Add, v1alpha1.Remove)
	}
	for i, r := range rules.EnvOverriders {
		c.checkEnvRule(r, at.item("envOverriders", i))
	}
	for i, r := range rules.ResourcesOverriders {
		for name, amounts := range amountsOf(r.Value) {
			for key, amount := range amounts {
				c.checkQuantity(amount, at.item("resourcesOverriders", i).child("value."+name+"["+key+"]"))
			}
		}
	}
	return c.found
}

func (c *checker) refuse(by rule, reason finding.Reason, cause, fix string) {
	c.found.At(string(by)).Refuse(reason, c.String()+": "+cause, fix)
}

func oneOf[T ~string](c *checker, by rule, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		c.refuse(by, finding.InvalidValue, quote(string(value))+" is not supported", fmt.Sprintf("use one of %v", allowed))
	}
}

func (c *checker) checkNodes() {
	selector, at := c.TargetNodeLabelSelector, c.rule.child("labelSelector")
	switch {
	case selector == nil && c.TargetNodeGroup == "":
		c.refuse(c.rule.child("name"), finding.MissingValue, "the name is empty", "name a NodeGroup")
	case selector == nil:
		if problems := validation.IsValidLabelValue(c.TargetNodeGroup); len(problems) > 0 {
			c.refuse(c.rule.child("name"), InvalidName, "the name must fit a label's value: "+strings.Join(problems, ", "), "rename the group")
		}
	case len(selector.MatchLabels)+len(selector.MatchExpressions) == 0:
		c.refuse(at, finding.MissingValue, "an empty selector would run the copy anywhere", "give matchLabels or matchExpressions")
	default:
		for _, problem := range metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, field.NewPath(string(at))) {
			c.found.At(problem.Field).Refuse(finding.InvalidValue, problem.ErrorBody(), "")
		}
	}
}

func (c *checker) checkImageRule(r v1alpha1.ImageOverrider, at rule) {
	oneOf(c, at.child("component"), r.Component, v1alpha1.Registry, v1alpha1.Repository, v1alpha1.Tag)
	oneOf(c, at.child("operator"), r.Operator, v1alpha1.Add, v1alpha1.Remove, v1alpha1.Replace)
	if r.Operator != v1alpha1.Remove && r.Value == "" {
		c.refuse(at.child("value"), finding.MissingValue, "the rule has no value", "give one, or use remove")
	}
	if r.Predicate != nil && !strings.HasPrefix(r.Predicate.Path, "/") {
		c.refuse(at.child("predicate.path"), InvalidPath, "the path "+quote(r.Predicate.Path)+" does not start with /", "put a / before it")
	}
}

func (c *checker) checkEnvRule(r v1alpha1.EnvOverrider, at rule) {
	oneOf(c, at.child("operator"), r.Operator, v1alpha1.Add, v1alpha1.Remove, v1alpha1.Replace)
	for i, variable := range r.Value {
		if variable.Name == "" {
			c.refuse(at.item("value", i).child("name"), finding.MissingValue, "the variable has no name", "")
		}
		if from := variable.ValueFrom; from != nil && from.ResourceFieldRef != nil && from.ResourceFieldRef.Divisor != "" {
			c.checkQuantity(from.ResourceFieldRef.Divisor, at.item("value", i).child("valueFrom.resourceFieldRef.divisor"))
		}
	}
}

func (c *checker) checkQuantity(amount v1alpha1.Quantity, at rule) {
	if _, err := jsondoc.ParseQuantity(string(amount)); err != nil {
		c.refuse(at, finding.InvalidValue, quote(string(amount))+" is not a quantity", jsondoc.QuantityFix)
	}
}

// containerRules returns the container that each rule names.
func (info OverriderInfo) containerRules() map[rule]string {
	names, at := map[rule]string{}, info.rules()
	for i, r := range info.Overriders.CommandOverriders {
		names[at.item("commandOverriders", i)] = r.ContainerName
	}
	for i, r := range info.Overriders.ArgsOverriders {
		names[at.item("argsOverriders", i)] = r.ContainerName
	}
	for i, r := range info.Overriders.EnvOverriders {
		names[at.item("envOverriders", i)] = r.ContainerName
	}
	for i, r := range info.Overriders.ResourcesOverriders {
		names[at.item("resourcesOverriders", i)] = r.ContainerName
	}
	return names
}
