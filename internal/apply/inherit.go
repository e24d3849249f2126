package apply

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// inherit hands earlier managers' fields to Keelson, and updates stored.
func (a *application) inherit(ctx context.Context, stored client.Object) error {
	full := a.empty()
	if err := a.Live.Get(ctx, client.ObjectKeyFromObject(stored), full); err != nil || full.GetResourceVersion() != stored.GetResourceVersion() {
		return err // If the object has moved on, the locked write that follows fails.
	}
	entries, earlier := full.GetManagedFields(), sets.New(a.options.Inherit...)
	for i := range entries {
		if earlier.Has(entries[i].Manager) && entries[i].Subresource == "" {
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate
		}
	}
	if a.options.Replace != "" {
		entries = splitOff(entries, a.options.Replace, earlier)
	}
	full.SetManagedFields(entries)
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(full, earlier, FieldOwner)
	if err != nil || patch == nil {
		return err
	}
	return a.Client.Patch(ctx, stored, client.RawPatch(types.JSONPatchType, patch))
}

// splitOff moves what others manage below a field to entries of its own, and adds those to the managers to inherit from.
func splitOff(entries []metav1.ManagedFieldsEntry, field string, inherited sets.Set[string]) []metav1.ManagedFieldsEntry {
	for i, entry := range entries {
		fields := jsondoc.Lenient[jsondoc.Fields](jsondoc.Encode(entry.FieldsV1))
		below := fields["f:"+field]
		if below == nil || IsOwnEntry(entry) {
			continue
		}
		delete(fields, "f:"+field)
		entries[i].FieldsV1 = jsondoc.Lenient[*metav1.FieldsV1](jsondoc.Encode(fields))
		entry.Manager, entry.Operation, entry.Subresource = fmt.Sprint("replaced-", i), metav1.ManagedFieldsOperationUpdate, ""
		entry.FieldsV1 = jsondoc.Lenient[*metav1.FieldsV1](jsondoc.Encode(jsondoc.Fields{"f:" + field: below}))
		entries = append(entries, entry)
		inherited.Insert(entry.Manager)
	}
	return entries
}
