package main

import (
	"strings"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// blob is one document of a file-based catalog. Its schema says which fields count.
type blob struct {
	Schema         string             `json:"schema"`
	Name           string             `json:"name"`
	Package        string             `json:"package,omitempty"`
	DefaultChannel string             `json:"defaultChannel,omitempty"`
	Icon           *olm.Icon          `json:"icon,omitempty"`
	Entries        []entry            `json:"entries,omitempty"`
	Image          string             `json:"image,omitempty"`
	Properties     []property         `json:"properties,omitempty"`
	RelatedImages  []olm.RelatedImage `json:"relatedImages,omitempty"`
}

type entry struct {
	Name      string `json:"name"`
	SkipRange string `json:"skipRange"`
}

// property has a value whose shape depends on its type.
type property struct {
	Type  string `json:"type"`
	Value any    `json:"value"`
}

// csvMetadata is what a console shows before the bundle is pulled.
type csvMetadata struct {
	Annotations     map[string]string             `json:"annotations"`
	CRDDescriptions olm.CustomResourceDefinitions `json:"crdDescriptions"`
	Description     string                        `json:"description"`
	DisplayName     string                        `json:"displayName"`
	InstallModes    []olm.InstallMode             `json:"installModes"`
	Keywords        []string                      `json:"keywords"`
	Links           []olm.AppLink                 `json:"links"`
	Maturity        string                        `json:"maturity"`
	MinKubeVersion  string                        `json:"minKubeVersion"`
	Provider        olm.AppLink                   `json:"provider"`
}

func writeCatalog(csv *olm.ClusterServiceVersion, image string) error {
	spec := csv.Spec
	properties := []property{
		{"olm.package", map[string]string{"packageName": name, "version": spec.Version.String()}},
		{"olm.csv.metadata", csvMetadata{
			csv.Annotations, spec.CustomResourceDefinitions, spec.Description, spec.DisplayName, spec.InstallModes,
			spec.Keywords, spec.Links, spec.Maturity, spec.MinKubeVersion, spec.Provider,
		}},
	}
	for _, crd := range spec.CustomResourceDefinitions.Owned {
		_, group, _ := strings.Cut(crd.Name, ".")
		properties = append(properties, property{"olm.gvk", map[string]string{"group": group, "version": crd.Version, "kind": crd.Kind}})
	}
	return writeYAML("catalog/"+name+"/catalog.yaml",
		blob{Schema: "olm.package", Name: name, DefaultChannel: channel, Icon: &spec.Icon[0]},
		blob{Schema: "olm.channel", Name: channel, Package: name, Entries: []entry{{csv.Name, csv.Annotations["olm.skipRange"]}}},
		blob{Schema: "olm.bundle", Name: csv.Name, Package: name, Image: image, Properties: properties,
			RelatedImages: append(spec.RelatedImages, olm.RelatedImage{Name: "bundle", Image: image})})
}
