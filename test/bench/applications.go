package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/sites"
	"github.com/keelson-operator/keelson/test/standin"
)

const (
	siteCount    = 10
	nodesPerSite = 20
)

// applicationsWorkload has as many Deployments as the workload's size.
func applicationsWorkload(ctx context.Context, all *results) (err error) {
	for _, o := range beside(*applicationsPeer, "--controllers=edge") {
		options := sites.Options()
		if o.name == peer {
			options.CRDs = []cluster.CRDs{sites.KubeEdgeCRDs(), nodeJobs()}
		}
		err = errors.Join(err, all.on(options, o, func(s *subject) {
			var apps []*v1alpha1.EdgeApplication
			apps, s.err = installApplications(ctx, s.Cluster)
			s.measure(ctx, "fan-out", func(ctx context.Context) error {
				return untilTagged(ctx, s.Cluster, "1", len(apps)*siteCount, func() error { return s.start(ctx) })
			})
			s.retag(ctx, apps)
			s.measure(ctx, "restart", s.restart)
		}))
	}
	return err
}

// nodeJobs are the kinds without which KubeEdge's controller manager does not start.
func nodeJobs() cluster.CRDs {
	var kinds []cluster.StandInCRD
	for _, kind := range []string{"ConfigUpdateJob", "ImagePrePullJob", "NodeUpgradeJob"} {
		kinds = append(kinds, cluster.StandInCRD{Kind: schema.FromAPIVersionAndKind("operations.kubeedge.io/v1alpha2", kind), ClusterScoped: true})
	}
	return cluster.StandIns(kinds...)
}

func applicationCount() int { return max(1, *scale/siteCount) }

func installApplications(ctx context.Context, c *cluster.Cluster) (apps []*v1alpha1.EdgeApplication, err error) {
	var objects []client.Object
	for _, site := range sites.Names(siteCount) {
		objects = append(objects, sites.Group(site))
		for i := range nodesPerSite {
			objects = append(objects, sites.Node(fmt.Sprint(site, "-node-", i), site))
		}
	}
	for i := range applicationCount() {
		app := sites.Application("default", fmt.Sprint("app-", i), sites.Names(siteCount)...)
		app.Spec.WorkloadTemplate.Manifests = manifestsOf(app, "1")
		apps, objects = append(apps, app), append(objects, app)
	}
	for i := 0; err == nil && i < len(objects); i++ {
		err = c.Create(ctx, objects[i])
	}
	return apps, err
}

// manifestsOf names the namespace, which KubeEdge's controller manager needs.
func manifestsOf(app *v1alpha1.EdgeApplication, tag string) []runtime.RawExtension {
	type manifest struct {
		Metadata map[string]string `json:"metadata"`
	}
	return []runtime.RawExtension{{Raw: standin.EditJSON(sites.Deployment(app.Name, tag).Raw, func(m *manifest) { m.Metadata["namespace"] = app.Namespace })}}
}

func (s *subject) retag(ctx context.Context, apps []*v1alpha1.EdgeApplication) {
	s.measure(ctx, "retag", func(ctx context.Context) error {
		return untilTagged(ctx, s.Cluster, "2", len(apps)*siteCount, func() (err error) {
			for i := 0; err == nil && i < len(apps); i++ {
				edited := apps[i].DeepCopy()
				edited.Spec.WorkloadTemplate.Manifests = manifestsOf(edited, "2")
				err = s.Patch(ctx, edited, client.MergeFrom(apps[i]))
			}
			return err
		})
	})
}

// untilTagged calls cause, and returns once a number of Deployments have been given a tag.
func untilTagged(ctx context.Context, c *cluster.Cluster, tag string, count int, cause func() error) error {
	var deployments appsv1.DeploymentList
	if err := c.List(ctx, &deployments, client.Limit(1)); err != nil {
		return err
	}
	changes, err := c.Watch(ctx, &deployments, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: deployments.ResourceVersion}})
	if err != nil {
		return err
	}
	defer changes.Stop()
	caused := make(chan error, 1)
	go func() { caused <- cause() }()
	for tagged := (sets.Set[string]{}); tagged.Len() < count; {
		select {
		case err := <-caused:
			if caused = nil; err != nil {
				return err
			}
		case change := <-changes.ResultChan():
			deployment, ok := change.Object.(*appsv1.Deployment)
			if !ok {
				return errors.Join(fmt.Errorf("the watch ended at %d of %d Deployments", tagged.Len(), count), ctx.Err())
			}
			if strings.HasSuffix(deployment.Spec.Template.Spec.Containers[0].Image, ":"+tag) {
				tagged.Insert(deployment.Name)
			}
		}
	}
	if caused != nil {
		return <-caused
	}
	return nil
}
