package plan

import (
	"io/fs"
	"os"
	"path/filepath"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// machineParts narrows a must-gather to its machines. The rest is large, and not all of it can be parsed.
func (o *options) machineParts(path string) []string {
	glob := func(pattern string) (paths []string) {
		// Each image that gathers has a folder of its own.
		for _, root := range []string{"", "*/", "*/*/"} {
			matches, _ := fs.Glob(os.DirFS(path), root+pattern) // Only a bad pattern fails.
			for _, match := range matches {
				paths = append(paths, filepath.Join(path, match))
			}
		}
		return paths
	}
	parts := glob("namespaces/*/" + mapiv1.GroupName)
	if len(parts) == 0 {
		return []string{path}
	}
	parts = append(parts, glob("namespaces/"+o.Namespaces.CAPI+"/*"+capiv1.GroupVersion.Group)...)
	// The Infrastructure is often gathered twice.
	infrastructure := glob("cluster-scoped-resources/" + configv1.GroupName + "/infrastructures*")
	return append(parts, infrastructure[:min(1, len(infrastructure))]...)
}
