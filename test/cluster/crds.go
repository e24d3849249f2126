package cluster

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/keelson-operator/keelson/internal/machine"
)

// CRDs loads some CRDs.
type CRDs func() ([]*apiextensionsv1.CustomResourceDefinition, error)

const (
	openshiftAPI = "github.com/openshift/api"
	// CAPIModule holds Cluster API's CRDs and webhooks.
	CAPIModule = "sigs.k8s.io/cluster-api"
)

// FromModule loads the CRDs that match patterns in a Go module, which may be Keelson's own.
func FromModule(module string, patterns ...string) CRDs {
	return func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
		dir, err := ModuleDir(module)
		if err != nil {
			return nil, err
		}
		return read(dir, patterns)
	}
}

// OpenShiftConfig is Infrastructure, ClusterVersion, FeatureGate and ClusterOperator, as on a Tech Preview cluster.
func OpenShiftConfig() CRDs {
	const dir = "config/v1/zz_generated.crd-manifests/"
	return FromModule(openshiftAPI, dir+"*_infrastructures-SelfManagedHA-TechPreviewNoUpgrade.crd.yaml",
		dir+"*_clusterversions-TechPreviewNoUpgrade.crd.yaml", dir+"*_featuregates.crd.yaml", dir+"*_clusteroperators.crd.yaml")
}

// MachineAPI is the Machine API of a feature set. Only "Default" and "OKD" lack authoritativeAPI.
func MachineAPI(featureSet string) CRDs {
	return FromModule(openshiftAPI, "machine/v1*/zz_generated.crd-manifests/*machine*s-"+featureSet+".crd.yaml")
}

// ClusterAPI is all of core Cluster API.
func ClusterAPI() CRDs { return FromModule(CAPIModule, "core/config/crd/bases/*.yaml") }

// Provider is a platform's three kinds, labelled so that Cluster API's manager accepts them.
func Provider(folder string, platform machine.Platform) CRDs {
	var standIns []StandInCRD
	for _, kind := range platform.Traits().Kinds.All() {
		standIns = append(standIns, StandInCRD{Kind: kind.GroupVersionKind})
	}
	return func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
		crds, err := External(folder, standIns...)()
		for _, crd := range crds {
			metav1.SetMetaDataLabel(&crd.ObjectMeta, "cluster.x-k8s.io/v1beta1", standIns[0].Kind.Version)
		}
		return crds, err
	}
}

// StandInCRD describes a CRD that takes any spec and status.
type StandInCRD struct {
	Kind schema.GroupVersionKind
	// Plural is needed only where adding an s is wrong.
	Plural        string
	ClusterScoped bool
}

// HasRealCRDs reports whether other projects' CRDs are at hand.
func HasRealCRDs() bool { return os.Getenv("KEELSON_CRDS") != "" }

var sayStandIns = sync.OnceFunc(func() {
	fmt.Fprintln(os.Stderr, "KEELSON_CRDS is not set, so other projects' CRDs are schemaless stand-ins.")
})

// External loads a folder of KEELSON_CRDS, or else the stand-ins.
func External(folder string, standIns ...StandInCRD) CRDs {
	return func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
		if HasRealCRDs() {
			return read(os.Getenv("KEELSON_CRDS"), []string{folder + "/*.yaml"})
		}
		sayStandIns()
		return StandIns(standIns...)()
	}
}

// StandIns is for kinds whose real CRDs are never at hand.
func StandIns(standIns ...StandInCRD) CRDs {
	return func() ([]*apiextensionsv1.CustomResourceDefinition, error) {
		crds := make([]*apiextensionsv1.CustomResourceDefinition, len(standIns))
		for i, standIn := range standIns {
			crds[i] = standIn.crd()
		}
		return crds, nil
	}
}

func (s StandInCRD) crd() *apiextensionsv1.CustomResourceDefinition {
	if s.Plural == "" {
		resource, _ := meta.UnsafeGuessKindToResource(s.Kind)
		s.Plural = resource.Resource
	}
	scope := apiextensionsv1.NamespaceScoped
	if s.ClusterScoped {
		scope = apiextensionsv1.ClusterScoped
	}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: s.Plural + "." + s.Kind.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: s.Kind.Group, Scope: scope,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: s.Kind.Kind, Plural: s.Plural, Singular: strings.ToLower(s.Kind.Kind)},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: s.Kind.Version, Served: true, Storage: true,
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}
}

func read(dir string, patterns []string) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var options envtest.CRDInstallOptions
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(dir, pattern))
		if len(paths) == 0 {
			return nil, errors.Join(fmt.Errorf("no CRD matches %s in %s", pattern, dir), err)
		}
		options.Paths = append(options.Paths, paths...)
	}
	err := envtest.ReadCRDFiles(&options)
	return options.CRDs, err
}

func load(sources []CRDs) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var all []*apiextensionsv1.CustomResourceDefinition
	for _, source := range sources {
		crds, err := source()
		if err != nil {
			return nil, err
		}
		all = append(all, crds...)
	}
	return all, nil
}

// Install adds or updates CRDs on the running cluster, and returns once they are served.
func (c *Cluster) Install(sources ...CRDs) error {
	crds, err := load(sources)
	if err != nil {
		return err
	}
	_, err = envtest.InstallCRDs(c.Config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: 2 * time.Minute})
	return err
}
