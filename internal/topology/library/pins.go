package library

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	topologyv1 "github.com/keelson-operator/keelson/api/topology/v1alpha1"
	"github.com/keelson-operator/keelson/internal/condition"
	"github.com/keelson-operator/keelson/internal/finding"
	"github.com/keelson-operator/keelson/internal/jsondoc"
	"github.com/keelson-operator/keelson/internal/topology"
)

// PinsAnnotation holds the Pins, on the ExtensionConfig. A finalizer on each library could
// outlive Keelson, and keep the ExtensionConfig from being collected with the CRD.
const PinsAnnotation = "topology.keelson.dev/libraries-in-use"

// Pins say what each name that a class uses stands for, so that deleting a library and creating another is no way to edit it.
type Pins map[string]pin

// pin has the UID too, so that a library outlasts a change in how Keelson encodes it.
type pin struct {
	UID    types.UID `json:"uid"`
	Digest string    `json:"digest"`
}

func pinOf(stored *topologyv1.PatchLibrary) pin {
	sum := sha256.Sum256(jsondoc.Encode(stored.Spec))
	return pin{stored.UID, hex.EncodeToString(sum[:16])}
}

// PinsOf reads those of an ExtensionConfig.
func PinsOf(config metav1.Object) Pins {
	return jsondoc.Lenient[Pins]([]byte(config.GetAnnotations()[PinsAnnotation]))
}

// Check refuses a library that has taken the name of one with another spec.
func (p Pins) Check(stored *topologyv1.PatchLibrary) (found finding.List) {
	if was, pinned := p[stored.Name]; pinned && was.UID != stored.UID && was.Digest != pinOf(stored).Digest {
		found.At("metadata.name").Refuse(topology.NameReused, "a ClusterClass uses this name for an earlier library with another spec, so this one could replace its machines",
			"restore that spec, or use a new name and move each class to it")
	}
	return found
}

// Next pins each ready library that a class names, and frees the names that none does.
func (p Pins) Next(libraries []*topologyv1.PatchLibrary, classes []*capiv1.ClusterClass) Pins {
	next, used := Pins{}, map[string]bool{}
	for _, class := range classes {
		for _, patch := range class.Spec.Patches {
			if name, ours := UsedBy(patch); ours {
				used[name] = true
			}
		}
	}
	for name, was := range p {
		if used[name] {
			next[name] = was
		}
	}
	for _, stored := range libraries {
		if used[stored.Name] && condition.Status(stored.Status.Conditions, topologyv1.ReadyCondition) == metav1.ConditionTrue && !p.Check(stored).Refused() {
			next[stored.Name] = pinOf(stored)
		}
	}
	return next
}

// UsedBy returns the library that a class's patch names, and whether the patch calls Keelson at all.
func UsedBy(patch capiv1.ClusterClassPatch) (name string, ours bool) {
	isOurs := func(handler string) bool { return strings.HasSuffix(handler, "."+topologyv1.ExtensionName) }
	if uses := patch.External; uses != nil && (isOurs(uses.GeneratePatchesExtension) || isOurs(uses.DiscoverVariablesExtension)) {
		return uses.Settings[topologyv1.LibrarySetting], true
	}
	return "", false
}
