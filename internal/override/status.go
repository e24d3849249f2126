package override

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
)

// ReportedAnnotation remembers which Events an application has had. KubeEdge's CRD has no room for that in the status.
const ReportedAnnotation = "keelson.dev/reported"

// The reasons of Ready while nothing is refused.
const (
	ReasonAvailable   = "Available"
	ReasonProgressing = "Progressing"
)

// Outcome is where an application stands after a pass.
type Outcome struct {
	// Objects holds what is rendered, and what could not be pruned yet.
	Objects   []Ref
	Available map[ID]bool
	Findings  finding.List
}

// Entries returns status.workloadStatus. A manifest that produced nothing has only its ordinal.
func (o Outcome) Entries(manifests int) []v1alpha1.ManifestStatus {
	var entries []v1alpha1.ManifestStatus
	produced := map[int]bool{}
	for _, ref := range o.Objects {
		entry := v1alpha1.ManifestStatus{Identifier: ref.identifier(), Condition: v1alpha1.Processing}
		if o.Available[ref.ID] {
			entry.Condition = v1alpha1.Available
		}
		entries, produced[ref.Ordinal] = append(entries, entry), true
	}
	for ordinal := range min(manifests, MaxObjects) {
		if !produced[ordinal] {
			entries = append(entries, v1alpha1.ManifestStatus{Identifier: v1alpha1.ResourceIdentifier{Ordinal: ordinal}, Condition: v1alpha1.Processing})
		}
	}
	slices.SortFunc(entries, func(left, right v1alpha1.ManifestStatus) int {
		a, b := left.Identifier, right.Identifier
		return cmp.Or(cmp.Compare(a.Ordinal, b.Ordinal), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Group, b.Group))
	})
	return entries
}

// Ready returns the condition. Its reason is that of the first refusal, if there is one.
func (o Outcome) Ready() metav1.Condition {
	if o.Findings.Refused() {
		return condition.New(v1alpha1.ReadyCondition, false, o.Findings.Reason(), o.Findings.String())
	}
	var waiting []string
	for _, ref := range o.Objects {
		if !o.Available[ref.ID] {
			waiting = append(waiting, ref.Name)
		}
	}
	slices.Sort(waiting)
	reason, message := ReasonAvailable, fmt.Sprintf("%d of %d objects are available", len(o.Objects)-len(waiting), len(o.Objects))
	if len(waiting) > 0 {
		reason, message = ReasonProgressing, message+"; waiting for "+finding.Summarize(waiting)
	}
	if len(o.Findings) > 0 {
		message += ". " + o.Findings.String()
	}
	return condition.New(v1alpha1.ReadyCondition, len(waiting) == 0, reason, message)
}

// News returns the findings that an application has had no Event for, and the value of ReportedAnnotation once it has.
func (o Outcome) News(app *v1alpha1.EdgeApplication) (news finding.List, reported string) {
	var digests []string
	for _, found := range o.Findings.ByReason() {
		sum := sha256.Sum256([]byte(string(app.UID) + found.String()))
		digest := hex.EncodeToString(sum[:4])
		if digests = append(digests, digest); !strings.Contains(app.Annotations[ReportedAnnotation], digest) {
			news = append(news, found...)
		}
	}
	return news, strings.Join(digests, ",")
}
