package conformance_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine/clusterwide"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/azure"
	"github.com/keelson-operator/keelson/internal/machine/platforms/gcp"
	"github.com/keelson-operator/keelson/test/fleet"
)

// refusals maps an edit of a platform's typical providerSpec to the field that it is refused at.
var refusals = map[string]map[string]string{
	"azure": {
		`{"dataDisks": [{"nameSuffix": "d", "diskSizeGB": 8, "deletionPolicy": "Detach"}]}`: "dataDisks[0].deletionPolicy",
		`{"image": {"resourceID": "resourceGroups/rg"}}`:                                    "image.resourceID",
		`{"natRule": 0}`:             "natRule",
		`{"resourceGroup": "other"}`: "resourceGroup",
		`{"SECURITYGROUP": "g"}`:     "securityGroup",
	},
	"gcp": {
		`{"serviceAccounts": null}`:     "serviceAccounts",
		`{"restartPolicy": "Never"}`:    "restartPolicy",
		`{"gpus": [{"type": "a"}, {}]}`: "gpus[1]",
		`{"disks": [{"boot": true}]}`:   "disks[0].autoDelete",
	},
	"vsphere": {
		`{"numCPUs": 1}`: "numCPUs", `{"workspace": {"vmGroup": "g"}}`: "workspace.vmGroup",
		`{"network": {"devices": [{"networkName": "n", "nameservers": ["192.0.2.1 rd.break"]}]}}`: "network.devices[0].nameservers[0]",
	},
	"openstack": {`{"floatingIP": "192.0.2.9"}`: "floatingIP", `{"networks": [{"filter": {"name": "n"}, "profile": {"other": "x"}}]}`: "networks[0].profile[other]"},
	"powervs":   {`{"image": {"id": "too"}}`: "image", `{"loadBalancers": [{"name": "lb"}]}`: "loadBalancers"},
	"nutanix":   {`{"bootType": "SecureBoot"}`: "bootType", `{"memorySize": "1Gi"}`: "memorySize"},
	"metal3":    {`{"hostSelector": {"matchExpressions": [{"key": "k", "operator": "DoesNotExist"}]}}`: "hostSelector.matchExpressions[0].operator"},
}

func TestWhatWouldChangeTheMachineIsRefusedByField(t *testing.T) {
	forEachPlatform(t, func(t *testing.T, c *platformCase) {
		for edit, field := range refusals[c.Folder] {
			m := c.running(fleet.Fleet{}, worker, nil)
			m.Spec.ProviderSpec = c.spec(edit)
			_, found := c.converter().MachineToCAPI(m)
			if !slices.ContainsFunc(found.Only(finding.Refusal), func(f finding.Finding) bool { return f.Field == "spec.providerSpec.value."+field }) {
				t.Errorf("%s is not refused at %s: %s", edit, field, found)
			}
		}
	})
}

func TestAMachineNamedOtherwiseThanItsInstanceMovesNeitherWay(t *testing.T) {
	for _, c := range cases {
		if c.Platform != azure.Platform && c.Platform != gcp.Platform {
			continue
		}
		twin := c.running(fleet.Fleet{}, "renamed", nil)
		converted, _ := c.converter().MachineToCAPI(twin)
		_, found := c.converter().MachineToMAPI(converted.Object, converted.Infra, twin)
		if len(converted.Veto) == 0 || !strings.Contains(found.Only(finding.Refusal).String(), "miss "+worker) {
			t.Errorf("%s: got the veto %q, and back %q", c.Folder, converted.Veto, found)
		}
	}
}

func TestAnAzureIdentityFollowsItsCredentialsAndKeepsThemInTheSecret(t *testing.T) {
	c := cases[slices.IndexFunc(cases, func(c platformCase) bool { return c.Platform == azure.Platform })]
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
