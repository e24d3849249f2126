package conformance_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/clusterwide"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
)

func TestTheClusterRefersToTheProvidersKindAndBothFollowTheInfrastructure(t *testing.T) {
	kinds := map[string]string{
		"azure": "AzureCluster", "gcp": "GCPCluster", "vsphere": "VSphereCluster", "openstack": "OpenStackCluster",
		"powervs": "IBMPowerVSCluster", "nutanix": "NutanixCluster", "metal3": "Metal3Cluster",
	}
	forEachPlatform(t, func(t *testing.T, c *platformCase) {
		s := newScene(t, c, "cluster")
		core := &capiv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: s.CAPI, Name: fleet.Name}}
		s.Await(core, nil)
		s.Check(core.Spec.InfrastructureRef == capiv1.ContractVersionedObjectReference{APIGroup: infra.Group, Kind: kinds[c.Folder], Name: fleet.Name}, "got %+v", core.Spec)
		if c.Platform.Traits().ManagesCluster {
			return
		}
		infrastructure := c.infrastructure()
		s.Await(infrastructure, nil)
		infrastructure.Status.APIServerInternalURL = "https://moved.example.com:6443"
		s.Must(s.Status().Update(t.Context(), infrastructure))
		s.awaitInSpec(s.object(c.Platform.Traits().Kinds.Cluster, fleet.Name), "moved.example.com")
	})
}

func describeAzure(t *testing.T, cloud configv1.AzureCloudEnvironment, stored json.RawMessage) (converter machine.Converter, c *platformCase) {
	t.Helper()
	c = caseOf("azure")
	converter = c.converter()
	converter.Cluster.Account, converter.Cluster.InfraClusterSpec = "", stored
	converter.Cluster.Infrastructure.Status.PlatformStatus.Azure.CloudName = cloud
	described, found := clusterwide.InfraCluster(converter, clusterwide.Source{ControlPlane: c.spec(`{}`), Credentials: c.Credentials})
	cluster.Must(t, cluster.Expect(len(found) == 0, "%s", found))
	converter.Cluster.InfraClusterSpec = described.InfraCluster.Content().Spec
	return converter, c
}

func TestAnAzureClusterIsInTheInfrastructuresCloudOrNothingMoves(t *testing.T) {
	converter, c := describeAzure(t, configv1.AzureUSGovernmentCloud, nil)
	if ofSet, _ := c.vetoesOf(t, converter, `{}`); len(ofSet) > 0 || !bytes.Contains(converter.Cluster.InfraClusterSpec, []byte(`"azureEnvironment":"AzureUSGovernmentCloud"`)) {
		t.Errorf("got %s, %s", converter.Cluster.InfraClusterSpec, ofSet)
	}
	converter, _ = describeAzure(t, configv1.AzureUSGovernmentCloud, []byte(`{"azureEnvironment": "AzurePublicCloud"}`))
	if ofSet, ofRunning := c.vetoesOf(t, converter, `{}`); len(ofSet) == 0 || len(ofRunning) == 0 {
		t.Errorf("with an AzureCluster in another cloud, got %q and %q", ofSet, ofRunning)
	}
}

func TestASetConvertsBesideAnAzureClusterThatCannotBeGivenASubscription(t *testing.T) {
	converter, c := describeAzure(t, configv1.AzurePublicCloud, []byte(`{"azureEnvironment": "AzurePublicCloud"}`))
	if spec := converter.Cluster.InfraClusterSpec; bytes.Contains(spec, []byte("subscriptionID")) {
		t.Errorf("an immutable field is written in %s", spec)
	}
	converted, found := converter.SetToCAPI(c.setWith(`{}`))
	if spec := string(converted.Infra.Content().Spec); found.Refused() || !strings.Contains(spec, "/subscriptions/"+someID+"/resourceGroups/rg/images/rhcos") {
		t.Errorf("got %s, %s", spec, found)
	}
}

func TestAnAzureIdentityFollowsItsCredentialsAndKeepsThemInTheSecret(t *testing.T) {
	c := caseOf("azure")
	describe := func(credentials map[string][]byte) (clusterwide.Described, finding.List) {
		return clusterwide.InfraCluster(c.converter(), clusterwide.Source{ControlPlane: c.spec(`{}`), Credentials: credentials})
	}
	described, found := describe(c.Credentials)
	public := string(jsondoc.Encode([]infra.Object{described.InfraCluster, described.Identity}))
	if len(found) > 0 || string(described.Secret.Data["clientSecret"]) != password || strings.Contains(public, password) || !strings.Contains(public, "ServicePrincipal") {
		t.Errorf("got %s, %s", public, found)
	}
	federated := maps.Clone(c.Credentials)
	federated["azure_federated_token_file"] = []byte("/token")
	if described, _ = describe(federated); described.Secret != nil || !bytes.Contains(described.Identity.Content().Spec, []byte("WorkloadIdentity")) {
		t.Errorf("a federated token gives %s", described.Identity.Content().Spec)
	}
	if _, found = describe(nil); !strings.Contains(found.Only(finding.Refusal).String(), "azure_client_secret") {
		t.Errorf("with no credentials, got %s", found)
	}
}
