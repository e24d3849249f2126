package apiserver

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/keelson-operator/keelson/internal/apiserver/config"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// SpecHashAnnotation is how each operator notices that the Deployment's spec is the other's.
const SpecHashAnnotation = "operator.openshift.io/spec-hash"

// usualControlPlane is the number of Nodes that a preview assumes.
const usualControlPlane = 3

// Management says whether anything may be written, and if not, why.
func Management(operator *operatorv1.OpenShiftAPIServer) (managed bool, found finding.List) {
	at := found.At("spec.managementState")
	switch state := operator.Spec.ManagementState; state {
	case operatorv1.Managed, operatorv1.Force, "":
	case operatorv1.Unmanaged:
		at.Warn(Unmanaged, "Keelson changes nothing while this is Unmanaged", "")
	case operatorv1.Removed:
		at.Refuse(RemovalRefused, "Removed would take Routes, Projects and Builds from the whole cluster, so Keelson changes nothing", "set Managed or Unmanaged")
	default:
		at.RefuseValue(string(state), "Managed", "Force", "Unmanaged")
	}
	return len(found) == 0, found
}

// Preconditions refuses an observedConfig that no server could start with. Defaults and overrides do not count.
func Preconditions(operator *operatorv1.OpenShiftAPIServer) finding.List {
	observed, found := config.DecodeObserved(operator.Spec.ObservedConfig.Raw)
	if !found.Refused() && len(observed.StorageConfig.URLs) == 0 {
		found.At(config.Observation+".storageConfig.urls").
			Refuse(finding.MissingValue, "no etcd member is known", "they come from ConfigMap "+EtcdEndpoints.String())
	}
	return found.Only(finding.Refusal)
}

// Workload is the server's Deployment, and the two ConfigMaps that are rendered with it.
type Workload struct {
	Config, ImageImportCA *corev1.ConfigMap
	Deployment            *appsv1.Deployment
	Merged                config.Merged
}

// Objects returns them in the order to write them: pods roll only once what they mount is in place.
func (w *Workload) Objects() []Object { return []Object{w.Config, w.ImageImportCA, w.Deployment} }

// Render returns the whole workload or, if any of it is refused, nil.
func Render(in *Inputs) (*Workload, finding.List) {
	spec, release := in.Operator.Spec, in.Release()
	merged, found := config.Merge(in.disabledGroups(), spec.ObservedConfig.Raw, spec.UnsupportedConfigOverrides.Raw)
	if !found.Refused() {
		in.checkEncryption(merged, &found)
	}
	if in.ClusterVersion == nil {
		in.needs(found.In("ClusterVersion "+ClusterVersionName, ""), "the installer", "every API group is on")
	}
	release.check(&found)
	in.checkMounts(&found)
	w := &Workload{Merged: merged, Config: configMap(ConfigName, map[string]string{ConfigKey: string(merged.JSON)}), ImageImportCA: in.imageImportCA(&found)}
	template := pod{release: release, config: merged, revision: in.LatestRevision(), verbosity: verbosity(spec.LogLevel, &found)}.template()
	replicas := in.replicas(&found)
	if found.Refused() {
		return nil, found
	}
	w.Deployment = deployment(template, replicas, in.contentHashes(w), release)
	return w, found
}

// checkMounts names what pods would wait for in vain.
func (in *Inputs) checkMounts(found *finding.List) {
	const unhashed = "the pod template lacks its hash"
	if key := Own(EtcdClientName); in.secretData(key) == nil {
		in.needs(aboutSecret(found, key), "Secret "+EtcdClientSource.String(), unhashed)
	}
	if key := Own(EtcdCAName); in.configMapData(key) == nil {
		in.needs(aboutConfigMap(found, key), "ConfigMap "+EtcdCASource.String(), unhashed)
	}
	// The other two leave no trace in what is rendered.
	if key := Own(ServingCertName); in.secretData(key) == nil && !in.Partial {
		in.needs(aboutSecret(found, key), "the service CA operator", "")
	}
	if key := Own(revisioned(AuditName, in.LatestRevision())); in.configMapData(key) == nil && !in.Partial {
		in.needs(aboutConfigMap(found, key), "the audit policy's next revision", "")
	}
}

// replicas is never zero: a lost label must not take the server down.
func (in *Inputs) replicas(found *finding.List) int32 {
	if in.ControlPlaneNodes > 0 {
		return in.ControlPlaneNodes
	}
	count := int32(1)
	if in.Deployment != nil {
		count = max(count, ptr.Deref(in.Deployment.Spec.Replicas, 1))
	} else if in.Partial && in.Topology() != configv1.SingleReplicaTopologyMode {
		count = usualControlPlane
	}
	found.At("").Warn(NoControlPlaneNodes, fmt.Sprintf("no Node with the label %s was found, so replicas is %d", ControlPlaneLabel, count), "")
	return count
}

func verbosity(level operatorv1.LogLevel, found *finding.List) int {
	i := slices.Index([]operatorv1.LogLevel{operatorv1.Normal, operatorv1.Debug, operatorv1.Trace, operatorv1.TraceAll}, level)
	if i < 0 && level != "" {
		found.At("spec.logLevel").Warn(finding.AssumedValue, fmt.Sprintf("%q is taken as Normal", level), "use one of Normal, Debug, Trace, TraceAll")
	}
	return 2 + 2*max(i, 0)
}

// contentHashes roll the pods when a file changes that they read only at start. The serving certificate is reloaded.
func (in *Inputs) contentHashes(w *Workload) map[string]string {
	hashes := map[string]string{}
	for _, mounted := range []*corev1.ConfigMap{w.Config, w.ImageImportCA, in.ConfigMaps.Get(Own(EtcdCAName)), in.ConfigMaps.Get(Own(TrustedCAName))} {
		if mounted != nil {
			addHash(hashes, mounted.Name+".configmap", mounted.Data)
		}
	}
	if data := in.secretData(Own(EtcdClientName)); data != nil {
		addHash(hashes, EtcdClientName+".secret", data)
	}
	return hashes
}

// addHash writes upstream's form. It is too short to tell anything about a key.
func addHash[V string | []byte](hashes map[string]string, name string, data map[string]V) {
	if len(data) == 0 {
		data = nil // As it is stored.
	}
	hash := fnv.New32()
	hash.Write(append(jsondoc.Encode(data), '\n'))
	hashes["operator.openshift.io/dep-"+Namespace+"."+name] = base64.URLEncoding.EncodeToString(hash.Sum(nil))
}

func deployment(template corev1.PodTemplateSpec, replicas int32, hashes map[string]string, release Release) *appsv1.Deployment {
	maps.Copy(template.Annotations, hashes)
	d := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: "Deployment"},
		ObjectMeta: ownMeta(DeploymentName),
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: &metav1.LabelSelector{MatchLabels: PodSelector()},
			// A surge would give a Node's audit log two writers.
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: new(intstr.FromInt32(1)), MaxSurge: new(intstr.FromInt32(0))},
			},
			Template: template,
		},
	}
	d.Labels = labels.Merge(serverPods(), labels.Set{"app": "openshift-apiserver", revisionLabel: template.Labels[revisionLabel]})
	specHash := sha256.Sum256(jsondoc.Encode(d.Spec))
	d.Annotations = labels.Merge(hashes, labels.Set{
		"openshiftapiservers.operator.openshift.io/pull-spec": release.Image,
		SpecHashAnnotation: hex.EncodeToString(specHash[:]),
	})
	if release.OperatorImage != "" {
		d.Annotations["openshiftapiservers.operator.openshift.io/operator-pull-spec"] = release.OperatorImage
	}
	return d
}
