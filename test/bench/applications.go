package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/sites"
)

const (
	siteCount    = 10
	nodesPerSite = 20
)

// applicationsWorkload has as many Deployments as the workload's size.
func applicationsWorkload(ctx context.Context, command []string) (rows []row, err error) {
	options := sites.Options()
	options.Audit = true
	c, err := cluster.Start(options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.Stop()) }()
	apps, err := installApplications(ctx, c)
	if err != nil {
		return nil, err
	}
	s, err := newSubject(c, command, "--controllers=edge")
	if err != nil {
		return nil, err
	}
	for _, phase := range []struct {
		name string
		work func(context.Context) error
	}{
		{"fan-out", func(ctx context.Context) error { return untilTagged(ctx, c, "1", len(apps)*siteCount, s.start) }},
		{"retag", func(ctx context.Context) error {
			return untilTagged(ctx, c, "2", len(apps)*siteCount, func() error { return retag(ctx, c, apps, "2") })
		}},
		{"restart", func(ctx context.Context) error { return errors.Join(s.start(), idle(ctx, s.process)) }},
	} {
		if _, err := s.measure(ctx, phase.name, phase.work); err != nil {
			return s.rows, err
		}
	}
	return s.rows, nil
}

func installApplications(ctx context.Context, c *cluster.Cluster) (apps []*v1alpha1.EdgeApplication, err error) {
	var objects []client.Object
	for _, site := range sites.Names(siteCount) {
		objects = append(objects, sites.Group(site))
		for i := range nodesPerSite {
			objects = append(objects, sites.Node(fmt.Sprint(site, "-node-", i), site))
		}
	}
	for i := range max(1, *scale/siteCount) {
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
	return []runtime.RawExtension{{Raw: jsondoc.Edit(sites.Deployment(app.Name, tag).Raw, func(m *manifest) { m.Metadata["namespace"] = app.Namespace })}}
}

func retag(ctx context.Context, c *cluster.Cluster, apps []*v1alpha1.EdgeApplication, tag string) error {
	for _, app := range apps {
		edited := app.DeepCopy()
		edited.Spec.WorkloadTemplate.Manifests = manifestsOf(app, tag)
		if err := c.Patch(ctx, edited, client.MergeFrom(app)); err != nil {
			return err
		}
	}
	return nil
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
