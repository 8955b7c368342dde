// Package docs_test keeps the manual in step with the code.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

// read returns the files that match, by path.
func read(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		files, err := filepath.Glob(filepath.Join(root, pattern))
		if err != nil || len(files) == 0 {
			t.Fatal("nothing matches", pattern, err)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			texts[file] = string(text)
		}
	}
	return texts
}

// find returns the first group of each match in the files.
func find(t *testing.T, expression string, patterns ...string) (found []string) {
	t.Helper()
	for _, text := range read(t, patterns...) {
		for _, match := range regexp.MustCompile(expression).FindAllStringSubmatch(text, -1) {
			found = append(found, match[1])
		}
	}
	if len(found) == 0 {
		t.Fatal("nothing in", patterns, "matches", expression)
	}
	return found
}

func anchors(text string) (found []string) {
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		found = append(found, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return found
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := read(t, "*.md", "docs/*.md")
	for page, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(pages[target]), link[2]) {
				t.Errorf("%s: broken link %s", page, link[0])
			}
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	listed := find(t, `\(docs/([a-z-]+\.md)`, "README.md")
	for page := range read(t, "docs/*.md") {
		if !slices.Contains(listed, filepath.Base(page)) {
			t.Errorf("%s is not listed", page)
		}
	}
}

func TestEveryReasonIsExplained(t *testing.T) {
	explained := find(t, "`(\\w+)`", "docs/troubleshooting.md")
	for _, reason := range find(t, `(?:Reason|Fault) += "(\w+)"`, "api/v1alpha1/reasons.go", "internal/membership/*.go") {
		if !slices.Contains(explained, reason) {
			t.Errorf("%s is not in docs/troubleshooting.md", reason)
		}
	}
}

func TestTheTestsThatPagesNameExist(t *testing.T) {
	tests := find(t, `(?m)^func ((?:Test|Fuzz)\w+)`, "internal/detector/*_test.go", "internal/evaluator/*_test.go")
	for scenario := range read(t, "test/sim/scenarios/*.txt") {
		tests = append(tests, strings.TrimSuffix(filepath.Base(scenario), ".txt"))
	}
	for _, named := range find(t, "`((?:Test|Fuzz)\\w+|[a-z]+(?:-[a-z]+)+)`", "docs/faults.md", "docs/security.md") {
		if !slices.Contains(tests, named) {
			t.Errorf("there is no test or scenario %s", named)
		}
	}
}
