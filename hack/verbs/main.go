// Verbs lists what the roles grant and no test used. "make verbs" runs it.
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
	unused := sets.List(granted.Difference(used))
	fmt.Printf("%d of %d granted verbs were not used\n%s\n", len(unused), granted.Len(), strings.Join(unused, "\n"))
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
