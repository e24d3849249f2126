package conformance_test

import (
	"reflect"

	machinev1 "github.com/openshift/api/machine/v1"
	mapiv1alpha1 "github.com/openshift/api/machine/v1alpha1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"

	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/azure"
	"github.com/keelson-operator/keelson/internal/machine/platforms/baremetal"
	"github.com/keelson-operator/keelson/internal/machine/platforms/gcp"
	"github.com/keelson-operator/keelson/internal/machine/platforms/nutanix"
	"github.com/keelson-operator/keelson/internal/machine/platforms/openstack"
	"github.com/keelson-operator/keelson/internal/machine/platforms/powervs"
	"github.com/keelson-operator/keelson/internal/machine/platforms/vsphere"
	"github.com/keelson-operator/keelson/test/conformance"
	"github.com/keelson-operator/keelson/test/fleet"
)

const (
	worker  = "worker-0"
	someID  = "3f7a92c4-1e5d-4b08-a6c3-9d20e8b147f5"
	vmPath  = "/dc/vm/demo/" + worker
	azureVM = "/subscriptions/" + someID + "/resourceGroups/rg/providers/Microsoft.Compute/virtualMachines/" + worker
)

// platformCase is a cluster on one platform. Documents are JSON, and edits are merge patches.
type platformCase struct {
	conformance.Suite
	platformSpec, platformStatus string
	providerSpec, providerID     string
	providerStatus, state        string
	// variations are groups of alternatives, of which a generated providerSpec takes at most one each.
	variations [][]string
	// writtenOut is what the typical machine's spec must say, lest the provider's default change the machine.
	writtenOut string
	// address is where the provider finds the instance. It is empty if none is ever adopted.
	address string
	// webhook is what the provider adds to a stored InfraMachine's spec.
	webhook string
	// edit changes an immutable field of the providerSpec, and editBack the InfraMachine's spec. Each has the word "edited".
	edit, editBack string
	// vetoed are edits that convert, but after which the running instance must not be adopted.
	vetoed []string
}

