package conformance_test

import (
	"slices"
	"strings"
	"testing"

	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/test/fleet"
)

func names(found finding.List, field string) bool {
	return slices.ContainsFunc(found, func(f finding.Finding) bool { return strings.HasSuffix(f.Field, "."+field) })
}

func TestAnUnsafeAdoptionIsVetoedOnlyWhereThereIsAnInstance(t *testing.T) {
	forEachPlatform(t, func(t *testing.T, c *platformCase) {
		for _, edit := range c.vetoed {
			m := c.running(fleet.Fleet{}, worker, nil)
			m.Spec.ProviderSpec = c.spec(edit)
			if converted, found := c.converter().MachineToCAPI(m); found.Refused() || len(converted.Veto) == 0 {
				t.Errorf("%s is not vetoed: %s", edit, found)
			}
			m.Spec.ProviderID = nil
			if converted, _ := c.converter().MachineToCAPI(m); len(converted.Veto) > 0 {
				t.Errorf("%s is vetoed with no instance: %s", edit, converted.Veto)
			}
		}
	})
}

// vetoesOf converts an edit as a set and as a running Machine.
func (c *platformCase) vetoesOf(t *testing.T, converter machine.Converter, edit string) (ofSet, ofRunning finding.List) {
	t.Helper()
	m := c.running(fleet.Fleet{}, worker, nil)
	m.Spec.ProviderSpec = c.spec(edit)
	running, found := converter.MachineToCAPI(m)
	set, more := converter.SetToCAPI(c.setWith(edit))
	if found = append(found, more...); found.Refused() {
		t.Errorf("%s: %s", edit, found)
	}
	return set.Veto, running.Veto
}

func TestASetIsVetoedWhereItsNewInstancesWouldDiffer(t *testing.T) {
	for _, test := range []struct {
		folder, cluster, edit, field string
		alsoRunning                  bool
	}{
		{folder: "azure", edit: `{"image": null}`, field: "image"},
		{folder: "azure", edit: `{"osDisk": {"osType": "Windows"}}`, field: "osDisk.osType"},
		{folder: "azure", edit: `{"publicLoadBalancer": null}`, cluster: `{"networkSpec": {"nodeOutboundLB": {"name": "lb"}}}`, field: "publicLoadBalancer"},
		{folder: "azure", edit: `{"credentialsSecret": {"name": "azure-cloud-credentials", "namespace": "other"}}`, field: "credentialsSecret.namespace", alsoRunning: true},
		{folder: "gcp", edit: `{"disks": [{"autoDelete": true, "boot": true}]}`, field: "disks[0].image"},
		{folder: "gcp", edit: `{"networkInterfaces": [{"nicType": "GVNIC"}]}`, field: "networkInterfaces[0].nicType"},
		{folder: "openstack", edit: `{"rootVolume": {"sourceUUID": "other"}}`, field: "rootVolume.sourceUUID"},
		{folder: "openstack", edit: `{"ports": [{"networkID": "` + someID + `", "securityGroups": ["` + otherID + `"]}]}`, field: "ports"},
		{folder: "openstack", edit: `{"networks": [{"subnets": [{"uuid": "` + otherID + `"}]}]}`, cluster: `{"subnets": [{"id": "` + someID + `"}]}`, field: "networks", alsoRunning: true},
		{folder: "vsphere", edit: `{"network": {"devices": [{"networkName": "n", "addressesFromPools": [{"name": "p"}]}]}}`, field: "addressesFromPools", alsoRunning: true},
	} {
		c := caseOf(test.folder)
		converter := c.converter()
		converter.Cluster.InfraClusterSpec = []byte(test.cluster)
		if ofSet, ofRunning := c.vetoesOf(t, converter, test.edit); !names(ofSet, test.field) || names(ofRunning, test.field) != test.alsoRunning {
			t.Errorf("%s: the set has the veto %q, and a running Machine %q", test.edit, ofSet, ofRunning)
		}
	}
}

func TestWhatMakesTheSameInstanceIsNotVetoed(t *testing.T) {
	for _, test := range []struct{ folder, cluster, edit string }{
		{folder: "azure", edit: `{"sshPrivateKey": "", "retired": {"empty": []}}`},
		{folder: "openstack", edit: `{"networks": [{"subnets": [{"filter": {"name": "` + fleet.Name + `-nodes"}}]}]}`},
		{folder: "openstack", edit: `{"networks": [{"subnets": [{"uuid": "` + someID + `"}]}]}`, cluster: `{"subnets": [{"id": "` + someID + `"}]}`},
		{folder: "openstack", edit: `{"securityGroups": [{"uuid": "` + otherID + `"}], "ports": [{"networkID": "` + someID + `", "securityGroups": ["` + otherID + `"]}]}`},
	} {
		c := caseOf(test.folder)
		converter := c.converter()
		converter.Cluster.InfraClusterSpec = []byte(test.cluster)
		if ofSet, ofRunning := c.vetoesOf(t, converter, test.edit); len(ofSet)+len(ofRunning) > 0 {
			t.Errorf("%s is vetoed: %s %s", test.edit, ofSet, ofRunning)
		}
	}
}

