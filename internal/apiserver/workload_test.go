package apiserver_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/test/controlplane"
)

func TestPodsRollExactlyWhenTheirContentChanges(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(*inputs)
		rolls bool
	}{
		"the operator's log level": {func(in *inputs) { in.Operator.Generation, in.Operator.Spec.OperatorLogLevel = 9, operatorv1.Debug }, false},
		"Force":                    {func(in *inputs) { in.Operator.Spec.ManagementState = operatorv1.Force }, false},
		"an override of nothing":   {overriding(`{"mistyped": 1, "servingInfo": {"bindNetwork": "tcp"}}`), false},
		"a Node":                   {func(in *inputs) { in.ControlPlaneNodes++ }, false},
		"the serving certificate":  {with(controlplane.Secret(apiserver.Own(apiserver.ServingCertName), "tls.key", "new")), false},
		"the operator's image":     {func(in *inputs) { in.Chosen.OperatorImage = "example.com/other" }, false},
		"the log level":            {func(in *inputs) { in.Operator.Spec.LogLevel = operatorv1.Trace }, true},
		"an override":              {overriding(`{"routingConfig": {"subdomain": "other"}}`), true},
		"the image":                {func(in *inputs) { in.Chosen.Image = controlplane.NextImage }, true},
		"the etcd certificate":     {with(controlplane.Secret(apiserver.EtcdClientSource, "tls.key", "new")), true},
		"the etcd CA":              {with(controlplane.ConfigMap(apiserver.EtcdCASource, "ca-bundle.crt", "new")), true},
		"a registry's CA":          {with(controlplane.ConfigMap(apiserver.RegistryCAs, "registry", "new")), true},
		"the trusted bundle":       {with(controlplane.ConfigMap(apiserver.Own(apiserver.TrustedCAName), "ca-bundle.crt", "new")), true},
		"the audit profile":        {func(in *inputs) { in.APIServer.Spec.Audit.Profile = configv1.NoneAuditProfileType }, true},
		"the encryption keys":      {with(controlplane.EncryptionKeys("aescbc")), true},
	} {
		in := fresh()
		before := render(t, in).Deployment.Spec.Template
		c.edit(in)
		if rolls := !reflect.DeepEqual(before, render(t, in).Deployment.Spec.Template); rolls != c.rolls {
			t.Errorf("%s: rolls is %t", name, rolls)
		}
	}
}

func TestThePodKeepsWhatPastOutagesTaught(t *testing.T) {
	in := fresh()
	spec := render(t, in).Deployment.Spec
	pod, rolling := spec.Template.Spec, spec.Strategy.RollingUpdate
	server, pullSecrets := pod.Containers[0], pod.Containers[0].VolumeMounts[0]
	repelled := labels.Set(pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector.MatchLabels)
	allow, _ := apiserver.Guards(in)[1].(*networkingv1.NetworkPolicy)
	for lesson, holds := range map[string]bool{
		"one audit writer on a Node":    rolling.MaxSurge.IntValue() == 0 && rolling.MaxUnavailable.IntValue() == 1,
		"all revisions repel":           !repelled.Has("revision") && repelled.AsSelector().Matches(labels.Set(spec.Template.Labels)),
		"the selector is upstream's":    maps.Equal(spec.Selector.MatchLabels, map[string]string{"app": "openshift-apiserver-a", "apiserver": "true"}),
		"liveness ignores etcd":         server.LivenessProbe.HTTPGet.Path == "livez?exclude=etcd",
		"readiness ignores etcd":        server.ReadinessProbe.HTTPGet.Path == "readyz?exclude=etcd&exclude=etcd-readiness",
		"root, on a writable root":      *server.SecurityContext.RunAsUser == 0 && !*server.SecurityContext.ReadOnlyRootFilesystem,
		"the constraint is named":       spec.Template.Annotations["openshift.io/required-scc"] == "privileged",
		"the pull secret's folder":      pullSecrets.MountPath == "/var/lib/kubelet/" && *pod.Volumes[0].HostPath.Type == corev1.HostPathDirectory,
		"unmounts reach the pod":        *pullSecrets.MountPropagation == corev1.MountPropagationHostToContainer,
		"check-endpoints can be probed": allow.Spec.Ingress[0].Ports[1].Port.IntVal == pod.Containers[1].Ports[0].ContainerPort,
	} {
		if !holds {
			t.Errorf("not so: %s", lesson)
		}
	}
}

func TestProxyVariablesAreSortedAndStayText(t *testing.T) {
	pod := render(t, fresh(func(in *inputs) {
		in.Proxy.Status = configv1.ProxyStatus{NoProxy: "local", HTTPProxy: "http://u:$(POD_NAME)$$@proxy", HTTPSProxy: "https://proxy"}
	})).Deployment.Spec.Template.Spec
	want := []corev1.EnvVar{{Name: "HTTPS_PROXY", Value: "https://proxy"}, {Name: "HTTP_PROXY", Value: "http://u:$$(POD_NAME)$$$$@proxy"}, {Name: "NO_PROXY", Value: "local"}}
	for _, container := range pod.Containers {
		if !slices.Equal(container.Env[2:], want) {
			t.Errorf("%s has %v", container.Name, container.Env[2:])
		}
	}
}

func TestCheckEndpointsListensOnTheMergedNetwork(t *testing.T) {
	for overrides, want := range map[string]string{``: "0.0.0.0:17698", `{"servingInfo": {"bindNetwork": "tcp6"}}`: "[::]:17698"} {
		if got := render(t, fresh(overriding(overrides))).Deployment.Spec.Template.Spec.Containers[1].Args[1]; got != want {
			t.Errorf("with %q it listens on %s", overrides, got)
		}
	}
}

