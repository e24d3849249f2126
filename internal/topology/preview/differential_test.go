package preview_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/api/runtime/catalog"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/controller-runtime/pkg/client"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/internal/topology/capi"
	"github.com/keelson-operator/keelson/internal/topology/library"
	"github.com/keelson-operator/keelson/internal/topology/preview"
)

// outcome is what is made of each use, as JSON. It is nil after a failure.
type outcome map[string]string

func (o outcome) add(use string, fields map[string]any) {
	// A template shows the fields that Cluster API gives a control plane only where a patch has touched them.
	if spec, _ := fields["spec"].(map[string]any); use == "control plane" {
		delete(spec, "machineTemplate")
		maps.DeleteFunc(spec, func(name string, value any) bool {
			return name == "version" && value == "v1.34.1" || name == "replicas" && value == int64(3)
		})
	}
	object := unstructured.Unstructured{Object: fields}
	annotations := object.GetAnnotations()
	delete(annotations, preview.UseAnnotation)
	o[use] = string(jsondoc.Encode([]any{fields["spec"], object.GetLabels(), annotations}))
}

func byKeelson(t *testing.T, f fixture) (outcome, error) {
	result := render(t, f.String(), false)
	if result.Findings.Refused() {
		return nil, errors.New(result.Findings.String())
	}
	made := outcome{}
	for _, template := range result.Templates {
		fields, use := template.Object, template.GetAnnotations()[preview.UseAnnotation]
		if use != planeMachines && !strings.HasPrefix(use, "MachineDeployment") {
			fields, _, _ = unstructured.NestedMap(fields, "spec", "template")
		}
		made.add(use, fields)
	}
	return made, nil
}

// extension calls a library as Cluster API's client would, through JSON.
type extension struct {
	runtimeclient.Client
	stored topologyv1.PatchLibrary
}

func (e *extension) CallExtension(ctx context.Context, _ catalog.Hook, _ client.Object, _ string, request hooksv1.RequestObject, response hooksv1.ResponseObject, _ ...runtimeclient.CallExtensionOption) error {
	l, found := library.Compile(ctx, &e.stored)
	var answer hooksv1.GeneratePatchesResponse
	if l != nil {
		answer.Items, found = l.Generate(ctx, new(jsondoc.Lenient[hooksv1.GeneratePatchesRequest](jsondoc.Encode(request))))
	}
	if found.Refused() {
		return errors.New(found.String())
	}
	return json.Unmarshal(jsondoc.Encode(answer), response)
}

// byClusterAPI runs Cluster API's patch engine.
func byClusterAPI(t *testing.T, f fixture) (outcome, error) {
	documents, _ := manifest.Read([]string{manifest.Stdin}, strings.NewReader(f.String()))
	cluster, class := jsondoc.Lenient[capiv1.Cluster](documents[0].JSON), jsondoc.Lenient[capiv1.ClusterClass](documents[1].JSON)
	cluster.Namespace, cluster.UID, class.Namespace = "default", capi.PlaceholderUID, "default"
	served, templates := &extension{stored: jsondoc.Lenient[topologyv1.PatchLibrary](documents[2].JSON)}, capi.Templates{}
	for _, d := range documents[3:] {
		templates[capiv1.ClusterClassTemplateReference{APIVersion: d.APIVersion, Kind: d.Kind, Name: d.Name}] = &unstructured.Unstructured{Object: jsondoc.Tree(d.JSON)}
	}
	for from, variables := range map[string][]capiv1.ClusterClassVariable{"inline": class.Spec.Variables, "shared": served.stored.Spec.Variables} {
		for _, v := range variables {
			class.Status.Variables = append(class.Status.Variables, capiv1.ClusterClassStatusVariable{
				Name: v.Name, Definitions: []capiv1.ClusterClassStatusVariableDefinition{{From: from, Required: v.Required, Schema: v.Schema}},
			})
		}
	}
	if found := capi.Admit(t.Context(), &cluster, &class); found.Refused() {
		t.Fatalf("the generator made an invalid Cluster: %s", found)
	}
	state, err := capi.Desired(t.Context(), &cluster, capi.Blueprint(&cluster, &class, templates), served)
	if err != nil {
		return nil, err
	}
	made := outcome{}
	made.add("infrastructure cluster", state.InfrastructureCluster.Object)
	made.add("control plane", state.ControlPlane.Object.Object)
	made.add(planeMachines, state.ControlPlane.InfrastructureMachineTemplate.Object)
	for name, worker := range state.MachineDeployments {
		made.add("MachineDeployment "+name+" bootstrap", worker.BootstrapTemplate.Object)
		made.add("MachineDeployment "+name+" infrastructure", worker.InfrastructureMachineTemplate.Object)
	}
	for name, worker := range state.MachinePools {
		made.add("MachinePool "+name+" bootstrap", worker.BootstrapObject.Object)
		made.add("MachinePool "+name+" infrastructure", worker.InfrastructureMachinePoolObject.Object)
	}
	return made, nil
}

type engine func(*testing.T, fixture) (outcome, error)

func expectSame(t *testing.T, name string, want outcome, run engine, f fixture) {
	t.Helper()
	got, err := run(t, f)
	for use := range want {
		if got != nil && got[use] != want[use] {
			t.Fatalf("%s: %s is\n%s, want\n%s\n%s", name, use, got[use], want[use], f)
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: got %d templates and the error %v, want %d\n%s", name, len(got), err, len(want), f)
	}
}

func TestPatchesGiveWhatClusterAPIsEngineGives(t *testing.T) {
	const shards, seeds = 4, 500
	for shard := range shards {
		t.Run(fmt.Sprint("shard ", shard), func(t *testing.T) {
			t.Parallel()
			var failed int
			for seed := shard * seeds; seed < (shard+1)*seeds; seed++ {
				inline := fixtures.Example(seed)
				want, err := byClusterAPI(t, inline)
				if err != nil {
					failed++
				}
				expectSame(t, fmt.Sprintf("seed %d, inline (Cluster API's error is %v)", seed, err), want, byKeelson, inline)

				// A library refuses the two operations that can never have an effect.
				if strings.Contains(inline.patches, "/special") || strings.Contains(inline.patches, "path: /spec}") {
					want = nil
				}
				shared := inline
				shared.variables, shared.patches, shared.libraryVariables, shared.libraryPatches = "", useLibrary, inline.variables, inline.patches
				if seed%2 == 0 {
					expectSame(t, fmt.Sprintf("seed %d, library served to Cluster API", seed), want, byClusterAPI, shared)
				} else {
					expectSame(t, fmt.Sprintf("seed %d, library previewed", seed), want, byKeelson, shared)
				}
			}
			if failed < seeds/20 || failed > seeds/2 {
				t.Errorf("%d of %d inputs fail, so one side is hardly compared", failed, seeds)
			}
		})
	}
}
