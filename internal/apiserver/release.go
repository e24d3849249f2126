package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/keelson-operator/keelson/internal/finding"
)

// supportedReleases are those whose images take the pod's commands and flags.
var supportedReleases = []string{"4.22", "5.0"}

// Release is what the pods run.
type Release struct {
	Image, CheckEndpointsImage, OperatorImage, Version string
}

// Setting is one part of a Release, with the flag and upstream's variable that name it.
type Setting struct {
	Value                 *string
	Flag, Variable, Usage string
}

// Settings lists the parts of a Release.
func (r *Release) Settings() []Setting {
	return []Setting{
		{&r.Image, "apiserver-image", "IMAGE", "image of the OpenShift API server"},
		{&r.CheckEndpointsImage, "apiserver-check-endpoints-image", "KUBE_APISERVER_OPERATOR_IMAGE", "image of its check-endpoints container"},
		{&r.OperatorImage, "apiserver-operator-image", "OPERATOR_IMAGE", "operator image to name in an annotation of its Deployment"},
		{&r.Version, "apiserver-version", "OPERATOR_IMAGE_VERSION", "OpenShift release of those images"},
	}
}

// Release completes the chosen release from upstream's Deployment, whose variables match the cluster.
func (in *Inputs) Release() Release {
	variables := map[string]string{}
	if in.Upstream != nil {
		for _, container := range in.Upstream.Spec.Template.Spec.Containers {
			for _, variable := range container.Env {
				variables[variable.Name] = cmp.Or(variables[variable.Name], variable.Value)
			}
		}
	}
	release := in.Chosen
	for _, setting := range release.Settings() {
		*setting.Value = cmp.Or(*setting.Value, variables[setting.Variable])
	}
	if release.Version == "" && in.ClusterVersion != nil {
		release.Version = in.ClusterVersion.Status.Desired.Version
	}
	return release
}

func (r *Release) check(found *finding.List) {
	for _, setting := range r.Settings() {
		if setting.Value != &r.Image && setting.Value != &r.CheckEndpointsImage {
			continue
		}
		fix := fmt.Sprintf("set --%s or %s", setting.Flag, setting.Variable)
		if *setting.Value == "" {
			found.At("").Refuse(finding.MissingValue, "nothing names the "+setting.Usage, fix)
		} else if _, err := reference.ParseNormalizedNamed(*setting.Value); err != nil {
			found.At("").Refuse(finding.InvalidValue, fmt.Sprintf("%q cannot be the %s: %v", finding.Shorten(*setting.Value, 200), setting.Usage, err), fix)
		}
	}
	if r.Version != "" && !slices.ContainsFunc(supportedReleases, func(minor string) bool { return strings.HasPrefix(r.Version+".", minor+".") }) {
		found.At("").Warn(UntestedRelease, fmt.Sprintf("the pod is shaped for OpenShift %s, and the images of %s may reject its flags",
			strings.Join(supportedReleases, " and "), r.Version), "")
	}
}
