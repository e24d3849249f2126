package override

import (
	"errors"
	"fmt"
	"strings"

	"github.com/distribution/reference"

	"github.com/keelson-operator/keelson/api/apps/v1alpha1"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// ImageOverrider changes the registry, repository or tag of images.
type ImageOverrider struct{}

// ApplyOverrides implements Overrider.
func (ImageOverrider) ApplyOverrides(w *Workload, info OverriderInfo) {
	for i, r := range info.Overriders.ImageOverriders {
		by := info.rules().item("imageOverriders", i)
		for _, field := range imagesFor(w, r, by) {
			switch changed, err := overrideImage(field.text(), r); {
			case errors.Is(err, errUntagged):
				w.warn(by, RuleHasNoEffect, fmt.Sprintf("%s has no tag to add %s to", quote(field.text()), quote(r.Value)), "tag the image, or use replace")
			case err != nil:
				w.refuse(by, InvalidImage, field.String()+": "+err.Error(), "")
			default:
				field.set(changed, by)
			}
		}
	}
}

func imagesFor(w *Workload, r v1alpha1.ImageOverrider, by rule) []place {
	if r.Predicate != nil {
		path := jsondoc.SplitPointer(r.Predicate.Path)
		if _, isText := w.at(path...).get().(string); !isText {
			w.refuse(by.child("predicate.path"), InvalidPath, "the path "+quote(r.Predicate.Path)+" leads to no string", "point it at an image")
			return nil
		}
		return []place{w.at(path...)}
	}
	// A site's mirror serves every image, but an init container seldom shares the others' repository or tag.
	images := w.containers()
	if r.Component == v1alpha1.Registry {
		images = w.allContainers()
	}
	for i := range images {
		images[i] = images[i].child("image")
	}
	return images
}

// image is a reference as written: no registry, library or tag is implied.
type image struct {
	registry, repository, tag, digest string
}

func parseImage(text string) (image, bool) {
	match := reference.ReferenceRegexp.FindStringSubmatch(text)
	if match == nil || len(match[1]) > reference.RepositoryNameTotalLengthMax {
		return image{}, false
	}
	parsed := image{repository: match[1], tag: match[2], digest: match[3]}
	if host, path, found := strings.Cut(parsed.repository, "/"); found && (strings.ContainsAny(host, ".:") || host == "localhost") {
		parsed.registry, parsed.repository = host, path
	}
	return parsed, parsed.repository == strings.ToLower(parsed.repository)
}

func (i image) String() string {
	text := i.repository
	if i.registry != "" {
		text = i.registry + "/" + text
	}
	if i.tag != "" {
		text += ":" + i.tag
	}
	if i.digest != "" {
		text += "@" + i.digest
	}
	return text
}

var errUntagged = errors.New("the image has no tag")

func overrideImage(text string, r v1alpha1.ImageOverrider) (string, error) {
	before, valid := parseImage(text)
	if !valid {
		return "", fmt.Errorf("%s is not an image reference", quote(text))
	}
	after := before
	switch r.Component {
	case v1alpha1.Registry:
		after.registry = operate(before.registry, r)
	case v1alpha1.Repository:
		after.repository = operate(before.repository, r)
	case v1alpha1.Tag:
		after.tag, after.digest = splitVersion(operate(before.tag, r))
	}
	// A value must not spill into another component, as a repository with a colon would.
	parsed, valid := parseImage(after.String())
	valid = valid && parsed.tag == after.tag && parsed.digest == after.digest
	switch {
	case r.Component == v1alpha1.Tag && r.Operator == v1alpha1.Add && before.tag == "" && (!valid || before.digest != ""):
		return "", errUntagged
	case !valid:
		return "", fmt.Errorf("%s %s %s turns %s into %s, which is not valid", r.Component, r.Operator, quote(r.Value), quote(text), quote(after.String()))
	}
	return after.String(), nil
}

func operate(component string, r v1alpha1.ImageOverrider) string {
	switch r.Operator {
	case v1alpha1.Add:
		return component + r.Value
	case v1alpha1.Replace:
		return r.Value
	default:
		return ""
	}
}

// splitVersion reads a tag, a digest with or without its @, or both.
func splitVersion(version string) (tag, digest string) {
	if tag, digest, _ = strings.Cut(version, "@"); digest != "" {
		return tag, digest
	}
	if strings.Contains(version, ":") {
		return "", version
	}
	return version, ""
}
