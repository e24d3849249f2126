package classes

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"path/filepath"
	"time"

	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Identity is a caller's certificate, which is its own authority.
type Identity struct{ CertFile, KeyFile string }

// NewIdentity writes one to a folder.
func NewIdentity(dir string) (Identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return Identity{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "cluster-api"}, NotAfter: time.Now().Add(24 * time.Hour), ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	certificate, certErr := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	encodedKey, keyErr := keyutil.MarshalPrivateKeyToPEM(key)
	identity := Identity{filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")}
	return identity, errors.Join(certErr, keyErr, keyutil.WriteKey(identity.KeyFile, encodedKey),
		certutil.WriteCert(identity.CertFile, pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: certificate})))
}
