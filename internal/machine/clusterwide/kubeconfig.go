package clusterwide

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/machine"
)

// These names are those of the operator that Keelson replaces, so that either can carry on from the other.
const (
	TokenSecretName = "capi-controllers-token"

	refreshedAnnotation = "cluster-api.openshift.io/last-token-refresh"
	kubeconfigUser      = "cluster-capi-operator"
)

const tokenLifetime = 30 * time.Minute

// Kubeconfig returns the Secret through which CAPI reaches the Nodes, or nil while the token is being refilled.
func Kubeconfig(c machine.Converter, token *corev1.Secret, server string) (*corev1.Secret, error) {
	if len(token.Data[corev1.ServiceAccountTokenKey]) == 0 || len(token.Data[corev1.ServiceAccountRootCAKey]) == 0 {
		return nil, nil
	}
	name := c.Cluster.Name
	value, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: token.Data[corev1.ServiceAccountRootCAKey]}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{kubeconfigUser: {Token: string(token.Data[corev1.ServiceAccountTokenKey])}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: kubeconfigUser, Namespace: c.Namespaces.CAPI}},
		CurrentContext: name,
	})
	if err != nil {
		return nil, fmt.Errorf("encode the kubeconfig: %w", err)
	}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespaces.CAPI, Name: name + "-kubeconfig", Labels: map[string]string{capiv1.ClusterNameLabel: name}},
		Type:       capiv1.ClusterSecretType,
		Data:       map[string][]byte{"value": value},
	}, nil
}

// TokenExpiry is when a token is due to be emptied, which has the control plane issue a new one.
func TokenExpiry(token *corev1.Secret) time.Time {
	issued, err := time.Parse(time.RFC3339, token.Annotations[refreshedAnnotation])
	if err != nil {
		issued = token.CreationTimestamp.Time
	}
	return issued.Add(tokenLifetime)
}

// EmptyToken asks for a new token.
func EmptyToken(token *corev1.Secret, now time.Time) {
	token.Data = nil
	metav1.SetMetaDataAnnotation(&token.ObjectMeta, refreshedAnnotation, now.UTC().Format(time.RFC3339))
}
