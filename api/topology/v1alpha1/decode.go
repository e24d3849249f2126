package v1alpha1

import (
	"encoding/json"

	strictjson "sigs.k8s.io/json"
)

// UnmarshalJSON leaves a spec that does not fit in Unread. No CRD can describe the nested properties
// of a variable's schema, and one slip in them would otherwise fail the list of all libraries.
func (l *PatchLibrary) UnmarshalJSON(raw []byte) error {
	type plain PatchLibrary
	outer := struct {
		*plain
		Spec json.RawMessage `json:"spec"`
	}{plain: (*plain)(l)}
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(raw, &outer); err != nil || outer.Spec == nil {
		return err
	}
	if l.Spec = (PatchLibrarySpec{}); strictjson.UnmarshalCaseSensitivePreserveInts(outer.Spec, &l.Spec) != nil {
		l.Spec = PatchLibrarySpec{Unread: outer.Spec}
	}
	return nil
}
