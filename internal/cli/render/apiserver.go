package render

import (
	"context"
	"encoding/json"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/spf13/pflag"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/keelson-operator/keelson/internal/apiserver"
	apiservercontroller "github.com/keelson-operator/keelson/internal/controller/apiserver"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manifest"
)

// apiServerRenderer previews an OpenShiftAPIServer.
type apiServerRenderer struct {
	controller apiservercontroller.Controller
}

func (*apiServerRenderer) Kind() schema.GroupKind {
	return schema.GroupKind{Group: operatorv1.GroupName, Kind: "OpenShiftAPIServer"}
}

// AddFlags adds the controller's own flags.
func (r *apiServerRenderer) AddFlags(flags *pflag.FlagSet) { r.controller.AddFlags(flags) }

func (r *apiServerRenderer) Render(_ context.Context, subject manifest.Document, inputs *Inputs) Rendered {
	in := &apiserver.Inputs{Operator: &operatorv1.OpenShiftAPIServer{}, Chosen: r.controller.Release, Partial: true}
	found := manifest.DecodeVersion(subject, operatorv1.GroupVersion, in.Operator)
	if subject.Name != apiserver.ResourceName {
		found.At("metadata.name").Warn(finding.InvalidValue, "the controller acts only on the one named "+apiserver.ResourceName, "")
	}
	if found = append(found, addAPIServerInputs(in, inputs)...); found.Refused() {
		return Rendered{Findings: found}
	}
	workload, decided := apiserver.Preview(in)
	rendered := Rendered{Findings: append(found, decided...)}
	if workload != nil {
		rendered.Explanation = workload.Merged.Explain()
		for _, object := range workload.Objects() {
			rendered.Objects = append(rendered.Objects, object)
		}
	}
	return rendered
}

func addAPIServerInputs(in *apiserver.Inputs, inputs *Inputs) (found finding.List) {
	for _, source := range []struct {
		group, kind string
		decode      func(manifest.Document, finding.Field) apiserver.Object
	}{
		{configv1.GroupName, "ClusterVersion", decodeInput[configv1.ClusterVersion]},
		{configv1.GroupName, "Infrastructure", decodeInput[configv1.Infrastructure]},
		{configv1.GroupName, "FeatureGate", decodeInput[configv1.FeatureGate]},
		{configv1.GroupName, "APIServer", decodeInput[configv1.APIServer]},
		{configv1.GroupName, "Image", decodeInput[configv1.Image]},
		{configv1.GroupName, "Ingress", decodeInput[configv1.Ingress]},
		{configv1.GroupName, "Project", decodeInput[configv1.Project]},
		{configv1.GroupName, "Proxy", decodeInput[configv1.Proxy]},
		{appsv1.GroupName, "Deployment", decodeInput[appsv1.Deployment]},
		{corev1.GroupName, "ConfigMap", decodeInput[corev1.ConfigMap]},
		{corev1.GroupName, "Node", decodeNodeMetadata},
		{corev1.GroupName, "Secret", decodeSecretQuietly},
	} {
		for _, d := range inputs.Of(schema.GroupKind{Group: source.group, Kind: source.kind}) {
			in.Add(source.decode(d, found.In(d.Kind+"/"+d.Name, "")))
		}
	}
	return found
}

func decodeInput[T any, P interface {
	*T
	apiserver.Object
}](d manifest.Document, at finding.Field) apiserver.Object {
	object := new(T)
	jsondoc.Decode(d.JSON, object, jsondoc.ExactCase, at)
	return P(object)
}

func decodeNodeMetadata(d manifest.Document, at finding.Field) apiserver.Object {
	node := &metav1.PartialObjectMetadata{}
	jsondoc.Decode(jsondoc.Lenient[jsondoc.Fields](d.JSON)["metadata"], &node.ObjectMeta, jsondoc.ExactCase, at.Child("metadata"))
	return node
}

// decodeSecretQuietly does not say what is wrong with a value, which would show it.
func decodeSecretQuietly(d manifest.Document, at finding.Field) apiserver.Object {
	secret := &corev1.Secret{}
	if json.Unmarshal(d.JSON, secret) != nil {
		at.Refuse(finding.InvalidValue, "this is not a valid Secret", "check that data holds base64, and stringData text")
	}
	for key, text := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(text)
	}
	return secret
}
