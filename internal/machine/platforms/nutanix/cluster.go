package nutanix

import (
	machinev1 "github.com/openshift/api/machine/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

func infraCluster(_ *machinev1.NutanixMachineProviderConfig, from machine.ClusterSource, at finding.Field) machine.ClusterObjects {
	name, platform := from.Infrastructure.Status.InfrastructureName, adapter.Value(from.Infrastructure.Spec.PlatformSpec.Nutanix)
	if platform.PrismCentral.Address == "" {
		at.Refuse(finding.MissingValue, "the Infrastructure names no Prism Central", "set its spec.platformSpec.nutanix.prismCentral")
	}
	spec := clusterSpec{ControlPlaneEndpoint: from.Endpoint, PrismCentral: prismCentral{
		Address: platform.PrismCentral.Address, Port: platform.PrismCentral.Port,
		CredentialRef: corev1.ObjectReference{Kind: "Secret", Namespace: from.Namespace, Name: name},
	}}
	for _, domain := range platform.FailureDomains {
		spec.FailureDomains = append(spec.FailureDomains, failureDomain{Name: domain.Name, Cluster: domain.Cluster, Subnets: domain.Subnets})
	}
	objects := adapter.ReadyCluster(spec)
	objects.Secret = &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Data:       map[string][]byte{"credentials": adapter.Credential(from, credentialsSecret, "credentials", at)},
	}
	return objects
}
