// Package fleet fills a test cluster with the objects of an OpenShift cluster on AWS, as its installer writes them.
package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"

	configv1 "github.com/openshift/api/config/v1"
	cpmsv1 "github.com/openshift/api/machine/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/machine/platforms/aws"
	"github.com/keelson-operator/keelson/test/cluster"
)

// The cluster's facts.
const (
	Name    = "demo-x7k2p"
	Region  = "us-east-1"
	Release = "4.23.0"

	zone = Region + "a"
)

// DefaultNamespaces are OpenShift's.
var DefaultNamespaces = machine.Namespaces{MAPI: machine.DefaultMAPIManagedNamespace, CAPI: machine.DefaultManagedNamespace}

// Kinds are the provider's.
var Kinds = aws.Platform.Traits().Kinds

// CRDs are those of a Tech Preview cluster on AWS.
func CRDs() []cluster.CRDs {
	return []cluster.CRDs{cluster.OpenShiftConfig(), cluster.MachineAPI("TechPreviewNoUpgrade"), cluster.ClusterAPI(), cluster.Provider("aws", aws.Platform)}
}

// Infrastructure returns the cluster's Infrastructure.
func Infrastructure() *configv1.Infrastructure {
	return &configv1.Infrastructure{
		ObjectMeta: metav1.ObjectMeta{Name: machine.InfrastructureResourceName},
		Spec:       configv1.InfrastructureSpec{PlatformSpec: configv1.PlatformSpec{Type: configv1.AWSPlatformType}},
		Status: configv1.InfrastructureStatus{
			InfrastructureName:     Name,
			APIServerInternalURL:   "https://api-int.demo.example.com:6443",
			ControlPlaneTopology:   configv1.HighlyAvailableTopologyMode,
			InfrastructureTopology: configv1.HighlyAvailableTopologyMode,
			PlatformStatus:         &configv1.PlatformStatus{Type: configv1.AWSPlatformType, AWS: &configv1.AWSPlatformStatus{Region: Region}},
		},
	}
}

// ClusterVersion returns a ClusterVersion that names Release.
func ClusterVersion() *configv1.ClusterVersion {
	return &configv1.ClusterVersion{
		ObjectMeta: metav1.ObjectMeta{Name: "version"},
		Spec:       configv1.ClusterVersionSpec{ClusterID: "6f1d2c3a-5b4e-4a7f-9c8d-0e1f2a3b4c5d"},
		Status:     configv1.ClusterVersionStatus{Desired: configv1.Release{Version: Release}, AvailableUpdates: []configv1.Release{}},
	}
}

// FeatureGate returns a FeatureGate with the hand-over switched on.
func FeatureGate() *configv1.FeatureGate {
	return &configv1.FeatureGate{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		Spec:       configv1.FeatureGateSpec{FeatureGateSelection: configv1.FeatureGateSelection{FeatureSet: configv1.TechPreviewNoUpgrade}},
		Status: configv1.FeatureGateStatus{FeatureGates: []configv1.FeatureGateDetails{{
			Version: Release,
			Enabled: []configv1.FeatureGateAttributes{{Name: "MachineAPIMigration"}, {Name: "ClusterAPIMachineManagement"}},
		}}},
	}
}

// Configure creates the three cluster-wide objects above.
func Configure(ctx context.Context, c *cluster.Cluster) error {
	return c.CreateWithStatus(ctx, Infrastructure(), ClusterVersion(), FeatureGate())
}

// Fleet is the machines of one pair of namespaces.
type Fleet struct {
	*cluster.Cluster
	machine.Namespaces
}

// New creates the namespaces and the workers' user data.
func New(ctx context.Context, c *cluster.Cluster, namespaces machine.Namespaces) (Fleet, error) {
	f := Fleet{c, namespaces}
	if err := c.EnsureNamespaces(ctx, f.MAPI, f.CAPI); err != nil {
		return f, err
	}
	return f, c.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.MAPI, Name: machine.DefaultUserDataSecret},
		StringData: map[string]string{"userData": `{"ignition":{"version":"3.2.0"}}`, "disableTemplating": "true\n"},
	})
}

