// Verbs lists what the roles grant and no test used, and fails if there is any. "make verbs" runs it.
//
//	verbs FOLDER
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/test/cluster"
)

// checkedByOthers are the rights that Keelson sends no request for, and who asks whether it has them.
var checkedByOthers = map[string]string{
	"bind clusterroles in rbac.authorization.k8s.io":         "the API server, when the OpenShift API server's account is bound",
	"update clusters/finalizers in cluster.x-k8s.io":         ownerReferences,
	"update edgeapplications/finalizers in apps.kubeedge.io": ownerReferences,
	"update machines/finalizers in cluster.x-k8s.io":         ownerReferences,
	"update machinesets/finalizers in cluster.x-k8s.io":      ownerReferences,
	"update machinesets/finalizers in machine.openshift.io":  ownerReferences,
	"update pods": "Maistra's webhook, when a namespace becomes a member",
}

const ownerReferences = "the admission plugin OwnerReferencesPermissionEnforcement"

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: verbs FOLDER")
		os.Exit(2)
	}
	granted, grantedErr := grantedVerbs()
	used, usedErr := usedVerbs(os.Args[1])
	if err := errors.Join(grantedErr, usedErr); err != nil {
		fmt.Fprintln(os.Stderr, "verbs:", err)
		os.Exit(1)
	}
	var unused []string
	for _, verb := range sets.List(granted.Difference(used)) {
		if by, checked := checkedByOthers[verb]; checked {
			fmt.Printf("%s: checked only by %s\n", verb, by)
		} else {
			unused = append(unused, verb)
		}
	}
	fmt.Printf("%d of %d granted verbs were not used\n", len(unused), granted.Len())
	if len(unused) > 0 {
		fmt.Println(strings.Join(unused, "\n"))
		os.Exit(1)
	}
}

func grantedVerbs() (sets.Set[string], error) {
	granted := sets.New[string]()
	documents, problems := manifest.Read([]string{"config/rbac/roles"}, nil)
	for _, document := range documents {
		var role rbacv1.Role
		problems = append(problems, json.Unmarshal(document.JSON, &role))
		for _, rule := range role.Rules {
			for _, group := range rule.APIGroups {
				for _, resource := range rule.Resources {
					for _, verb := range rule.Verbs {
						granted.Insert(cluster.Verb(verb, group, resource))
					}
				}
			}
		}
	}
	return granted, errors.Join(problems...)
}

func usedVerbs(folder string) (sets.Set[string], error) {
	used := sets.New[string]()
	files, err := filepath.Glob(filepath.Join(folder, "*.txt"))
	for _, file := range files {
		text, readErr := os.ReadFile(file) //nolint:gosec // The folder is the caller's choice.
		used, err = used.Insert(strings.Split(string(text), "\n")...), errors.Join(err, readErr)
	}
	return used, err
}
