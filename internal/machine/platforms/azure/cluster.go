package azure

import (
	"cmp"
	"regexp"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

//nolint:gosec // Secrets' names.
const (
	bootstrapSecret = "capz-manager-bootstrap-credentials"
	// identitySecret is not the one of the operator that Keelson replaces, which is immutable and so cannot follow a rotation.
	identitySecret = "capz-cluster-credentials"
)

func infraCluster(config *mapiv1.AzureMachineProviderSpec, from machine.ClusterSource, at finding.Field) machine.ClusterObjects {
	name, status := from.Infrastructure.Status.InfrastructureName, adapter.Value(adapter.PlatformStatus(from.Infrastructure).Azure)
	if status.CloudName == configv1.AzureStackCloud {
		at.Refuse(finding.UnsupportedField, "Cluster API does not run on Azure Stack Hub", "")
	}
	credential := func(key string) []byte { return adapter.Credential(from, bootstrapSecret, key, at) }
	spec := clusterSpec{
		SubscriptionID:       string(credential("azure_subscription_id")),
		Location:             adapter.Required(cmp.Or(config.Location, string(from.Credentials["azure_region"])), at.Child("location")),
		ResourceGroup:        cmp.Or(config.ResourceGroup, status.ResourceGroupName),
		AzureEnvironment:     string(cmp.Or(status.CloudName, configv1.AzurePublicCloud)),
		IdentityRef:          corev1.ObjectReference{Kind: "AzureClusterIdentity", Namespace: from.Namespace, Name: name},
		ControlPlaneEndpoint: from.Endpoint,
	}
	spec.NetworkSpec.Vnet = vnet{Name: cmp.Or(config.Vnet, name+"-vnet"), ResourceGroup: cmp.Or(config.NetworkResourceGroup, status.NetworkResourceGroupName, spec.ResourceGroup)}
	spec.NetworkSpec.NodeOutboundLB = loadBalancer{Name: name, BackendPool: corev1.LocalObjectReference{Name: name}}
	if from.Stored != nil {
		spec.keepImmutable(jsondoc.Lenient[clusterSpec](from.Stored))
	}

	objects := adapter.ReadyCluster(spec)
	identity := identitySpec{Type: "WorkloadIdentity", ClientID: string(credential("azure_client_id")), TenantID: string(credential("azure_tenant_id"))}
	identity.AllowedNamespaces.List = []string{from.Namespace}
	if len(from.Credentials["azure_federated_token_file"]) == 0 {
		identity.Type, identity.ClientSecret = "ServicePrincipal", corev1.SecretReference{Namespace: from.Namespace, Name: identitySecret}
		objects.Secret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: identitySecret}, Data: map[string][]byte{"clientSecret": credential("azure_client_secret")}}
	}
	objects.Identity = jsondoc.Encode(identity)
	return objects
}

// keepImmutable keeps what CAPZ's webhook lets nobody change, even from empty. The operator that Keelson
// replaces gives no subscription, and CAPZ then has it from its environment. The network's ID tells it to the conversion.
func (c *clusterSpec) keepImmutable(stored clusterSpec) {
	if network := &c.NetworkSpec.Vnet; stored.SubscriptionID == "" {
		network.ID = "/subscriptions/" + c.SubscriptionID + "/resourceGroups/" + network.ResourceGroup + "/providers/Microsoft.Network/virtualNetworks/" + network.Name
	}
	c.SubscriptionID, c.AzureEnvironment = stored.SubscriptionID, stored.AzureEnvironment
}

// knownCluster gathers the cluster-wide values from wherever they are to be had.
func knownCluster(from machine.Cluster, providerID string) clusterSpec {
	spec, status := jsondoc.Lenient[clusterSpec](from.InfraClusterSpec), adapter.Value(adapter.PlatformStatus(from.Infrastructure).Azure)
	spec.SubscriptionID = cmp.Or(spec.SubscriptionID, subscriptionOf(spec.NetworkSpec.Vnet.ID), from.Account, subscriptionOf(providerID))
	spec.ResourceGroup = cmp.Or(spec.ResourceGroup, status.ResourceGroupName)
	spec.NetworkSpec.Vnet.ResourceGroup = cmp.Or(spec.NetworkSpec.Vnet.ResourceGroup, status.NetworkResourceGroupName)
	return spec
}

// impliedCluster returns the cluster-wide values of a providerSpec.
func impliedCluster(config *mapiv1.AzureMachineProviderSpec, f *adapter.Forward) clusterSpec {
	known := knownCluster(f.Cluster, f.ProviderID)
	implied := clusterSpec{
		SubscriptionID: known.SubscriptionID,
		Location:       f.ClusterWide("location", config.Location, known.Location),
		ResourceGroup:  adapter.Assumed(f.ClusterWide("resourceGroup", config.ResourceGroup, known.ResourceGroup), f.Cluster.Name+"-rg", f.At.Child("resourceGroup")),
	}
	network := known.NetworkSpec
	implied.NetworkSpec.Vnet = vnet{
		Name:          f.ClusterWide("vnet", adapter.Assumed(config.Vnet, f.Cluster.Name+"-vnet", f.At.Child("vnet")), network.Vnet.Name),
		ResourceGroup: f.ClusterWide("networkResourceGroup", config.NetworkResourceGroup, network.Vnet.ResourceGroup),
	}
	implied.NetworkSpec.NodeOutboundLB.Name = f.ClusterWide("publicLoadBalancer", config.PublicLoadBalancer, network.NodeOutboundLB.Name)
	if config.PublicLoadBalancer == "" && network.NodeOutboundLB.Name != "" && !config.PublicIP {
		f.Guesses(f.At.Child("publicLoadBalancer"), "Cluster API joins every new worker to the load balancer "+network.NodeOutboundLB.Name, "name that, or "+adapter.Leave)
	}
	cloud := string(adapter.Value(adapter.PlatformStatus(f.Cluster.Infrastructure).Azure).CloudName)
	if cloud != "" && known.AzureEnvironment != "" && cloud != known.AzureEnvironment {
		f.VetoAlways(f.At, "the provider would look in "+known.AzureEnvironment+", but the cluster is in "+cloud, "have the AzureCluster made anew")
	}
	return implied
}

var subscriptionPrefix = regexp.MustCompile(`(?i)^(?:azure://)?/subscriptions/([^/]+)`)

func subscriptionOf(resourceID string) string {
	if match := subscriptionPrefix.FindStringSubmatch(resourceID); match != nil {
		return match[1]
	}
	return ""
}

// inSubscription completes a resource ID that starts at its resource group.
func (c *clusterSpec) inSubscription(resourceID string, at finding.Field) string {
	if c.SubscriptionID == "" {
		at.Refuse(finding.MissingValue, "Cluster API needs the subscription here, and it is not known", "set --"+subscriptionFlag+", or provide an AzureCluster with subscriptionID")
	}
	return "/subscriptions/" + c.SubscriptionID + resourceID
}

func (c *clusterSpec) identities() string {
	return "/resourcegroups/" + c.ResourceGroup + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
}
