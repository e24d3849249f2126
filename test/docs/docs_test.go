// Package docs_test holds the manual against itself and the code.
package docs_test

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var repository = os.DirFS("../..")

// files returns, by path, the texts of those below some roots whose names end in a suffix.
func files(t *testing.T, suffix string, roots ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, root := range roots {
		if err := fs.WalkDir(repository, root, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, suffix) || strings.HasSuffix(name, "_test.go") {
				return err
			}
			text, err := fs.ReadFile(repository, name)
			texts[name] = string(text)
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	return texts
}

func manual(t *testing.T) map[string]string {
	t.Helper()
	return files(t, ".md", "README.md", "CONTRIBUTING.md", "CHANGELOG.md", "docs")
}

var (
	link       = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlugs = regexp.MustCompile(`[^\w -]`)
	reason     = regexp.MustCompile(`(?:\bReason|\bBlocker|[rR]eason[A-Z]\w*) += "(\w+)"`)
)

func hasHeading(page, anchor string) bool {
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	pages := manual(t)
	for name, page := range pages {
		for _, found := range link.FindAllStringSubmatch(page, -1) {
			target := name
			if found[1] != "" {
				target = path.Join(path.Dir(name), found[1])
			}
			if _, err := fs.Stat(repository, target); err != nil || found[2] != "" && !hasHeading(pages[target], found[2]) {
				t.Errorf("%s: nothing is at %s", name, found[0][1:])
			}
		}
	}
}

func TestTheManualNamesEveryReason(t *testing.T) {
	var all strings.Builder
	for _, page := range manual(t) {
		all.WriteString(page)
	}
	declared := 0
	for name, source := range files(t, ".go", "api", "internal") {
		for _, found := range reason.FindAllStringSubmatch(source, -1) {
			if declared++; !regexp.MustCompile(`\b` + found[1] + `\b`).MatchString(all.String()) {
				t.Errorf("no page names %s, of %s", found[1], name)
			}
		}
	}
	if declared == 0 {
		t.Error("no reasons were found")
	}
}

// No kustomization labels these two files' objects: the first may be applied alone.
func TestTheLabelThatRemovesRolesIsOnThoseAppliedLater(t *testing.T) {
	if !strings.Contains(manual(t)["docs/uninstall.md"], "-l app.kubernetes.io/name=keelson") {
		t.Fatal("the guide no longer removes roles by this label")
	}
	for name, text := range files(t, ".yaml", "config/addons/edge/rbac.yaml", "config/monitoring/rbac.yaml") {
		for document := range strings.SplitSeq(text, "\n---\n") {
			if strings.Contains(document, "apiVersion: rbac.") && !strings.Contains(document, "app.kubernetes.io/name: keelson") {
				t.Errorf("%s: this would outlive Keelson:\n%s", name, document)
			}
		}
	}
}
