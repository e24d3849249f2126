package prereq

import (
	"context"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/manager"
)

const upstreamName = "capi-controllers"

// upstreamBindings are those of upstream's admission policies that deny the sync's writes to any other account.
var upstreamBindings = []string{"cluster-api-machine-set-vap", "cluster-api-machine-vap", "machine-api-machine-set-vap", "machine-api-machine-vap"}

// Upstream is the Deployment of openshift/cluster-capi-operator that Keelson replaces.
func Upstream(settings manager.Settings) manager.Incumbent {
	return manager.Incumbent{
		Namespace: settings.CAPINamespace, Name: upstreamName, PodLabels: labels.Set{"k8s-app": upstreamName},
		TakeOver: "stop what restores it and scale it to zero, as docs/take-over.md shows",
	}
}

// UpstreamAccount is the user that upstream's policies exempt.
func UpstreamAccount(settings manager.Settings) string {
	return fmt.Sprintf("system:serviceaccount:%s:%s", settings.CAPINamespace, upstreamName)
}

func upstreamCaches(settings manager.Settings) []manager.Cache {
	return append(Upstream(settings).Caches(), manager.Cache{Object: &admissionv1.ValidatingAdmissionPolicyBinding{}})
}

// UpstreamPolicies returns the bindings of upstream's that are in force.
func UpstreamPolicies(ctx context.Context, gate *manager.Gate) ([]string, error) {
	var present []string
	for _, name := range upstreamBindings {
		found, err := gate.Find(ctx, client.ObjectKey{Name: name}, &admissionv1.ValidatingAdmissionPolicyBinding{})
		if err != nil {
			return nil, err
		}
		if found {
			present = append(present, name)
		}
	}
	return present, nil
}

// Writer returns the identity under which mirrors can be written: Keelson's own,
// or upstream's while upstream's policies are in force. It waits if that is not granted.
func Writer(ctx context.Context, gate *manager.Gate) (*rest.Config, error) {
	own := gate.Manager().GetConfig()
	policies, err := UpstreamPolicies(ctx, gate)
	if err != nil || len(policies) == 0 {
		return own, err
	}
	account := UpstreamAccount(gate.Settings)
	borrowed := rest.CopyConfig(own)
	borrowed.Impersonate = rest.ImpersonationConfig{UserName: account}
	c, err := client.New(borrowed, client.Options{Scheme: gate.Manager().GetScheme(), Mapper: gate.Manager().GetRESTMapper()})
	if err != nil {
		return nil, fmt.Errorf("impersonate %s: %w", account, err)
	}
	if err = c.List(ctx, &capiv1.ClusterList{}, client.InNamespace(gate.Settings.CAPINamespace)); !apierrors.IsForbidden(err) {
		return borrowed, err
	}
	if user, err := User(ctx, gate.Manager().GetClient()); err != nil || user == account {
		return own, err
	}
	return nil, &manager.WaitError{Poll: manager.PermissionPoll, Reason: fmt.Sprintf(
		"the ValidatingAdmissionPolicyBindings %s let only %s write mirrors; delete them, or apply config/addons/impersonation",
		strings.Join(policies, ", "), account)}
}

// User asks the API server who Keelson is.
func User(ctx context.Context, c client.Writer) (string, error) {
	var review authenticationv1.SelfSubjectReview
	if err := c.Create(ctx, &review); err != nil {
		return "", fmt.Errorf("ask for Keelson's own user name: %w", err)
	}
	return review.Status.UserInfo.Username, nil
}
