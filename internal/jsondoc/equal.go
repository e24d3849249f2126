package jsondoc

import (
	"bytes"
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

var semantic = func() conversion.Equalities {
	equalities := equality.Semantic.Copy()
	utilruntime.Must(equalities.AddFuncs(
		func(a, b json.RawMessage) bool { return bytes.Equal(a, b) },
		func(a, b runtime.RawExtension) bool { return bytes.Equal(a.Raw, b.Raw) }))
	return equalities
}()

// Equal is Kubernetes' semantic equality, which by itself would go through raw JSON by reflection, byte by byte.
func Equal[T any](a, b T) bool { return semantic.DeepEqual(a, b) }
