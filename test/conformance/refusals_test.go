package conformance_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/keelson-operator/keelson/internal/finding"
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

func TestASetWithAnUnreadableProviderSpecIsRefused(t *testing.T) {
	forEachPlatform(t, func(t *testing.T, c *platformCase) {
		for _, value := range []*runtime.RawExtension{nil, {}, {Raw: []byte(`null`)}, {Raw: []byte(`[1]`)}, {Raw: []byte(`{"kind":`)}, {Raw: []byte(`{"metadata": 7}`)}} {
			set := c.setWith(`{}`)
			set.Spec.Template.Spec.ProviderSpec.Value = value
			if _, found := c.converter().SetToCAPI(set); !strings.Contains(found.Only(finding.Refusal).String(), "spec.template.spec.providerSpec.value") {
				t.Errorf("%v gives %q", value, found)
			}
		}
	})
}

func TestAnOpenStackVolumeWithNoZoneConvertsBack(t *testing.T) {
	c := caseOf("openstack")
	m := c.running(fleet.Fleet{}, worker, nil)
	for volume, want := range map[string]string{
		`{"type": "fast"}`: `"volume":{"type":"fast"}`, `{"type": "fast", "availabilityZone": {}}`: `"volume":{"type":"fast"}`,
		`{"availabilityZone": {"from": "Machine"}}`: `"volume":{"availabilityZone":"az"}`, `null`: `"storage":{"type":"Volume"}`,
	} {
		converted, _ := c.converter().MachineToCAPI(m)
		body := converted.Infra.Content()
		body.Spec = merged(body.Spec, `{"additionalBlockDevices": [{"name": "d", "sizeGiB": 9, "storage": {"type": "Volume", "volume": `+volume+`}}]}`)
		back, found := c.converter().MachineToMAPI(converted.Object, converted.Infra, m)
		if spec := string(back.Spec.ProviderSpec.Value.Raw); found.Refused() || !strings.Contains(spec, want) {
			t.Errorf("%s gives %s, %s", volume, spec, found)
		}
	}
}
