package render

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/cli/internal/input"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/manifest"
	"github.com/keelson-operator/keelson/internal/mesh"
)

// meshRenderer previews what an empty cluster would get for a Mesh.
// Meshes with the same spec.cluster share that cluster, and are as old as their order says.
type meshRenderer struct {
	openShift bool

	inputs   *Inputs
	meshes   map[input.Key]decodedMesh
	clusters map[string]*previewCluster
}

type decodedMesh struct {
	mesh  *meshv1.Mesh
	found finding.List
}

type previewCluster struct {
	world mesh.World
	// printed keeps what several Meshes share from being printed twice.
	printed sets.Set[string]
}

func (*meshRenderer) Kind() schema.GroupKind { return meshv1.GroupVersion.WithKind("Mesh").GroupKind() }

func (r *meshRenderer) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&r.openShift, "mesh-on-openshift", false, "render a community Istio Mesh for OpenShift, where it needs the IstioCNI")
}

func (r *meshRenderer) Render(_ context.Context, subject manifest.Document, inputs *Inputs) Rendered {
	if r.inputs != inputs {
		r.read(inputs)
	}
	decoded := r.meshes[input.KeyOf(subject)]
	rendered := Rendered{Findings: decoded.found}
	if decoded.found.Refused() {
		return rendered
	}
	if mesh.IsMirror(decoded.mesh) {
		rendered.Findings.At("metadata.labels").Warn(mesh.ReasonMirror, "a discovered Mesh is read-only, and makes no objects", "")
		rendered.Idle = true
		return rendered
	}
	cluster := r.clusters[decoded.mesh.Spec.Cluster]
	plan := mesh.Decide(decoded.mesh, &cluster.world)
	if rendered.Findings = append(rendered.Findings, plan.Findings...); plan.Findings.Refused() {
		return rendered
	}
	rendered.Explanation = []string{"it runs on " + plan.Backend}
	var after string
	for _, stage := range plan.Stages {
		rendered.Explanation = append(rendered.Explanation, "for "+stage.Condition+after+":")
		for _, task := range stage.Tasks {
			cluster.add(task, &rendered)
		}
		if stage.Gate {
			after = ", once " + stage.Condition + " is true"
		}
	}
	return rendered
}

func (c *previewCluster) add(task mesh.Task, rendered *Rendered) {
	if reason := task.State.Reason; reason == mesh.ReasonMemberConflict || reason == mesh.ReasonOperatorConfigConflict {
		rendered.Findings.At("").Warn(finding.Reason(reason), task.State.Message, "")
	}
	if len(task.Writes) == 0 {
		rendered.Explanation = append(rendered.Explanation, "  "+task.State.Message)
	}
	for _, write := range task.Writes {
		name := mesh.Describe(write.Object)
		rendered.Explanation = append(rendered.Explanation, "  "+name)
		if key := fmt.Sprint(name, write.Access); !c.printed.Has(key) {
			c.printed.Insert(key)
			rendered.Objects = append(rendered.Objects, write.Object)
		}
	}
}

func (r *meshRenderer) read(inputs *Inputs) {
	r.inputs, r.meshes, r.clusters = inputs, map[input.Key]decodedMesh{}, map[string]*previewCluster{}
	var configMaps []*corev1.ConfigMap
	for _, d := range inputs.Of(schema.GroupKind{Kind: "ConfigMap"}) {
		// One that does not hold a certificate is reported by the peer that names it.
		configMap := jsondoc.Lenient[corev1.ConfigMap](d.JSON)
		configMap.Namespace = cmp.Or(configMap.Namespace, metav1.NamespaceDefault)
		configMaps = append(configMaps, &configMap)
	}
	for i, d := range inputs.Of(r.Kind()) {
		m := &meshv1.Mesh{}
		found := manifest.DecodeVersion(d, meshv1.GroupVersion, m)
		r.meshes[input.KeyOf(d)] = decodedMesh{m, found}
		if found.Refused() {
			continue
		}
		// An empty cluster has seen nothing of the Mesh, whatever an export says.
		m.Namespace, m.Status = cmp.Or(m.Namespace, metav1.NamespaceDefault), meshv1.MeshStatus{}
		m.CreationTimestamp, m.DeletionTimestamp = metav1.NewTime(time.Unix(int64(i), 0)), nil
		if r.clusters[m.Spec.Cluster] == nil {
			r.clusters[m.Spec.Cluster] = &previewCluster{mesh.World{Preview: true, OpenShift: r.openShift, ConfigMaps: configMaps}, sets.New[string]()}
		}
		world := &r.clusters[m.Spec.Cluster].world
		world.Meshes = append(world.Meshes, m)
	}
}
