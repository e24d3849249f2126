package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	olmv1 "github.com/operator-framework/api/pkg/operators/v1"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	meshv1 "github.com/keelson-operator/keelson/api/mesh/v1alpha1"
	"github.com/keelson-operator/keelson/internal/finding"
)

const (
	groupName          = "keelson"
	openShiftOperators = "openshift-operators"
	// ingressOwned marks the Subscription of OpenShift's Ingress Operator.
	ingressOwned = "ingress.operator.openshift.io/owned"
)

// operator is an OLM package, and how to subscribe to it.
type operator struct {
	meshv1.Operator
	// stated is the part that the Mesh says itself.
	stated meshv1.Operator
	// csv is the name of its ClusterServiceVersions, without the version.
	csv string
	// rival is a package that has the same CRDs, so that OLM cannot install both.
	rival string
}

func redHatOperator(name, csv string) operator {
	return operator{csv: csv, Operator: meshv1.Operator{
		Name: name, Namespace: openShiftOperators, Channel: "stable", Source: "redhat-operators", SourceNamespace: "openshift-marketplace",
	}}
}

// operators lays spec.operator over the backend's. Add-ons follow the mesh operator's namespace, catalog and approval.
func (d *desired) operators() []operator {
	all, stated := d.backend.operators(d), d.Spec.Operator
	for i := range all {
		o := &all[i]
		o.Namespace, o.Source = cmp.Or(stated.Namespace, o.Namespace), cmp.Or(stated.Source, o.Source)
		o.SourceNamespace = cmp.Or(stated.SourceNamespace, o.SourceNamespace)
		o.InstallPlanApproval = cmp.Or(stated.InstallPlanApproval, string(olm.ApprovalAutomatic))
	}
	o := &all[0]
	o.stated, o.Name, o.Channel, o.StartingCSV = stated, cmp.Or(stated.Name, o.Name), cmp.Or(stated.Channel, o.Channel), stated.StartingCSV
	return all
}

func (d *desired) installsOperators() bool { return d.Spec.Operator.Install != meshv1.InstallNever }

func operatorTasks(d *desired, w *World, found *finding.List) []Task {
	hasAPI := w.serves(d.backend.kind())
	var tasks []Task
	switch {
	case !d.installsOperators():
		tasks = []Task{{State: met("spec.operator.install is Never, so the operator is taken as installed")}}
	case d.breaksGatewayAPI(w):
		tasks = []Task{{State: Unmet(ReasonOperatorConfigConflict,
			"%s would break OpenShift's Gateway API, which this cluster uses; state an Istio version such as v1.30-latest, or subscribe to it yourself", ossm2Package)}}
	case w.serves(&olm.Subscription{}):
		for _, o := range d.operators() {
			tasks = append(tasks, o.task(d, w, found))
		}
	case hasAPI:
		tasks = []Task{{State: met("the operator's API is served without OLM")}}
	default:
		tasks = []Task{{State: Unmet(ReasonOLMMissing, "the cluster has neither OLM nor the operator of %s; install either", d.backend.name())}}
	}
	if tasks[0].State.Met && !hasAPI {
		tasks[0].State = waitingForAPI(d.backend.kind())
	}
	return tasks
}

// breaksGatewayAPI reports whether the Mesh would bring version 2 to a cluster whose Ingress Operator has subscribed to version 3.
func (d *desired) breaksGatewayAPI(w *World) bool {
	o, theirs := d.operators()[0], w.subscriptionTo(ossm3Package)
	return o.Name == ossm2Package && theirs != nil && metav1.HasAnnotation(theirs.ObjectMeta, ingressOwned) && !w.hasPackage(o.Name) && o.outsideOLM(w) == nil
}

func (o operator) task(d *desired, w *World, found *finding.List) Task {
	if subscription := w.subscriptionTo(o.Name); subscription != nil {
		task := Task{State: subscriptionState(subscription, w)}
		if !d.owns(subscription) || keyOf(subscription) != keyOf(o.subscription(d)) {
			o.warnOfMismatch(subscription, found)
			return task
		}
		group, problem := o.group(d, w)
		task.Writes = slices.Concat(group, own(o.subscription(d)))
		if problem != nil && !task.State.Met {
			task.State = *problem
		}
		return task
	}
	// A new Subscription would not adopt this one, and would never resolve.
	if csv := o.installed(w); csv != nil {
		return Task{State: csvState(csv)}
	}
	if deployment := o.outsideOLM(w); deployment != nil {
		return Task{State: met("Deployment %s runs the operator without OLM", keyOf(deployment))}
	}
	if state := o.obstacle(d, w); state != nil {
		return Task{State: *state}
	}
	writes, problem := o.group(d, w)
	if problem != nil {
		return Task{State: *problem}
	}
	return Task{Writes: append(writes, own(o.subscription(d))...), State: Unmet(ReasonInstalling, "waiting for OLM to install %s", o.Name)}
}

