package apiserver_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/apiserver"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/test/controlplane"
)

type inputs = apiserver.Inputs

// fresh is a cluster on which no pass has run.
func fresh(edits ...func(*inputs)) *inputs {
	in := &inputs{}
	for _, object := range append(controlplane.Objects(), controlplane.ServingCert()) {
		if node, isNode := object.(*corev1.Node); isNode {
			object = &metav1.PartialObjectMetadata{ObjectMeta: node.ObjectMeta}
		}
		in.Add(object)
	}
	for _, edit := range edits {
		edit(in)
	}
	return in
}

func with(objects ...apiserver.Object) func(*inputs) {
	return func(in *inputs) {
		for _, object := range objects {
			in.Add(object)
		}
	}
}

func overriding(raw string) func(*inputs) {
	return func(in *inputs) { in.Operator.Spec.UnsupportedConfigOverrides.Raw = []byte(raw) }
}

func render(t *testing.T, in *inputs) *apiserver.Workload {
	t.Helper()
	workload, found := apiserver.Preview(in)
	if workload == nil {
		t.Fatal(found)
	}
	return workload
}

func reports(t *testing.T, found finding.List, severity finding.Severity, reason finding.Reason, text string) {
	t.Helper()
	if !slices.ContainsFunc(found, func(f finding.Finding) bool {
		return f.Severity == severity && f.Reason == reason && strings.Contains(f.String(), text)
	}) {
		t.Errorf("no %s %s mentions %q among %+v", severity, reason, text, found)
	}
}
