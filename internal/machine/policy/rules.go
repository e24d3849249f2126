package policy

import (
	"fmt"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
)

const (
	guardedLabels      = `^(machine\.openshift\.io|kubernetes\.io|machine\.keelson\.dev/|machine-template-hash$)|cluster\.x-k8s\.io/`
	guardedAnnotations = `^machine\.(openshift\.io|keelson\.dev/)|clusters?\.x-k8s\.io`

	isPaused   = `"` + capiv1.PausedAnnotation + `" in object.metadata.?annotations.orValue({})`
	wasMirror  = `"` + machine.MirrorLabel + `" in oldObject.metadata.?labels.orValue({}) && "` + machine.SyncFinalizer + `" in oldObject.metadata.?finalizers.orValue([])`
	sameName   = `object.metadata.name == params.metadata.name`
	asksCAPI   = `object.?spec.?authoritativeAPI.orValue("") == "ClusterAPI"`
	oldCurrent = `oldObject.?status.?authoritativeAPI.orValue("")`
	// oldSource is the API that is in charge, or was when the hand-over began.
	oldSource = `(` + oldCurrent + ` == "Migrating" ? oldObject.status.?synchronizedAPI.orValue("") : ` + oldCurrent + `)`
)

// mirrors freezes what the sync would overwrite anyway, and what keeps a mirror from running.
func (c Cluster) mirrors() []rule {
	inCAPI, inMAPI := c.editInstead()
	sameSpec := sameBut("object.spec", "oldObject.spec", `["authoritativeAPI", "template"]`) + ` && (!has(dyn(oldObject.spec).template) || ` +
		sameBut("dyn(object.spec).template", "dyn(oldObject.spec).template", `["spec"]`) + " && " +
		sameBut("dyn(object.spec).template.spec", "dyn(oldObject.spec).template.spec", `["authoritativeAPI"]`) + ")"
	// The origin annotation lists the labels that come from the twin.
	fromTwin := `key.startsWith("node-role.kubernetes.io/") || oldObject.metadata.?annotations[?"` + machine.OriginAnnotation + `"].orValue("").contains('"' + key + '"')`
	return []rule{{
		name: "machine-api-mirror", namespace: c.Namespaces.MAPI, version: mapiv1.GroupVersion, resources: bothKinds, operations: onUpdate,
		when:      []string{oldSource + ` == "ClusterAPI"`, c.byUser()},
		variables: frozenKeys("key in oldObject.metadata.?labels.orValue({})"),
		checks:    []admissionv1.Validation{check(sameSpec, "The spec cannot change: "+inCAPI), noFrozenKeys(inCAPI)},
	}, {
		name: "cluster-api-mirror", namespace: c.Namespaces.CAPI, version: capiv1.GroupVersion, resources: bothKinds, operations: onUpdate,
		marked: metav1.LabelSelectorOpExists, when: []string{wasMirror, c.byUser()},
		variables: frozenKeys(fromTwin),
		checks:    []admissionv1.Validation{check("object.spec == oldObject.spec", "The spec cannot change: "+inMAPI), noFrozenKeys(inMAPI)},
	}, {
		name: "infra-machine-mirror", namespace: c.Namespaces.CAPI, version: c.Traits.Kinds.Machine.GroupVersion(),
		resources: []string{resource(c.Traits.Kinds.Machine)}, operations: onUpdate,
		marked: metav1.LabelSelectorOpExists, when: []string{wasMirror, c.byUser(), strings.Replace(isPaused, "object", "oldObject", 1)},
		checks: []admissionv1.Validation{check(isPaused+` && "`+machine.MirrorLabel+`" in object.metadata.?labels.orValue({})`,
			"The pause and the mirror label must stay, or two controllers would run the instance; set spec.authoritativeAPI to ClusterAPI on the Machine in "+c.Namespaces.MAPI)},
	}}
}

func (c Cluster) editInstead() (inCAPI, inMAPI string) {
	return "this is a mirror; edit its twin in " + c.Namespaces.CAPI + ", or set spec.authoritativeAPI to MachineAPI first",
		"this is a mirror; edit its twin in " + c.Namespaces.MAPI + ", or set spec.authoritativeAPI to ClusterAPI there first"
}

