package apiserver

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson-operator/keelson/internal/apiserver/config"
)

const (
	servicePort        = 443
	serverPort         = 8443
	checkEndpointsPort = 17698

	revisionLabel = "revision"

	configMapsDir = "/var/run/configmaps/"
	secretsDir    = "/var/run/secrets/" //nolint:gosec // A folder, not a credential.
	kubeletDir    = "/var/lib/kubelet/"
	auditDir      = "/var/log/openshift-apiserver"
	configFile    = configMapsDir + ConfigName + "/" + ConfigKey
	trustFile     = "tls-ca-bundle.pem"

	// gracePeriod covers the shutdown delay of 50 seconds and a request's timeout of 60.
	gracePeriod = 120
	// nodeLossTolerance is how many seconds a pod stays on a Node that is not ready.
	nodeLossTolerance = 120
)

const startScript = `bundle=` + configMapsDir + TrustedCAName + "/" + trustFile + `
if [ -s "$bundle" ]; then
  cp -f "$bundle" /etc/pki/ca-trust/extracted/pem/` + trustFile + `
fi
exec openshift-apiserver start --config=` + configFile + ` -v=%d
`

const auditScript = "cd " + auditDir + " && chmod 0700 . && touch audit.log && chmod 0600 ./*"

// pod is all that the pod template depends on, besides the content of what it mounts.
type pod struct {
	release   Release
	config    config.Merged
	revision  int32
	verbosity int
}

func (p pod) template() corev1.PodTemplateSpec {
	// Pods of every revision repel each other.
	repelled := labels.Merge(PodSelector(), labels.Set{"openshift-apiserver-anti-affinity": "true"})
	volumes, mounts := p.volumes()
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Name:   "openshift-apiserver",
			Labels: labels.Merge(repelled, labels.Set{revisionLabel: fmt.Sprint(p.revision)}),
			Annotations: map[string]string{
				"openshift.io/required-scc":               "privileged",
				"target.workload.openshift.io/management": `{"effect": "PreferredDuringScheduling"}`,
			},
		},
		Spec: corev1.PodSpec{
			ServiceAccountName:            ServiceAccountName,
			PriorityClassName:             "system-node-critical",
			TerminationGracePeriodSeconds: new(int64(gracePeriod)),
			NodeSelector:                  ControlPlaneSelector(),
			Tolerations:                   tolerations(),
			Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
					{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: repelled}},
				},
			}},
			InitContainers: []corev1.Container{p.auditPermissions()},
			Containers:     []corev1.Container{p.server(mounts), p.checkEndpoints()},
			Volumes:        volumes,
		},
	}
}

func tolerations() []corev1.Toleration {
	tolerate := func(key string, effect corev1.TaintEffect, seconds *int64) corev1.Toleration {
		return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect, TolerationSeconds: seconds}
	}
	return []corev1.Toleration{
		tolerate(ControlPlaneLabel, corev1.TaintEffectNoSchedule, nil),
		tolerate("node-role.kubernetes.io/control-plane", corev1.TaintEffectNoExecute, nil),
		tolerate(corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute, new(int64(nodeLossTolerance))),
		tolerate(corev1.TaintNodeNotReady, corev1.TaintEffectNoExecute, new(int64(nodeLossTolerance))),
	}
}

func container(name, image, cpu, memory string) corev1.Container {
	return corev1.Container{
		Name: name, Image: image,
		ImagePullPolicy:          corev1.PullIfNotPresent,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory),
		}},
	}
}

func auditMount() corev1.VolumeMount {
	return corev1.VolumeMount{Name: "audit-dir", MountPath: auditDir}
}

func (p pod) auditPermissions() corev1.Container {
	c := container("fix-audit-permissions", p.release.Image, "15m", "50Mi")
	c.Command = []string{"sh", "-c", auditScript}
	c.SecurityContext = &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))}
	c.VolumeMounts = []corev1.VolumeMount{auditMount()}
	return c
}

