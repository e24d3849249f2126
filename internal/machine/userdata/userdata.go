// Package userdata decides the copies of the Secrets that machines boot from.
package userdata

import (
	"bytes"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine"
)

const (
	mapiKey   = "userData"
	capiKey   = "value"
	formatKey = "format"
	ignition  = "ignition"
)

// Unavailable is the reason of every finding here.
const Unavailable finding.Reason = "UserDataUnavailable"

// Secret is what was found under the name in one namespace.
type Secret struct {
	// Object is nil if there is none.
	Object *corev1.Secret
	// IsCopy is true if the sync made it.
	IsCopy bool
}

func (s Secret) isOriginal() bool { return s.Object != nil && !s.IsCopy }

// Copy returns the Secret that lets the other API boot from name, or nil if none is to be written.
// MAPI's Secret is the original, unless only CAPI has one. An original is never overwritten.
func Copy(name string, mapi, capi Secret, namespaces machine.Namespaces) (*corev1.Secret, finding.List) {
	var found finding.List
	at := found.In(fmt.Sprintf("Secret %s/%s", namespaces.MAPI, name), "")
	// The controller that Keelson replaces copies this one, and leaves no mark.
	capi.IsCopy = capi.IsCopy || name == machine.DefaultUserDataSecret

	switch {
	case mapi.isOriginal():
		data, given := mapi.Object.Data[mapiKey]
		switch {
		case !given:
			at.Refuse(Unavailable, "it has no key "+mapiKey+", so Cluster API cannot boot machines from it", "add the key")
		case !capi.isOriginal():
			return copyOf(mapi.Object, namespaces.CAPI, map[string][]byte{capiKey: data, formatKey: []byte(ignition)}), nil
		case !bytes.Equal(capi.Object.Data[capiKey], data):
			at.Refuse(Unavailable, "someone has put other content under this name in "+namespaces.CAPI, "delete the one that is out of date")
		}
	// The format keeps other Secrets with a key "value", such as a kubeconfig, from being copied out.
	case capi.isOriginal() && string(capi.Object.Data[formatKey]) == ignition:
		return copyOf(capi.Object, namespaces.MAPI, map[string][]byte{mapiKey: capi.Object.Data[capiKey]}), nil
	case capi.isOriginal():
		at.Refuse(Unavailable, "not found, and Cluster API's is not in the format "+ignition, "create it")
	case mapi.Object == nil:
		at.Refuse(Unavailable, "not found, though machines boot from it", "create it")
	}
	return nil, found
}

func copyOf(original *corev1.Secret, namespace string, data map[string][]byte) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: original.Name},
		Type:       original.Type,
		Immutable:  original.Immutable,
		Data:       data,
	}
}
