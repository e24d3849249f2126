package standin

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/keelson-operator/keelson/internal/manager"
	"github.com/keelson-operator/keelson/test/cluster"
)

// UnpullableTag ends the name of an image that no Kubelet can pull.
const UnpullableTag = ":unpullable"

// Kubelet stands in for the scheduler, the kubelets and the pod collector, in one namespace.
// It honours node selectors, required anti-affinity between hosts and required volumes, and runs nothing.
type Kubelet struct {
	// Stop ends it before the cluster does.
	Stop func()

	// client reads live, so that each decision sees the one before it.
	client    client.Client
	namespace string

	mu          sync.Mutex
	fewestReady *int
}

// StartKubelet runs the stand-in.
func StartKubelet(c *cluster.Cluster, namespace string) (*Kubelet, error) {
	mgr, err := NewManager(c, cluster.User{Config: c.Config}, namespace)
	if err != nil {
		return nil, err
	}
	k := &Kubelet{client: c, namespace: namespace}
	watches := ctrl.NewControllerManagedBy(mgr).Named("kubelet")
	for _, object := range []client.Object{&corev1.Pod{}, &corev1.Node{}, &corev1.ConfigMap{}, &corev1.Secret{}} {
		watches.Watches(object, manager.Always(namespace))
	}
	if err := watches.Complete(reconcile.Func(func(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
		if k.step(ctx) != nil {
			return ctrl.Result{RequeueAfter: 200 * time.Millisecond}, nil //nolint:nilerr // A retry without the growing delay.
		}
		return ctrl.Result{}, nil
	})); err != nil {
		return nil, err
	}
	k.Stop = c.Go(mgr)
	return k, nil
}

// FewestReady returns the lowest number of ready pods since the last call, or -1 if no pod has been looked at.
func (k *Kubelet) FewestReady() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	fewest := ptr.Deref(k.fewestReady, -1)
	k.fewestReady = nil
	return fewest
}

func (k *Kubelet) count(pods []corev1.Pod) {
	ready := 0
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning {
			ready++
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.fewestReady = new(min(ready, ptr.Deref(k.fewestReady, ready)))
}

func (k *Kubelet) step(ctx context.Context) error {
	var pods corev1.PodList
	var nodes corev1.NodeList
	if err := k.client.List(ctx, &pods, client.InNamespace(k.namespace)); err != nil {
		return err
	}
	// Listed second, so that it has the Node of every pod above.
	if err := k.client.List(ctx, &nodes); err != nil {
		return err
	}
	k.count(pods.Items)
	for i := range pods.Items {
		var err error
		switch pod := &pods.Items[i]; {
		case pod.Spec.NodeName == "":
			err = k.schedule(ctx, pod, pods.Items, nodes.Items)
		case pod.DeletionTimestamp != nil, !slices.ContainsFunc(nodes.Items, func(n corev1.Node) bool { return n.Name == pod.Spec.NodeName }):
			err = k.client.Delete(ctx, pod, client.GracePeriodSeconds(0))
		case pod.Status.Phase != corev1.PodRunning:
			err = k.start(ctx, pod)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (k *Kubelet) schedule(ctx context.Context, pod *corev1.Pod, pods []corev1.Pod, nodes []corev1.Node) error {
	for _, node := range nodes {
		taken := slices.ContainsFunc(pods, func(other corev1.Pod) bool { return other.Spec.NodeName == node.Name && repels(pod, &other) })
		if taken || node.Spec.Unschedulable || !labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(labels.Set(node.Labels)) {
			continue
		}
		pod.Spec.NodeName = node.Name
		return k.client.SubResource("binding").Create(ctx, pod, &corev1.Binding{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, Target: corev1.ObjectReference{Kind: "Node", Name: node.Name},
		})
	}
	return editStatus(ctx, k.client, pod, func() {
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "no Node is free"},
		}
	})
}

func repels(pod, other *corev1.Pod) bool {
	antiAffinity := ptr.Deref(ptr.Deref(pod.Spec.Affinity, corev1.Affinity{}).PodAntiAffinity, corev1.PodAntiAffinity{})
	return slices.ContainsFunc(antiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, func(term corev1.PodAffinityTerm) bool {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		return err == nil && term.TopologyKey == corev1.LabelHostname && selector.Matches(labels.Set(other.Labels))
	})
}

func (k *Kubelet) start(ctx context.Context, pod *corev1.Pod) error {
	var waiting *corev1.ContainerStateWaiting
	first := pod.Spec.Containers[0]
	if err := k.mount(ctx, pod); client.IgnoreNotFound(err) != nil {
		return err
	} else if err != nil {
		waiting = &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}
	} else if strings.HasSuffix(first.Image, UnpullableTag) {
		waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: "Back-off pulling image " + first.Image}
	}
	return editStatus(ctx, k.client, pod, func() {
		if waiting != nil {
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: first.Name, Image: first.Image, State: corev1.ContainerState{Waiting: waiting}}}
			return
		}
		pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, nil
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}}
	})
}

// mount fails if a required volume's object is missing.
func (k *Kubelet) mount(ctx context.Context, pod *corev1.Pod) error {
	for _, volume := range pod.Spec.Volumes {
		var err error
		if from := volume.ConfigMap; from != nil && !ptr.Deref(from.Optional, false) {
			err = k.client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: from.Name}, &corev1.ConfigMap{})
		} else if from := volume.Secret; from != nil && !ptr.Deref(from.Optional, false) {
			err = k.client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: from.SecretName}, &corev1.Secret{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
