package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// borrowed holds, by their parent's name and their own, the fields whose types another project documents.
var borrowed = map[string]string{
	"status.conditions": "Kubernetes' conditions", "value[].valueFrom": "a container's `env[].valueFrom`", "value.claims": "a container's `resources.claims`",
	"targetNodeLabels[].labelSelector": "a Kubernetes label selector", "spec.variables": "a ClusterClass's `variables`",
	"definitions[].selector": "a ClusterClass patch's `selector`", "jsonPatches[].valueFrom": "a ClusterClass patch's `valueFrom`",
}

func apiPage(folder string) (string, error) {
	documents, problems := manifest.Read([]string{folder}, nil)
	page := &table{}
	fmt.Fprint(&page.text, "# API\n\nThe kinds that Keelson defines. Required fields are bold.\n")
	for _, document := range documents {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := json.Unmarshal(document.JSON, &crd); err != nil {
			return "", fmt.Errorf("%s: %w", document, err)
		}
		for _, version := range crd.Spec.Versions {
			root := version.Schema.OpenAPIV3Schema
			fmt.Fprintf(&page.text, "\n## %s\n\n`%s/%s`, scope %s. %s\n\n| Field | Type | Meaning |\n|---|---|---|\n", crd.Spec.Names.Kind, crd.Spec.Group, version.Name, crd.Spec.Scope, summary(root))
			page.seen = map[string]string{}
			for _, name := range []string{"spec", "status"} {
				page.fieldsOf(name, root.Properties[name])
			}
		}
	}
	return page.text.String(), errors.Join(problems...)
}

type table struct {
	text strings.Builder
	// seen holds the path at which each large schema was first written out.
	seen map[string]string
}

func (t *table) fieldsOf(path string, parent apiextensionsv1.JSONSchemaProps) {
	if parent.Items != nil {
		path, parent = path+"[]", *parent.Items.Schema
	}
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field, at := parent.Properties[name], path+"."+name
		shown, shape := "`"+shorten(at)+"`", string(jsondoc.Encode(field.Properties))
		if slices.Contains(parent.Required, name) {
			shown = "**" + shown + "**"
		}
		if like := cmp.Or(borrowed[lastOf(at, 2)], t.seen[shape]); like != "" {
			fmt.Fprintf(&t.text, "| %s | %s | As %s |\n", shown, typeOf(&field), like)
			continue
		}
		if len(field.Properties) > 2 {
			t.seen[shape] = "`" + at + "`"
		}
		fmt.Fprintf(&t.text, "| %s | %s | %s |\n", shown, typeOf(&field), summary(&field))
		t.fieldsOf(at, field)
	}
}

func lastOf(path string, count int) string {
	names := strings.Split(path, ".")
	return strings.Join(names[max(0, len(names)-count):], ".")
}

// shorten keeps a deep path within a column. The rows above it have the rest.
func shorten(path string) string {
	if last := lastOf(path, 3); last != path {
		return "…" + last
	}
	return path
}

func typeOf(field *apiextensionsv1.JSONSchemaProps) string {
	switch {
	case len(field.Enum) > 0:
		values := make([]string, len(field.Enum))
		for i, value := range field.Enum {
			values[i] = "`" + string(value.Raw) + "`"
		}
		return strings.Join(values, ", ")
	case field.Items != nil:
		return "list of " + typeOf(field.Items.Schema)
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(field.AdditionalProperties.Schema)
	case field.XIntOrString:
		return "integer or string"
	default:
		return cmp.Or(field.Type, "any")
	}
}

// summary is a description's first paragraph, on one line, with the default.
func summary(field *apiextensionsv1.JSONSchemaProps) string {
	text, _, _ := strings.Cut(field.Description, "\n\n")
	if field.Default != nil {
		text += " Default: `" + string(field.Default.Raw) + "`."
	}
	return strings.NewReplacer("|", `\|`, "<", `\<`).Replace(strings.Join(strings.Fields(text), " "))
}
