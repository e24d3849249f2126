package extension

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/keyutil"
)

// A certificate is trusted for one period before it is served, and for one after.
// So a rotation needs no agreement between the replicas and Cluster API on when it happens.
const (
	rotationPeriod = 90 * 24 * time.Hour
	lifetime       = 4 * rotationPeriod
	clockSkew      = time.Hour
)

// The Secret's keys beside tls.crt and tls.key.
const (
	BundleKey   = "ca.crt"
	nextCertKey = "next.crt"
	nextKeyKey  = "next.key"
)

type keyPair struct{ certificate, key []byte }

// Rotate returns what the extension's Secret should hold, given what it does, and when to ask again.
func Rotate(data map[string][]byte, host string, now time.Time) (map[string][]byte, time.Time, error) {
	current, next := keyPair{data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]}, keyPair{data[nextCertKey], data[nextKeyKey]}
	_, currentIsGood := current.check(host, now)
	due, nextIsGood := next.check(host, now)
	bundle := data[BundleKey]
	if !currentIsGood || !nextIsGood || !now.Before(due) || !current.isIn(bundle) || !next.isIn(bundle) {
		var retired []byte
		if currentIsGood {
			retired = current.certificate
		}
		var errCurrent, errNext error
		if nextIsGood {
			current = next
		} else if !currentIsGood {
			current, errCurrent = issue(host, now)
		}
		if next, errNext = issue(host, now); errCurrent != nil || errNext != nil {
			return nil, time.Time{}, errors.Join(errCurrent, errNext)
		}
		bundle, due = slices.Concat(retired, current.certificate, next.certificate), now.Add(rotationPeriod)
	}
	return map[string][]byte{
		corev1.TLSCertKey: current.certificate, corev1.TLSPrivateKeyKey: current.key,
		nextCertKey: next.certificate, nextKeyKey: next.key, BundleKey: bundle,
	}, due, nil
}

func (p keyPair) isIn(bundle []byte) bool { return bytes.Contains(bundle, p.certificate) }

// check returns when the pair's first period ends, and whether it could be served for one more.
func (p keyPair) check(host string, now time.Time) (time.Time, bool) {
	parsed, err := tls.X509KeyPair(p.certificate, p.key)
	if err != nil {
		return time.Time{}, false
	}
	leaf := parsed.Leaf
	return leaf.NotBefore.Add(clockSkew + rotationPeriod), leaf.VerifyHostname(host) == nil && now.Add(rotationPeriod).Before(leaf.NotAfter)
}

// issue returns a certificate that is its own root, so there is no authority's key to keep.
func issue(host string, now time.Time) (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return keyPair{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "keelson-extension"}, NotBefore: now.Add(-clockSkew), NotAfter: now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return keyPair{}, err
	}
	encodedKey, err := keyutil.MarshalPrivateKeyToPEM(key)
	return keyPair{pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), encodedKey}, err
}