func TestOpenStackPortsAreVetoedWhileTheClustersAddressesAreUnknown(t *testing.T) {
	c := caseOf("openstack")
	converter := c.converter()
	converter.Cluster.Infrastructure = nil
	if ofSet, _ := c.vetoesOf(t, converter, `{}`); !names(ofSet, "networks") {
		t.Errorf("got %q", ofSet)
	}
}

func TestPortSecurityStaysOnIfOnlyASubnetTurnsItOff(t *testing.T) {
	c := caseOf("openstack")
	converted, found := c.converter().SetToCAPI(c.setWith(`{"networks": [{"subnets": [{"uuid": "` + someID + `", "portSecurity": false}]}]}`))
	if spec := string(converted.Infra.Content().Spec); strings.Contains(spec, "disablePortSecurity") || !names(found, "portSecurity") {
		t.Errorf("got %s, %s", spec, found)
	}
}

func TestOnlyAUserCanLiftAVetoForWhatKeelsonCannotSee(t *testing.T) {
	for _, folder := range []string{"vsphere", "nutanix"} {
		c := caseOf(folder)
		set := c.setWith(`{}`)
		for _, confirmed := range []string{"", "other", "host-name"} {
			set.Spec.Template.Annotations[machine.ConfirmedAnnotation] = confirmed
			if converted, _ := c.converter().SetToCAPI(set); (len(converted.Veto) == 0) != (confirmed == "host-name") {
				t.Errorf("%s with %q confirmed has the veto %q", folder, confirmed, converted.Veto)
			}
		}
		converted, _ := c.converter().SetToCAPI(set)
		if back, _ := c.converter().SetToMAPI(converted.Object, converted.Infra, set); back.Spec.Template.Annotations[machine.ConfirmedAnnotation] == "" {
			t.Errorf("%s: the confirmation is lost while Cluster API runs the set", folder)
		}
	}
}

func TestAMachineWithNoInstanceIsNotTakenFromAProviderThatAcknowledgesNoPause(t *testing.T) {
	c := caseOf("gcp")
	m := c.running(fleet.Fleet{}, worker, nil)
	m.Spec.ProviderID, m.Status.AuthoritativeAPI = nil, underCAPI
	converted, _ := c.converter().MachineToCAPI(m)
	around := pair.Surroundings{Converter: c.converter(), Cluster: &capiv1.Cluster{}}
	around.Converter.Cluster.InfraClusterSpec = converted.ClusterSpec
	found := pair.Preview(&pair.Machines{Surroundings: around, Name: worker, MAPI: m, CAPI: converted.Object, Infra: converted.Infra})
	if !slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Reason == "InstanceNotKnown" }) {
		t.Errorf("got %q", found)
	}
}

func TestASetIsRefusedTheWayBackIfItsNewInstancesWouldDiffer(t *testing.T) {
	for _, test := range []struct{ folder, edit, field string }{
		{"azure", `{"networkInterfaces": [{"subnetName": "nodes"}]}`, "acceleratedNetworking"},
		{"openstack", `{"image": {"filter": {"tags": ["new"]}}}`, "image.filter.tags"},
		{"openstack", `{"ports": [{"network": {"id": "` + someID + `"}, "hostID": "host"}]}`, "ports[0].hostID"},
		{"openstack", `{"ports": [{"network": {"id": "` + someID + `"}, "securityGroups": [{"id": "` + otherID + `"}]}]}`, "ports"},
	} {
		c := caseOf(test.folder)
		converter, set, m := c.converter(), c.setWith(`{}`), c.running(fleet.Fleet{}, worker, nil)
		ofSet, _ := converter.SetToCAPI(set)
		ofSet.Infra.Content().Spec = jsondoc.Encode(infra.Template{Template: infra.TemplateResource{Spec: merged(infra.TemplateSpec(ofSet.Infra), test.edit)}})
		if _, found := converter.SetToMAPI(ofSet.Object, ofSet.Infra, set); !names(found.Only(finding.Refusal), test.field) {
			t.Errorf("%s in a template gives %q", test.edit, found)
		}
		running, _ := converter.MachineToCAPI(m)
		running.Infra.Content().Spec = merged(running.Infra.Content().Spec, test.edit)
		if _, found := converter.MachineToMAPI(running.Object, running.Infra, m); found.Refused() || !names(found, test.field) {
			t.Errorf("%s on a Machine gives %q", test.edit, found)
		}
	}
}
