package jsondoc

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/keelson-operator/keelson/internal/finding"
)

// QuantityFix is the advice for a value that is no quantity.
const QuantityFix = "write it like 500m or 2Gi"

// ParseQuantity is Kubernetes' own, less the numbers that would keep that busy for hours, such as 1e-999999999.
func ParseQuantity(text string) (resource.Quantity, error) {
	if isOutsized([]byte(text)) {
		return resource.Quantity{}, fmt.Errorf("%s is too large or too precise", finding.Shorten(text, 60))
	}
	return resource.ParseQuantity(text)
}

func isNumeral(c byte) bool { return c >= '0' && c <= '9' || c == '.' || c == '-' || c == '+' }

// isOutsized is asked about every string that is decoded, so it uses no regular expression.
func isOutsized(text []byte) bool {
	const maxDigits, maxExponent = 64, 100
	text = bytes.TrimSpace(text)
	digits := 0
	for digits < len(text) && isNumeral(text[digits]) {
		digits++
	}
	if suffix := text[digits:]; len(suffix) > 1 && (suffix[0] == 'e' || suffix[0] == 'E') && isNumeral(suffix[1]) {
		power, _ := strconv.Atoi(string(suffix[1:])) // What is no number gives 0, and what is too large the nearest that fits.
		return digits > maxDigits || power > maxExponent || power < -maxExponent
	}
	return digits > maxDigits
}

// Stalls reports whether a document must be kept from a decoder, because it may give one of T's quantities such a number.
// Decode sees to that itself. A number without quotes has been through a float64 by now, and does no harm.
func Stalls[T any](raw []byte, match KeyMatch) bool {
	if !holdsQuantity(reflect.TypeFor[T]()) {
		return false
	}
	for text := range bytes.SplitSeq(raw, []byte(`"`)) {
		if isOutsized(text) {
			return !explain(raw, reflect.TypeFor[T](), match, new(finding.List).At(""))
		}
	}
	return false
}

var quantityCache sync.Map

func holdsQuantity(shape reflect.Type) bool {
	holds, known := quantityCache.Load(shape)
	if !known {
		holds = reachesQuantity(shape, nil)
		quantityCache.Store(shape, holds)
	}
	return holds == true
}

func reachesQuantity(shape reflect.Type, above []reflect.Type) bool {
	switch kind := shape.Kind(); {
	case shape == reflect.TypeFor[resource.Quantity]():
		return true
	case slices.Contains(above, shape):
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
		return reachesQuantity(shape.Elem(), append(above, shape))
	case kind == reflect.Struct:
		for field := range shape.Fields() {
			if reachesQuantity(field.Type, append(above, shape)) {
				return true
			}
		}
	}
	return false
}
