package apiserver

import (
	"slices"
	"strings"

	"github.com/keelson-operator/keelson/internal/apiserver/config"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// Preview takes the controller's steps with every write assumed to succeed. It changes the inputs.
func Preview(in *Inputs) (*Workload, finding.List) {
	write := func(objects ...Object) {
		for _, object := range objects {
			in.Add(object)
		}
	}
	_, management := Management(in.Operator)
	observed, observation := Observe(in)
	if observed != nil {
		observation.At(config.Observation).Warn(finding.AssumedValue,
			"the other inputs change "+strings.Join(changedKeys(in.Operator.Spec.ObservedConfig.Raw, observed), ", "), "")
		in.Operator.Spec.ObservedConfig.Raw = observed
	}
	if refusals := append(management.Only(finding.Refusal), Preconditions(in.Operator)...); refusals.Refused() {
		return nil, refusals
	}
	// A recorded revision whose content is not among the files is taken to be current.
	latest := in.LatestRevision()
	known := latest == 0 || in.ConfigMaps.Get(Own(revisioned(AuditName, latest))) != nil

	copies, _ := Copies(in) // Render names the copies that are missing.
	policy, audit := AuditPolicy(in)
	write(slices.Concat(copies, policy)...)
	if next := NextRevision(in); next != nil {
		if !known {
			next.Number = latest
		}
		write(next.Status(true))
		write(next.Copies(in)...)
	}
	workload, found := Render(in)
	return workload, slices.Concat(management, observation, audit, found)
}

// changedKeys goes two levels deep, as the observed keys do.
func changedKeys(before, after []byte) (keys []string) {
	before = jsondoc.Encode(treeOf(before))
	for _, section := range jsondoc.Changed(before, after) {
		for _, key := range jsondoc.Changed(jsondoc.Lenient[jsondoc.Fields](before)[section], jsondoc.Lenient[jsondoc.Fields](after)[section]) {
			keys = append(keys, section+"."+key)
		}
	}
	return keys
}
