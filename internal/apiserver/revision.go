package apiserver

import (
	"bytes"
	"fmt"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	revisionStatusName = "revision-status"
	revisionReady      = "operator.openshift.io/revision-ready"
)

func revisioned(name string, revision int32) string { return fmt.Sprintf("%s-%d", name, revision) }

// LatestRevision returns the highest finished revision, which the status may not have recorded yet.
func (in *Inputs) LatestRevision() int32 {
	latest := in.Operator.Status.LatestAvailableRevision
	for key, status := range in.ConfigMaps {
		suffix, isStatus := strings.CutPrefix(key.Name, revisionStatusName+"-")
		number, err := strconv.ParseInt(suffix, 10, 32)
		if isStatus && err == nil && in.ConfigMaps.Get(Own(key.Name)) == status && status.Annotations[revisionReady] == "true" {
			latest = max(latest, int32(number))
		}
	}
	return latest
}

// Revision is a numbered copy of the audit policy and the encryption keys. It is
// written as upstream does it: the unfinished status, the copies, the finished status.
type Revision struct {
	Number int32
	Reason string

	policy map[string]string
	keys   map[string][]byte
}

// NextRevision returns the revision to make, or nil if the latest is current. A finished one is never edited.
func NextRevision(in *Inputs) *Revision {
	latest := in.LatestRevision()
	next := &Revision{Number: latest + 1, policy: in.auditPolicy(), keys: in.encryptionKeys()}
	policy := in.configMapData(Own(revisioned(AuditName, latest)))
	keys := in.secretData(Own(revisioned(EncryptionName, latest)))
	var changes []string
	if !maps.Equal(next.policy, policy) {
		changes = append(changes, "the audit policy has changed")
	}
	if !maps.EqualFunc(next.keys, keys, bytes.Equal) {
		changes = append(changes, "the encryption keys have changed")
	}
	if next.Reason = strings.Join(changes, ", and "); next.Reason == "" || next.policy == nil {
		return nil
	}
	return next
}

// Status returns the ConfigMap that records the revision.
func (r *Revision) Status(finished bool) *corev1.ConfigMap {
	status := configMap(revisioned(revisionStatusName, r.Number), map[string]string{"revision": fmt.Sprint(r.Number), "reason": r.Reason})
	status.Annotations = map[string]string{revisionReady: strconv.FormatBool(finished)}
	return status
}

// Copies returns the revision's content, owned by the status that is among the inputs.
func (r *Revision) Copies(in *Inputs) []Object {
	status := in.ConfigMaps.Get(Own(revisioned(revisionStatusName, r.Number)))
	copies := []Object{configMap(revisioned(AuditName, r.Number), r.policy)}
	if r.keys != nil {
		copies = append(copies, in.secret(revisioned(EncryptionName, r.Number), corev1.SecretTypeOpaque, r.keys))
	}
	for _, object := range copies {
		object.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: status.Name, UID: status.UID}})
	}
	return copies
}
