// Package bundle_test is a module of its own, so that the validators do not choose the versions in the binary.
package bundle_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	olmmanifests "github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
	interfaces "github.com/operator-framework/api/pkg/validation/interfaces"
)

func loadBundle(t *testing.T) *olmmanifests.Bundle {
	t.Helper()
	bundle, err := olmmanifests.GetBundleFromDir("../../bundle")
	if err != nil {
		t.Fatal(err)
	}
	return bundle
}

func complaints(bundle *olmmanifests.Bundle) (all []string) {
	// The rest of AllValidators are deprecated in favour of these, or pull images.
	validators := append(interfaces.Validators{
		validation.ObjectValidator, validation.OperatorHubV2Validator, validation.StandardCapabilitiesValidator,
		validation.StandardCategoriesValidator, validation.GoodPracticesValidator, validation.AlphaDeprecatedAPIsValidator,
	}, validation.DefaultBundleValidators...)
	for _, result := range validators.Validate(bundle.ObjectsToValidate()...) {
		for _, complaint := range slices.Concat(result.Errors, result.Warnings) {
			all = append(all, complaint.Error())
		}
	}
	return all
}

func TestTheBundlePassesTheValidatorsWithoutAWarning(t *testing.T) {
	bundle := loadBundle(t)
	if found := complaints(bundle); len(found) > 0 {
		t.Fatal(strings.Join(found, "\n"))
	}
	if bundle.CSV.Spec.Icon = nil; len(complaints(bundle)) == 0 {
		t.Error("a bundle with no icon passes too")
	}
}

func TestTheBundleSuitsOLMv1AndLeavesKubeEdgesCRDsAlone(t *testing.T) {
	bundle := loadBundle(t)
	spec := bundle.CSV.Spec
	for _, mode := range spec.InstallModes {
		if mode.Supported != (mode.Type == "AllNamespaces") {
			t.Errorf("got %+v", mode)
		}
	}
	if len(spec.CustomResourceDefinitions.Required)+len(spec.APIServiceDefinitions.Owned)+len(spec.WebhookDefinitions)+len(bundle.Dependencies) > 0 {
		t.Error("it has dependencies, API services or webhooks")
	}
	for _, crd := range bundle.V1CRDs {
		if crd.Spec.Group == "apps.kubeedge.io" {
			t.Errorf("it holds %s", crd.Name)
		}
	}
}

func TestNoRoleHasAWildcard(t *testing.T) {
	roles, err := filepath.Glob("../../config/rbac/roles/*.yaml")
	if len(roles) == 0 {
		t.Fatal("there are no roles", err)
	}
	for _, role := range roles {
		if text, err := os.ReadFile(role); err != nil || strings.Contains(string(text), "*") {
			t.Errorf("%s has a wildcard (%v)", role, err)
		}
	}
}