// Install fills an empty cluster: its configuration, three control-plane Machines, and sets of workers.
func Install(ctx context.Context, c *cluster.Cluster, sets int, replicas int32) (Fleet, error) {
	f, err := New(ctx, c, DefaultNamespaces)
	err = errors.Join(err, Configure(ctx, c))
	controlPlane := f.ControlPlaneSet()
	if err == nil {
		err = errors.Join(f.Create(ctx, controlPlane), f.AddToken(ctx))
	}
	for i := 0; err == nil && i < 3; i++ {
		master := f.Master(fmt.Sprintf("%s-master-%d", Name, i))
		master.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(controlPlane, cpmsv1.GroupVersion.WithKind("ControlPlaneMachineSet"))}
		err = f.CreateWithStatus(ctx, master)
	}
	for i := 0; err == nil && i < sets; i++ {
		err = f.AddSet(ctx, f.Set(fmt.Sprintf("%s-worker%d", Name, i), replicas))
	}
	return f, err
}

// AddToken creates the service account from whose token the Cluster's kubeconfig is made, with every right.
func (f Fleet) AddToken(ctx context.Context) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: f.CAPI, Name: "capi-controllers"}}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 60 * 60))}}
	if err := errors.Join(f.Create(ctx, account), f.SubResource("token").Create(ctx, account, token)); err != nil {
		return err
	}
	return errors.Join(
		f.Create(ctx, &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: f.CAPI},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: f.CAPI, Name: account.Name}},
		}),
		// Nothing here would refill a Secret of the service account type, so it is a plain one.
		f.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: f.CAPI, Name: "capi-controllers-token"},
			Data:       map[string][]byte{"token": []byte(token.Status.Token), "ca.crt": f.Config.CAData},
		}))
}

// AddCluster creates the Cluster and the AWSCluster, for a run without the cluster controller.
func (f Fleet) AddCluster(ctx context.Context) error {
	endpoint := capiv1.APIEndpoint{Host: "api-int.demo.example.com", Port: 6443}
	infraCluster := Kinds.Cluster.New()
	infraCluster.SetNamespace(f.CAPI)
	infraCluster.SetName(Name)
	infraCluster.Content().Status = json.RawMessage(`{"ready": true}`)
	infraCluster.Content().Spec = fmt.Appendf(nil, `{"region": %q, "controlPlaneEndpoint": %s,
		"identityRef": {"kind": "AWSClusterControllerIdentity", "name": "default"},
		"controlPlaneLoadBalancer": {"name": "%[3]s-int", "loadBalancerType": "nlb", "scheme": "internal"},
		"secondaryControlPlaneLoadBalancer": {"name": "%[3]s-ext", "loadBalancerType": "nlb"}}`, Region, jsondoc.Encode(endpoint), Name)
	return errors.Join(f.CreateWithStatus(ctx, infraCluster), f.Create(ctx, &capiv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.CAPI, Name: Name},
		Spec:       capiv1.ClusterSpec{ControlPlaneEndpoint: endpoint, InfrastructureRef: machine.RefTo(Kinds.Cluster, Name)},
	}))
}

// ProviderSpec returns a worker's providerSpec after some edits.
func ProviderSpec(edits ...func(*mapiv1.AWSMachineProviderConfig)) mapiv1.ProviderSpec {
	named := func(name string) mapiv1.AWSResourceReference {
		return mapiv1.AWSResourceReference{Filters: []mapiv1.Filter{{Name: "tag:Name", Values: []string{Name + "-" + name}}}}
	}
	config := mapiv1.AWSMachineProviderConfig{
		TypeMeta:     metav1.TypeMeta{APIVersion: mapiv1.GroupVersion.String(), Kind: "AWSMachineProviderConfig"},
		AMI:          mapiv1.AWSResourceReference{ID: new("ami-0a1b2c3d4e5f60718")},
		InstanceType: "m6i.xlarge",
		BlockDevices: []mapiv1.BlockDeviceMappingSpec{{EBS: &mapiv1.EBSBlockDeviceSpec{
			Encrypted: new(true), Iops: new(int64(0)), KMSKey: mapiv1.AWSResourceReference{ARN: new("")}, VolumeSize: new(int64(120)), VolumeType: new("gp3"),
		}}},
		CredentialsSecret:  &corev1.LocalObjectReference{Name: "aws-cloud-credentials"},
		UserDataSecret:     &corev1.LocalObjectReference{Name: machine.DefaultUserDataSecret},
		IAMInstanceProfile: &mapiv1.AWSResourceReference{ID: new(Name + "-worker-profile")},
		Placement:          mapiv1.Placement{Region: Region, AvailabilityZone: zone},
		SecurityGroups:     []mapiv1.AWSResourceReference{named("node"), named("lb")},
		Subnet:             named("subnet-private-" + zone),
		Tags:               []mapiv1.TagSpecification{{Name: "kubernetes.io/cluster/" + Name, Value: "owned"}},
	}
	for _, edit := range edits {
		edit(&config)
	}
	return mapiv1.ProviderSpec{Value: &runtime.RawExtension{Raw: jsondoc.Encode(config)}}
}

