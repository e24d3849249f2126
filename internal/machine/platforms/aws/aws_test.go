package aws_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/infra"
	"github.com/keelson-operator/keelson/internal/machine/platforms/aws"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/fleet"
)

func convert(t *testing.T, patch string, infrastructure *configv1.Infrastructure) (machine.CAPIInstance, finding.List) {
	t.Helper()
	providerSpec, err := jsonpatch.MergePatch(fleet.ProviderSpec().Value.Raw, []byte(patch))
	cluster.Must(t, err)
	var found finding.List
	fields := machine.Fields{Spec: found.At(""), ProviderID: found.At("providerID")}
	return aws.Platform.ToCAPI(machine.MAPIInstance{ProviderSpec: providerSpec}, machine.Cluster{Infrastructure: infrastructure}, fields), found
}

func summary(found finding.List) string {
	var parts []string
	for _, f := range found.Sorted() {
		parts = append(parts, string(f.Severity)+" "+f.Field)
	}
	return strings.Join(parts, ", ")
}

func TestFindingsNameEveryOffendingField(t *testing.T) {
	for patch, want := range map[string]string{
		`{"ami": {"id": null, "arn": "arn:x"}, "deviceIndex": 1}`:                                         "Error ami.arn, Error ami.id, Error deviceIndex",
		`{"instanceType": 3, "publicIp": "yes", "tags": [{"name": []}]}`:                                  "Error instanceType, Error publicIp, Error tags[0].name",
		`{"subnet": {"filters": null, "arn": "arn:x"}}`:                                                   "Error subnet.arn",
		`{"iamInstanceProfile": {"id": null, "filters": [{"name": "n"}]}}`:                                "Error iamInstanceProfile.filters",
		`{"iamInstanceProfile": {"arn": "arn:x"}}`:                                                        "Warning iamInstanceProfile.arn",
		`{"blockDevices": [{"ebs": {"volumeSize": 9, "deleteOnTermination": false}}]}`:                    "Warning blockDevices[0].ebs.deleteOnTermination",
		`{"blockDevices": [{"deviceName": "b", "ebs": {"volumeSize": 9, "deleteOnTermination": false}}]}`: "Error blockDevices[0].ebs.deleteOnTermination",
		`{"placement": {"region": "eu-west-1"}}`:                                                          "Error placement.region",
		`{"loadBalancers": [{"name": "lb", "type": "network"}]}`:                                          "Error loadBalancers",
		`{"spotMarketOptions": {}, "capacityReservationId": "cr-1"}`:                                      "Error capacityReservationId",
		`{"instanceTyp": "m5.large"}`:                                                                     "Warning instanceTyp",
		`{"publicIp": true, "publicIP": false}`:                                                           "Error publicIp",
		`{"apiVersion": "awsproviderconfig.openshift.io/v1beta1"}`:                                        "",
	} {
		if _, found := convert(t, patch, fleet.Infrastructure()); summary(found) != want {
			t.Errorf("%s:\ngot  %s\nwant %s", patch, summary(found), want)
		}
	}
}

func TestASetIsVetoedWhereItsNewVolumesWouldDiffer(t *testing.T) {
	for devices, want := range map[string]string{
		`{"ebs": {}}`: "Error blockDevices[0].ebs.volumeSize",
		`{"ebs": {"volumeSize": 9, "volumeType": "gp2", "iops": 100}}`: "Error blockDevices[0].ebs.iops",
		`{"ebs": {"volumeSize": 9, "volumeType": "gp2", "iops": 0}}`:   "",
		`{"ebs": {"volumeSize": 9}}, {"ebs": {"volumeSize": 10}}`:      "Error blockDevices[1]",
	} {
		if instance, found := convert(t, `{"blockDevices": [`+devices+`]}`, nil); found.Refused() || summary(instance.Veto) != want {
			t.Errorf("%s has the veto %q, and %q", devices, instance.Veto, found)
		}
	}
}

