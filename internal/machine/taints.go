package machine

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
)

// TaintsAdvice says what CAPI needs before it takes taints.
const TaintsAdvice = "Cluster API accepts taints only from v1.12, with its feature gate MachineTaintPropagation on"

const maxTaints = 64

// taintsToCAPI asks for propagation Always, because MAPI puts a removed taint back.
func taintsToCAPI(taints []corev1.Taint, at finding.Field) []capiv1.MachineTaint {
	if len(taints) > maxTaints {
		at.Refuse(finding.InvalidValue, fmt.Sprintf("Cluster API takes at most %d taints", maxTaints), "remove some")
		return nil
	}
	var converted []capiv1.MachineTaint
	for i, taint := range taints {
		at := at.Index(i)
		if problems := slices.Concat(validation.IsQualifiedName(taint.Key), validation.IsValidLabelValue(taint.Value)); len(problems) > 0 {
			at.Refuse(finding.InvalidValue, strings.Join(problems, ", "), "")
		}
		if effects := []string{"NoSchedule", "PreferNoSchedule", "NoExecute"}; !slices.Contains(effects, string(taint.Effect)) {
			at.Child("effect").RefuseValue(string(taint.Effect), effects...)
		}
		if slices.ContainsFunc(taints[:i], func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			at.Refuse(finding.InvalidValue, "an earlier taint has the same key and effect", "keep one of them")
		}
		if taint.TimeAdded != nil {
			at.Child("timeAdded").Warn(finding.DroppedField, "Cluster API has no such field", "")
		}
		converted = append(converted, capiv1.MachineTaint{
			Key: taint.Key, Value: taint.Value, Effect: taint.Effect, Propagation: capiv1.MachineTaintPropagationAlways,
		})
	}
	return converted
}

func taintsToMAPI(taints []capiv1.MachineTaint, previous []corev1.Taint, at finding.Field) []corev1.Taint {
	var converted []corev1.Taint
	for i, taint := range taints {
		if taint.Propagation == capiv1.MachineTaintPropagationOnInitialization {
			at.Index(i).Child("propagation").Refuse(finding.UnsupportedField,
				"the Machine API would put this taint back whenever it is removed", "use Always, or remove the taint")
		}
		converted = append(converted, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	if SameItems(taints, taintsToCAPI(previous, new(finding.List).At(""))) {
		return previous
	}
	return converted
}