func roleLabels(role string) map[string]string {
	return map[string]string{mapiv1.MachineClusterIDLabel: Name, machine.RoleLabel: role, machine.TypeLabel: role}
}

var running = mapiv1.Condition{
	Type: "Paused", Status: corev1.ConditionFalse, Severity: mapiv1.ConditionSeverityInfo, Reason: "AuthoritativeAPIMachineAPI", LastTransitionTime: metav1.Now(),
}

// Set returns a set of workers whose Machines all run.
func (f Fleet) Set(name string, replicas int32) *mapiv1.MachineSet {
	selector := map[string]string{mapiv1.MachineClusterIDLabel: Name, machine.MachineSetOpenshiftLabelKey: name}
	labels := roleLabels("worker")
	maps.Copy(labels, selector)
	return &mapiv1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.MAPI, Name: name, Labels: map[string]string{mapiv1.MachineClusterIDLabel: Name}},
		Spec: mapiv1.MachineSetSpec{
			Replicas: &replicas,
			Selector: metav1.LabelSelector{MatchLabels: selector},
			Template: mapiv1.MachineTemplateSpec{ObjectMeta: mapiv1.ObjectMeta{Labels: labels}, Spec: mapiv1.MachineSpec{ProviderSpec: ProviderSpec()}},
		},
		Status: mapiv1.MachineSetStatus{
			AuthoritativeAPI: mapiv1.MachineAuthorityMachineAPI, ObservedGeneration: 1, Conditions: []mapiv1.Condition{running},
			Replicas: replicas, FullyLabeledReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
		},
	}
}

// Machine returns a running worker. Its set, which may be nil, has been created.
func (f Fleet) Machine(name string, set *mapiv1.MachineSet) *mapiv1.Machine {
	m := &mapiv1.Machine{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.MAPI, Name: name, Labels: roleLabels("worker"), Finalizers: []string{mapiv1.MachineFinalizer}},
		Spec:       mapiv1.MachineSpec{ProviderSpec: ProviderSpec()},
		Status:     mapiv1.MachineStatus{AuthoritativeAPI: mapiv1.MachineAuthorityMachineAPI, Conditions: []mapiv1.Condition{running}},
	}
	if set != nil {
		m.Labels, m.Spec = maps.Clone(set.Spec.Template.Labels), *set.Spec.Template.Spec.DeepCopy()
		m.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, mapiv1.GroupVersion.WithKind(machine.KindMachineSet))}
	}
	hash := fnv.New64a()
	hash.Write([]byte(name))
	Boot(m, fmt.Sprintf("i-0%016x", hash.Sum64()))
	return m
}

// ProviderID returns the providerID of an instance.
func ProviderID(instance string) string { return "aws:///" + zone + "/" + instance }

// NodeName returns the name of an instance's Node.
func NodeName(instance string) string { return instance + ".ec2.internal" }

// Boot writes onto a Machine what the Machine API does once its instance runs.
func Boot(m *mapiv1.Machine, instance string) {
	now := metav1.Now()
	m.Spec.ProviderID = new(ProviderID(instance))
	metav1.SetMetaDataLabel(&m.ObjectMeta, "machine.openshift.io/instance-type", jsondoc.Lenient[mapiv1.AWSMachineProviderConfig](m.Spec.ProviderSpec.Value.Raw).InstanceType)
	metav1.SetMetaDataLabel(&m.ObjectMeta, "machine.openshift.io/region", Region)
	metav1.SetMetaDataLabel(&m.ObjectMeta, "machine.openshift.io/zone", zone)
	metav1.SetMetaDataAnnotation(&m.ObjectMeta, "machine.openshift.io/instance-state", "running")

	node := NodeName(instance)
	m.Status.Phase, m.Status.LastUpdated = new(mapiv1.PhaseRunning), &now
	m.Status.NodeRef = &corev1.ObjectReference{Kind: "Node", Name: node, UID: "0b9d6c1e-3f52-4a87-b6e4-71c2d8a9f305"}
	m.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "10.0.12.34"}, {Type: corev1.NodeInternalDNS, Address: node}, {Type: corev1.NodeHostName, Address: node}}
	for _, conditionType := range []mapiv1.ConditionType{mapiv1.MachineDrainable, mapiv1.InstanceExistsCondition, mapiv1.MachineTerminable} {
		condition.Set(&m.Status.Conditions, now, mapiv1.Condition{Type: conditionType, Status: corev1.ConditionTrue})
	}
	m.Status.ProviderStatus = &runtime.RawExtension{Raw: jsondoc.Encode(mapiv1.AWSMachineProviderStatus{
		InstanceID: &instance, InstanceState: new("running"),
		Conditions: []metav1.Condition{{Type: "MachineCreation", Status: metav1.ConditionTrue, Reason: "MachineCreationSucceeded", Message: "Machine successfully created", LastTransitionTime: now}},
	})}
}

