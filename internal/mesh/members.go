package mesh

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/mesh/maistra"
	"github.com/keelson-operator/keelson/internal/mesh/sail"
)

// enrol splits a Mesh's members. It returns those that are its to take, and a task that says what is wrong with any.
func enrol(d *desired, w *World) (members []string, problems []Task) {
	var missing []string
	r := w.roster()
	for _, name := range d.members {
		holder := r.holderOf(name, d, w)
		if planes := r.planesIn[name]; len(planes) > 0 {
			holder = Describe(planes[0])
		}
		if holder != "" {
			problems = append(problems, Task{State: Unmet(ReasonMemberConflict, "%s is left out, since it belongs to %s", name, holder)})
			continue
		}
		members = append(members, name)
		if name != anyName && w.Namespaces[name] == nil && !w.Preview {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		problems = append(problems, Task{State: Unmet(ReasonMembersMissing, "waiting for these namespaces to be created: %s", finding.Summarize(missing))})
	}
	return members, problems
}

// rollTasks lists members that do not exist yet too: the operator takes them in when they do.
func rollTasks(d *desired, w *World) []Task {
	members, problems := enrol(d, w)
	if len(members) == 0 {
		return problems
	}
	want := typed(maistra.V1, &maistra.ServiceMeshMemberRoll{ObjectMeta: d.meta(d.planeNamespace, maistra.RollName), Spec: maistra.RollSpec{Members: members}})
	task := Task{Writes: own(want), State: Progressing(want)}
	if roll := stored(w, want); roll != nil {
		task.State = readyState(roll, roll.Status.ObservedGeneration, roll.Status.Conditions)
	}
	return append(problems, task)
}

// membersOf includes the members that a roll selects, and those that have enrolled themselves.
func membersOf(roll *maistra.ServiceMeshMemberRoll) []string {
	return slices.DeleteFunc(sortedSet(slices.Concat(roll.Spec.Members, roll.Status.Members)), func(member string) bool { return member == anyName })
}

// labelled returns the write that shows a namespace to the Mesh's istiod.
func labelled(d *desired, name string) Write {
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{sail.DiscoveryLabel: d.planeName}}
	return Write{Object: typed(corev1.SchemeGroupVersion, &corev1.Namespace{ObjectMeta: meta}), Access: Amend}
}

func labelTasks(d *desired, w *World, revision string) []Task {
	members, tasks := enrol(d, w)
	for _, name := range members {
		namespace := w.Namespaces[name]
		if namespace == nil && !w.Preview {
			continue
		}
		task := Task{Writes: []Write{labelled(d, name)}, State: met("the members are labelled")}
		task.Writes[0].Object.GetLabels()[sail.RevisionLabel] = revision
		if namespace != nil && namespace.Labels[sail.InjectionLabel] != "" && !isInjectedBy(namespace, revision) {
			task.State = Unmet(ReasonMemberConflict, "%s gets no sidecars of this mesh while it has the label %s", name, sail.InjectionLabel)
		}
		tasks = append(tasks, task)
	}
	return tasks
}

// isInjectedBy follows Istio's rule: the injection label, which means the default revision, switches the revision label off.
func isInjectedBy(namespace *corev1.Namespace, revision string) bool {
	if injection, set := namespace.Labels[sail.InjectionLabel]; set {
		return injection == "enabled" && revision == sail.DefaultRevision
	}
	return namespace.Labels[sail.RevisionLabel] == revision
}
