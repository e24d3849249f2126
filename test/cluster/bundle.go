package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// Namespace is where Keelson is installed.
const Namespace = "keelson-system"

// AddOns are the manifests that an administrator may apply beside the bundle.
var AddOns = []string{
	"config/addons/apiserver/rbac.yaml", "config/addons/edge/crds.yaml", "config/addons/edge/rbac.yaml",
	"config/addons/impersonation/impersonation.yaml", "config/addons/edge-impersonation/rbac.yaml",
}

// installation is how Keelson's pod would run.
type installation struct {
	user User
	args []string
}

// Bundle returns the bundle's ClusterServiceVersion, and its other objects.
func Bundle() (*olm.ClusterServiceVersion, []manifest.Document, error) {
	root, err := Root()
	if err != nil {
		return nil, nil, err
	}
	documents, problems := manifest.Read([]string{filepath.Join(root, "bundle", "manifests")}, nil)
	at := slices.IndexFunc(documents, func(d manifest.Document) bool { return d.Kind == olm.ClusterServiceVersionKind })
	if at < 0 {
		return nil, nil, errors.Join(append(problems, errors.New("the bundle has no ClusterServiceVersion"))...)
	}
	csv := &olm.ClusterServiceVersion{}
	problems = append(problems, json.Unmarshal(documents[at].JSON, csv))
	return csv, slices.Delete(documents, at, at+1), errors.Join(problems...)
}

// InstallBundle stands in for OLM: it creates the bundle's objects, and the account and roles that its
// ClusterServiceVersion describes. Keelson then runs as that Deployment would, on this machine.
func (c *Cluster) InstallBundle(ctx context.Context, addOns ...string) error {
	csv, documents, err := Bundle()
	if err = errors.Join(err, c.EnsureNamespaces(ctx, Namespace, machine.DefaultManagedNamespace)); err != nil {
		return err
	}
	home := client.NewNamespacedClient(c, Namespace)
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		err = errors.Join(err, object.UnmarshalJSON(document.JSON), client.IgnoreAlreadyExists(home.Create(ctx, object)))
	}
	strategy := csv.Spec.InstallStrategy.StrategySpec
	for i, granted := range strategy.ClusterPermissions {
		name := metav1.ObjectMeta{Name: fmt.Sprint(csv.Name, "-", i)}
		err = errors.Join(err, c.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: name, Rules: granted.Rules}),
			c.Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: subjects(granted)}))
	}
	for i, granted := range strategy.Permissions {
		name := metav1.ObjectMeta{Name: fmt.Sprint(csv.Name, "-", i)}
		err = errors.Join(err, home.Create(ctx, &rbacv1.Role{ObjectMeta: name, Rules: granted.Rules}),
			home.Create(ctx, &rbacv1.RoleBinding{ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}, Subjects: subjects(granted)}))
	}
	return errors.Join(err, c.ApplyFiles(ctx, addOns...), c.RunAs(strategy.DeploymentSpecs[0].Spec.Template.Spec))
}

func subjects(granted olm.StrategyDeploymentPermissions) []rbacv1.Subject {
	return []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: Namespace, Name: granted.ServiceAccountName}}
}

// RunAs gives every later RunKeelson a pod's account and arguments, and every StartOperator its account.
func (c *Cluster) RunAs(pod corev1.PodSpec) error {
	user, err := c.AddUser(serviceaccount.MakeUsername(Namespace, pod.ServiceAccountName), serviceaccount.MakeGroupNames(Namespace)...)
	c.installed = &installation{user, append(slices.Clone(pod.Containers[0].Args), "--namespace="+Namespace)}
	return err
}

// Forbidden returns the requests of Keelson's own account that the API server has refused it, on a cluster with Options.Audit.
func (c *Cluster) Forbidden() (Requests, error) {
	var forbidden Requests
	err := (&Audit{path: c.auditLog()}).each(func(request Request, impersonated bool) {
		// An API server that is starting refuses everyone until it has read the roles.
		restarting := slices.ContainsFunc(c.restarts, func(span [2]time.Time) bool { return request.Time.After(span[0]) && request.Time.Before(span[1]) })
		if request.Code == http.StatusForbidden && !impersonated && !restarting {
			forbidden = append(forbidden, request)
		}
	})
	return forbidden, err
}
