package manager

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/openshift/library-go/pkg/crypto"
	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const apiServerName = "cluster"

// tlsProfile follows OpenShift's TLS profile for every server of the process. Elsewhere it stays Intermediate.
type tlsProfile struct {
	chosen atomic.Pointer[configv1.TLSProfileSpec]
}

func (*tlsProfile) Name() string { return "tls-profile" }

func (*tlsProfile) Caches(Settings) []Cache {
	return []Cache{{Object: &configv1.APIServer{}, Field: Named(apiServerName)}}
}

func (p *tlsProfile) Prepare(ctx context.Context, gate *Gate) (Plan, error) {
	var server configv1.APIServer
	if served, err := gate.Serves(ctx, &server); !served {
		return Plan{}, err
	}
	if _, err := gate.Find(ctx, client.ObjectKey{Name: apiServerName}, &server); err != nil {
		return Plan{}, err
	}
	switch profile := server.Spec.TLSSecurityProfile; {
	case profile == nil:
		p.chosen.Store(nil)
	case profile.Type == configv1.TLSProfileCustomType && profile.Custom != nil:
		p.chosen.Store(&profile.Custom.TLSProfileSpec)
	default:
		p.chosen.Store(configv1.TLSProfiles[profile.Type])
	}
	return Plan{}, nil
}

// follow decides at each handshake, so a new profile needs no restart.
func (p *tlsProfile) follow(server *tls.Config) {
	server.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) {
		spec := cmp.Or(p.chosen.Load(), configv1.TLSProfiles[configv1.TLSProfileIntermediateType])
		version, err := crypto.TLSVersion(string(spec.MinTLSVersion))
		config := server.Clone()
		// An empty list allows no cipher before TLS 1.3, where nil would allow Go's own choice.
		config.MinVersion, config.CipherSuites = version, []uint16{}
		for _, name := range crypto.OpenSSLToIANACipherSuites(spec.Ciphers) {
			if suite, unknown := crypto.CipherSuite(name); unknown == nil {
				config.CipherSuites = append(config.CipherSuites, suite)
			}
		}
		return config, err
	}
}

// certificateFrom reads a folder at each handshake, since a Secret's volume may be filled after the pod has started.
// While it has no certificate, a self-signed one serves.
func certificateFrom(dir string) func(*tls.Config) {
	selfSigned := sync.OnceValues(func() (*tls.Certificate, error) {
		cert, key, err := certutil.GenerateSelfSignedCertKey("localhost", nil, nil)
		if err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(cert, key)
		return &pair, err
	})
	return func(server *tls.Config) {
		server.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			pair, err := tls.LoadX509KeyPair(filepath.Join(dir, corev1.TLSCertKey), filepath.Join(dir, corev1.TLSPrivateKeyKey))
			if dir == "" || errors.Is(err, fs.ErrNotExist) {
				return selfSigned()
			}
			return &pair, err
		}
	}
}
