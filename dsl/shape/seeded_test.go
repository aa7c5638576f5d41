package shape_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/preview/replay"
	"github.com/weirflow/weir/runtime/sitetest"
)

// mistake is a paragraph of testdata/seeded.txt.
type mistake struct {
	kind, title, file string
	old, replacement  string
	// verdict is what first notices it: "error" or "warning" from validate, with
	// the diagnostic's summary; or else "test", "replay" or "nothing".
	verdict string
}

func seeded(t *testing.T) (mistakes []mistake) {
	text, err := os.ReadFile("testdata/seeded.txt")
	if err != nil {
		t.Fatal(err)
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		lines := strings.Split(paragraph, "\n")
		marked := map[byte][]string{}
		for _, line := range lines[2:] {
			marked[line[0]] = append(marked[line[0]], strings.TrimSpace(line[1:]))
		}
		m := mistake{file: lines[1], old: strings.Join(marked['-'], "\n"), replacement: strings.Join(marked['+'], "\n"), verdict: strings.Join(marked['='], "")}
		m.kind, m.title, _ = strings.Cut(lines[0], ": ")
		mistakes = append(mistakes, m)
	}
	return mistakes
}

func TestSeededMistakes(t *testing.T) {
	for _, m := range seeded(t) {
		t.Run(m.title, func(t *testing.T) {
			t.Parallel()
			files, bundle := shipped(), strings.Split(m.file, "/")[1]
			files.edit(t, m.file, m.old, m.replacement)
			if got, why := notice(t, shipped().withStarter(bundle), files.withStarter(bundle)); got != m.verdict {
				t.Errorf("got = %s\nwant = %s\n%s", got, m.verdict, why)
			}
		})
	}
}

// notice returns the verdict on a site that was right before.
func notice(t *testing.T, before, after tree) (verdict, why string) {
	_, diags := after.load()
	for _, d := range diags {
		if d.Severity == hcl.DiagError {
			return "error: " + d.Summary, show(diags)
		}
	}
	if len(diags) > 0 {
		return "warning: " + diags[0].Summary, show(diags)
	}
	site, options := after.site()
	suite, runner := sitetest.Load(site, options, sitetest.AllSites), sitetest.NewRunner(false)
	if suite.Diagnostics.HasErrors() {
		return "test", show(suite.Diagnostics)
	}
	for _, c := range suite.Cases {
		if failures := runner.Run(t.Context(), c).Failures; len(failures) > 0 {
			return "test", fmt.Sprint(c.Name(), failures)
		}
	}
	sites := replay.Sites{Old: before.withTests(t), New: after.withTests(t)}
	result, err := replay.Tests(t.Context(), sites)
	if err != nil {
		t.Fatal(err)
	}
	if result.Different > 0 {
		return "replay", fmt.Sprint(result.Flows)
	}
	return "nothing", ""
}

func (files tree) withTests(t *testing.T) *dsl.Plan {
	site, options := files.site()
	options.Tests = true
	plan, diags := dsl.Load(site, options)
	if diags.HasErrors() {
		t.Fatal(show(diags))
	}
	return plan
}

func TestThePageHasTheCounts(t *testing.T) {
	page, err := os.ReadFile("../../docs/schemas.md")
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]map[string]int{}
	for _, m := range seeded(t) {
		by, _, _ := strings.Cut(m.verdict, ":")
		for _, row := range []string{m.kind, "All"} {
			if counts[row] == nil {
				counts[row] = map[string]int{}
			}
			counts[row]["seeded"]++
			counts[row][by]++
		}
	}
	for kind, c := range counts {
		row := fmt.Sprintf("| %s | %d | %d | %d | %d | %d | %d |", kind, c["seeded"], c["error"], c["warning"], c["test"], c["replay"], c["nothing"])
		if !strings.Contains(string(page), row) {
			t.Errorf("the page lacks %s", row)
		}
	}
}