func (p pod) server(mounts []corev1.VolumeMount) corev1.Container {
	c := container("openshift-apiserver", p.release.Image, "100m", "200Mi")
	c.Command, c.Args = []string{"/bin/bash", "-ec"}, []string{fmt.Sprintf(startScript, p.verbosity)}
	c.Env, c.VolumeMounts = p.environment(), mounts
	c.Ports = []corev1.ContainerPort{{ContainerPort: serverPort}}
	// Left unsaid, a security context constraint could choose another user or a read-only root.
	c.SecurityContext = &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0)), ReadOnlyRootFilesystem: new(false)}
	// Once the server has started, a hiccup of etcd must not restart it or take it out of service.
	c.LivenessProbe = probe("livez?exclude=etcd", 10, 3)
	c.ReadinessProbe = probe("readyz?exclude=etcd&exclude=etcd-readiness", 5, 3)
	c.StartupProbe = probe("livez", 5, 30)
	return c
}

func probe(path string, period, failures int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Scheme: corev1.URISchemeHTTPS, Port: intstr.FromInt32(serverPort), Path: path}},
		PeriodSeconds: period, TimeoutSeconds: 10, SuccessThreshold: 1, FailureThreshold: failures,
	}
}

func (p pod) checkEndpoints() corev1.Container {
	host := net.IPv4zero
	if p.config.ServingInfo.BindNetwork == "tcp6" {
		host = net.IPv6zero
	}
	c := container("openshift-apiserver-check-endpoints", p.release.CheckEndpointsImage, "10m", "50Mi")
	c.Command = []string{"cluster-kube-apiserver-operator", "check-endpoints"}
	c.Args = []string{
		"--listen", net.JoinHostPort(host.String(), strconv.Itoa(checkEndpointsPort)),
		"--namespace", "$(POD_NAMESPACE)", "--config", configFile, "--v", "2",
	}
	c.Env = p.environment()
	c.Ports = []corev1.ContainerPort{{Name: "check-endpoints", ContainerPort: checkEndpointsPort, Protocol: corev1.ProtocolTCP}}
	c.VolumeMounts = []corev1.VolumeMount{{Name: ConfigName, MountPath: configMapsDir + ConfigName}}
	return c
}

func (p pod) environment() []corev1.EnvVar {
	own := func(name, field string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: field}}}
	}
	variables := []corev1.EnvVar{own("POD_NAME", "metadata.name"), own("POD_NAMESPACE", "metadata.namespace")}
	for _, name := range slices.Sorted(maps.Keys(p.config.Proxy)) {
		// The kubelet would expand $(NAME) and $$ in a proxy's password.
		variables = append(variables, corev1.EnvVar{Name: name, Value: strings.ReplaceAll(p.config.Proxy[name], "$", "$$")})
	}
	return variables
}

// volumes returns the pod's volumes, and the server's mount of each.
func (p pod) volumes() (volumes []corev1.Volume, mounts []corev1.VolumeMount) {
	add := func(mount corev1.VolumeMount, source corev1.VolumeSource) {
		volumes, mounts = append(volumes, corev1.Volume{Name: mount.Name, VolumeSource: source}), append(mounts, mount)
	}
	fromConfigMap := func(name, object string, optional *bool, items ...corev1.KeyToPath) {
		add(corev1.VolumeMount{Name: name, MountPath: configMapsDir + name}, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: object}, Optional: optional, Items: items,
		}})
	}
	fromSecret := func(name, object string, optional *bool) {
		add(corev1.VolumeMount{Name: name, MountPath: secretsDir + name}, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{
			SecretName: object, Optional: optional, DefaultMode: new(int32(0o600)),
		}})
	}
	// The folder, since the pull secret in it is replaced by renaming. Without propagation, the pod would pin the mounts of CSI volumes below it.
	add(corev1.VolumeMount{Name: "node-pullsecrets", MountPath: kubeletDir, ReadOnly: true, MountPropagation: new(corev1.MountPropagationHostToContainer)},
		corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: kubeletDir, Type: new(corev1.HostPathDirectory)}})
	optional := new(true)
	fromConfigMap(ConfigName, ConfigName, nil)
	fromConfigMap(AuditName, revisioned(AuditName, p.revision), nil)
	fromSecret(EtcdClientName, EtcdClientName, nil)
	fromConfigMap(EtcdCAName, EtcdCAName, nil)
	fromConfigMap(ImageImportCAName, ImageImportCAName, optional)
	fromSecret(ServingCertName, ServingCertName, nil)
	fromConfigMap(TrustedCAName, TrustedCAName, optional, corev1.KeyToPath{Key: "ca-bundle.crt", Path: trustFile})
	fromSecret(EncryptionName, revisioned(EncryptionName, p.revision), optional)
	add(auditMount(), corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: auditDir}})
	return volumes, mounts
}