// Master returns a running control-plane Machine with no owner.
func (f Fleet) Master(name string) *mapiv1.Machine {
	m := f.Machine(name, nil)
	maps.Copy(m.Labels, roleLabels("master"))
	m.Spec.ProviderSpec = ProviderSpec(func(config *mapiv1.AWSMachineProviderConfig) {
		config.LoadBalancers = []mapiv1.LoadBalancerReference{{Name: Name + "-int", Type: "network"}, {Name: Name + "-ext", Type: "network"}}
	})
	return m
}

// ControlPlaneSet returns the active ControlPlaneMachineSet.
func (f Fleet) ControlPlaneSet() *cpmsv1.ControlPlaneMachineSet {
	return &cpmsv1.ControlPlaneMachineSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.MAPI, Name: "cluster"},
		Spec: cpmsv1.ControlPlaneMachineSetSpec{
			State: cpmsv1.ControlPlaneMachineSetStateActive, Replicas: new(int32(3)), Selector: metav1.LabelSelector{MatchLabels: roleLabels("master")},
			Template: cpmsv1.ControlPlaneMachineSetTemplate{
				MachineType: cpmsv1.OpenShiftMachineV1Beta1MachineType,
				OpenShiftMachineV1Beta1Machine: &cpmsv1.OpenShiftMachineV1Beta1MachineTemplate{
					ObjectMeta: cpmsv1.ControlPlaneMachineSetTemplateObjectMeta{Labels: roleLabels("master")},
					Spec:       mapiv1.MachineSpec{ProviderSpec: f.Master("").Spec.ProviderSpec},
				},
			},
		},
	}
}

// AddSet creates a set with its running Machines, named <set>-0 and so on.
func (f Fleet) AddSet(ctx context.Context, set *mapiv1.MachineSet) error {
	if err := f.CreateWithStatus(ctx, set); err != nil {
		return err
	}
	group := cluster.Workers()
	for i := range *set.Spec.Replicas {
		group.Go(func() error { return f.CreateWithStatus(ctx, f.Machine(fmt.Sprintf("%s-%d", set.Name, i), set)) })
	}
	return group.Wait()
}

// Request sets spec.authoritativeAPI on MAPI Machines or sets, as a user would.
func (f Fleet) Request(ctx context.Context, authority mapiv1.MachineAuthority, objects ...client.Object) error {
	patch := client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, `{"spec": {"authoritativeAPI": %q}}`, authority))
	group := cluster.Workers()
	for _, object := range objects {
		group.Go(func() error { return f.Patch(ctx, object, patch) })
	}
	return group.Wait()
}

// Everything returns the MAPI sets, and the MAPI Machines that are meant to move.
func (f Fleet) Everything(ctx context.Context) (sets, machines []client.Object, err error) {
	var setList mapiv1.MachineSetList
	var machineList mapiv1.MachineList
	err = errors.Join(f.List(ctx, &setList, client.InNamespace(f.MAPI)), f.List(ctx, &machineList, client.InNamespace(f.MAPI)))
	for i := range setList.Items {
		sets = append(sets, &setList.Items[i])
	}
	for i := range machineList.Items {
		if machine.OwnerOf(&machineList.Items[i], "ControlPlaneMachineSet") == nil {
			machines = append(machines, &machineList.Items[i])
		}
	}
	return sets, machines, err
}

// Settled returns an error unless a MAPI Machine or set is synchronized under an authority.
func Settled(object client.Object, authority mapiv1.MachineAuthority) error {
	have := pair.AuthorityOf(object)
	synchronized := have.Condition(pair.SynchronizedCondition)
	return cluster.Expect(string(have.Current()) == string(authority) && synchronized.Status == corev1.ConditionTrue,
		"%s is under %q, not settled under %s: %s %s; %s", object.GetName(), have.Current(), authority,
		synchronized.Reason, synchronized.Message, have.Condition(pair.BlockedCondition).Message)
}

// AllSettled is Settled for Everything.
func (f Fleet) AllSettled(ctx context.Context, authority mapiv1.MachineAuthority) error {
	sets, machines, err := f.Everything(ctx)
	for _, object := range append(sets, machines...) {
		if err == nil {
			err = Settled(object, authority)
		}
	}
	return err
}
