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
	for _, s.binary = range binaries {
		keelson := s.run()
		s.mainJob()
		keelson.Stop()
	}
	s.forbidsOnly()
}

func (s *site) fromArchive() string {
	csv, _, err := cluster.Bundle()
	s.Must(err)
	name, folder := fmt.Sprintf("keelson_%s_%s_%s.tar.gz", csv.Spec.Version, runtime.GOOS, runtime.GOARCH), s.T.TempDir()
	archive, err := os.ReadFile(filepath.Join(s.root, "dist", name))
	s.Must(err)
	sums, err := os.ReadFile(filepath.Join(s.root, "dist", "checksums.txt"))
	s.Check(strings.Contains(string(sums), fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name)), "its checksum is not among %s (%v)", sums, err)
	s.do(nil, "tar", "-xzf", filepath.Join("dist", name), "-C", folder)
	binary := filepath.Join(folder, "keelson")
	version := s.do(nil, binary, "version")
	s.Check(version == fmt.Sprintf("keelson v%s\n", csv.Spec.Version), "it says %s", version)
	return binary
}

// fromGit has git find the module in a local repository.
func (s *site) fromGit() string {
	const module = "github.com/keelson-operator/keelson"
	repository, folder := s.T.TempDir(), s.T.TempDir()
	s.do(nil, "hack/snapshot", repository)
	commit := strings.TrimSpace(s.do(nil, "git", "-C", repository, "rev-parse", "HEAD"))
	s.do([]string{
		"GOBIN=" + folder, "GOPRIVATE=" + module, "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}, "go", "-C", folder, "install", module+"@"+commit)
	return filepath.Join(folder, "keelson")
}

func TestAControllerThatKubebuilderAddsIsInstalledAndRuns(t *testing.T) {
	s, extended := emptySite(t), t.TempDir()
	s.do(nil, "hack/extend", extended)
	s.root, s.binary = extended, filepath.Join(extended, "bin", "keelson")
	s.apply("dist/install.yaml")
	s.kubectl("wait", "--for=condition=Established", "crd/beacons.harbour.keelson.dev")
	s.awaitLog(s.runDeployment(deployment), `"msg":"Starting workers","controller":"harbour-beacon"`)
	s.forbidsOnly()
}
