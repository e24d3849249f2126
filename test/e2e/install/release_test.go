//go:build e2e

package install_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/keelson-operator/keelson/test/cluster"
)

func TestReleasedBinariesRunTheMainJobOutsideTheCheckout(t *testing.T) {
	s := openShiftSite(t)
	s.Must(s.InstallBundle(t.Context(), cluster.AddOns...))
	binaries := []string{s.fromArchive(), s.fromGit()}
	t.Chdir(t.TempDir())
	for _, s.Binary = range binaries {
		keelson := s.StartKeelson()
		s.mainJob()
		keelson.Stop()
	}
	s.ForbidsOnly()
}

func (s *site) fromArchive() string {
	csv, _, err := cluster.Bundle()
	s.Must(err)
	name, folder := fmt.Sprintf("keelson_%s_%s_%s.tar.gz", csv.Spec.Version, runtime.GOOS, runtime.GOARCH), s.T.TempDir()
	archive, err := os.ReadFile(filepath.Join(s.Root, "dist", name))
	s.Must(err)
	sums, err := os.ReadFile(filepath.Join(s.Root, "dist", "checksums.txt"))
	s.Check(strings.Contains(string(sums), fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name)), "its checksum is not among %s (%v)", sums, err)
	s.Do(nil, "tar", "-xzf", filepath.Join("dist", name), "-C", folder)
	binary := filepath.Join(folder, "keelson")
	version := s.Do(nil, binary, "version")
	s.Check(version == fmt.Sprintf("keelson v%s\n", csv.Spec.Version), "it says %s", version)
	return binary
}

// fromGit has git find the module in a local repository.
func (s *site) fromGit() string {
	const module = "github.com/keelson-operator/keelson"
	repository, folder := s.T.TempDir(), s.T.TempDir()
	s.Do(nil, "hack/snapshot", repository)
	commit := strings.TrimSpace(s.Do(nil, "git", "-C", repository, "rev-parse", "HEAD"))
	s.Do([]string{
		"GOBIN=" + folder, "GOPRIVATE=" + module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "-C", folder, "install", module+"@"+commit)
	return filepath.Join(folder, "keelson")
}

func TestAControllerThatKubebuilderAddsIsInstalledAndRuns(t *testing.T) {
	s, extended := emptySite(t), t.TempDir()
	s.Do(nil, "hack/extend", extended)
	s.Root, s.Binary = extended, filepath.Join(extended, "bin", "keelson")
	s.ApplyStrictly("dist/install.yaml")
	s.Kubectl("wait", "--for=condition=Established", "crd/beacons.harbour.keelson.dev")
	s.AwaitLog(s.RunDeployment(deployment), `"msg":"Starting workers","controller":"harbour-beacon"`)
	s.ForbidsOnly()
}
