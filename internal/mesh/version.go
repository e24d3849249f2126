package mesh

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
)

var istioVersion = regexp.MustCompile(`^v1\.(\d{1,3})(?:\.(\d{1,3})|-latest)$`)

// release is a version of Istio. That of a version which cannot be read is zero.
type release struct{ minor, patch int }

func releaseOf(version string) release {
	match := istioVersion.FindStringSubmatch(version)
	if match == nil {
		return release{}
	}
	minor, _ := strconv.Atoi(match[1]) // The pattern lets only digits through.
	patch, err := strconv.Atoi(match[2])
	if err != nil {
		patch = math.MaxInt // The latest.
	}
	return release{minor, patch}
}

func compareVersions(a, b string) int {
	left, right := releaseOf(a), releaseOf(b)
	return cmp.Or(cmp.Compare(left.minor, right.minor), cmp.Compare(left.patch, right.patch))
}
