package machine

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

const (
	nodeRolePrefix = capiv1.NodeRoleLabelPrefix + "/"
	capiDomain     = "cluster.x-k8s.io/"

	memoryAnnotation = "machine.openshift.io/memoryMb"
	gpuAnnotation    = "machine.openshift.io/GPU"
	capacityPrefix   = "capacity.cluster-autoscaler.kubernetes.io/"
)

// renamed are the keys that mean the same under another name in CAPI.
var renamed = map[string]string{
	"machine.openshift.io/delete-machine":                             capiv1.DeleteMachineAnnotation,
	"machine.openshift.io/cluster-api-autoscaler-node-group-min-size": capiv1.AutoscalerMinSizeAnnotation,
	"machine.openshift.io/cluster-api-autoscaler-node-group-max-size": capiv1.AutoscalerMaxSizeAnnotation,
}

// superseded are MAPI's older capacity keys. Both APIs read the newer ones, so those need no way back.
var superseded = map[string]string{
	"machine.openshift.io/vCPU": capacityPrefix + "cpu",
	memoryAnnotation:            capacityPrefix + "memory",
	gpuAnnotation:               capacityPrefix + "gpu-count",
}

// IsLocalKey reports whether a key describes the object that carries it, and so never travels.
func IsLocalKey(key string) bool {
	switch key {
	case corev1.LastAppliedConfigAnnotation, capiv1.PausedAnnotation, "cluster.x-k8s.io/conversion-data":
		return true
	}
	return strings.HasPrefix(key, ownPrefix)
}

// keyToCAPI translates one label or annotation of a MAPI object. It returns "" for a key that stays behind.
func keyToCAPI(key, value string) (capiKey, capiValue string) {
	switch {
	case IsLocalKey(key), key == instanceTypeLabel, key == regionLabel, key == zoneLabel, key == InstanceStateAnnotation:
		return "", ""
	case key == RoleLabel, key == TypeLabel:
		return nodeRolePrefix + value, ""
	case renamed[key] != "":
		return renamed[key], value
	case key == memoryAnnotation && isCount(value):
		return superseded[key], value + "Mi"
	case superseded[key] != "":
		return superseded[key], value
	}
	return key, value
}

// valueToMAPI returns the value of a MAPI key, given that of the key it was translated to.
func valueToMAPI(key, capiKey, capiValue string) string {
	switch key {
	case RoleLabel, TypeLabel:
		return strings.TrimPrefix(capiKey, nodeRolePrefix)
	case memoryAnnotation:
		if size, err := jsondoc.ParseQuantity(capiValue); err == nil {
			return strconv.FormatInt(size.Value()>>20, 10)
		}
	}
	return capiValue
}

func isCount(value string) bool {
	n, err := strconv.Atoi(value)
	return err == nil && n >= 0
}

// keys are a MAPI object's labels, or its annotations. CAPI has one map for both parts.
type keys struct {
	own map[string]string
	// node is what spec.metadata puts on the Node.
	node map[string]string
}

// toCAPI merges the parts. The Node's keys win a clash, then keys that needed no translation.
func (k keys) toCAPI() map[string]string {
	merged := make(map[string]string, len(k.own)+len(k.node)+2)
	for key, value := range k.own {
		capiKey, capiValue := keyToCAPI(key, value)
		if _, given := k.own[capiKey]; capiKey != "" && (capiKey == key || !given) {
			merged[capiKey] = capiValue
		}
	}
	// CAPI's autoscaler ignores a count with no type; MAPI's older key always meant this one.
	if gpus := k.own[gpuAnnotation]; isCount(gpus) && gpus != "0" && merged[capacityPrefix+"gpu-type"] == "" {
		merged[capacityPrefix+"gpu-type"] = "nvidia.com/gpu"
	}
	for key, value := range k.node {
		if !IsLocalKey(key) {
			merged[key] = value
		}
	}
	return merged
}

// updatedFrom returns k as CAPI's map now has it. Keys that k knows keep their
// place. A new key goes to the Node too if hasNode, since CAPI puts it there.
// recorded are the origin's entries, which vouch for the values that lost a clash.
func (k keys) updatedFrom(capi map[string]string, recorded []string, hasNode bool) keys {
	before := k.toCAPI()
	after := keys{own: map[string]string{}, node: map[string]string{}}
	placed := map[string]bool{}
	for key, value := range k.own {
		capiKey, capiValue := keyToCAPI(key, value)
		current, present := capi[capiKey]
		placed[capiKey] = true
		switch {
		case strings.HasPrefix(key, ownPrefix) && key != ConfirmedAnnotation:
		case capiKey == "", present && (current == capiValue || slices.Contains(recorded, key+"="+value)):
			after.own[key] = value
		case present:
			after.own[key] = valueToMAPI(key, capiKey, current)
		}
	}
	for key := range k.node {
		placed[key] = true
		if current, present := capi[key]; present && !IsLocalKey(key) {
			after.node[key] = current
		}
	}
	if _, controlPlane := capi[capiv1.MachineControlPlaneLabel]; controlPlane {
		after.takeRole(ControlPlaneRole)
	}
	for _, key := range slices.Sorted(maps.Keys(capi)) {
		if implied, known := before[key]; !placed[key] && (!known || implied != capi[key]) {
			after.place(key, capi[key], hasNode)
		}
	}
	return after
}

// place adds a key that first appeared in CAPI.
func (k keys) place(key, value string, hasNode bool) {
	for mapiKey, capiKey := range renamed {
		if capiKey == key {
			k.own[mapiKey] = value
		}
	}
	if IsLocalKey(key) || strings.Contains(key, capiDomain) {
		return
	}
	role, isRole := strings.CutPrefix(key, nodeRolePrefix)
	isRole = isRole && (k.takeRole(role) || hasNode)
	if !isRole {
		k.own[key] = value
	}
	if hasNode {
		k.node[key] = value
	}
}

// takeRole sets role and type unless there is one already, and reports whether role is now the role.
func (k keys) takeRole(role string) bool {
	if k.own[RoleLabel] == "" && k.own[TypeLabel] == "" {
		k.own[RoleLabel], k.own[TypeLabel] = role, role
	}
	return k.own[RoleLabel] == role
}
