package preview_test

import (
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/topology"
)

func withLibrary(variables, patches string) fixture {
	return fixture{patches: useLibrary, libraryVariables: variables, libraryPatches: patches}
}

func TestAppendCreatesAListOrExtendsIt(t *testing.T) {
	appending := func(field, value string) result {
		return withLibrary("", onePatch(deployments, `{op: append, path: /spec/template/spec/`+field+`, `+value+`}`)).render(t)
	}
	appending("list", "value: [b, c]").isQuiet().holds(web, "spec/list", `["a","b","c"]`)
	appending("x", "value: [b, c]").isQuiet().holds(batch, "spec/x", `["b","c"]`).explains("as a new list")
	appending("list", `valueFrom: {template: "{{/* nothing */}}"}`).isQuiet().holds(web, "spec/list", `["a"]`)
	appending("list", "value: b").refuses(topology.PatchFailed, "not a list of elements")
	appending("map", "value: [b]").refuses(topology.PatchFailed, "/spec/template/spec/map is not a list")
	appending("list/-", "value: [b]").refuses(topology.PatchFailed, "cannot address")
	appending("x/y", "value: [b]").refuses(topology.PatchFailed, "has no /spec/template/spec/x")
}

func TestALibraryRunsInItsPlaceAmongInlinePatches(t *testing.T) {
	f := withLibrary("", onePatch(deployments, `{op: append, path: /spec/template/spec/list, value: [library]}`))
	inline := func(name string) string {
		return strings.Replace(onePatch(deployments, `{op: add, path: /spec/template/spec/list/-, value: `+name+`}`), "name: p", "name: "+name, 1)
	}
	f.patches = inline("first") + "," + useLibrary + "," + inline("last")
	f.render(t).isQuiet().holds(web, "spec/list", `["a","first","library","last"]`)
}

func TestAPatchSeesOnlyItsOwnSourcesVariables(t *testing.T) {
	const names = `{{ keys . | sortAlpha | toJson }}`
	f := withLibrary(strings.Replace(size, "size", "theirs", 1), onePatch(pools, addRendered(names)))
	f.variables, f.values = size, `{name: size, value: s}, {name: theirs, value: t}`
	f.patches += "," + onePatch(deployments, addRendered(names))
	f.render(t).isQuiet().holds(web, "spec/x", `["builtin","size"]`).holds(spot, "spec/x", `["builtin","theirs"]`)
}

func TestALibraryFailsATemplateWhoseVersionItLacks(t *testing.T) {
	old := strings.Replace(deployments, "p.io/v1", "p.io/v0", 1)
	withLibrary("", onePatch(old, addOne)).render(t).refuses(topology.StaleAPIVersion, "p.io/v0", "p.io/v1", web)
	withLibrary("", enabledIf("false", onePatch(old, addOne))).render(t).isQuiet()
	both := `{name: p, definitions: [{selector: ` + old + `, jsonPatches: [` + addOne + `]}, {selector: ` + deployments + `, jsonPatches: [` + addOne + `]}]}`
	withLibrary("", both).render(t).isQuiet().holds(web, "spec/x", "1")
	withLibrary("", onePatch(strings.Replace(deployments, "MachineTemplate", "OtherTemplate", 1), addOne)).render(t).isQuiet()
}

func TestAMissingLibraryOrHandlerIsRefused(t *testing.T) {
	f := withLibrary("", onePatch(plane, addOne))
	f.edits = []string{"library: lib", "library: other"}
	f.render(t).refuses(topology.MissingObject, "PatchLibrary other")
	f.edits = []string{"library: lib", "librray: lib"}
	f.render(t).refuses(finding.MissingValue, "settings[library]")
	f.edits = []string{"generate-patches.", "generate."}
	f.render(t).refuses(finding.InvalidValue, "generate.keelson")
}

func TestAnInvalidLibraryIsRefused(t *testing.T) {
	withLibrary("", onePatch(plane, addRendered("{{ .size }}"))).render(t).refuses(topology.UndeclaredVariable, "PatchLibrary/lib", "size")
	withLibrary("", enabledIf(`{{ index . "size" }}`, onePatch(plane, addOne))).render(t).refuses(topology.UndeclaredVariable, "enabledIf")
	withLibrary("", onePatch(plane, `{op: add, path: /spec/template/spec/x, valueFrom: {variable: size}}`)).render(t).refuses(topology.RefusedByClusterAPI, "size cannot be found")
	for _, varying := range []string{`randInt 1 9`, `keys . | first`, `genPrivateKey "rsa"`, `bcrypt "a"`, `toDate "2006" "2020"`} {
		withLibrary("", onePatch(plane, addRendered("{{ "+varying+" }}"))).render(t).refuses(topology.UnstableOutput, strings.Fields(varying)[0])
	}
	withLibrary(strings.Replace(size, "string", "text", 1), onePatch(plane, addOne)).render(t).refuses(topology.RefusedByClusterAPI, "spec.variables[size]")
	withLibrary("", onePatch(plane, `{op: remove, path: /spec/template/spec/list/0}`)).render(t).refuses(topology.RefusedByClusterAPI, "jsonPatches[0].path", "elements in arrays")
	withLibrary("", onePatch(plane, `{op: remove, path: /spec}`)).render(t).refuses(topology.NoEffect, "remove /spec")
	withLibrary("", onePatch(strings.Replace(pools, `"*"`, "a*b", 1), addOne)).render(t).refuses(topology.RefusedByClusterAPI, "names[0]")
	withLibrary("", onePatch(plane, addOne)+","+onePatch(plane, addOne)).render(t).refuses(topology.RefusedByClusterAPI, "unique")
	withLibrary("", "").render(t).refuses(finding.MissingValue, "spec.patches")
}

func TestAClassThatDoesNotDiscoverVariablesIsToldSo(t *testing.T) {
	forgotten := []string{"discoverVariablesExtension: discover-variables.keelson,", ""}
	f := withLibrary(size, onePatch(plane, `{op: add, path: /spec/template/spec/x, valueFrom: {variable: size}}`))
	f.edits = forgotten
	f.render(t).refuses(topology.PatchFailed, `variable "size" is not set`, "discoverVariablesExtension")
	f = withLibrary(strings.Replace(size, "string", "string, default: s", 1), onePatch(plane, addRendered("{{ .size }}")))
	f.edits = forgotten
	f.render(t).refuses(topology.VariablesNotSent, "spec.variables[size]", "discoverVariablesExtension")
}

func TestConflictingVariablesNameBothSources(t *testing.T) {
	f := withLibrary(size, onePatch(plane, addOne))
	f.variables = strings.Replace(size, "string", "string, uniqueItems: false", 1)
	f.render(t).isQuiet()
	for _, other := range []string{strings.Replace(size, "string", "integer", 1), strings.Replace(size, "false", "true", 1)} {
		f.variables = other
		f.render(t).refuses(topology.VariableConflict, `"size"`, "spec.variables", `patch "shared"`)
	}
}

func TestEnabledIfOnAnExternalPatchIsIgnored(t *testing.T) {
	f := withLibrary("", onePatch(deployments, addOne))
	f.patches = enabledIf("false", useLibrary)
	f.render(t).holds(web, "spec/x", "1").warns(topology.NoEffect, "ignores enabledIf")
}
