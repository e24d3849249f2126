package mesh

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// gatewayTasks makes the gateways that the Sail operator does not. Each is a Deployment that istiod fills in by injection.
func gatewayTasks(p *Plan, d *desired, w *World, revision string) []Task {
	var tasks []Task
	for _, component := range []string{componentIngress, componentEgress} {
		if !d.lists(component) {
			continue
		}
		g := gateway{desired: d, name: component + "gateway"}
		want := g.deployment(revision)
		task := Task{
			Writes: own(g.serviceAccount(), g.role(), g.roleBinding(), g.service(), want),
			State:  Unmet(ReasonProgressing, "%s has no available pod", Describe(want)),
		}
		if deployment := stored(w, want); deployment != nil && deployment.Status.AvailableReplicas > 0 {
			task.State = met("%s is available", Describe(want))
		}
		p.note(component, task.State)
		tasks = append(tasks, task)
	}
	return tasks
}

type gateway struct {
	desired *desired
	name    string
}

func (g gateway) meta() metav1.ObjectMeta { return g.desired.meta(g.desired.planeNamespace, g.name) }

// selector is the one that Gateway objects use by convention.
func (g gateway) selector() map[string]string {
	return map[string]string{"istio": strings.TrimPrefix(g.name, "istio-")}
}

func (g gateway) serviceAccount() Object {
	return typed(corev1.SchemeGroupVersion, &corev1.ServiceAccount{ObjectMeta: g.meta()})
}

// role lets the gateway be given the TLS credentials in its namespace.
func (g gateway) role() Object {
	return typed(rbacv1.SchemeGroupVersion, &rbacv1.Role{ObjectMeta: g.meta(), Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get", "list", "watch"}},
	}})
}

func (g gateway) roleBinding() Object {
	return typed(rbacv1.SchemeGroupVersion, &rbacv1.RoleBinding{
		ObjectMeta: g.meta(),
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: g.name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: g.desired.planeNamespace, Name: g.name}},
	})
}

// service leaves its type unset, so the gateway stays inside the cluster until someone exposes it.
func (g gateway) service() Object {
	return typed(corev1.SchemeGroupVersion, &corev1.Service{ObjectMeta: g.meta(), Spec: corev1.ServiceSpec{
		Selector: g.selector(), Ports: []corev1.ServicePort{port("http2", 80, 8080), port("https", 443, 8443)},
	}})
}

func port(name string, number, target int32) corev1.ServicePort {
	return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: number, TargetPort: intstr.FromInt32(target)}
}

// deployment leaves replicas unset, for whoever scales it.
func (g gateway) deployment(revision string) *appsv1.Deployment {
	labels := g.selector()
	labels[sail.RevisionLabel], labels["sidecar.istio.io/inject"] = revision, "true"
	return typed(appsv1.SchemeGroupVersion, &appsv1.Deployment{ObjectMeta: g.meta(), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: g.selector()},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{"inject.istio.io/templates": "gateway"}},
			Spec: corev1.PodSpec{ServiceAccountName: g.name, Containers: []corev1.Container{{
				Name: "istio-proxy", Image: "auto",
				SecurityContext: &corev1.SecurityContext{
					AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), RunAsNonRoot: new(true),
					Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
			}}},
		},
	}})
}
