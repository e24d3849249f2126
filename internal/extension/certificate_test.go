package extension_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"maps"
	"testing"
	"time"

	"github.com/keelson-operator/keelson/internal/extension"
)

const host = "keelson-extension.keelson-system.svc"

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

type secret map[string][]byte

func (s secret) rotate(t *testing.T, host string, now time.Time) (secret, time.Time) {
	t.Helper()
	rotated, due, err := extension.Rotate(s, host, now)
	if err != nil || !due.After(now) {
		t.Fatalf("due at %v: %v", due, err)
	}
	return rotated, due
}

// trusts returns why a client with this Secret's bundle would refuse a server with another's certificate.
func (s secret) trusts(server secret, host string, now time.Time) error {
	pair, err := tls.X509KeyPair(server["tls.crt"], server["tls.key"])
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s[extension.BundleKey])
	_, err = pair.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots, CurrentTime: now})
	return err
}

func TestARotationIsTrustedByWhoeverIsAheadOrBehind(t *testing.T) {
	old, due := secret{}.rotate(t, host, start)
	for range 20 {
		if early, _ := old.rotate(t, host, due.Add(-time.Second)); !maps.EqualFunc(early, old, bytes.Equal) {
			t.Fatal("the Secret changes before it is due")
		}
		rotated, next := old.rotate(t, host, due)
		if bytes.Equal(rotated["tls.key"], old["tls.key"]) || bytes.Count(rotated[extension.BundleKey], []byte("BEGIN CERTIFICATE")) != 3 {
			t.Fatalf("the key is the same, or the bundle is:\n%s", rotated[extension.BundleKey])
		}
		for _, err := range []error{old.trusts(rotated, host, due), rotated.trusts(old, host, due), rotated.trusts(rotated, host, next)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		old, due = rotated, next
	}
}

func TestAnUnusableSecretIsRepaired(t *testing.T) {
	good, _ := secret{}.rotate(t, host, start)
	check := func(name string, broken secret, host string, now time.Time) {
		repaired, due := broken.rotate(t, host, now)
		if err := repaired.trusts(repaired, host, due); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if again, _ := repaired.rotate(t, host, now); !maps.EqualFunc(again, repaired, bytes.Equal) {
			t.Errorf("%s: the repair does not settle", name)
		}
	}
	check("expired", good, host, start.AddDate(2, 0, 0))
	check("another host", good, "127.0.0.1", start)
	for key := range good {
		broken := maps.Clone(good)
		broken[key] = []byte("damaged")
		check(key, broken, host, start)
	}
}

func TestAnAddressIsAHostAndPortOrOff(t *testing.T) {
	for text, valid := range map[string]bool{"0": true, ":9443": true, "[::1]:1": true, "9443": false, ":0": false, ":70000": false, "": false} {
		var address extension.Address
		if err := address.Set(text); (err == nil) != valid || valid && address.String() != text {
			t.Errorf("%q gives %q, %v", text, &address, err)
		}
	}
}
