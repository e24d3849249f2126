package apiserver

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/internal/apiserver/config"
	"github.com/keelson-operator/keelson/internal/finding"
)

const (
	encryptionFile = secretsDir + EncryptionName + "/" + EncryptionName
	noKMS          = "the server is set up for KMS encryption, whose plugins Keelson cannot run"
	handBack       = "leave the server to " + UpstreamName
)

// encryptionCandidates lists the places that hold keys, the freshest first.
func (in *Inputs) encryptionCandidates() []map[string][]byte {
	return []map[string][]byte{
		in.secretData(EncryptionSource),
		in.secretData(Own(EncryptionName)),
		in.secretData(Own(revisioned(EncryptionName, in.LatestRevision()))),
	}
}

// encryptionKeys returns the keys that pods must have, or nil. They outlive
// their source, since what they encrypted cannot be read without them.
func (in *Inputs) encryptionKeys() map[string][]byte {
	for _, keys := range in.encryptionCandidates() {
		if keys != nil {
			return keys
		}
	}
	return nil
}

func (in *Inputs) requestedEncryption() configv1.EncryptionType {
	if in.APIServer == nil {
		return ""
	}
	return cmp.Or(in.APIServer.Spec.Encryption.Type, configv1.EncryptionTypeIdentity)
}

// providersOf lists the providers of a Secret, the one that writes first, or none if it is unreadable.
func providersOf(keys map[string][]byte) []configv1.EncryptionType {
	var file apiserverv1.EncryptionConfiguration
	// The error may quote a key, so it is not passed on.
	if yaml.Unmarshal(keys[EncryptionName], &file) != nil {
		return nil
	}
	var providers []configv1.EncryptionType
	for _, resource := range file.Resources {
		for _, provider := range resource.Providers {
			switch {
			case provider.KMS != nil:
				providers = append(providers, configv1.EncryptionTypeKMS)
			case provider.AESCBC != nil:
				providers = append(providers, configv1.EncryptionTypeAESCBC)
			case provider.AESGCM != nil:
				providers = append(providers, configv1.EncryptionTypeAESGCM)
			default:
				providers = append(providers, configv1.EncryptionTypeIdentity)
			}
		}
	}
	return providers
}

// checkEncryption keeps pods from getting the flag without the keys, or the keys without the flag.
func (in *Inputs) checkEncryption(merged config.Merged, found *finding.List) {
	key := Own(revisioned(EncryptionName, in.LatestRevision()))
	keys, at := in.secretData(key), aboutSecret(found, key)
	providers := providersOf(keys)
	switch flagged := slices.Contains(merged.APIServerArguments[config.EncryptionArgument], encryptionFile); {
	case keys == nil && flagged:
		in.needs(at, "Secret "+EncryptionSource.String(), "the keys that the config names are not checked")
	case keys == nil:
		in.reportEncryption(configv1.EncryptionTypeIdentity, found)
	case len(providers) == 0:
		at.Refuse(InvalidInput, "it holds no EncryptionConfiguration that can be read", "restore Secret "+EncryptionSource.String())
	case slices.Contains(providers, configv1.EncryptionTypeKMS):
		at.Refuse(KMSEncryption, noKMS, handBack)
	case !flagged:
		found.At(config.Overrides+".apiServerArguments."+config.EncryptionArgument).
			Refuse(finding.InvalidValue, "this keeps the server from reading its encrypted data", "remove the override")
	default:
		in.reportEncryption(providers[0], found)
	}
}

func (in *Inputs) reportEncryption(current configv1.EncryptionType, found *finding.List) {
	at := found.In("APIServer "+ResourceName, "spec.encryption.type")
	const fix = "hand the server back to " + UpstreamName + " for that"
	if requested := in.requestedEncryption(); requested != "" && requested != current {
		at.Warn(EncryptionNotManaged, fmt.Sprintf("this asks for %s, but Routes are written with %s, and Keelson does not change that", requested, current), fix)
	} else if current != configv1.EncryptionTypeIdentity {
		at.Warn(EncryptionNotManaged, "Keelson carries the existing keys and does not rotate them", fix)
	}
}
