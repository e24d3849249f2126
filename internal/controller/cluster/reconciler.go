package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mapiv1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/apply"
	"github.com/keelson-operator/keelson/internal/controller/machines"
	"github.com/keelson-operator/keelson/internal/controller/prereq"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/clusterwide"
	"github.com/keelson-operator/keelson/internal/machine/pair"
	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/internal/status"
)

type problem = clusterwide.Problem

type reconciler struct {
	apply.Applier
	situation
	// platform is nil if it is not supported.
	platform   machine.Platform
	namespaces machine.Namespaces
	server     string
}

// pass is one reconcile.
type pass struct {
	*reconciler
	converter machine.Converter
	machines  mapiv1.MachineList

	hasInfraCluster bool
	tokenExpiry     time.Time
}

// Reconcile takes every step, whatever became of the others, and reports them together.
func (r *reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	if r.platform == nil {
		return manager.Retry(r.report(ctx, nil))
	}
	p := &pass{reconciler: r}
	if err := p.gather(ctx); err != nil {
		return ctrl.Result{}, err
	}
	problems := map[clusterwide.Part]problem{}
	var failures []error
	for _, step := range []struct {
		part clusterwide.Part
		take func(context.Context) (problem, error)
	}{
		{clusterwide.InfraClusterPart, p.infraCluster}, {clusterwide.ClusterPart, p.cluster}, {clusterwide.KubeconfigPart, p.kubeconfig},
		{clusterwide.UserDataPart, p.userData}, {clusterwide.HandOverPart, p.handOvers}, {clusterwide.TakeOverPart, p.takeOver},
	} {
		found, err := step.take(ctx)
		if manager.IsRace(err) {
			return manager.Retry(err)
		} else if err != nil {
			found = problem{Reason: clusterwide.EphemeralError, Message: err.Error()}
		}
		problems[step.part], failures = found, append(failures, err)
	}
	result, err := manager.Retry(append(failures, r.report(ctx, problems))...)
	if err == nil && result.IsZero() {
		result.RequeueAfter = max(time.Until(p.tokenExpiry), 0)
	}
	return result, err
}

func (p *pass) gather(ctx context.Context) error {
	infrastructure := &configv1.Infrastructure{}
	err := errors.Join(p.Client.Get(ctx, prereq.InfrastructureKey, infrastructure),
		p.Client.List(ctx, &p.machines, client.InNamespace(p.namespaces.MAPI), client.UnsafeDisableDeepCopy))
	p.converter = machine.Converter{
		Platform: p.platform, Namespaces: p.namespaces, Cluster: machine.Cluster{Name: infrastructure.Status.InfrastructureName, Infrastructure: infrastructure},
	}
	return err
}

// find reads an object of CAPI's namespace.
func (p *pass) find(ctx context.Context, name string, object client.Object) (bool, error) {
	err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.namespaces.CAPI, Name: name}, object)
	return err == nil, client.IgnoreNotFound(err)
}

// cluster creates the Cluster, and from then on leaves its spec to the administrator.
func (p *pass) cluster(ctx context.Context) (problem, error) {
	stored := &capiv1.Cluster{}
	exists, err := p.find(ctx, p.converter.Cluster.Name, stored)
	if err != nil {
		return problem{}, err
	}
	if !exists {
		want, found := clusterwide.Cluster(p.converter)
		if found.Refused() {
			return clusterwide.Refused(found), nil
		} else if !p.hasInfraCluster {
			return problem{Reason: clusterwide.WaitingOnExternal, Message: "The Cluster is made once there is an InfraCluster"}, nil
		}
		if stored, _, err = apply.Apply(ctx, p.Applier, want, apply.Options{}); err != nil {
			return problem{}, err
		}
	}
	marked := stored.DeepCopy()
	clusterwide.MarkInitialized(marked, metav1.Now())
	return problem{}, status.Write(ctx, p.Client, stored, marked)
}

func (p *pass) kubeconfig(ctx context.Context) (problem, error) {
	token := &corev1.Secret{}
	if exists, err := p.find(ctx, clusterwide.TokenSecretName, token); !exists {
		return problem{Reason: clusterwide.WaitingOnExternal, Message: fmt.Sprintf(
			"Secret %s/%s was not found, and Cluster API cannot see Nodes without a kubeconfig made from it", p.namespaces.CAPI, clusterwide.TokenSecretName)}, err
	}
	want, err := clusterwide.Kubeconfig(p.converter, token, p.server)
	if want == nil {
		return problem{}, err
	}
	if _, _, err := apply.Apply(ctx, p.Applier, want, apply.Options{Adopt: apply.Any}); err != nil {
		return problem{}, err
	}
	// Only the control plane refills a token, and only one of this type.
	if token.Type != corev1.SecretTypeServiceAccountToken {
		return problem{}, nil
	}
	if p.tokenExpiry = clusterwide.TokenExpiry(token); time.Now().Before(p.tokenExpiry) {
		return problem{}, nil
	}
	emptied := token.DeepCopy()
	clusterwide.EmptyToken(emptied, time.Now())
	return problem{}, apply.Patch(ctx, p.Client, token, emptied)
}

func (p *pass) userData(ctx context.Context) (problem, error) {
	found, err := machines.UserDataFindings(ctx, p.Client, p.namespaces)
	if len(found) == 0 {
		return problem{}, err
	}
	return problem{Reason: clusterwide.EphemeralError, Message: found.String()}, err
}

func (p *pass) handOvers(ctx context.Context) (problem, error) {
	var sets mapiv1.MachineSetList
	err := p.Client.List(ctx, &sets, client.InNamespace(p.namespaces.MAPI), client.UnsafeDisableDeepCopy)
	var objects []pair.Object
	for i := range sets.Items {
		objects = append(objects, &sets.Items[i])
	}
	for i := range p.machines.Items {
		objects = append(objects, &p.machines.Items[i])
	}
	return clusterwide.HandOvers(objects), err
}

func (p *pass) takeOver(context.Context) (problem, error) {
	if p.leftovers == "" {
		return problem{}, nil
	}
	return problem{Reason: clusterwide.NonRetryableError, Message: p.leftovers}, nil
}

// report leaves the top-level conditions to upstream's installer, unless that has been stopped or was never there.
func (r *reconciler) report(ctx context.Context, problems map[clusterwide.Part]problem) error {
	if !r.hasOperator {
		return nil
	}
	stored := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: clusterwide.ClusterOperatorName}}
	err := r.Client.Get(ctx, client.ObjectKeyFromObject(stored), stored)
	if apierrors.IsNotFound(err) {
		err = r.Client.Create(ctx, stored)
	}
	if err != nil {
		return err
	}
	marked, now := stored.DeepCopy(), metav1.Now()
	clusterwide.MarkParts(&marked.Status, problems, now)
	if !r.installerRuns && (r.installerExists || !clusterwide.InstallerWrites(stored)) {
		clusterwide.MarkTopLevel(&marked.Status, problems, r.release, now)
	}
	return status.Write(ctx, r.Client, stored, marked)
}
