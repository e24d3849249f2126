// Package cluster runs a real API server on loopback, for tests, the demo and the benchmark.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	cpmsv1 "github.com/openshift/api/machine/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	capiv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/keelson-operator/keelson/internal/machine/platforms"
)

// Options describe a cluster.
type Options struct {
	CRDs []CRDs
	// AddToScheme adds kinds to those of Kubernetes, OpenShift's config and the two machine APIs.
	AddToScheme []func(*runtime.Scheme) error
	// Audit logs the requests of OperatorUser.
	Audit bool
	// Bundled installs the bundle and the add-ons, with Audit. Main then fails on any forbidden request.
	Bundled bool
	// Configure adjusts the environment before it starts.
	Configure func(*envtest.Environment)
}

// OperatorUser is who a Process connects as.
const OperatorUser = "keelson"

// Cluster is a running API server with its etcd.
type Cluster struct {
	// Client reads live and may do anything, as may Config and Kubeconfig.
	client.WithWatch
	Config     *rest.Config
	Kubeconfig string
	// Dir holds the cluster's files until it stops.
	Dir string
	Env *envtest.Environment

	installed *installation
	// restarts are when each began and ended.
	restarts [][2]time.Time

	mu    sync.Mutex
	verbs sets.Set[string]
	stops []func()
}

// Start returns once the CRDs are served.
func Start(options Options) (c *Cluster, err error) {
	ctrl.SetLogger(logr.Discard())
	c = &Cluster{verbs: sets.New[string]()}
	if c.Dir, err = os.MkdirTemp("", "keelson-"); err != nil {
		return nil, err
	}
	if err = c.start(options); err == nil && options.Bundled {
		err = c.InstallBundle(context.Background(), AddOns...)
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(options Options) error {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		configv1.Install, mapiv1.Install, cpmsv1.Install, capiv1.AddToScheme, capiv1beta1.AddToScheme, platforms.AddToScheme)
	builder.Register(options.AddToScheme...)
	crds, err := load(options.CRDs)
	if err = errors.Join(err, builder.AddToScheme(scheme)); err != nil {
		return err
	}
	assets, err := Assets()
	if err != nil {
		return err
	}
	c.Env = &envtest.Environment{
		BinaryAssetsDirectory: assets, CRDs: crds, UseExistingCluster: new(false),
		// An empty scheme keeps envtest from pointing conversion at a webhook.
		Scheme: runtime.NewScheme(), CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: 2 * time.Minute},
		ControlPlaneStartTimeout: 3 * time.Minute, ControlPlaneStopTimeout: time.Minute,
	}
	// With folders of their own, the API server keeps its certificates through a restart, and etcd its data.
	c.Env.ControlPlane.GetAPIServer().CertDir = c.Dir
	c.Env.ControlPlane.Etcd = &envtest.Etcd{DataDir: filepath.Join(c.Dir, "etcd")}
	args := c.Env.ControlPlane.GetAPIServer().Configure()
	// OpenShift has the plugin on. Without the timeout, open watches hold up a restart.
	args.Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").Set("shutdown-watch-termination-grace-period", "1s")
	args.Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	if options.Audit || options.Bundled {
		policy := filepath.Join(c.Dir, "audit-policy.json")
		if err := os.WriteFile(policy, []byte(auditPolicy), 0o600); err != nil {
			return err
		}
		args.Set("audit-policy-file", policy).Set("audit-log-path", c.auditLog()).Set("audit-log-maxsize", "4096")
	}
	if options.Configure != nil {
		options.Configure(c.Env)
	}
	if c.Config, err = c.Env.Start(); err != nil {
		return fmt.Errorf("start the API server: %w", err)
	}
	c.Config.QPS = -1
	c.Config.WarningHandler = rest.NoWarnings{}
	if c.WithWatch, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	c.Kubeconfig = filepath.Join(c.Dir, "admin.kubeconfig")
	return os.WriteFile(c.Kubeconfig, c.Env.KubeConfig, 0o600)
}

// Stop ends the cluster and every process that was started beside it.
func (c *Cluster) Stop() error {
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
	var err error
	if c.Env != nil {
		err = c.Env.Stop()
	}
	return errors.Join(err, c.saveVerbs(), os.RemoveAll(c.Dir))
}

func (c *Cluster) onStop(stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stops = append(c.stops, stop)
}

// RestartAPIServer stops the API server and starts it again on the same port.
func (c *Cluster) RestartAPIServer() error {
	server := c.Env.ControlPlane.GetAPIServer()
	began := time.Now()
	err := errors.Join(server.Stop(), server.Start())
	c.restarts = append(c.restarts, [2]time.Time{began, time.Now()})
	return err
}

// RestartEtcd stops etcd and starts it again with its data, under the running API server.
func (c *Cluster) RestartEtcd() error {
	etcd := c.Env.ControlPlane.Etcd
	return errors.Join(etcd.Stop(), etcd.Start())
}

// User is an identity, with the rights that RBAC gives it.
type User struct {
	Config     *rest.Config
	Kubeconfig string
}

// AddUser makes a client certificate.
func (c *Cluster) AddUser(name string, groups ...string) (User, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	user, err := c.Env.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{QPS: -1})
	if err != nil {
		return User{}, err
	}
	kubeconfig, err := user.KubeConfig()
	if err != nil {
		return User{}, err
	}
	file, err := os.CreateTemp(c.Dir, "*.kubeconfig")
	if err != nil {
		return User{}, err
	}
	_, err = file.Write(kubeconfig)
	return User{user.Config(), file.Name()}, errors.Join(err, file.Close())
}

// EnsureNamespaces creates those that are missing.
func (c *Cluster) EnsureNamespaces(ctx context.Context, names ...string) error {
	for _, name := range names {
		if err := client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})); err != nil {
			return err
		}
	}
	return nil
}

// Workers returns a group that sends as many requests at once as Keelson does by default.
func Workers() *errgroup.Group {
	group := &errgroup.Group{}
	group.SetLimit(8)
	return group
}

// CreateWithStatus creates objects and then writes the status that they were given.
func (c *Cluster) CreateWithStatus(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		created, _ := object.DeepCopyObject().(client.Object)
		if err := c.Create(ctx, created); err != nil {
			return fmt.Errorf("create %s: %w", object.GetName(), err)
		}
		object.SetResourceVersion("")
		if err := c.Status().Patch(ctx, object, client.Merge); err != nil {
			return fmt.Errorf("write the status of %s: %w", object.GetName(), err)
		}
	}
	return nil
}

// Assets returns the folder with kube-apiserver and etcd.
func Assets() (string, error) {
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		return dir, nil
	}
	return "", errors.New(`KUBEBUILDER_ASSETS is not set; run this through make, or name a folder with kube-apiserver and etcd`)
}

// Root returns the repository's folder.
func Root() (string, error) { return ModuleDir("github.com/keelson-operator/keelson") }

// ModuleDir returns the folder of a Go module that Keelson requires.
func ModuleDir(module string) (string, error) {
	return goOutput("list", "-m", "-f", "{{.Dir}}", module)
}

func goOutput(args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.CommandContext(context.Background(), "go", args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}