func TestOnlyKnownAndDisabledCapabilitiesTurnAGroupOff(t *testing.T) {
	merged := render(t, fresh(func(in *inputs) {
		in.ClusterVersion.Status.Capabilities = configv1.ClusterVersionCapabilitiesStatus{KnownCapabilities: []configv1.ClusterVersionCapability{"DeploymentConfig"}}
	})).Merged
	if off := merged.APIServers.PerGroupOptions; len(off) != 1 || off[0].Name != "apps.openshift.io" {
		t.Errorf("the groups turned off are %v", off)
	}
}

func TestReplicasFollowTheNodesButNeverReachZero(t *testing.T) {
	for _, c := range []struct{ nodes, stored, want int32 }{{5, 3, 5}, {1, 3, 1}, {0, 3, 3}, {0, 0, 1}} {
		in := fresh(func(in *inputs) {
			in.ControlPlaneNodes, in.Deployment = c.nodes, &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: &c.stored}}
		})
		if got := *render(t, in).Deployment.Spec.Replicas; got != c.want {
			t.Errorf("%+v gives %d", c, got)
		}
	}
}

func TestTheAdministratorsCAsWinAClash(t *testing.T) {
	got := render(t, fresh(func(in *inputs) {
		in.Image.Spec.AdditionalTrustedCA.Name = "mine"
		in.Add(&corev1.ConfigMap{ObjectMeta: controlplane.Meta(apiserver.RegistryCAs), Data: map[string]string{"a": "managed", "b": "managed"}})
		in.Add(controlplane.ConfigMap(types.NamespacedName{Namespace: apiserver.ConfigNamespace, Name: "mine"}, "b", "mine"))
	})).ImageImportCA.Data
	if !maps.Equal(got, map[string]string{"a": "managed", "b": "mine"}) {
		t.Errorf("the CAs are %v", got)
	}
}

func TestWhatWouldBreakThePodsIsRefused(t *testing.T) {
	const encrypted = `{"apiServerArguments": {"encryption-provider-config": ["/var/run/secrets/encryption-config/encryption-config"]}}`
	for _, c := range []struct {
		edits  []func(*inputs)
		reason finding.Reason
		text   string
	}{
		{[]func(*inputs){func(in *inputs) { in.Upstream = nil }}, finding.MissingValue, "--apiserver-image or IMAGE"},
		{[]func(*inputs){func(in *inputs) { in.Chosen.CheckEndpointsImage = "two words" }}, finding.InvalidValue, "KUBE_APISERVER_OPERATOR_IMAGE"},
		{[]func(*inputs){func(in *inputs) { in.ClusterVersion = nil }}, apiserver.MissingInput, "ClusterVersion version"},
		{[]func(*inputs){func(in *inputs) { in.Image = nil }}, apiserver.MissingInput, "Image cluster"},
		{[]func(*inputs){func(in *inputs) { delete(in.Secrets, apiserver.EtcdClientSource) }}, apiserver.MissingInput, "openshift-apiserver/etcd-client"},
		{[]func(*inputs){func(in *inputs) { in.APIServer.Spec.Audit.Profile = "Other" }}, apiserver.MissingInput, "audit-0"},
		{[]func(*inputs){func(in *inputs) { delete(in.ConfigMaps, apiserver.EtcdEndpoints) }, overriding(`{"storageConfig": {"urls": ["a"]}}`)}, finding.MissingValue, "storageConfig.urls"},
		{[]func(*inputs){overriding(encrypted)}, apiserver.MissingInput, "encryption-config-1"},
		{[]func(*inputs){with(controlplane.EncryptionKeys("aescbc")), overriding(`{"apiServerArguments": null}`)}, finding.InvalidValue, "encryption-provider-config"},
		{[]func(*inputs){with(controlplane.EncryptionKeys("kms"))}, apiserver.KMSEncryption, "KMS"},
		{[]func(*inputs){func(in *inputs) { in.Operator.Spec.ManagementState = operatorv1.Removed }}, apiserver.RemovalRefused, "managementState"},
	} {
		workload, found := apiserver.Preview(fresh(c.edits...))
		if reports(t, found, finding.Refusal, c.reason, c.text); workload != nil {
			t.Errorf("%s: a workload was rendered", c.text)
		}
	}
}

func TestImagesMayBePinnedByDigestAndOnlyOtherReleasesAreWarnedOf(t *testing.T) {
	for version, warns := range map[string]bool{"4.22.3": false, "5.0.0-ec.1": false, "4.2.1": true, "4.21.9": true, "5.01.0": true} {
		workload, found := apiserver.Preview(fresh(func(in *inputs) {
			in.Chosen = apiserver.Release{Version: version, Image: "example.com/release@sha256:" + strings.Repeat("a", 64)}
		}))
		if got := slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Reason == apiserver.UntestedRelease }); got != warns || workload == nil {
			t.Errorf("%s: %q", version, found)
		}
	}
}

func TestAChangeOfEncryptionTypeIsReportedAndNotActedOn(t *testing.T) {
	_, found := apiserver.Preview(fresh(with(controlplane.EncryptionKeys("aescbc")), func(in *inputs) { in.APIServer.Spec.Encryption.Type = "aesgcm" }))
	reports(t, found, finding.Warning, apiserver.EncryptionNotManaged, "asks for aesgcm, but Routes are written with aescbc")
}