func TestATemplateThatDepartsFromTheClustersIPFamilyIsRefusedTheWayBack(t *testing.T) {
	instance, _ := convert(t, `{}`, nil)
	instance.Spec = jsondoc.CopyFields(instance.Spec, []byte(`{"assignPrimaryIPv6": "enabled"}`), []string{"assignPrimaryIPv6"})
	for name, want := range map[string]string{"": "Error assignPrimaryIPv6", "running": "Warning assignPrimaryIPv6"} {
		var found finding.List
		instance.Name = name
		aws.Platform.ToMAPI(instance, machine.Cluster{Infrastructure: fleet.Infrastructure()}, machine.Fields{Spec: found.At(""), Cluster: found.At("")})
		if summary(found) != want {
			t.Errorf("%q: got %s", name, found)
		}
	}
}

func TestFieldsTakeTheValuesThatKeepTheMachineTheSame(t *testing.T) {
	for patch, want := range map[string]string{
		`{"spotMarketOptions": {}}`:       `"spotMarketOptions":{}`,
		`{"PUBLICIP": true}`:              `"publicIP":true`,
		`{"networkInterfaceType": "ENA"}`: `"networkInterfaceType":"interface"`,
		`{"blockDevices": [{"ebs": {}}]}`: `"rootVolume":{"size":120}`,
		`{"blockDevices": [{"ebs": {"volumeSize": 8, "kmsKey": {"id": "", "arn": "arn:k"}}}]}`: `"encryptionKey":"arn:k"`,
		`{"metadataServiceOptions": {"authentication": "Required"}}`:                           `"httpTokens":"required"`,
	} {
		if instance, _ := convert(t, patch, nil); !strings.Contains(string(instance.Spec), want) {
			t.Errorf("%s gives %s, which lacks %s", patch, instance.Spec, want)
		}
	}
}

func TestNoRootDeviceGivesNoRootVolume(t *testing.T) {
	if instance, found := convert(t, `{"blockDevices": null}`, nil); len(found) > 0 || strings.Contains(string(instance.Spec), "rootVolume") {
		t.Fatalf("got %s, %s", instance.Spec, found)
	}
}

func TestADualStackClusterGivesBothRecords(t *testing.T) {
	for family, primary := range map[configv1.IPFamilyType]string{configv1.DualStackIPv6Primary: "enabled", configv1.DualStackIPv4Primary: "disabled"} {
		infrastructure := fleet.Infrastructure()
		infrastructure.Status.PlatformStatus.AWS.IPFamily = family
		instance, _ := convert(t, `{}`, infrastructure)
		want := json.RawMessage(`{"assignPrimaryIPv6": "` + primary + `", "privateDnsName":
			{"hostnameType": "resource-name", "enableResourceNameDnsARecord": true, "enableResourceNameDnsAAAARecord": true}}`)
		if !jsondoc.Contains(jsondoc.Tree(instance.Spec), jsondoc.Tree(want)) {
			t.Errorf("%s gives %s", family, instance.Spec)
		}
	}
}

func TestOnlyAnInstanceThatWasNeverMadeIsACreationFailure(t *testing.T) {
	for status, want := range map[string]metav1.ConditionStatus{
		`{"instanceState": "pending"}`: metav1.ConditionTrue, `{"instanceState": "stopped"}`: metav1.ConditionTrue,
		`{"failureMessage": "no capacity"}`: metav1.ConditionFalse, `{}`: "",
	} {
		raw := aws.Platform.ProviderStatus(infra.Body{Status: json.RawMessage(status)}, nil, metav1.Now())
		if got := condition.Status(jsondoc.Lenient[mapiv1.AWSMachineProviderStatus](raw).Conditions, mapiv1.MachineCreation); got != want {
			t.Errorf("%s gives %q, want %q", status, got, want)
		}
	}
}

func TestStatusFieldsThatKeelsonDoesNotKnowAreKept(t *testing.T) {
	stored := infra.Body{Status: json.RawMessage(`{"future": 1, "conditions": [{"type": "Paused", "status": "True"}]}`)}
	updated := infra.Body{Status: aws.Platform.InfraStatus(fleet.Fleet{}.Machine("worker", nil), stored, metav1.Now())}
	if paths := jsondoc.Paths(jsondoc.Tree(updated.Status)); !slices.Contains(paths, "future") || updated.Condition("Paused") != "True" || updated.Condition("Ready") != "True" {
		t.Fatalf("got %s", updated.Status)
	}
}
