package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/sites"
	"github.com/keelson-operator/keelson/test/standin"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

const unrelatedOfEachKind = 1250

// togetherWorkload has the machines and the applications on one cluster, with every controller and admission policy on.
func togetherWorkload(ctx context.Context, all *results) error {
	address, err := classes.FreeAddress(ctx)
	if err != nil {
		return err
	}
	options := cluster.Options{CRDs: append(fleet.CRDs(), controlplane.Options().CRDs[1], servicemesh.MaistraCRDs), AddToScheme: controlplane.Options().AddToScheme}
	for _, more := range []cluster.Options{sites.Options(), servicemesh.Cluster(), classes.Options()} {
		options.CRDs, options.AddToScheme = append(options.CRDs, more.CRDs...), append(options.AddToScheme, more.AddToScheme...)
	}
	o := keelsonWith("--namespace="+cluster.Namespace, "--apiserver-version="+fleet.Release, "--extension-bind-address="+address, "--extension-url=https://"+address)
	return all.on(options, o, func(s *subject) {
		var f fleet.Fleet
		f, s.err = fleet.Install(ctx, s.Cluster, 0, 0)
		m := s.addMachines(ctx, f, *scale, standin.Options{OnlyAcknowledge: true})
		s.prepare(func() error {
			return errors.Join(controlplane.Plane{Cluster: s.Cluster}.Complete(ctx), s.addMeshes(ctx, 1), s.Create(ctx, benchLibrary()))
		})
		m.mirror(ctx, "mirror")
		s.prepare(func() error { return s.awaitMeshes(ctx) })

		var apps []*v1alpha1.EdgeApplication
		s.measure(ctx, "fan-out", func(ctx context.Context) error {
			return untilTagged(ctx, s.Cluster, "1", applicationCount()*siteCount, func() (err error) {
				apps, err = installApplications(ctx, s.Cluster)
				return err
			})
		})
		s.retag(ctx, apps)
		m.move(ctx, "migrate", underCAPI)
		m.move(ctx, "back", underMAPI)
		s.measure(ctx, "restart", s.restart)
		s.prepare(func() error { return s.addUnrelated(ctx) })
		s.measure(ctx, "restart among others", s.restart)
		s.prepare(func() error { return pause(ctx, quietSpell) })
		s.measure(ctx, "idle", func(ctx context.Context) error { return pause(ctx, *idleTime) })
	})
}

// addUnrelated adds other people's Secrets, ConfigMaps, Pods and Deployments.
func (s *subject) addUnrelated(ctx context.Context) error {
	const namespace = "others"
	creators := cluster.Workers()
	err := s.EnsureNamespaces(ctx, namespace)
	content := map[string]string{"content": strings.Repeat("x", 4096)}
	for i := range unrelatedOfEachKind {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("other-", i)}
		deployment := fleet.Deployment(namespace, meta.Name)
		pod := &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: slices.Clone(deployment.Spec.Template.Spec.Containers)}}
		for _, object := range []client.Object{&corev1.Secret{ObjectMeta: meta, StringData: content}, &corev1.ConfigMap{ObjectMeta: meta, Data: content}, pod, deployment} {
			creators.Go(func() error { return s.Create(ctx, object) })
		}
	}
	return errors.Join(err, creators.Wait())
}
