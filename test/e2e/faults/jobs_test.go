//go:build e2e

package faults_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	edgev1 "github.com/keelson-operator/keelson/api/apps/v1alpha1"
	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/apiserver/health"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/clusterwide"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
	"github.com/keelson-operator/keelson/internal/override"
	"github.com/keelson-operator/keelson/test/classes"
	"github.com/keelson-operator/keelson/test/cluster"
	"github.com/keelson-operator/keelson/test/controlplane"
	"github.com/keelson-operator/keelson/test/fleet"
	"github.com/keelson-operator/keelson/test/installation"
	"github.com/keelson-operator/keelson/test/sites"
	"github.com/keelson-operator/keelson/test/standin"
	"github.com/keelson-operator/keelson/test/standin/servicemesh"
)

// visitor starts the names of objects that last for one round. Whatever is remembered by name grows with them.
const visitor = "visitor"

// job is work that can be asked of a controller again and again.
type job struct {
	controller, name string
	// change may be repeated. done returns an error until the work of a round is complete.
	change, done func(round int) error
	round        int
}

func (j *job) about(err error) error {
	if err != nil {
		return fmt.Errorf("%s, %s, round %d: %w", j.controller, j.name, j.round, err)
	}
	return nil
}

func (s *site) everyJob() []*job {
	return []*job{
		s.handOver(), s.replaceMachine(), s.rotateUserData(), s.rotateToken(), s.restorePolicy(), s.rotateEtcdKey(),
		s.editMeshes(), s.editApplication(), s.replaceApplication(), s.moveNode(), s.replaceLibrary(),
	}
}

func (s *site) read(object client.Object) error {
	return s.Get(s.T.Context(), client.ObjectKeyFromObject(object), object)
}

func (s *site) merge(object client.Object, format string, args ...any) error {
	return s.Patch(s.T.Context(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))
}

func (s *site) replace(old, next client.Object) error {
	return errors.Join(client.IgnoreNotFound(s.Delete(s.T.Context(), old)), client.IgnoreAlreadyExists(s.Create(s.T.Context(), next)))
}

func visitorOf(round int) string { return fmt.Sprint(visitor, "-", round) }

