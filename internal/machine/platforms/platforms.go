// Package platforms lists the platform adapters.
package platforms

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/aws"
	"github.com/keelson-operator/keelson/internal/machine/platforms/azure"
	"github.com/keelson-operator/keelson/internal/machine/platforms/baremetal"
	"github.com/keelson-operator/keelson/internal/machine/platforms/gcp"
	"github.com/keelson-operator/keelson/internal/machine/platforms/nutanix"
	"github.com/keelson-operator/keelson/internal/machine/platforms/openstack"
	"github.com/keelson-operator/keelson/internal/machine/platforms/powervs"
	"github.com/keelson-operator/keelson/internal/machine/platforms/vsphere"
)

// All returns every adapter.
func All() []machine.Platform {
	return []machine.Platform{
		aws.Platform,
		azure.Platform,
		baremetal.Platform,
		gcp.Platform,
		nutanix.Platform,
		openstack.Platform,
		powervs.Platform,
		vsphere.Platform,
	}
}

// UnsupportedError says that no adapter serves a platform.
type UnsupportedError struct {
	// Asked is the platform or kind that was looked for.
	Asked string
}

func (e *UnsupportedError) Error() string {
	var supported []string
	for _, platform := range All() {
		supported = append(supported, string(platform.Traits().Type))
	}
	return fmt.Sprintf("%s is not supported (supported platforms: %s)", e.Asked, strings.Join(supported, ", "))
}

// For returns the adapter of a platform, or an *UnsupportedError.
func For(platformType configv1.PlatformType) (machine.Platform, error) {
	return find(fmt.Sprintf("platform %q", platformType), func(t machine.Traits) bool { return t.Type == platformType })
}

// Of returns the adapter of the platform that an Infrastructure names.
func Of(infrastructure *configv1.Infrastructure) (machine.Platform, error) {
	if status := infrastructure.Status.PlatformStatus; status != nil {
		return For(status.Type)
	}
	return For(infrastructure.Spec.PlatformSpec.Type)
}

// ForKind returns the adapter that a providerSpec's or a provider's kind belongs to.
func ForKind(kind string) (machine.Platform, error) {
	return find(fmt.Sprintf("kind %q", kind), func(t machine.Traits) bool {
		return t.ProviderSpecKind == kind || slices.ContainsFunc(t.Kinds.All(), func(k infra.Kind) bool { return k.Kind == kind })
	})
}

func find(asked string, matches func(machine.Traits) bool) (machine.Platform, error) {
	for _, platform := range All() {
		if matches(platform.Traits()) {
			return platform, nil
		}
	}
	return nil, &UnsupportedError{Asked: asked}
}

// AddToScheme registers every provider's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	for _, platform := range All() {
		platform.Traits().Kinds.AddToScheme(scheme)
	}
	return nil
}
