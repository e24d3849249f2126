package powervs

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

var renamed = map[string]string{"sysType": "systemType", "procType": "processorType", "memory": "memoryGiB"}

// upgrade reads v1alpha1's names and numbers. Passing them over would give a machine of the default size.
func upgrade(providerSpec json.RawMessage, at finding.Field) json.RawMessage {
	fields := jsondoc.Lenient[jsondoc.Fields](providerSpec)
	if fields == nil {
		return providerSpec
	}
	for old, current := range renamed {
		if fields[old] != nil && fields[current] == nil {
			at.Child(old).Warn(finding.AssumedValue, "this retired field is read as "+current, "rename it")
			fields[current] = fields[old]
			delete(fields, old)
		}
	}
	if memory, err := strconv.Atoi(jsondoc.Lenient[string](fields["memoryGiB"])); err == nil {
		fields["memoryGiB"] = jsondoc.Encode(memory)
	}
	if share := jsondoc.Lenient[float64](fields["processors"]); share != math.Trunc(share) {
		fields["processors"] = jsondoc.Encode(string(fields["processors"]))
	}
	return jsondoc.Encode(fields)
}
