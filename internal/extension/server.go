// Package extension serves PatchLibraries to Cluster API, as a runtime extension.
package extension

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/cluster-api/api/runtime/catalog"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/exp/runtime/server"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
)

// Address is where the extension listens. The zero Address is off.
type Address struct {
	Host string
	Port int
}

// IsOff reports whether there is to be no extension.
func (a *Address) IsOff() bool { return a.Port == 0 }

// String implements pflag.Value.
func (a *Address) String() string {
	if a.IsOff() {
		return "0"
	}
	return net.JoinHostPort(a.Host, strconv.Itoa(a.Port))
}

// Type implements pflag.Value.
func (*Address) Type() string { return "address" }

// Set implements pflag.Value.
func (a *Address) Set(text string) error {
	if *a = (Address{}); text == "0" {
		return nil
	}
	host, digits, splitErr := net.SplitHostPort(text)
	port, err := strconv.ParseUint(digits, 10, 16)
	if splitErr != nil || err != nil || port == 0 {
		return errors.New("use host:port or :port, or 0 for none")
	}
	*a = Address{host, int(port)}
	return nil
}

// NewServer serves the libraries in a cache, with whatever certificate a Secret in that cache holds at each handshake.
func NewServer(address Address, cache client.Reader, secret client.ObjectKey, tlsOptions ...func(*tls.Config)) (*server.Server, error) {
	known := catalog.New()
	if err := hooksv1.AddToCatalog(known); err != nil {
		return nil, err
	}
	s, err := server.New(server.Options{Catalog: known, Host: address.Host, Port: address.Port, TLSOpts: append(tlsOptions, func(c *tls.Config) {
		// HTTP/2 would let an unauthenticated client flood the server with reset streams.
		c.NextProtos, c.MinVersion = []string{"http/1.1"}, tls.VersionTLS12
		c.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			return served(hello.Context(), cache, secret)
		}
	})})
	if err != nil {
		return nil, err
	}
	h := newHooks(cache)
	for _, handler := range []server.ExtensionHandler{
		{Hook: hooksv1.DiscoverVariables, Name: topologyv1.DiscoverVariablesHandler, HandlerFunc: h.discoverVariables},
		{Hook: hooksv1.GeneratePatches, Name: topologyv1.GeneratePatchesHandler, HandlerFunc: h.generatePatches},
	} {
		// Under Ignore, an outage would send templates out unpatched.
		handler.FailurePolicy, handler.TimeoutSeconds = new(hooksv1.FailurePolicyFail), new(int32(timeout/time.Second))
		err = errors.Join(err, s.AddExtensionHandler(handler))
	}
	return s, err
}

func served(ctx context.Context, cache client.Reader, key client.ObjectKey) (*tls.Certificate, error) {
	var secret corev1.Secret
	if err := cache.Get(ctx, key, &secret); err != nil {
		return nil, fmt.Errorf("read the extension's certificate: %w", err)
	}
	certificate, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	return &certificate, err
}

// RequireCertificate admits only callers with a certificate from the authorities in a file. It reads them at each handshake, so that they can be rotated.
func RequireCertificate(authorities string) (func(*tls.Config), error) {
	verify := func(state tls.ConnectionState) error {
		roots, err := certutil.NewPool(authorities)
		if err != nil {
			return err
		}
		intermediates := x509.NewCertPool()
		for _, certificate := range state.PeerCertificates[1:] {
			intermediates.AddCert(certificate)
		}
		_, err = state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
		return err
	}
	_, err := certutil.NewPool(authorities)
	return func(c *tls.Config) { c.ClientAuth, c.VerifyConnection = tls.RequireAnyClientCert, verify }, err
}
