package openstack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	mapiv1alpha1 "github.com/openshift/api/machine/v1alpha1"

	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/machine"
	"github.com/keelson-operator/keelson/internal/machine/platforms/adapter"
)

// selectorOf returns an ID or else a filter, since the CRD takes only one, or nil if there is neither.
func selectorOf(id string, by filter, at finding.Field) *selector {
	switch {
	case id == "":
		return machine.NilIfZero(selector{Filter: by})
	case by != filter{}:
		at.Warn(finding.DroppedField, "the ID selects, so the name or filter beside it is left out", "remove one of the two")
	}
	if !adapter.IsUUID(id) {
		at.Refuse(finding.InvalidValue, fmt.Sprintf("%q is not a UUID", id), "")
	}
	return &selector{ID: id}
}

func networkToCAPI(from mapiv1alpha1.NetworkParam, at finding.Field) *selector {
	by := from.Filter
	return selectorOf(cmp.Or(from.UUID, by.ID), filter{
		Name: by.Name, Description: by.Description, ProjectID: cmp.Or(by.ProjectID, by.TenantID),
		Tags: tagList(by.Tags), TagsAny: tagList(by.TagsAny), NotTags: tagList(by.NotTags), NotTagsAny: tagList(by.NotTagsAny),
	}, at)
}

func networkToMAPI(from selector) mapiv1alpha1.NetworkParam {
	by := from.Filter
	return mapiv1alpha1.NetworkParam{UUID: from.ID, Filter: mapiv1alpha1.Filter{
		Name: by.Name, Description: by.Description, ProjectID: by.ProjectID,
		Tags: string(by.Tags), TagsAny: string(by.TagsAny), NotTags: string(by.NotTags), NotTagsAny: string(by.NotTagsAny),
	}}
}

// A security group's filter and a subnet's spell the fields of a network's alike, so JSON carries those across.
func reshaped[To, From any](from From) To { return jsondoc.Lenient[To](jsondoc.Encode(from)) }

func groupToCAPI(from mapiv1alpha1.SecurityGroupParam, at finding.Field) selector {
	by := reshaped[mapiv1alpha1.Filter](from.Filter)
	by.Name = cmp.Or(from.Name, by.Name)
	return adapter.Value(adapter.Required(networkToCAPI(mapiv1alpha1.NetworkParam{UUID: from.UUID, Filter: by}, at), at))
}

func groupToMAPI(from selector, _ finding.Field) mapiv1alpha1.SecurityGroupParam {
	by := reshaped[mapiv1alpha1.SecurityGroupFilter](networkToMAPI(from).Filter)
	by.Name = ""
	return mapiv1alpha1.SecurityGroupParam{UUID: from.ID, Name: from.Filter.Name, Filter: by}
}

func subnetToCAPI(from mapiv1alpha1.SubnetParam, at finding.Field) *selector {
	common := reshaped[mapiv1alpha1.Filter](from.Filter)
	common.ID = ""
	by := adapter.Value(networkToCAPI(mapiv1alpha1.NetworkParam{Filter: common}, at)).Filter
	by.IPVersion, by.GatewayIP, by.CIDR = from.Filter.IPVersion, from.Filter.GatewayIP, from.Filter.CIDR
	by.IPv6AddressMode, by.IPv6RAMode = from.Filter.IPv6AddressMode, from.Filter.IPv6RAMode
	return adapter.Required(selectorOf(cmp.Or(from.UUID, from.Filter.ID), by, at), at)
}

func subnetToMAPI(from selector) mapiv1alpha1.SubnetParam {
	by := reshaped[mapiv1alpha1.SubnetFilter](networkToMAPI(from).Filter)
	by.IPVersion, by.GatewayIP, by.CIDR = from.Filter.IPVersion, from.Filter.GatewayIP, from.Filter.CIDR
	by.IPv6AddressMode, by.IPv6RAMode = from.Filter.IPv6AddressMode, from.Filter.IPv6RAMode
	return mapiv1alpha1.SubnetParam{UUID: from.ID, Filter: by}
}

// tagList is held as MAPI writes it, with commas, and is a list in CAPO's JSON.
type tagList string

func (t tagList) MarshalJSON() ([]byte, error) {
	return json.Marshal(distinct(strings.Split(string(t), ",")))
}

func (t *tagList) UnmarshalJSON(raw []byte) error {
	var tags []string
	err := json.Unmarshal(raw, &tags)
	*t = tagList(strings.Join(tags, ","))
	return err
}

// distinct leaves out the empty and repeated tags that the CRD rejects.
func distinct(tags []string) []string {
	var kept []string
	for _, tag := range tags {
		if tag != "" && !slices.Contains(kept, tag) {
			kept = append(kept, tag)
		}
	}
	return kept
}
