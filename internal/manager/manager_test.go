package manager_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmanager "sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/test/cluster"
)

var api *cluster.Cluster

func TestMain(m *testing.M) {
	cluster.Main(m, cluster.Options{}, func(_ context.Context, c *cluster.Cluster) error { api = c; return nil })
}

// sample needs the ConfigMaps of one namespace, and then does some work.
type sample struct {
	name string
	work func(context.Context, ctrl.Manager) error
}

func (s sample) Name() string { return s.name }

func (sample) Caches(manager.Settings) []manager.Cache {
	return []manager.Cache{{Object: &corev1.ConfigMap{}, Namespaces: []string{"default"}}}
}

func (s sample) Prepare(ctx context.Context, gate *manager.Gate) (manager.Plan, error) {
	return manager.Plan{Setup: func(_ context.Context, mgr ctrl.Manager) error {
		return mgr.Add(ctrlmanager.RunnableFunc(func(ctx context.Context) error { return s.work(ctx, mgr) }))
	}}, gate.Watch(ctx, &corev1.ConfigMap{})
}

func idle(ctx context.Context, _ ctrl.Manager) error {
	<-ctx.Done()
	return nil
}

func TestSelectPicksControllers(t *testing.T) {
	all := []manager.Controller{sample{name: "a"}, sample{name: "b"}, sample{name: "c"}}
	for value, want := range map[string]string{"*": "a b c", "-b": "a c", "*,-a": "b c", "c,a": "a c", "a,-a": "", "d": ""} {
		selected, err := manager.Select(all, strings.Split(value, ","))
		if got := strings.Join(manager.Names(selected), " "); got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q, %v", value, got, err)
		}
	}
}

func TestABrokenControllerIsRetriedAndStopsNoOther(t *testing.T) {
	var tries, healthyRuns atomic.Int32
	api.StartOperator(t, manager.Options{Controllers: []manager.Controller{
		sample{"broken", func(context.Context, ctrl.Manager) error { tries.Add(1); return errors.New("it broke") }},
		sample{"healthy", func(ctx context.Context, mgr ctrl.Manager) error { healthyRuns.Add(1); return idle(ctx, mgr) }},
	}})
	cluster.Eventually(t, func() error {
		return cluster.Expect(tries.Load() > 1 && healthyRuns.Load() == 1, "%d tries, %d healthy runs", tries.Load(), healthyRuns.Load())
	})
}

func TestACacheHoldsOnlyWhatWasDeclared(t *testing.T) {
	for _, namespace := range []string{"default", "kube-public"} {
		cluster.Must(t, api.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "seen"}, Data: map[string]string{"a": "b"}}))
	}
	var cached corev1.ConfigMapList
	read := make(chan error, 1)
	api.StartOperator(t, manager.Options{Controllers: []manager.Controller{sample{"reader", func(ctx context.Context, mgr ctrl.Manager) error {
		read <- errors.Join(mgr.GetClient().List(ctx, &cached), cluster.Expect(mgr.GetClient().List(ctx, &corev1.SecretList{}) != nil, "a stray read started an informer"))
		return idle(ctx, mgr)
	}}}})
	cluster.Must(t, <-read)
	if len(cached.Items) != 1 || len(cached.Items[0].ManagedFields) > 0 {
		t.Fatalf("got %+v", cached.Items)
	}
}

func TestAMissingPermissionIsNamed(t *testing.T) {
	user, err := api.AddUser("nobody")
	cluster.Must(t, err)
	api.StartOperator(t, manager.Options{Controllers: []manager.Controller{sample{"forbidden", idle}}}, user).AwaitLog("may not list CustomResourceDefinition")
}

// elsewhere is a sample that needs the ConfigMaps of another namespace.
type elsewhere struct{ sample }

func (elsewhere) Caches(manager.Settings) []manager.Cache {
	return []manager.Cache{{Object: &corev1.ConfigMap{}, Namespaces: []string{"kube-public"}}}
}

func TestAControllerWaitsForNoPermissionOfAnothers(t *testing.T) {
	ctx, name := t.Context(), metav1.ObjectMeta{Namespace: "default", Name: "partial"}
	user, err := api.AddUser(name.Name)
	subjects, read := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name.Name}}, []string{"list", "watch"}
	cluster.Must(t, errors.Join(err,
		api.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{APIGroups: []string{"apiextensions.k8s.io"}, Resources: []string{"customresourcedefinitions"}, Verbs: read}}}),
		api.Create(ctx, &rbacv1.ClusterRoleBinding{ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: subjects}),
		api.Create(ctx, &rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: read}}}),
		api.Create(ctx, &rbacv1.RoleBinding{ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}, Subjects: subjects})))
	var listed atomic.Bool
	api.StartOperator(t, manager.Options{Controllers: []manager.Controller{
		elsewhere{sample{"forbidden", idle}},
		sample{"allowed", func(ctx context.Context, mgr ctrl.Manager) error {
			listed.Store(mgr.GetClient().List(ctx, &corev1.ConfigMapList{}) == nil)
			return idle(ctx, mgr)
		}},
	}}, user).AwaitLog("may not list ConfigMap")
	cluster.Eventually(t, func() error { return cluster.Expect(listed.Load(), "the allowed controller has read nothing") })
}

