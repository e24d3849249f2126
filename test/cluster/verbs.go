package cluster

import (
	"errors"
	"net/http"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// VerbsVariable names a folder, in which each cluster leaves the verbs that Keelson used on it.
const VerbsVariable = "KEELSON_VERBS"

// Verb is a right, as "make verbs" compares them.
func Verb(verb, group, resource string) string {
	return verb + " " + strings.TrimSuffix(resource+" in "+group, " in ")
}

func (c *Cluster) noteVerbs(request Request, impersonated bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	resource := strings.TrimSuffix(request.Resource+"/"+request.Subresource, "/")
	switch {
	case impersonated:
		c.verbs.Insert(Verb("impersonate", "", "serviceaccounts"))
	case request.Verb == "patch" && request.Code == http.StatusCreated:
		c.verbs.Insert(Verb("create", request.Group, resource))
		fallthrough
	default:
		c.verbs.Insert(Verb(request.Verb, request.Group, resource))
	}
}

func (c *Cluster) saveVerbs() error {
	dir := os.Getenv(VerbsVariable)
	if dir == "" {
		return nil
	}
	if err := (&Audit{path: c.auditLog()}).each(c.noteVerbs); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	file, err := os.CreateTemp(dir, "*.txt")
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(sets.List(c.verbs), "\n"))
	return errors.Join(err, file.Close())
}
