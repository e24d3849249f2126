package preview_test

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

const generatedVariables = size + `,
  {name: count, required: true, schema: {openAPIV3Schema: {type: integer, default: 1000000}}},
  {name: site, required: true, schema: {openAPIV3Schema: {type: object, default: {}, properties: {
    port: {type: integer, default: 6443}, zones: {type: array, default: [a, "no"], items: {type: string}}}}}}`

// chooser draws from choices. Its rare ones mostly make a patch fail.
type chooser struct{ *rapid.T }

func (c chooser) one(choices ...string) string {
	// The remainder evens out rapid's liking for small numbers.
	return choices[(rapid.Uint32().Draw(c.T, "")*2654435761>>8)%uint32(len(choices))]
}

func (c chooser) rarely(usual string, rare ...string) string {
	if c.one(strings.Split("1234567890123456789-", "")...) == "-" {
		return c.one(rare...)
	}
	return usual
}

func (c chooser) some(least, most int, draw func() string) string {
	parts := make([]string, rapid.IntRange(least, most).Draw(c.T, ""))
	for i := range parts {
		parts[i] = draw()
	}
	return strings.Join(parts, ", ")
}

func (c chooser) value() string {
	switch c.one("literal", "variable", "template", "template") {
	case "literal":
		return "value: " + c.one(`1`, `1.5`, `"{{ raw }}"`, `[]`, `[b, [c]]`, `{}`, `{k: {deep: null}}`, `false`, `9007199254740995`)
	case "variable":
		return fmt.Sprintf("valueFrom: {variable: %q}", c.rarely(
			c.one("count", "site", "site.port", "site.zones[1]", "site.zones.0", "builtin.cluster", "builtin.cluster.topology.version", "builtin.cluster.metadata.labels"),
			"size", "site.zones[2]", "site.none", "count[0]", "site.port.x", "builtin.controlPlane.replicas", "builtin.machineDeployment.metadata.labels", "builtin.machinePool.class"))
	default:
		return fmt.Sprintf("valueFrom: {template: %q}", c.rarely(c.one(
			`{{ .size }}`, `n-{{ .count }}`, `{{ .count }}`, `{{ .count | int }}`, `1.30`, `no`, ` `, `{{ .site | toJson }}`, `{{ index . "size" | default "none" }}`,
			`{{ range .site.zones }}{{ "\n" }}- {{ . }}-{{ $.size }}{{ end }}`, `{{ with .site }}port: {{ .port }}{{ end }}`, `{{ $all := . }}{{ $all.count }}`,
			`{{ .builtin.machineDeployment.topologyName }}{{ .builtin.machinePool.topologyName }}`, `{{ .builtin.controlPlane.metadata | toJson }}`,
			`{{ .builtin.machineDeployment.metadata | toJson }}`, `{{ keys .builtin | sortAlpha | toJson }}`, `{{ omit . "builtin" | toJson }}`,
			`{{ $_ := set .site "port" (add1 .site.port) }}{{ .site.port }}`, `{{ define "d" }}{{ .count }}{{ end }}{{ template "d" . }}`, `[&a x, *a]`),
			`{{ eq .count 3 }}`, `{{ .size | upper }}`, `a: [`, `{{ fail "no" }}`, `{1: 2, [3]: 4}`))
	}
}

func (c chooser) operation() string {
	const spec = "/spec/template/spec/"
	switch c.rarely(c.one("add", "add", "add", "replace"), "remove", "odd") {
	case "add":
		return fmt.Sprintf("{op: add, path: %s, %s}", spec+c.rarely(c.one("x", "y", "a~1b~0", "list/-", "list/0", "map/k", "map/new", "replicas", "version"), "x/k", "x/-", "list", "map", "list/0/k", "list/k"), c.value())
	case "replace":
		return fmt.Sprintf("{op: replace, path: %s, %s}", spec+c.rarely(c.one("text", "map/k"), "x", "list/-", "map/", "map//k"), c.value())
	case "remove":
		return fmt.Sprintf("{op: remove, path: %s}", spec+c.one("text", "big", "map/k", "x", "list"))
	default:
		return c.one(`{op: remove, path: /spec/template/spec}`, `{op: remove, path: /spec/template}`, `{op: remove, path: /spec}`, `{op: add, path: /special, value: 1}`,
			`{op: add, path: /spec/other, value: 1}`, `{op: add, path: /spec/template/metadata/labels/a, value: b}`, `{op: add, path: /spec/template/metadata, value: {labels: {a: b}}}`,
			`{op: replace, path: /spec, value: {template: {spec: {list: []}}}}`, `{op: remove, path: /spec/template/metadata/annotations}`)
	}
}

func (c chooser) definition() string {
	workers := fmt.Sprintf(`{apiVersion: p.io/v1, kind: %s, matchResources: {%s: {names: [%q]}}}`,
		c.one("MachineTemplate", "ConfigTemplate"), c.one("machineDeploymentClass", "machinePoolClass"), c.one("std", "*", "s*", "*td", "std*"))
	return fmt.Sprintf("{selector: %s, jsonPatches: [%s]}", c.one(infrastructure, plane, machines, workers, workers), c.some(1, 3, c.operation))
}

func (c chooser) values() string {
	return strings.Trim(c.one("", `{name: size, value: large},`, `{name: size, value: "false"},`)+c.one("", `{name: count, value: 3},`)+
		c.one("", `{name: site, value: {port: 1}}`, `{name: site, value: {zones: [p, q]}}`), ",")
}

var fixtures = rapid.Custom(func(t *rapid.T) fixture {
	c := chooser{t}
	var number int
	patches := c.some(1, 3, func() string {
		number++
		condition := c.rarely(c.one("", "", "", `{{ if .size }}true{{ end }}`, `{{ eq (int .count) 3 }}`, ` on `, `"true"`, `1`, `{{ .size }}`, `{{ not .builtin.controlPlane }}`), `{{ eq .count 3 }}`)
		return fmt.Sprintf("{name: p%d, enabledIf: %q, definitions: [%s]}", number, condition, c.some(1, 2, c.definition))
	})
	return fixture{variables: generatedVariables, patches: patches, values: c.values(), batchOverrides: c.values(), edits: []string{
		"p.io/v1", c.one("p.io/v1beta1", "p.io/v1beta2"),
		"controlPlane: {replicas: 3}", c.one("", "controlPlane: {replicas: 3, metadata: {labels: {tier: plane}}}", "controlPlane: {variables: {overrides: ["+c.values()+"]}}"),
		"machinePools: [{class: std, name: spot}]", c.one("", "machinePools: [{class: std, name: spot, replicas: 2, variables: {overrides: ["+c.values()+"]}}]"),
		"{class: std, name: web}", c.one("{class: std, name: web}", "{class: std, name: web, metadata: {annotations: {a: b}}}"),
	}}
})