func TestControllersThatDeclareTheSameShareOneCache(t *testing.T) {
	seen := make(chan *byte, 2)
	shared := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "shared"}, BinaryData: map[string][]byte{"a": {1}}}
	cluster.Must(t, api.Create(t.Context(), shared))
	defer func() { cluster.Must(t, api.Delete(t.Context(), shared)) }()
	look := func(ctx context.Context, mgr ctrl.Manager) error {
		var stored corev1.ConfigMap
		if err := mgr.GetCache().Get(ctx, client.ObjectKeyFromObject(shared), &stored, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		seen <- &stored.BinaryData["a"][0]
		return idle(ctx, mgr)
	}
	api.StartOperator(t, manager.Options{Controllers: []manager.Controller{sample{"a", look}, sample{"b", look}}})
	if first, second := <-seen, <-seen; first != second {
		t.Error("each has a copy of its own")
	}
}

func TestMetricsFollowTheClustersTLSProfile(t *testing.T) {
	address := freeAddress(t)
	api.StartOperator(t, manager.Options{MetricsAddress: address, Controllers: []manager.Controller{sample{"idle", idle}}})
	const aes, chacha = tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256
	accepts := func(version, cipher uint16, want bool) {
		t.Helper()
		dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true, MaxVersion: version, CipherSuites: []uint16{cipher}}}
		cluster.Eventually(t, func() error {
			connection, err := dialer.DialContext(t.Context(), "tcp", address)
			if err == nil {
				defer connection.Close()
			}
			return cluster.Expect((err == nil) == want, "%s with %s: %v", tls.VersionName(version), tls.CipherSuiteName(cipher), err)
		})
	}
	accepts(tls.VersionTLS12, aes, true)
	accepts(tls.VersionTLS12, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA, false)

	server := &configv1.APIServer{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	server.Spec.TLSSecurityProfile = &configv1.TLSSecurityProfile{Type: configv1.TLSProfileModernType}
	cluster.Must(t, api.Install(cluster.FromModule("github.com/openshift/api", "config/v1/zz_generated.crd-manifests/*_apiservers-Default.crd.yaml")))
	cluster.Must(t, api.Create(t.Context(), server))
	accepts(tls.VersionTLS12, aes, false)
	accepts(tls.VersionTLS13, aes, true)

	server.Spec.TLSSecurityProfile = &configv1.TLSSecurityProfile{Type: configv1.TLSProfileCustomType, Custom: &configv1.CustomTLSProfile{
		TLSProfileSpec: configv1.TLSProfileSpec{MinTLSVersion: configv1.VersionTLS12, Ciphers: []string{"ECDHE-RSA-CHACHA20-POLY1305"}},
	}}
	cluster.Must(t, api.Update(t.Context(), server))
	accepts(tls.VersionTLS12, chacha, true)
	accepts(tls.VersionTLS12, aes, false)
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	cluster.Must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func TestProbesAreOpenAndMetricsNeedARole(t *testing.T) {
	ctx, metrics, probes := t.Context(), freeAddress(t), freeAddress(t)
	api.StartOperator(t, manager.Options{MetricsAddress: metrics, ProbeAddress: probes, Controllers: []manager.Controller{sample{"idle", idle}}})
	tokens := map[string]string{}
	for _, name := range []string{"reader", "other"} {
		account, token := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}, &authenticationv1.TokenRequest{}
		cluster.Must(t, errors.Join(api.Create(ctx, account), api.SubResource("token").Create(ctx, account, token)))
		tokens[name] = token.Status.Token
	}
	cluster.Must(t, errors.Join(api.ApplyFiles(ctx, "config/rbac/metrics_reader_role.yaml"), api.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "reader"}, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "metrics-reader"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "default", Name: "reader"}},
	})))

	web := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	for _, row := range []struct {
		url, as string
		want    int
	}{
		{"http://" + probes + "/readyz", "", 200}, {"http://" + probes + "/healthz", "", 200},
		{"https://" + metrics + "/metrics", "", 401}, {"https://" + metrics + "/metrics", "other", 403}, {"https://" + metrics + "/metrics", "reader", 200},
	} {
		cluster.Eventually(t, func() error {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, row.url, nil)
			if row.as != "" {
				request.Header.Set("Authorization", "Bearer "+tokens[row.as])
			}
			response, err := web.Do(request)
			if err != nil {
				return err
			}
			return errors.Join(response.Body.Close(), cluster.Expect(response.StatusCode == row.want, "%+v: got %d", row, response.StatusCode))
		})
	}
}

func TestMetricsServeACertificateThatArrivesLate(t *testing.T) {
	address, dir := freeAddress(t), t.TempDir()
	api.StartOperator(t, manager.Options{MetricsAddress: address, MetricsCertDir: dir, Controllers: []manager.Controller{sample{"idle", idle}}})
	serves := func(host string) {
		t.Helper()
		cluster.Eventually(t, func() error {
			var served *x509.Certificate
			dialer := tls.Dialer{Config: &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
				served = state.PeerCertificates[0]
				return nil
			}}}
			connection, err := dialer.DialContext(t.Context(), "tcp", address)
			if err != nil {
				return err
			}
			return errors.Join(served.VerifyHostname(host), connection.Close())
		})
	}
	serves("localhost")
	cert, key, err := certutil.GenerateSelfSignedCertKey("metrics.example.com", nil, nil)
	cluster.Must(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600), os.WriteFile(filepath.Join(dir, "tls.crt"), cert, 0o600)))
	serves("metrics.example.com")
}
