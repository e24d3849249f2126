package classes

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology/selector"
)

// The extension's hooks.
const (
	Discovery         = "discovery"
	DiscoverVariables = "discovervariables/" + topologyv1.DiscoverVariablesHandler
	GeneratePatches   = "generatepatches/" + topologyv1.GeneratePatchesHandler
)

// Caller stands in for Cluster API's client, and trusts what the ExtensionConfig tells it to.
type Caller struct {
	URL string
	// Settings are the ExtensionConfig's.
	Settings map[string]string
	client   *http.Client
}

// Connect fails until the extension is registered and answers.
func Connect(ctx context.Context, c client.Reader, as ...Identity) (Caller, error) {
	var config runtimev1.ExtensionConfig
	if err := c.Get(ctx, client.ObjectKey{Name: topologyv1.ExtensionName}, &config); err != nil {
		return Caller{}, err
	}
	trust := &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: tls.VersionTLS12}
	trust.RootCAs.AppendCertsFromPEM(config.Spec.ClientConfig.CABundle)
	for _, identity := range as {
		certificate, err := tls.LoadX509KeyPair(identity.CertFile, identity.KeyFile)
		if err != nil {
			return Caller{}, err
		}
		trust.Certificates = append(trust.Certificates, certificate)
	}
	caller := Caller{config.Spec.ClientConfig.URL, config.Spec.Settings, &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}}
	_, err := caller.Post(ctx, Discovery, []byte("{}"))
	return caller, err
}

// Post returns a hook's answer, undecoded.
func (c Caller) Post(ctx context.Context, hook string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+"/"+hooksv1.GroupVersion.String()+"/"+hook, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", hook, response.Status)
	}
	return io.ReadAll(response.Body)
}

// Encode lays a request's settings over the ExtensionConfig's.
func (c Caller) Encode(request runtime.Object) []byte {
	request = request.DeepCopyObject()
	if configured, ok := request.(hooksv1.RequestObject); ok {
		configured.SetSettings(labels.Merge(c.Settings, configured.GetSettings()))
	}
	return jsondoc.Encode(request)
}

// Call is Post with the hook's types.
func (c Caller) Call(ctx context.Context, hook string, request runtime.Object, response hooksv1.ResponseObject) error {
	answer, err := c.Post(ctx, hook, c.Encode(request))
	if err != nil {
		return err
	}
	return json.Unmarshal(answer, response)
}

// Variable takes its value as JSON.
func Variable(name, value string) hooksv1.Variable {
	return hooksv1.Variable{Name: name, Value: apiextensionsv1.JSON{Raw: []byte(value)}}
}

// Request asks a library for patches.
func Request(library string, items []hooksv1.GeneratePatchesRequestItem, variables ...hooksv1.Variable) *hooksv1.GeneratePatchesRequest {
	builtin := Variable("builtin", `{"cluster": {"name": "pier", "namespace": "default", "topology": {"version": "v1.34.1"}}}`)
	return &hooksv1.GeneratePatchesRequest{
		CommonRequest: hooksv1.CommonRequest{Settings: map[string]string{topologyv1.LibrarySetting: library}},
		Variables:     append(variables, builtin), Items: items,
	}
}

// Worker is a template of a MachineDeployment of the class "standard". Its spec.template.spec is given as JSON.
func Worker(name, fieldPath, apiVersion, kind, spec string) hooksv1.GeneratePatchesRequestItem {
	return hooksv1.GeneratePatchesRequestItem{
		UID:             types.UID(name + "/" + kind),
		HolderReference: hooksv1.HolderReference{Kind: selector.MachineDeployment, Namespace: "default", Name: "pier-" + name, FieldPath: fieldPath},
		Object: runtime.RawExtension{Raw: fmt.Appendf(nil, `{"apiVersion": %q, "kind": %q, "metadata": {"name": "harbour", "namespace": "default",
			"labels": {"cluster.x-k8s.io/cluster-name": "pier", "topology.cluster.x-k8s.io/deployment-name": %q}}, "spec": {"template": {"spec": %s}}}`, apiVersion, kind, name, spec)},
		Variables: []hooksv1.Variable{Variable("builtin", fmt.Sprintf(`{"machineDeployment": {"class": "standard", "topologyName": %q, "name": "pier-%[1]s", "version": "v1.34.1",
			"metadata": {"labels": {"cluster.x-k8s.io/cluster-name": "pier"}}, "bootstrap": {"configRef": {"name": "pier-%[1]s"}}, "infrastructureRef": {"name": "pier-%[1]s"}}}`, name))},
	}
}
