package main

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/manifest"
)

const (
	channel   = "candidate"
	manifests = "bundle/manifests/"
)

var examples = []string{"examples/mesh/ossm3.yaml", "examples/topology/library.yaml"}

// madeByOLM are the kinds that OLM makes from the ClusterServiceVersion, or that it expects to exist.
var madeByOLM = []string{"Namespace", "ServiceAccount", "Deployment", "RoleBinding", "ClusterRoleBinding"}

// writeBundle turns the installation on standard input into a bundle and its catalog.
func writeBundle(version, bundleImage string) error {
	installation, err := read(manifest.Stdin)
	if err != nil {
		return err
	}
	csv, err := describe(version)
	if err != nil {
		return err
	}
	granted, err := addPermissions(csv, installation)
	if err = errors.Join(err, addDeployments(csv, installation)); err != nil {
		return err
	}
	if err := os.RemoveAll(manifests); err != nil {
		return err
	}
	for _, document := range installation {
		if !slices.Contains(madeByOLM, document.Kind) && !granted[document.Kind+"/"+document.Name] {
			err = errors.Join(err, writeObject(document))
		}
	}
	return errors.Join(err, writeCSV(csv), writeMetadata(), writeCatalog(csv, bundleImage))
}

func describe(version string) (*olm.ClusterServiceVersion, error) {
	documents, readErr := read(append(examples, "config/manifests/clusterserviceversion.yaml")...)
	bases, decodeErr := decode[*olm.ClusterServiceVersion](documents, olm.ClusterServiceVersionKind)
	icon, iconErr := os.ReadFile("config/manifests/icon.svg")
	if err := errors.Join(readErr, decodeErr, iconErr); err != nil {
		return nil, err
	}
	csv := bases[0]
	csv.Name = name + ".v" + version
	csv.Spec.Icon = []olm.Icon{{MediaType: "image/svg+xml", Data: base64.StdEncoding.EncodeToString(icon)}}
	var shown []json.RawMessage
	for _, document := range documents[:len(documents)-1] {
		shown = append(shown, document.JSON)
	}
	text, err := json.MarshalIndent(shown, "", "  ")
	csv.Annotations["alm-examples"] = string(text)
	// Any earlier release upgrades straight to this one.
	csv.Annotations["olm.skipRange"] = "<" + version
	return csv, errors.Join(err, csv.Spec.Version.UnmarshalJSON(fmt.Appendf(nil, "%q", version)))
}

func addDeployments(csv *olm.ClusterServiceVersion, installation []manifest.Document) error {
	deployments, err := decode[appsv1.Deployment](installation, "Deployment")
	if err != nil || len(deployments) != 1 {
		return errors.Join(err, fmt.Errorf("the installation has %d Deployments, not one", len(deployments)))
	}
	d, image := deployments[0], deployments[0].Spec.Template.Spec.Containers[0].Image
	csv.Spec.InstallStrategy.StrategyName = olm.InstallStrategyNameDeployment
	csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs = []olm.StrategyDeploymentSpec{{Name: d.Name, Label: d.Labels, Spec: d.Spec}}
	csv.Spec.RelatedImages, csv.Annotations["containerImage"] = []olm.RelatedImage{{Name: name, Image: image}}, image
	return nil
}

// addPermissions returns the roles that it took, by kind and name. A ClusterServiceVersion
// can name no namespace but its own, so what is granted in any other is granted in all.
func addPermissions(csv *olm.ClusterServiceVersion, installation []manifest.Document) (map[string]bool, error) {
	roles, rolesErr := decode[rbacv1.Role](installation, "Role", "ClusterRole")
	bindings, bindingsErr := decode[rbacv1.RoleBinding](installation, "RoleBinding", "ClusterRoleBinding")
	strategy, granted := &csv.Spec.InstallStrategy.StrategySpec, map[string]bool{}
	for _, role := range roles {
		bound := slices.ContainsFunc(bindings, func(b rbacv1.RoleBinding) bool { return b.RoleRef.Kind == role.Kind && b.RoleRef.Name == role.Name })
		if !bound && !strings.HasSuffix(role.Name, secretsSuffix) {
			continue
		}
		granted[role.Kind+"/"+role.Name] = true
		permissions := olm.StrategyDeploymentPermissions{ServiceAccountName: name + "-" + account, Rules: role.Rules}
		if role.Namespace == namespace {
			strategy.Permissions = append(strategy.Permissions, permissions)
		} else {
			strategy.ClusterPermissions = append(strategy.ClusterPermissions, permissions)
		}
	}
	return granted, errors.Join(rolesErr, bindingsErr)
}

func writeObject(document manifest.Document) error {
	var object unstructured.Unstructured
	if err := object.UnmarshalJSON(document.JSON); err != nil {
		return err
	}
	object.SetNamespace(metav1.NamespaceNone)
	return writeYAML(manifests+document.Name+"."+strings.ToLower(document.Kind)+".yaml", object.Object)
}

func writeCSV(csv *olm.ClusterServiceVersion) error {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(csv)
	delete(object, "status")
	return errors.Join(err, writeYAML(manifests+name+".clusterserviceversion.yaml", object))
}

// writeMetadata writes the annotations, and the image's labels, which must repeat them.
func writeMetadata() error {
	const prefix = "operators.operatorframework.io.bundle."
	annotations := map[string]string{
		prefix + "mediatype.v1": "registry+v1", prefix + "manifests.v1": "manifests/", prefix + "metadata.v1": "metadata/",
		prefix + "package.v1": name, prefix + "channels.v1": channel, prefix + "channel.default.v1": channel,
	}
	lines := []string{"FROM scratch"}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		lines = append(lines, "LABEL "+key+"="+annotations[key])
	}
	lines = append(lines, "COPY manifests /manifests/", "COPY metadata /metadata/", "")
	return errors.Join(writeFile("bundle/Dockerfile", strings.Join(lines, "\n")),
		writeYAML("bundle/metadata/annotations.yaml", map[string]map[string]string{"annotations": annotations}))
}
