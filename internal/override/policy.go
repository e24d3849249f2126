package override

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
)

// The annotations that an EdgeApplication's author can set.
const (
	// AccountAnnotation names a service account, in the application's namespace, whose rights its objects are written with.
	AccountAnnotation = "keelson.dev/service-account"
	// SplitAnnotation, when "true", lets copies replace the single workloads that KubeEdge made.
	SplitAnnotation = "keelson.dev/split-workloads"
)

// Policy is what an administrator lets applications do.
type Policy struct {
	// ExtraKinds are written with Keelson's own rights, like the built-in ones.
	ExtraKinds Kinds
	// DefaultAccount is for the applications that name none.
	DefaultAccount string
}

// AddFlags is shared by the operator and its preview.
func (p *Policy) AddFlags(flags *pflag.FlagSet) {
	flags.Var(&p.ExtraKinds, "edge-allow-kinds", "further kinds that any EdgeApplication may have Keelson write, such as Secret,Ingress.networking.k8s.io")
	flags.StringVar(&p.DefaultAccount, "edge-default-service-account", "", "service account, in each EdgeApplication's namespace, to act as where it names none")
}

// Allows reports whether Keelson may use its own rights on a kind.
func (p Policy) Allows(kind schema.GroupKind) bool {
	return IsBuiltIn(kind) || slices.Contains(p.ExtraKinds, kind)
}

// Account returns the service account to act as, or "" for Keelson's own rights.
func (p Policy) Account(app *v1alpha1.EdgeApplication) string {
	return cmp.Or(app.Annotations[AccountAnnotation], p.DefaultAccount)
}

// Permits reports whether an application may have objects of a kind. With an account, RBAC decides.
func (p Policy) Permits(app *v1alpha1.EdgeApplication, kind schema.GroupKind) bool {
	return p.Allows(kind) || p.Account(app) != ""
}

// CheckAccount refuses a name that no service account has. The API server would take it for a user's.
func (p Policy) CheckAccount(app *v1alpha1.EdgeApplication) finding.List {
	var found finding.List
	if account := p.Account(app); account != "" && len(validation.IsDNS1123Subdomain(account)) > 0 {
		found.At("metadata.annotations").Key(AccountAnnotation).Refuse(finding.InvalidValue,
			quote(account)+" is not the name of a service account", "name one in the application's namespace")
	}
	return found
}

// Kinds is a flag's list of kinds, such as Secret,Ingress.networking.k8s.io.
type Kinds []schema.GroupKind

// Set implements pflag.Value.
func (k *Kinds) Set(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		kind := schema.ParseGroupKind(strings.TrimSpace(name))
		if kind.Kind == strings.ToLower(kind.Kind) || strings.Contains(name, "/") {
			return errors.New("write each as Kind.group, such as Secret or Ingress.networking.k8s.io")
		}
		*k = append(*k, kind)
	}
	return nil
}

// Type implements pflag.Value.
func (*Kinds) Type() string { return "kinds" }

func (k *Kinds) String() string {
	names := make([]string, len(*k))
	for i, kind := range *k {
		names[i] = kind.String()
	}
	return strings.Join(names, ",")
}
