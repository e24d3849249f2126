package uninstall

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// name is that of Keelson's OLM package, and starts those of its releases and leases.
const name = "keelson"

var (
	deployments    = appsv1.SchemeGroupVersion.WithKind("Deployment")
	operatorLabels = client.MatchingLabels{"app.kubernetes.io/name": name, "app.kubernetes.io/component": "operator"}
)

// stop deletes Keelson's Deployments, after whatever would restore them, and waits until it can write no more.
func (u *uninstaller) stop(ctx context.Context) error {
	own := client.InNamespace(u.Namespace)
	var subscriptions olm.SubscriptionList
	releases, releasesErr := u.find(ctx, olm.SchemeGroupVersion.WithKind(olm.ClusterServiceVersionKind), own)
	managers, managersErr := u.find(ctx, deployments, own, operatorLabels)
	if err := errors.Join(u.list(ctx, &subscriptions, own), releasesErr, managersErr); err != nil {
		return err
	}
	var doomed []*metav1.PartialObjectMetadata
	for _, subscription := range subscriptions.Items {
		if subscription.Spec != nil && subscription.Spec.Package == name {
			object := &metav1.PartialObjectMetadata{ObjectMeta: subscription.ObjectMeta}
			object.SetGroupVersionKind(olm.SchemeGroupVersion.WithKind(olm.SubscriptionKind))
			doomed = append(doomed, object)
		}
	}
	for _, release := range releases {
		if strings.HasPrefix(release.Name, name+".v") {
			doomed = append(doomed, release)
		}
	}
	for _, object := range append(doomed, managers...) {
		if err := u.delete(ctx, object); err != nil {
			return err
		}
	}
	if u.DryRun {
		return nil
	}
	sayOnce := sync.OnceFunc(func() { u.say("Waiting for Keelson to stop") })
	return until(ctx, func() (sign, err error) {
		if sign, err = u.signOfLife(ctx); sign != nil {
			sayOnce()
		}
		return sign, err
	})
}

// signOfLife looks at leases too, for a Keelson that runs outside the cluster.
func (u *uninstaller) signOfLife(ctx context.Context) (sign, err error) {
	var pods corev1.PodList
	var leases coordinationv1.LeaseList
	own := client.InNamespace(u.Namespace)
	err = errors.Join(u.list(ctx, &pods, own, operatorLabels), u.list(ctx, &leases, own))
	for _, pod := range pods.Items {
		if pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded {
			return fmt.Errorf("the Pod %s/%s still runs", pod.Namespace, pod.Name), err
		}
	}
	for _, lease := range leases.Items {
		holder, lasts := ptr.Deref(lease.Spec.HolderIdentity, ""), time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second
		if strings.HasPrefix(lease.Name, name+"-") && holder != "" && lease.Spec.RenewTime != nil && time.Since(lease.Spec.RenewTime.Time) < lasts {
			return fmt.Errorf("%s still holds the Lease %s/%s", holder, lease.Namespace, lease.Name), err
		}
	}
	return nil, err
}
