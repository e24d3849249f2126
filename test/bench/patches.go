package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooksv1 "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology/selector"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
)

const (
	patchedTemplates = 100
	libraryPatches   = 50
	patchCalls       = 1000
)

// workerTemplates are the two of each MachineDeployment.
var workerTemplates = []struct{ path, apiVersion, kind string }{
	{selector.WorkerBootstrapPath, "bootstrap.cluster.x-k8s.io/v1beta2", "KubeadmConfigTemplate"},
	{selector.WorkerInfrastructurePath, "infrastructure.cluster.x-k8s.io/v1beta2", "AWSMachineTemplate"},
}

// patchesWorkload times GeneratePatches over TLS. No peer serves libraries, so it runs for Keelson alone.
func patchesWorkload(ctx context.Context, all *results) error {
	address, err := classes.FreeAddress(ctx)
	if err != nil {
		return err
	}
	return all.on(classes.Options(classes.RuntimeAPI()), keelsonWith(classes.Flags(address)...), func(s *subject) {
		var caller classes.Caller
		s.err = s.Create(ctx, benchLibrary())
		s.measure(ctx, "start", func(ctx context.Context) error {
			if err := s.start(ctx); err != nil {
				return err
			}
			return cluster.Await(ctx, func() (err error) {
				caller, err = classes.Connect(ctx, s)
				return err
			})
		})
		var latencies []time.Duration
		r := s.measure(ctx, "generate", func(ctx context.Context) (err error) {
			latencies, err = timePatchCalls(ctx, caller)
			return err
		})
		if s.err == nil {
			r.Seconds = latencies[patchCalls*99/100].Seconds()
			r.Note = fmt.Sprintf("the 99th percentile of %d calls; the median is %s", patchCalls, latencies[patchCalls/2].Round(100*time.Microsecond))
		}
	})
}

func timePatchCalls(ctx context.Context, caller classes.Caller) ([]time.Duration, error) {
	var items []hooksv1.GeneratePatchesRequestItem
	for i := range patchedTemplates {
		t := workerTemplates[i%2]
		items = append(items, classes.Worker(fmt.Sprint("workers-", i/2), t.path, t.apiVersion, t.kind,
			`{"instanceType": "m6i.large", "files": [{"path": "/etc/motd", "content": "Managed node"}], "rootVolume": {"size": 120, "type": "gp3", "encrypted": true}}`))
	}
	request := classes.Request("bench", items, classes.Variable("site", `{"name": "north", "port": 6443}`))
	var first hooksv1.GeneratePatchesResponse
	if err := caller.Call(ctx, classes.GeneratePatches, request, &first); err != nil || len(first.Items) != patchedTemplates {
		return nil, errors.Join(err, fmt.Errorf("%d templates were patched: %s", len(first.Items), first.Message))
	}
	body, size := caller.Encode(request), len(jsondoc.Encode(first))
	latencies := make([]time.Duration, patchCalls)
	for i := range latencies {
		started := time.Now()
		answer, err := caller.Post(ctx, classes.GeneratePatches, body)
		if latencies[i] = time.Since(started); err != nil || len(answer) != size {
			return nil, errors.Join(err, fmt.Errorf("call %d got another answer than the first", i))
		}
	}
	slices.Sort(latencies)
	return latencies, nil
}

// benchLibrary has five sorts of patch, each of which applies to half the templates. One sort renders anew for each of them.
func benchLibrary() *topologyv1.PatchLibrary {
	library := &topologyv1.PatchLibrary{ObjectMeta: metav1.ObjectMeta{Name: "bench"}}
	library.Spec.Variables = []capiv1.ClusterClassVariable{{Name: "site", Required: new(true), Schema: capiv1.VariableSchema{OpenAPIV3Schema: capiv1.JSONSchemaProps{
		Type: "object", Properties: map[string]capiv1.JSONSchemaProps{"name": {Type: "string"}, "port": {Type: "integer"}},
	}}}}
	for i := range libraryPatches {
		p := topologyv1.Patch{Name: fmt.Sprint("patch-", i)}
		o := topologyv1.Operation{Op: topologyv1.OpAdd, Path: fmt.Sprint("/spec/template/spec/field", i)}
		switch i % 5 {
		case 0:
			o.Value = &apiextensionsv1.JSON{Raw: []byte(`{"enabled": true, "mode": "strict"}`)}
		case 1:
			p.EnabledIf, o.ValueFrom = `{{ eq .site.name "north" }}`, &capiv1.JSONPatchValue{Variable: "site.port"}
		case 2:
			o.ValueFrom = &capiv1.JSONPatchValue{Template: "host: {{ .builtin.cluster.name }}.{{ .site.name }}\nport: {{ .site.port }}"}
		case 3:
			o.ValueFrom = &capiv1.JSONPatchValue{Template: p.Name + `-{{ .builtin.machineDeployment.version | trimPrefix "v" }}-{{ .builtin.machineDeployment.topologyName }}`}
		default:
			o.Op, o.Path = topologyv1.OpAppend, "/spec/template/spec/files"
			o.ValueFrom = &capiv1.JSONPatchValue{Template: fmt.Sprintf("- {path: /etc/site-%d, content: {{ .site.name | quote }}}", i)}
		}
		t := workerTemplates[i%2]
		p.Definitions = []topologyv1.Definition{{JSONPatches: []topologyv1.Operation{o}, Selector: capiv1.PatchSelector{
			APIVersion: t.apiVersion, Kind: t.kind,
			MatchResources: capiv1.PatchSelectorMatch{MachineDeploymentClass: &capiv1.PatchSelectorMatchMachineDeploymentClass{Names: []string{"stand*"}}},
		}}}
		library.Spec.Patches = append(library.Spec.Patches, p)
	}
	return library
}