// obstacle says why this Mesh must not subscribe. Only the oldest that needs a package does, or two might at once.
func (o operator) obstacle(d *desired, w *World) *State {
	if o.rival != "" && w.hasPackage(o.rival) {
		return new(Unmet(ReasonOperatorConfigConflict, "%s cannot be installed beside %s, which has the same CRDs; change spec.meshProvider, or set spec.operator.install to Never", o.Name, o.rival))
	}
	switch elder, name := w.roster().firstSubscriber(o); {
	case elder == d:
		return nil
	case name == o.Name:
		return new(Unmet(ReasonInstalling, "waiting for Mesh %s to subscribe to %s", keyOf(elder), o.Name))
	default:
		return new(Unmet(ReasonOperatorConfigConflict, "%s cannot be installed beside %s, which Mesh %s asks for", o.Name, o.rival, keyOf(elder)))
	}
}

// group returns the writes that give the operator's namespace its one OperatorGroup, and why OLM could not install there.
func (o operator) group(d *desired, w *World) ([]Write, *State) {
	want := typed(olmv1.SchemeGroupVersion, &olmv1.OperatorGroup{ObjectMeta: d.meta(o.Namespace, groupName)})
	groups := slices.DeleteFunc(slices.Clone(w.Groups), func(group *olmv1.OperatorGroup) bool { return group.Namespace != o.Namespace })
	switch {
	case w.Preview && o.Namespace == openShiftOperators:
		return nil, nil
	case len(groups) == 0:
		return append(ensureNamespace(w, o.Namespace), own(want)...), nil
	case len(groups) > 1:
		return nil, new(Unmet(string(olm.CSVReasonTooManyOperatorGroups), "namespace %s has %d OperatorGroups; OLM needs exactly one", o.Namespace, len(groups)))
	case len(groups[0].Spec.TargetNamespaces) > 0, selectsSome(groups[0]):
		return nil, new(Unmet(string(olm.CSVReasonUnsupportedOperatorGroup),
			"%s does not cover all namespaces, as %s needs; set spec.operator.namespace to another", Describe(groups[0]), o.Name))
	case d.owns(groups[0]):
		return own(want), nil
	}
	return nil, nil
}

func selectsSome(group *olmv1.OperatorGroup) bool {
	selector := group.Spec.Selector
	return selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) > 0
}

func (o operator) subscription(d *desired) *olm.Subscription {
	return typed(olm.SchemeGroupVersion, &olm.Subscription{ObjectMeta: d.meta(o.Namespace, o.Name), Spec: &olm.SubscriptionSpec{
		Package: o.Name, Channel: o.Channel, CatalogSource: o.Source, CatalogSourceNamespace: o.SourceNamespace,
		StartingCSV: o.StartingCSV, InstallPlanApproval: olm.Approval(o.InstallPlanApproval),
	}})
}

func (o operator) warnOfMismatch(used *olm.Subscription, found *finding.List) {
	for field, values := range map[string][2]string{
		"namespace":           {o.stated.Namespace, used.Namespace},
		"channel":             {o.stated.Channel, used.Spec.Channel},
		"source":              {o.stated.Source, used.Spec.CatalogSource},
		"sourceNamespace":     {o.stated.SourceNamespace, used.Spec.CatalogSourceNamespace},
		"startingCSV":         {o.stated.StartingCSV, used.Spec.StartingCSV},
		"installPlanApproval": {o.stated.InstallPlanApproval, string(used.GetInstallPlanApproval())},
	} {
		if stated, actual := values[0], values[1]; stated != "" && stated != actual {
			found.At("spec.operator").Child(field).Warn(ReasonOperatorConfigConflict,
				fmt.Sprintf("%s has %q, and is used as it is", Describe(used), actual), "change it there, or remove this field")
		}
	}
}

// subscriptionTo searches every namespace, since a Subscription may have any name. Of several it always picks the same.
func (w *World) subscriptionTo(pkg string) (first *olm.Subscription) {
	for _, s := range w.Subscriptions {
		if s.Spec != nil && s.Spec.Package == pkg && (first == nil || keyOf(s).String() < keyOf(first).String()) {
			first = s
		}
	}
	return first
}

func (w *World) hasPackage(name string) bool {
	return w.subscriptionTo(name) != nil || operator{Operator: meshv1.Operator{Name: name}, csv: name}.installed(w) != nil
}

// installed returns a ClusterServiceVersion of the package, one that has succeeded if there is any.
func (o operator) installed(w *World) (best *olm.ClusterServiceVersion) {
	for _, csv := range w.CSVs {
		_, labelled := csv.Labels[olmv1.SchemeGroupVersion.Group+"/"+o.Name+"."+csv.Namespace]
		if (labelled || strings.HasPrefix(csv.Name, o.csv+".")) && (best == nil || csv.Status.Phase == olm.CSVPhaseSucceeded) {
			best = csv
		}
	}
	return best
}
