package override

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/keelson-operator/keelson/internal/finding"
)

const quantityFix = "write it like 500m or 2Gi"

// isOutsized finds a number that must not be parsed: 1e-999999999 would take hours.
func isOutsized(text string) bool {
	const maxDigits, maxExponent = 64, 100
	digits, exponent, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "e")
	power, _ := strconv.Atoi(exponent) // What is no number gives 0, and what is too large the nearest that fits.
	return strings.Trim(digits, "+-.0123456789numkgtpi") == "" && len(digits) > maxDigits || power > maxExponent || power < -maxExponent
}

func isQuantity(text string) bool {
	if isOutsized(text) {
		return false
	}
	_, err := resource.ParseQuantity(text)
	return err == nil
}

// quantityFields hold a quantity, or a map of them, wherever they are in a workload.
var quantityFields = []string{"limits", "requests", "overhead", "divisor", "sizeLimit", "capacity", "allocatedResources"}

// refuseOutsized looks through a workload before its Go type gets to parse the quantities.
func refuseOutsized(value any, holdsQuantities bool, at finding.Field) {
	switch value := value.(type) {
	case string:
		if holdsQuantities && isOutsized(value) {
			at.Refuse(finding.InvalidValue, quote(value)+" is not a quantity", quantityFix)
		}
	case []any:
		for i, item := range value {
			refuseOutsized(item, holdsQuantities, at.Index(i))
		}
	case map[string]any:
		for name, field := range value {
			refuseOutsized(field, holdsQuantities || slices.Contains(quantityFields, name), at.Child(name))
		}
	}
}
