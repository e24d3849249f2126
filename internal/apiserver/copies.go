package apiserver

import (
	"maps"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/operator/apiserver/audit"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/internal/finding"
)

const keepsLastCopy = "the last copy is kept, if there is one"

// Copies returns the credentials that pods mount, as their sources have them. A lost source never costs a copy.
func Copies(in *Inputs) (copies []Object, found finding.List) {
	if data := in.secretData(EtcdClientSource); data != nil {
		copies = append(copies, in.secret(EtcdClientName, in.Secrets.Get(EtcdClientSource).Type, data))
	} else {
		in.lacks(aboutSecret(&found, EtcdClientSource), keepsLastCopy)
	}
	if data := in.configMapData(EtcdCASource); data != nil {
		copies = append(copies, configMap(EtcdCAName, data))
	} else {
		in.lacks(aboutConfigMap(&found, EtcdCASource), keepsLastCopy)
	}
	if keys := in.encryptionKeys(); keys != nil {
		copies = append(copies, in.secret(EncryptionName, corev1.SecretTypeOpaque, keys))
	}
	return copies, found
}

// AuditPolicy returns the ConfigMap that the next revision takes its policy from, or nothing to keep the last.
func AuditPolicy(in *Inputs) (objects []Object, found finding.List) {
	wanted := configv1.Audit{Profile: configv1.DefaultAuditProfileType}
	if in.APIServer != nil {
		wanted.CustomRules = in.APIServer.Spec.Audit.CustomRules
		if profile := in.APIServer.Spec.Audit.Profile; profile != "" {
			wanted.Profile = profile
		}
	} else if in.auditPolicy() != nil {
		return nil, nil
	}
	policy, err := audit.GetAuditPolicy(wanted)
	var text []byte
	if err == nil {
		policy.TypeMeta = metav1.TypeMeta{APIVersion: auditv1.SchemeGroupVersion.String(), Kind: "Policy"}
		text, err = yaml.Marshal(policy)
	}
	if err != nil {
		found.In("APIServer "+ResourceName, "spec.audit").Warn(InvalidInput, err.Error()+", so the last policy is kept", "")
		return nil, found
	}
	return []Object{configMap(AuditName, map[string]string{"policy.yaml": string(text)})}, nil
}

// auditPolicy returns the policy that pods must have, or nil.
func (in *Inputs) auditPolicy() map[string]string {
	if policy := in.configMapData(Own(AuditName)); policy != nil {
		return policy
	}
	return in.configMapData(Own(revisioned(AuditName, in.LatestRevision())))
}

// imageImportCA joins the registries' CAs. The administrator's win a clash.
func (in *Inputs) imageImportCA(found *finding.List) *corev1.ConfigMap {
	authorities := map[string]string{}
	maps.Copy(authorities, in.configMapData(RegistryCAs))
	if in.Image == nil {
		in.needs(found.In("Image "+ResourceName, ""), "the installer", "no additional CA is trusted")
	} else if name := in.Image.Spec.AdditionalTrustedCA.Name; name != "" {
		key := types.NamespacedName{Namespace: ConfigNamespace, Name: name}
		if additional := in.ConfigMaps.Get(key); additional != nil {
			maps.Copy(authorities, additional.Data)
		} else {
			// Which of the stored CAs were the administrator's is unknown, so all of them stay.
			maps.Copy(authorities, in.configMapData(Own(ImageImportCAName)))
			in.lacks(aboutConfigMap(found, key), ImageImportCAName+" keeps the CAs that it has")
		}
	}
	joined := configMap(ImageImportCAName, authorities)
	joined.Annotations = map[string]string{"openshift.io/owning-component": "openshift-apiserver"}
	return joined
}

func configMap(name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, ObjectMeta: ownMeta(name), Data: data}
}

// secret keeps a stored Secret's type, which cannot be changed.
func (in *Inputs) secret(name string, secretType corev1.SecretType, data map[string][]byte) *corev1.Secret {
	if stored := in.Secrets.Get(Own(name)); stored != nil {
		secretType = stored.Type
	}
	return &corev1.Secret{ObjectMeta: ownMeta(name), Type: secretType, Data: data}
}

// HasSurplusData reports whether the stored form of a ConfigMap or Secret has keys that the wanted one lacks.
func (in *Inputs) HasSurplusData(want Object) bool {
	switch want := want.(type) {
	case *corev1.ConfigMap:
		return want.Name != TrustedCAName && hasSurplus(in.configMapData(keyOf(want)), want.Data)
	case *corev1.Secret:
		return hasSurplus(in.secretData(keyOf(want)), want.Data)
	}
	return false
}

func hasSurplus[V any](stored, want map[string]V) bool {
	for key := range stored {
		if _, wanted := want[key]; !wanted {
			return true
		}
	}
	return false
}
