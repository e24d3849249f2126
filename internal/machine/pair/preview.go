package pair

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/machine/lifecycle"
)

// Preview returns what the controller would find in a pair that is asked to change hands.
// It takes the cluster-wide objects for granted, since they are made when Keelson is installed.
func Preview(p Pair) finding.List {
	v := p.view(metav1.Time{})
	found := slices.DeleteFunc(v.findings, func(f finding.Finding) bool {
		kind, _, _ := strings.Cut(f.Object, "/")
		return f.Reason == MissingObject && strings.HasSuffix(kind, "Cluster")
	})
	for _, veto := range v.veto {
		// A Machine's veto blocks its set through the Machine.
		if veto.Object != "" {
			veto.Severity = finding.Warning
		}
		found = append(found, veto)
	}
	if v.state.Provisioning {
		found.At("spec.providerID").Refuse(finding.Reason(lifecycle.InstanceNotKnown), Explain(lifecycle.InstanceNotKnown), "wait until it runs, or delete it")
	}
	return found
}

// Explain is the message of BlockedCondition, for a blocker that names no Machines.
func Explain(blocker lifecycle.Blocker) string { return new(view).explain(blocker) }
