package main

import (
	"context"
	"path/filepath"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/override"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/sites"
	"github.com/keelson-operator/keelson/test/standin"
)

var edgePart = part{name: "edge", cluster: sites.Options(), play: playEdge}

func playEdge(ctx context.Context, s *stage) error {
	s.say("One application for a flagship store and for the stores of the north.\nA stand-in reports the Deployments ready; no pod runs.")
	example := filepath.Join("examples", "edge", "signage.yaml")
	app := &v1alpha1.EdgeApplication{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "signage"}}
	flagship, northern := sites.Node("till-1", "high-street"), sites.Node("till-2", "harbour")
	flagship.Labels["store"], northern.Labels["region"] = "flagship", "north"

	kubectl := func(args ...string) func() error { return func() error { return s.kubectl(ctx, args...) } }
	reaches := func(reason string) func() error {
		return func() error { return s.await(ctx, func() error { return sites.HasReason(ctx, s, app, reason) }) }
	}
	copies := kubectl("get", "deployments",
		"-ocustom-columns=NAME:.metadata.name,REPLICAS:.spec.replicas,IMAGE:.spec.template.spec.containers[0].image,GENERATION:.metadata.generation")
	return inOrder(
		func() error { return s.keelson(ctx, "render", "-f", example, "--explain") },
		func() error { return s.CreateWithStatus(ctx, flagship, northern) },
		func() error { return s.start("--controllers=edge") },
		kubectl("apply", "-f", example),
		reaches(override.ReasonProgressing),
		func() error { return standin.RollOut(ctx, s, app.Namespace) },
		kubectl("wait", "--for=condition=Ready", "--timeout=90s", "edgeapplication/signage", "nodegroup/flagship"),
		kubectl("get", "nodes", "-L", v1alpha1.BelongingToLabel),
		copies,
		func() error { s.say("An edit of a copy is undone."); return nil },
		kubectl("set", "image", "deployment/player-flagship", "player=media.example/signs/player:6.0"),
		func() error { return s.await(ctx, func() error { return hasFlagshipImage(ctx, s) }) },
		copies,
		func() error { s.say("A rule that cannot be applied changes nothing."); return nil },
		kubectl("patch", "edgeapplication/signage", "--type=json", "-p",
			`[{"op": "replace", "path": "/spec/workloadScope/targetNodeLabels/0/overriders/imageOverriders/0/value", "value": "not a host"}]`),
		reaches(string(override.InvalidImage)),
		kubectl("get", "edgeapplications"),
		copies,
		func() error {
			var deployments appsv1.DeploymentList
			if err := s.List(ctx, &deployments); err != nil {
				return err
			}
			return cluster.Expect(len(deployments.Items) == 2, "%d Deployments are left of 2", len(deployments.Items))
		})
}

func hasFlagshipImage(ctx context.Context, s *stage) error {
	var deployment appsv1.Deployment
	if err := s.Get(ctx, client.ObjectKey{Namespace: "default", Name: "player-flagship"}, &deployment); err != nil {
		return err
	}
	image := deployment.Spec.Template.Spec.Containers[0].Image
	return cluster.Expect(image == "media.example/signs/player:7.0", "the image is still %s", image)
}