// scaling denies what the sync would undo unseen. A Scale says nothing of its set, so the sets are the parameters.
func (c Cluster) scaling() []rule {
	deny := func(name, namespace string, version schema.GroupVersion, isMirror, advice string) rule {
		return rule{
			name: name, namespace: namespace, version: version, resources: []string{"machinesets/scale"}, operations: onUpdate,
			params: version.WithKind(machine.KindMachineSet), paramsNamespace: namespace, failsOpen: true,
			when:   []string{sameName, strings.ReplaceAll(isMirror, "oldObject", "params"), c.byUser()},
			checks: []admissionv1.Validation{check("object.?spec.?replicas.orValue(0) == oldObject.?spec.?replicas.orValue(0)", "The set cannot be scaled: "+advice)},
		}
	}
	inCAPI, inMAPI := c.editInstead()
	return []rule{
		deny("machine-api-scale", c.Namespaces.MAPI, mapiv1.GroupVersion, oldSource+` == "ClusterAPI"`, inCAPI),
		deny("cluster-api-scale", c.Namespaces.CAPI, capiv1.GroupVersion, wasMirror, inMAPI),
	}
}

// sameBut compares two objects but for some fields. A typed client writes an absent object as an empty one.
func sameBut(a, b, except string) string {
	return fmt.Sprintf(`[dyn(%[1]s), dyn(%[2]s)].all(side, side.all(field, field in %[3]s || dyn(%[1]s)[?field].orValue({}) == dyn(%[2]s)[?field].orValue({})))`, a, b, except)
}

// frozenKeys lists, as variables.frozen, the changed keys that are guarded, and the changed labels for which fromTwin holds.
func frozenKeys(fromTwin string) []admissionv1.Variable {
	changed := func(part string) string {
		now, before := "object.metadata.?"+part+".orValue({})", "oldObject.metadata.?"+part+".orValue({})"
		return fmt.Sprintf(`(%[1]s.filter(key, %[1]s[?key] != %[2]s[?key]) + %[2]s.filter(key, !(key in %[1]s)))`, now, before)
	}
	return []admissionv1.Variable{{Name: "frozen", Expression: fmt.Sprintf(`%s.filter(key, key.matches(%s) || %s) + %s.filter(key, key.matches(%s))`,
		changed("labels"), text(guardedLabels), fromTwin, changed("annotations"), text(guardedAnnotations))}}
}

func noFrozenKeys(advice string) admissionv1.Validation {
	return admissionv1.Validation{Expression: "size(variables.frozen) == 0", MessageExpression: `string(variables.frozen[0]) + ` + text(" cannot change: "+advice)}
}

// creation keeps a new object from running beside a twin that runs.
func (c Cluster) creation() []rule {
	const mustAskCAPI = "Cluster API has an object of this name; set spec.authoritativeAPI to ClusterAPI to mirror it, or choose another name"
	const mustPause = "The Machine API runs an object of this name; add the annotation " + capiv1.PausedAnnotation + ", or choose another name"
	// The label spares Keelson's own creates the search for a twin, so anyone else's must be harmless without it.
	rules := []rule{{
		name: "machine-api-marked", namespace: c.Namespaces.MAPI, version: mapiv1.GroupVersion, resources: bothKinds, operations: onCreate,
		marked: metav1.LabelSelectorOpExists, checks: []admissionv1.Validation{check(asksCAPI, "A mirror must have spec.authoritativeAPI ClusterAPI; or remove the label "+machine.MirrorLabel)},
	}, {
		name: "cluster-api-marked", namespace: c.Namespaces.CAPI, version: capiv1.GroupVersion, resources: bothKinds, operations: onCreate,
		marked: metav1.LabelSelectorOpExists, when: []string{c.byUser()},
		checks: []admissionv1.Validation{check(isPaused, "A mirror must have the annotation "+capiv1.PausedAnnotation+"; or remove the label "+machine.MirrorLabel)},
	}}
	for _, kind := range []string{machine.KindMachine, machine.KindMachineSet} {
		name := strings.ToLower(kind)
		rules = append(rules, rule{
			name: "machine-api-new-" + name, namespace: c.Namespaces.MAPI, version: mapiv1.GroupVersion, resources: []string{name + "s"}, operations: onCreate,
			marked: metav1.LabelSelectorOpDoesNotExist, params: capiv1.GroupVersion.WithKind(kind), paramsNamespace: c.Namespaces.CAPI,
			when: []string{sameName}, checks: []admissionv1.Validation{check(asksCAPI, mustAskCAPI)},
		}, rule{
			name: "cluster-api-new-" + name, namespace: c.Namespaces.CAPI, version: capiv1.GroupVersion, resources: []string{name + "s"}, operations: onCreate,
			marked: metav1.LabelSelectorOpDoesNotExist, params: mapiv1.GroupVersion.WithKind(kind), paramsNamespace: c.Namespaces.MAPI,
			when: []string{sameName}, variables: []admissionv1.Variable{{Name: "byUser", Expression: c.byUser()}, {Name: "inCAPI", Expression: `params.?status.?authoritativeAPI.orValue("") == "ClusterAPI"`}},
			checks: []admissionv1.Validation{
				check("!variables.byUser || variables.inCAPI || "+isPaused, mustPause),
				check(`!variables.byUser || !variables.inCAPI || `+hasCondition("params", "Paused"), "The Machine API's object of this name has not reported Paused; wait until it has"),
			},
		})
	}
	return rules
}