var cases = []platformCase{{
	Suite: conformance.Suite{
		Platform: azure.Platform, Folder: "azure", ProviderSpec: reflect.TypeFor[mapiv1.AzureMachineProviderSpec](),
		Cluster: machine.Cluster{Account: someID},
		Credentials: map[string][]byte{
			"azure_subscription_id": []byte(someID), "azure_client_id": []byte("client"), "azure_tenant_id": []byte("tenant"), "azure_client_secret": []byte(password),
		},
		Probes: map[string]any{"image.resourceID": "/resourceGroups/probe"},
	},
	platformStatus: `"azure": {"resourceGroupName": "rg", "networkResourceGroupName": "rg"}`,
	providerSpec: `{"location": "uksouth", "resourceGroup": "rg", "vnet": "vnet", "subnet": "nodes", "zone": "1", "vmSize": "Standard_D4s_v5",
		"publicLoadBalancer": "` + fleet.Name + `", "image": {"resourceID": "/resourceGroups/rg/images/rhcos"}, "managedIdentity": "nodes",
		"osDisk": {"osType": "Linux", "diskSizeGB": 128, "managedDisk": {"storageAccountType": "Premium_LRS"}},
		"dataDisks": [{"nameSuffix": "data", "diskSizeGB": 8, "lun": 0, "deletionPolicy": "Delete"}]}`,
	providerID: "azure://" + azureVM, providerStatus: `{"vmId": "` + azureVM + `", "vmState": "Running"}`,
	variations: [][]string{
		{`{"image": {"resourceID": "", "publisher": "p", "offer": "o", "sku": "s", "version": "1", "type": "MarketplaceWithPlan"}}`},
		{`{"spotVMOptions": {}}`, `{"spotVMOptions": {"maxPrice": "500m"}}`},
		{`{"diagnostics": {"boot": {"storageAccountType": "AzureManaged"}}}`, `{"diagnostics": {"boot": {"storageAccountType": "CustomerManaged", "customerManaged": {"storageAccountURI": "https://example.com"}}}}`},
		{`{"ultraSSDCapability": "Disabled", "acceleratedNetworking": true, "publicIP": true, "tags": {"a": "b"}, "sshPublicKey": "a2V5"}`},
		{`{"securityProfile": {"encryptionAtHost": true, "settings": {"securityType": "TrustedLaunch", "trustedLaunch": {"uefiSettings": {"secureBoot": "Enabled"}}}}}`,
			`{"securityProfile": {"settings": {"securityType": "ConfidentialVM", "confidentialVM": {"uefiSettings": {"virtualizedTrustedPlatformModule": "Enabled"}}}}}`},
		{`{"osDisk": {"cachingType": "ReadOnly", "diskSettings": {"ephemeralStorageLocation": "Local"}}}`},
	},
	writtenOut: `{"networkInterfaces": [{"acceleratedNetworking": false}], "dataDisks": [{"lun": 0, "cachingType": "None"}], "diagnostics": {"boot": {"storageAccountType": "Disabled"}}}`,
	address:    "rg/" + worker, webhook: `{"sshPublicKey": "Z2VuZXJhdGVk"}`, edit: `{"vmSize": "edited"}`, editBack: `{"additionalTags": {"edited": "back"}}`,
	vetoed: []string{`{"publicIP": true}`, `{"zone": ""}`},
}, {
	Suite: conformance.Suite{Platform: gcp.Platform, Folder: "gcp", ProviderSpec: reflect.TypeFor[mapiv1.GCPMachineProviderSpec](),
		Probes: map[string]any{"disks.[].image": "projects/p/global/images/probe", "image": "projects/p/global/images/probe"}},
	platformStatus: `"gcp": {"projectID": "project", "region": "us-west1"}`,
	providerSpec: `{"projectID": "project", "region": "us-west1", "zone": "us-west1-b", "machineType": "n2-standard-4", "tags": ["worker"],
		"disks": [{"autoDelete": true, "boot": true, "image": "projects/p/global/images/rhcos", "sizeGb": 128, "type": "pd-ssd"}],
		"networkInterfaces": [{"network": "net", "subnetwork": "nodes"}], "serviceAccounts": [{"email": "w@example.com", "scopes": ["scope"]}]}`,
	providerID: "gce://project/us-west1-b/" + worker, providerStatus: `{"instanceId": "` + worker + `", "instanceState": "RUNNING"}`,
	variations: [][]string{
		{`{"gpus": [{"count": 2, "type": "nvidia-l4"}], "onHostMaintenance": "Terminate"}`, `{"onHostMaintenance": "Migrate"}`},
		{`{"preemptible": true}`, `{"provisioningModel": "Spot"}`},
		{`{"canIPForward": true, "labels": {"a": "b"}, "gcpMetadata": [{"key": "k", "value": "v"}], "shieldedInstanceConfig": {"secureBoot": "Enabled"}}`},
		{`{"disks": [{"autoDelete": true, "boot": true, "image": "projects/p/global/images/i", "sizeGb": 64,
			"encryptionKey": {"kmsKey": {"name": "k", "keyRing": "r", "location": "global"}}}, {"autoDelete": true, "sizeGb": 9, "type": "pd-ssd"}]}`},
	},
	writtenOut: `{"ipForwarding": "Disabled"}`,
	address:    "project/us-west1-b/" + worker, edit: `{"machineType": "edited"}`, editBack: `{"additionalLabels": {"edited": "back"}}`,
	vetoed: []string{`{"zone": "us-west1-a"}`},
}, {
	Suite: conformance.Suite{
		Platform: vsphere.Platform, Folder: "vsphere", AlwaysWarns: "tagIDs", ProviderSpec: reflect.TypeFor[mapiv1.VSphereMachineProviderSpec](),
		Credentials: map[string][]byte{"vc.example.com.username": []byte("user"), "vc.example.com.password": []byte(password)},
		Probes:      map[string]any{"network.devices.[].gateway": "192.0.2.1", "network.devices.[].gateway4": "192.0.2.1", "network.devices.[].gateway6": "2001:db8::1"},
	},
	providerSpec: `{"template": "rhcos", "numCPUs": 4, "memoryMiB": 16384, "diskGiB": 120, "network": {"devices": [{"networkName": "VM Network"}]},
		"workspace": {"server": "vc.example.com", "datacenter": "dc", "folder": "/dc/vm/demo", "resourcePool": "/dc/host/c//Resources"}}`,
	providerID: "vsphere://" + someID, providerStatus: `{"instanceId": "` + someID + `", "instanceState": "poweredOn"}`,
	variations: [][]string{
		{`{"cloneMode": "linkedClone", "snapshot": "base"}`}, {`{"workspace": {"datacenter": ""}, "tagIDs": ["urn:tag"]}`},
		{`{"dataDisks": [{"name": "data", "sizeGiB": 9, "provisioningMode": "Thin"}]}`},
		{`{"network": {"devices": [{"networkName": "n", "ipAddrs": ["192.0.2.7/24"], "gateway": "192.0.2.1", "nameservers": ["192.0.2.2"]}]}}`,
			`{"network": {"devices": [{"networkName": "n", "ipAddrs": ["2001:db8::7/64"], "gateway": "2001:db8::1"}]}}`},
	},
	writtenOut: `{"cloneMode": "fullClone", "network": {"devices": [{"dhcp4": true}]}, "customVMXKeys": {"stealclock.enable": "TRUE", "guestinfo.hostname": "` + worker + `"}}`,
	address:    vmPath, edit: `{"template": "edited"}`, editBack: `{"tagIDs": ["edited"]}`,
	vetoed: []string{`{"workspace": {"folder": "/dc/vm/other"}}`},
}, {
	Suite: conformance.Suite{
		Platform: openstack.Platform, Folder: "openstack", ProviderSpec: reflect.TypeFor[mapiv1alpha1.OpenstackProviderSpec](),
		Probes: map[string]any{"serverGroupID": otherID, "ports.[].networkID": otherID, "ports.[].fixedIPs.[].subnetID": otherID, "ports.[].securityGroups.[]": otherID},
		Meaningless: map[string]string{
			"networks.[].filter.tenantId": "stands for projectId", "networks.[].subnets.[].filter.tenantId": "stands for projectId", "securityGroups.[].filter.tenantId": "stands for projectId",
			"securityGroups.[].filter.name": "name overrides it", "networks.[].subnets.[].portTags.[]": "joins the port's tags",
		},
	},
	platformStatus: `"openstack": {"apiServerInternalIPs": ["192.0.2.5"], "ingressIPs": ["192.0.2.7"]}`,
	providerSpec: `{"cloudName": "openstack", "cloudsSecret": {"name": "openstack-cloud-credentials"}, "flavor": "large", "image": "rhcos", "availabilityZone": "az",
		"networks": [{"filter": {"name": "net"}, "subnets": [{"filter": {"name": "nodes", "tags": "a,b"}}]}], "securityGroups": [{"name": "worker"}],
		"ports": [{"networkID": "` + someID + `", "nameSuffix": "radio"}], "rootVolume": {"diskSize": 100},
		"additionalBlockDevices": [{"name": "etcd", "sizeGiB": 10, "storage": {"type": "Volume"}}]}`,
	providerID: "openstack:///" + someID, state: "ACTIVE",
	variations: [][]string{
		{`{"networks": [{"subnets": [{"uuid": "` + someID + `"}], "vnicType": "direct", "portSecurity": false, "profile": {"trusted": "true"}}]}`,
			`{"networks": [{"uuid": "` + someID + `", "noAllowedAddressPairs": true, "portTags": ["t"]}]}`},
		{`{"securityGroups": [{"uuid": "` + otherID + `"}],
			"ports": [{"networkID": "` + someID + `", "securityGroups": ["` + otherID + `"], "fixedIPs": [{"subnetID": "` + otherID + `"}], "portSecurity": true}]}`},
		{`{"rootVolume": {"volumeType": "fast", "availabilityZone": "store"}}`, `{"rootVolume": null}`},
		{`{"serverGroupName": "group", "serverMetadata": {"b": "1", "a": "2"}, "trunk": true, "configDrive": true}`},
	},
	writtenOut: `{"identityRef": {"type": "Secret"}, "ports": [{"allowedAddressPairs": [{"ipAddress": "192.0.2.5"}, {"ipAddress": "192.0.2.7"}]}, {"nameSuffix": "radio"}]}`,
	address:    worker, edit: `{"flavor": "edited"}`, editBack: `{"identityRef": {"cloudName": "edited"}}`,
	vetoed: []string{`{"cloudsSecret": {"name": "other"}}`},
}, {
	Suite: conformance.Suite{Platform: powervs.Platform, Folder: "powervs", ProviderSpec: reflect.TypeFor[machinev1.PowerVSMachineProviderConfig]()},
	providerSpec: `{"serviceInstance": {"type": "ID", "id": "workspace"}, "image": {"type": "Name", "name": "rhcos"}, "network": {"type": "RegEx", "regex": "^DHCP"},
		"keyPairName": "key", "systemType": "s922", "processorType": "Shared", "processors": "0.5", "memoryGiB": 32}`,
	providerID: "ibmpowervs://dal/dal10/workspace/" + someID, providerStatus: `{"instanceId": "` + someID + `", "instanceState": "ACTIVE"}`,
	variations: [][]string{{`{"processorType": "Dedicated", "processors": 2}`}, {`{"systemType": "e980"}`}, {`{"image": {"type": "ID", "id": "i", "name": null}}`}},
	writtenOut: `{"memoryGiB": 32, "processors": "0.5"}`,
	address:    "workspace/" + worker, edit: `{"keyPairName": "edited"}`, editBack: `{"image": {"name": "edited"}}`,
	vetoed: []string{`{"serviceInstance": {"id": "other"}}`},
}, {
	Suite: conformance.Suite{
		Platform: nutanix.Platform, Folder: "nutanix", ProviderSpec: reflect.TypeFor[machinev1.NutanixMachineProviderConfig](),
		Credentials: map[string][]byte{"credentials": []byte(password)},
		Probes:      map[string]any{"memorySize": "64Gi", "systemDiskSize": "64Gi", "dataDisks.[].diskSize": "64Gi", "cluster.uuid": otherID},
	},
	platformSpec: `"nutanix": {"prismCentral": {"address": "pc.example.com", "port": 9440}, "prismElements": [{"name": "pe", "endpoint": {"address": "pe.example.com", "port": 9440}}]}`,
	providerSpec: `{"cluster": {"type": "uuid", "uuid": "` + someID + `"}, "image": {"type": "name", "name": "rhcos"}, "subnets": [{"type": "name", "name": "nodes"}],
		"vcpuSockets": 4, "vcpusPerSocket": 1, "memorySize": "16Gi", "systemDiskSize": "120Gi", "project": {"type": ""}, "categories": [{"key": "k", "value": "v"}],
		"gpus": [{"type": "Name", "name": "gpu"}], "dataDisks": [{"diskSize": "8Gi", "deviceProperties": {"deviceType": "Disk", "adapterType": "SCSI"}}]}`,
	providerID: "nutanix://" + someID, providerStatus: `{"vmUUID": "` + someID + `"}`,
	variations: [][]string{
		{`{"bootType": "UEFI"}`, `{"bootType": "Legacy"}`}, {`{"project": {"type": "name", "name": "p"}, "failureDomain": {"name": "fd"}}`},
		{`{"gpus": [{"type": "DeviceID", "deviceID": 7}]}`},
		{`{"dataDisks": [{"diskSize": "9Gi", "storageConfig": {"diskMode": "Flash", "storageContainer": {"type": "uuid", "uuid": "` + someID + `"}}}]}`},
	},
	writtenOut: `{"additionalCategories": [{"key": "k"}, {"key": "kubernetes-io-cluster-` + fleet.Name + `", "value": "owned"}]}`,
	address:    someID, webhook: `{"bootstrapRef": {"kind": "Secret", "name": "worker-user-data"}}`,
	edit: `{"image": {"name": "edited"}}`, editBack: `{"subnet": [{"type": "name", "name": "edited"}]}`,
}, {
	Suite: conformance.Suite{
		Platform: baremetal.Platform, Folder: "metal3", ProviderSpec: reflect.TypeFor[baremetal.ProviderSpec](),
		Probes: map[string]any{"image.url": "https://example.com/probe"},
	},
	providerSpec: `{"customDeploy": {"method": "install_coreos"}, "hostSelector": {"matchExpressions": [{"key": "rack", "operator": "Exists"}]}}`,
	providerID:   "baremetalhost:///openshift-machine-api/host/" + someID,
	variations: [][]string{
		{`{"customDeploy": null, "image": {"url": "https://example.com/rhcos", "checksum": "sum"}}`},
		{`{"hostSelector": {"matchLabels": {"a": "b"}, "matchExpressions": null}}`, `{"hostSelector": {"matchExpressions": [{"key": "k", "operator": "in", "values": ["v"]}]}}`},
	},
	writtenOut: `{"hostSelector": {"matchExpressions": [{"values": []}]}}`,
	edit:       `{"customDeploy": {"method": "edited"}}`, vetoed: []string{`{}`},
}}
