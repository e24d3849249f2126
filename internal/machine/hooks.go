package machine

import (
	"maps"
	"slices"
	"strings"

	mapiv1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/util/validation"
	capiv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/keelson-operator/keelson/internal/finding"
)

const (
	preDrainPrefix     = capiv1.PreDrainDeleteHookAnnotationPrefix + "/"
	preTerminatePrefix = capiv1.PreTerminateDeleteHookAnnotationPrefix + "/"

	// hookSlash stands for the slash that a hook's name may hold and an annotation's may not.
	hookSlash = "_._"

	minHookText  = 3
	maxHookOwner = 512
)

func isHookKey(key string) bool {
	return strings.HasPrefix(key, preDrainPrefix) || strings.HasPrefix(key, preTerminatePrefix)
}

func hooksToCAPI(hooks mapiv1.LifecycleHooks, annotations map[string]string, at finding.Field) {
	add := func(prefix string, list []mapiv1.LifecycleHook, at finding.Field) {
		for i, hook := range list {
			key := prefix + strings.ReplaceAll(hook.Name, "/", hookSlash)
			if strings.Contains(hook.Name, hookSlash) || len(validation.IsQualifiedName(key)) > 0 {
				at.Index(i).Child("name").Refuse(finding.InvalidValue, "Cluster API keeps a hook as an annotation, and this name cannot be one",
					`use at most 63 characters, counting a slash as three, and no "`+hookSlash+`"`)
				continue
			}
			annotations[key] = hook.Owner
		}
	}
	add(preDrainPrefix, hooks.PreDrain, at.Child("preDrain"))
	add(preTerminatePrefix, hooks.PreTerminate, at.Child("preTerminate"))
}

// hooksToMAPI keeps the order of the previous hooks, so that equal hooks are not rewritten.
func hooksToMAPI(annotations map[string]string, previous mapiv1.LifecycleHooks, at finding.Field) mapiv1.LifecycleHooks {
	collect := func(prefix string, previous []mapiv1.LifecycleHook) []mapiv1.LifecycleHook {
		var hooks []mapiv1.LifecycleHook
		for _, key := range slices.Sorted(maps.Keys(annotations)) {
			name, isHook := strings.CutPrefix(key, prefix)
			if !isHook {
				continue
			}
			hook := mapiv1.LifecycleHook{Name: strings.ReplaceAll(name, hookSlash, "/"), Owner: annotations[key]}
			if len(hook.Name) < minHookText || len(validation.IsQualifiedName(hook.Name)) > 0 {
				at.Key(key).Refuse(finding.InvalidValue, "the Machine API needs a hook name of three characters or more", "rename the hook")
			}
			if len(hook.Owner) < minHookText || len(hook.Owner) > maxHookOwner {
				at.Key(key).Refuse(finding.InvalidValue, "the Machine API needs a hook's owner, of 3 to 512 characters", "set the value to the owner's name")
			}
			hooks = append(hooks, hook)
		}
		if SameItems(hooks, previous) {
			return previous
		}
		return hooks
	}
	return mapiv1.LifecycleHooks{
		PreDrain:     collect(preDrainPrefix, previous.PreDrain),
		PreTerminate: collect(preTerminatePrefix, previous.PreTerminate),
	}
}

// SameItems compares two lists of distinct items without regard to order.
func SameItems[T comparable](a, b []T) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(item T) bool { return !slices.Contains(b, item) })
}