func secret(namespace, name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

func secretOf(round int) string { return fmt.Sprintf("round-%d-%s", round, controlplane.Confidential) }

func (s *site) holds(copied *corev1.Secret, key string, round int) error {
	err := s.read(copied)
	return cmp.Or(err, cluster.Expect(bytes.Contains(copied.Data[key], []byte(secretOf(round))), "Secret %s is out of date", copied.Name))
}

func (s *site) handOver() *job {
	const set = fleet.Name + "-worker0"
	workers := func() []client.Object {
		return []client.Object{s.MAPIMachine(set + "-0"), s.MAPIMachine(set + "-1"), s.MAPISet(set)}
	}
	authorities := []mapiv1.MachineAuthority{mapiv1.MachineAuthorityMachineAPI, mapiv1.MachineAuthorityClusterAPI}
	return &job{controller: "machines", name: "a hand-over",
		change: func(round int) error { return s.Request(s.T.Context(), authorities[round%2], workers()...) },
		done: func(round int) (err error) {
			for _, object := range workers() {
				err = cmp.Or(err, s.read(object), fleet.Settled(object, authorities[round%2]))
			}
			return err
		}}
}

func (s *site) replaceMachine() *job {
	return &job{controller: "machines", name: "a new Machine for an old one",
		change: func(round int) error {
			return errors.Join(client.IgnoreNotFound(s.Delete(s.T.Context(), s.MAPIMachine(visitorOf(round-1)))),
				client.IgnoreAlreadyExists(s.CreateWithStatus(s.T.Context(), s.Machine(visitorOf(round), nil))))
		},
		done: func(round int) error {
			added := s.MAPIMachine(visitorOf(round))
			err := cmp.Or(s.read(added), fleet.Settled(added, mapiv1.MachineAuthorityMachineAPI))
			for _, twin := range s.Twins(visitorOf(round - 1)) {
				err = cmp.Or(err, cluster.Expect(apierrors.IsNotFound(s.read(twin)), "%T %s is left", twin, twin.GetName()))
			}
			return err
		}}
}

func (s *site) rotateUserData() *job {
	return &job{controller: "machines", name: "new user data",
		change: func(round int) error {
			return s.merge(secret(s.MAPI, machine.DefaultUserDataSecret), `{"stringData": {"userData": %q}}`, secretOf(round))
		},
		done: func(round int) error { return s.holds(secret(s.CAPI, machine.DefaultUserDataSecret), "value", round) }}
}

func (s *site) rotateToken() *job {
	return &job{controller: "cluster", name: "a new token",
		change: func(round int) error {
			return s.merge(secret(s.CAPI, clusterwide.TokenSecretName), `{"stringData": {"token": %q}}`, secretOf(round))
		},
		done: func(round int) error { return s.holds(secret(s.CAPI, fleet.Name+"-kubeconfig"), "value", round) }}
}

func (s *site) restorePolicy() *job {
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{}
	return &job{controller: "admission", name: "a deleted binding",
		change: func(round int) error {
			var all admissionv1.ValidatingAdmissionPolicyBindingList
			if err := s.List(s.T.Context(), &all); err != nil || len(all.Items) == 0 {
				return cmp.Or(err, errors.New("there is no binding"))
			}
			binding = &all.Items[round%len(all.Items)]
			return s.Delete(s.T.Context(), binding)
		},
		done: func(int) error { return s.read(binding) }}
}

func (s *site) rotateEtcdKey() *job {
	plane, key := controlplane.Plane{Cluster: s.Cluster}, apiserver.Own(apiserver.DeploymentName)
	var before appsv1.Deployment
	return &job{controller: "apiserver", name: "a new etcd key",
		change: func(round int) error {
			if err := s.Get(s.T.Context(), key, &before); err != nil {
				return err
			}
			return s.merge(secret(apiserver.EtcdClientSource.Namespace, apiserver.EtcdClientSource.Name), `{"stringData": {"tls.key": %q}}`, secretOf(round))
		},
		done: func(round int) error {
			return cmp.Or(
				s.holds(secret(apiserver.Namespace, apiserver.EtcdClientSource.Name), corev1.TLSPrivateKeyKey, round),
				standin.RollOut(s.T.Context(), s, apiserver.Namespace),
				plane.RolledOut(s.T.Context(), 3, func(d *appsv1.Deployment) bool { return d.Generation > before.Generation }),
				plane.Says(s.T.Context(), health.WorkloadDegraded, "False/AsExpected"))
		}}
}

func (s *site) editMeshes() *job {
	standIns := &servicemesh.StandIns{Cluster: s.Cluster}
	named := func(name string) *meshv1.Mesh { return &meshv1.Mesh{ObjectMeta: installation.Own(name)} }
	logFile := func(round int) string { return fmt.Sprintf("/var/log/%d.log", round) }
	names := []string{"tiles", "shop", "depot"}
	return &job{controller: "mesh", name: "new settings",
		change: func(round int) (err error) {
			for _, name := range names {
				err = cmp.Or(err, s.merge(named(name), `{"spec": {"meshConfig": {"proxyConfig": {"accessLogging": {"file": %q}}}}}`, logFile(round)))
			}
			return err
		},
		done: func(round int) error {
			var istios sail.IstioList
			err := cmp.Or(standIns.Step(s.T.Context()), s.List(s.T.Context(), &istios))
			err = cmp.Or(err, cluster.Expect(bytes.Contains(jsondoc.Encode(istios), []byte(logFile(round))), "the Istio is out of date"))
			for _, name := range names {
				m := named(name)
				err = cmp.Or(err, classes.HasCondition(s.T.Context(), s, m, meshv1.ConditionReady),
					cluster.Expect(m.Status.ObservedGeneration == m.Generation, "the edit of %s is not observed", name))
			}
			return err
		}}
}

// runsAs returns an error unless an application is available, and has exactly some Deployments with an image's tag.
func (s *site) runsAs(application, tag string, names ...string) error {
	app := sites.Application("default", application)
	var all appsv1.DeploymentList
	err := cmp.Or(standin.RollOut(s.T.Context(), s, app.Namespace), sites.HasReason(s.T.Context(), s, app, override.ReasonAvailable),
		s.List(s.T.Context(), &all, client.InNamespace(app.Namespace)))
	var found []string
	for _, d := range all.Items {
		if metav1.IsControlledBy(&d, app) {
			image := d.Spec.Template.Spec.Containers[0].Image
			found, err = append(found, d.Name), cmp.Or(err, cluster.Expect(strings.HasSuffix(image, ":"+tag), "%s has the image %s", d.Name, image))
		}
	}
	return cmp.Or(err, cluster.Expect(slices.Equal(found, names), "its Deployments are %v", found))
}

func (s *site) editApplication() *job {
	return &job{controller: "edge", name: "a new image, and a renamed workload",
		change: func(round int) error {
			return s.merge(sites.Application("default", "web"), `{"spec": {"workloadTemplate": {"manifests": [%s, %s]}}}`,
				sites.Deployment("web", fmt.Sprint(round)).Raw, sites.Deployment("with-"+visitorOf(round), fmt.Sprint(round)).Raw)
		},
		done: func(round int) error {
			renamed := "with-" + visitorOf(round)
			return s.runsAs("web", fmt.Sprint(round), "web-north", "web-south", renamed+"-north", renamed+"-south")
		}}
}

func (s *site) replaceApplication() *job {
	return &job{controller: "edge", name: "a new application for an old one",
		change: func(round int) error {
			// No garbage collector runs here.
			return cmp.Or(s.replace(sites.Application("default", visitorOf(round-1)), sites.Application("default", visitorOf(round), "north")),
				client.IgnoreNotFound(s.Delete(s.T.Context(), fleet.Deployment("default", visitorOf(round-2)+"-north"))))
		},
		done: func(round int) error { return s.runsAs(visitorOf(round), "1", visitorOf(round)+"-north") }}
}

func (s *site) moveNode() *job {
	groups := []string{"north", "south"}
	return &job{controller: "edge", name: "a Node that changes its group",
		change: func(round int) error {
			return s.merge(sites.Node("till", ""), `{"metadata": {"labels": {"site": %q}}}`, groups[round%2])
		},
		done: func(round int) error {
			node := sites.Node("till", "")
			err := s.read(node)
			return cmp.Or(err, cluster.Expect(node.Labels[edgev1.BelongingToLabel] == groups[round%2], "its labels are %v", node.Labels))
		}}
}

func library(name string) *topologyv1.PatchLibrary {
	return &topologyv1.PatchLibrary{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func (s *site) replaceLibrary() *job {
	return &job{controller: "topology", name: "a new library for an old one",
		change: func(round int) error {
			baseline, next := library("baseline-v1"), library(visitorOf(round))
			if err := s.read(baseline); err != nil {
				return err
			}
			next.Spec = baseline.Spec
			return s.replace(library(visitorOf(round-1)), next)
		},
		done: func(round int) error {
			return classes.HasCondition(s.T.Context(), s, library(visitorOf(round)), topologyv1.ReadyCondition)
		}}
}
