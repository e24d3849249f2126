package main

import (
	"errors"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/machine"
)

const (
	account = "controller-manager"
	// placeholder is what markers call Keelson's own namespace.
	placeholder = "system"

	machineSecrets = "machine-secrets"
	// secretsSuffix ends the name of a ClusterRole that is meant to be bound in single namespaces.
	secretsSuffix = "-secrets"
)

// addOnRoles are granted only by the add-on of their name.
var addOnRoles = []string{"apiserver", "edge"}

// secretNamespaces say where a role's Secrets are. An administrator binds those of any other role.
var secretNamespaces = map[string][]string{
	"machines": {machine.DefaultMAPIManagedNamespace, machine.DefaultManagedNamespace},
	"cluster":  {machine.DefaultMAPIManagedNamespace, machine.DefaultManagedNamespace},
}

// grants is one generated file.
type grants struct {
	// prefix is empty where kustomize adds it.
	prefix string
	// labels are likewise. An add-on's file may be applied alone, and its roles are removed by label.
	labels  map[string]string
	objects []metav1.Object
}

// writeRBAC binds each role that controller-gen has made, in the installation or in an add-on.
func writeRBAC() error {
	documents, err := read("config/rbac/roles")
	roles, decodeErr := decode[rbacv1.Role](documents, "Role", "ClusterRole")
	if err = errors.Join(err, decodeErr); err != nil {
		return err
	}
	base, addOns := &grants{}, map[string]*grants{}
	for _, addOn := range append(addOnRoles, machineSecrets) {
		addOns[addOn] = &grants{prefix: name + "-", labels: map[string]string{"app.kubernetes.io/name": name}}
	}
	for _, role := range roles {
		if role.Namespace == placeholder {
			role.Namespace = namespace
		}
		switch {
		case slices.Contains(addOnRoles, role.Name):
			addOns[role.Name].grant(role)
		case role.Namespace == namespace || role.Namespace == metav1.NamespaceSystem:
			base.grant(role)
		case role.Namespace != "":
			// An empty cluster lacks the namespace, and a file that created it would also delete it.
			addOns[machineSecrets].grant(role)
		default:
			rest, secrets := splitSecrets(role)
			base.grant(rest)
			base.add(secrets)
			for _, used := range secretNamespaces[role.Name] {
				addOns[machineSecrets].bind(secrets, used)
			}
		}
	}
	err = writeYAML("config/rbac/granted.yaml", base.objects...)
	for addOn, file := range addOns {
		err = errors.Join(err, writeYAML("config/addons/"+addOn+"/rbac.yaml", file.objects...))
	}
	return err
}

// splitSecrets takes the right to any Secret out of a ClusterRole. A right to named ones stays.
func splitSecrets(role rbacv1.Role) (rest, secrets rbacv1.Role) {
	rest, secrets = role, role
	rest.Rules, secrets.Rules, secrets.Name = nil, nil, role.Name+secretsSuffix
	for _, rule := range role.Rules {
		if at := slices.Index(rule.Resources, "secrets"); at >= 0 && len(rule.ResourceNames) == 0 {
			secrets.Rules = append(secrets.Rules, rbacv1.PolicyRule{APIGroups: rule.APIGroups, Resources: []string{"secrets"}, Verbs: rule.Verbs})
			rule.Resources = slices.Delete(slices.Clone(rule.Resources), at, at+1)
		}
		if len(rule.Resources)+len(rule.NonResourceURLs) > 0 {
			rest.Rules = append(rest.Rules, rule)
		}
	}
	return rest, secrets
}

func (g *grants) grant(role rbacv1.Role) {
	g.add(role)
	g.bind(role, role.Namespace)
}

func (g *grants) add(role rbacv1.Role) {
	if role.Name, role.Labels = g.prefix+role.Name, g.labels; len(role.Rules) > 0 {
		g.objects = append(g.objects, &role)
	}
}

// bind gives Keelson a role in one namespace, or in all if that is empty.
func (g *grants) bind(role rbacv1.Role, in string) {
	if len(role.Rules) == 0 {
		return
	}
	kind := "RoleBinding"
	if in == "" {
		kind = "ClusterRoleBinding"
	}
	g.objects = append(g.objects, &rbacv1.RoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: role.APIVersion, Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: in, Name: g.prefix + role.Name, Labels: g.labels},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: role.Kind, Name: g.prefix + role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: g.prefix + account}},
	})
}
