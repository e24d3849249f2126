//go:build e2e

package install_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/installation"
)

type serviceMonitor struct {
	Spec struct {
		Endpoints []struct {
			TLSConfig struct {
				ServerName         string
				InsecureSkipVerify bool
			}
		}
	}
}

// The test stands in for OpenShift's service CA, for the kubelet that mounts its Secret, and for Prometheus.
func TestAScrapeAsTheServiceMonitorAsksVerifiesTheServiceCAsCertificate(t *testing.T) {
	s := emptySite(t)
	s.ApplyStrictly("dist/install.yaml")
	s.Kubectl("apply", "-n", cluster.Namespace, "-f", "config/monitoring/rbac.yaml")
	service, manager := &corev1.Service{ObjectMeta: installation.Own(deployment + "-metrics-service")}, &appsv1.Deployment{ObjectMeta: installation.Own(deployment)}
	s.Await(service, nil)
	s.Await(manager, nil)
	pod := manager.Spec.Template.Spec
	s.Check(pod.Volumes[0].Secret.SecretName == service.Annotations["service.beta.openshift.io/serving-cert-secret-name"] &&
		pod.Containers[0].Env[0].Value == pod.Containers[0].VolumeMounts[0].MountPath, "the pod does not read the Service's Secret: %+v", pod)

	chain, key, err := certutil.GenerateSelfSignedCertKey(service.Name+"."+service.Namespace+".svc", nil, nil)
	mount, address := t.TempDir(), s.FreeAddress()
	s.Must(errors.Join(err, certutil.WriteCert(filepath.Join(mount, corev1.TLSCertKey), chain), os.WriteFile(filepath.Join(mount, corev1.TLSPrivateKeyKey), key, 0o600)))
	t.Setenv(pod.Containers[0].Env[0].Name, mount)
	s.RunDeployment(deployment, "--metrics-bind-address="+address)

	var monitor serviceMonitor
	text, err := os.ReadFile(filepath.Join(s.Root, "config/monitoring/service_monitor.yaml"))
	token := &authenticationv1.TokenRequest{}
	s.Must(errors.Join(err, yaml.Unmarshal(text, &monitor),
		s.SubResource("token").Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: installation.Own("keelson-scraper")}, token)))
	asked := monitor.Spec.Endpoints[0].TLSConfig
	s.Check(!asked.InsecureSkipVerify, "it verifies nothing")
	prometheus, err := rest.HTTPClientFor(&rest.Config{BearerToken: token.Status.Token, TLSClientConfig: rest.TLSClientConfig{ServerName: asked.ServerName, CAData: chain}})
	s.Must(err)
	cluster.Eventually(t, func() error { return answers(t, prometheus, "https://"+address+"/metrics") })
}

func answers(t *testing.T, caller *http.Client, url string) error {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	cluster.Must(t, err)
	response, err := caller.Do(request)
	if err != nil {
		return err
	}
	return errors.Join(response.Body.Close(), cluster.Expect(response.StatusCode == http.StatusOK, "got %s", response.Status))
}
