package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coreadmission "sigs.k8s.io/cluster-api/core/webhooks/admission"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// CAPIUser is who Cluster API's controllers are on OpenShift.
const CAPIUser = "system:serviceaccount:openshift-cluster-api:capi-manager"

// RunClusterAPI runs Cluster API's real core manager. Its own webhook server would
// listen on every interface, so that is off; ServeClusterAPIWebhooks takes its place.
func (c *Cluster) RunClusterAPI(flags ...string) (*Process, error) {
	binary, err := goOutput("tool", "-n", CAPIModule+"/core")
	if err != nil {
		return nil, err
	}
	user, err := c.AddUser(CAPIUser, "system:masters", "system:serviceaccounts:openshift-cluster-api")
	if err != nil {
		return nil, err
	}
	return c.Run(user.Kubeconfig, append([]string{binary, "--health-addr=0", "--diagnostics-address=0", "--webhook-port=-1",
		"--kube-api-qps=500", "--kube-api-burst=500"}, flags...)...)
}

// ServeClusterAPIWebhooks serves Cluster API's real admission webhooks for Clusters,
// ClusterClasses, Machines, MachineSets and MachineDeployments, on loopback, from this process.
func (c *Cluster) ServeClusterAPIWebhooks() error {
	dir, err := ModuleDir(CAPIModule)
	if err != nil {
		return err
	}
	install := envtest.WebhookInstallOptions{Paths: []string{filepath.Join(dir, "core/config/webhook/manifests.yaml")}, LocalServingHost: "127.0.0.1"}
	if err := install.PrepWithoutInstalling(); err != nil {
		return fmt.Errorf("prepare the webhooks: %w", err)
	}
	unserved := func(rules []admissionv1.RuleWithOperations) bool {
		return !slices.Contains([]string{"clusters", "clusterclasses", "machines", "machinesets", "machinedeployments"}, rules[0].Resources[0])
	}
	mutating, validating := install.MutatingWebhooks[0], install.ValidatingWebhooks[0]
	mutating.Webhooks = slices.DeleteFunc(mutating.Webhooks, func(w admissionv1.MutatingWebhook) bool { return unserved(w.Rules) })
	validating.Webhooks = slices.DeleteFunc(validating.Webhooks, func(w admissionv1.ValidatingWebhook) bool { return unserved(w.Rules) })

	server := webhook.NewServer(webhook.Options{Host: install.LocalServingHost, Port: install.LocalServingPort, CertDir: install.LocalServingCertDir})
	mgr, err := ctrl.NewManager(c.Config, ctrl.Options{Scheme: c.Scheme(), WebhookServer: server, Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	if err := errors.Join(
		(&coreadmission.Cluster{Client: c}).SetupWebhookWithManager(mgr),
		(&coreadmission.ClusterClass{Client: c}).SetupWebhookWithManager(mgr),
		(&coreadmission.Machine{}).SetupWebhookWithManager(mgr),
		(&coreadmission.MachineSet{}).SetupWebhookWithManager(mgr),
		(&coreadmission.MachineDeployment{}).SetupWebhookWithManager(mgr)); err != nil {
		return err
	}
	c.onStop(func() { _ = install.Cleanup() }) // Only certificates are left behind.
	c.Go(mgr)

	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if err := Await(ctx, func() error { return server.StartedChecker()(&http.Request{}) }); err != nil {
		return err
	}
	return errors.Join(c.Create(ctx, mutating), c.Create(ctx, validating))
}

// Go runs a Manager, such as one of stand-ins, until the cluster stops or stop is called.
func (c *Cluster) Go(mgr ctrl.Manager) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := mgr.Start(ctx); err != nil && ctx.Err() == nil {
			panic(fmt.Errorf("a manager beside the test cluster failed: %w", err))
		}
	}()
	stop = func() {
		cancel()
		<-ended
	}
	c.onStop(stop)
	return stop
}