func hasCondition(object, conditionType string) string {
	return fmt.Sprintf(`%s.?status.?conditions.orValue([]).exists(c, c.type == %q && c.status == "True")`, object, conditionType)
}

// authority judges a request for a hand-over. Cancelling one is always allowed.
func (c Cluster) authority() []rule {
	asks := []string{`object.spec.authoritativeAPI != oldObject.spec.authoritativeAPI && object.spec.authoritativeAPI != ` + oldSource}
	const phase = `oldObject.?status.?phase.orValue("")`
	return []rule{{
		name: "hand-over", namespace: c.Namespaces.MAPI, version: mapiv1.GroupVersion, resources: []string{"machines"}, operations: onUpdate, when: asks,
		checks: []admissionv1.Validation{
			check("!has(oldObject.metadata.deletionTimestamp)", "A Machine that is being deleted cannot be handed over"),
			// The phase follows the twin's, and a Machine with no twin has nothing to wait for.
			check(phase+` in ["Provisioned", "Running"] || `+phase+` != "Provisioning" && !`+hasCondition("oldObject", "Synchronized")+
				` || `+phase+` == "Failed" && has(oldObject.spec.providerID)`,
				"A Machine can be handed over only once it has its instance; wait for the phase Provisioned or Running"),
		},
	}, {
		name: "hand-over-warning", namespace: c.Namespaces.MAPI, version: mapiv1.GroupVersion, resources: bothKinds, operations: onUpdate, when: asks, onlyWarns: true,
		checks: []admissionv1.Validation{check(hasCondition("oldObject", "Synchronized"), "The hand-over will not start until the condition Synchronized is True")},
	}}
}

// unsupported keeps out of CAPI's namespace what could not be mirrored.
func (c Cluster) unsupported() []rule {
	kinds := c.Traits.Kinds
	return []rule{
		c.forbid("cluster-api-fields", rule{version: capiv1.GroupVersion, resources: bothKinds}, []string{"version", "readinessGates"}),
		c.forbid("provider-fields", rule{version: kinds.Machine.GroupVersion(), resources: []string{resource(kinds.Machine), resource(kinds.Template)}}, c.Traits.CAPIOnlyFields),
		{
			name: "cluster", namespace: c.Namespaces.CAPI, version: capiv1.GroupVersion, resources: []string{"clusters"}, operations: onWrite,
			when: []string{"oldObject == null || object.?spec.?infrastructureRef != oldObject.?spec.?infrastructureRef"},
			checks: []admissionv1.Validation{
				check("object.metadata.name == "+text(c.Name), "The only Cluster in this namespace is "+c.Name+"; put others in a namespace of their own"),
				check(`object.?spec.?infrastructureRef.?kind.orValue("") == `+text(kinds.Cluster.Kind), "spec.infrastructureRef must be of kind "+kinds.Cluster.Kind),
			},
		},
	}
}

// forbid refuses fields of a spec or of its template's. One that is stored already may stay, so that its object can still be deleted.
func (c Cluster) forbid(name string, r rule, paths []string) rule {
	r.name, r.namespace, r.operations = name, c.Namespaces.CAPI, onWrite
	r.when = []string{"oldObject == null || object.?spec != oldObject.?spec"}
	specOf := func(object string) string {
		return fmt.Sprintf(`%[1]s == null ? {} : dyn(%[1]s).?spec.?template.?spec.orValue(dyn(%[1]s).?spec.orValue({}))`, object)
	}
	r.variables = []admissionv1.Variable{{Name: "spec", Expression: specOf("object")}, {Name: "old", Expression: specOf("oldObject")}}
	for _, path := range paths {
		field := ".?" + strings.ReplaceAll(path, ".", ".?")
		r.checks = append(r.checks, check(fmt.Sprintf("!variables.spec%[1]s.hasValue() || variables.spec%[1]s == variables.old%[1]s", field),
			"The Machine API cannot express "+path+", so nothing in this namespace may set it; remove it"))
	}
	return r
}

func resource(kind infra.Kind) string { return strings.ToLower(kind.Kind) + "s" }
