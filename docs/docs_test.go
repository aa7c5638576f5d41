// Package docs tests the manual.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/catalog"
)

// pages are the README and the written pages. The generated ones have tests of their own.
func pages(t *testing.T) map[string]string {
	t.Helper()
	found := map[string]string{}
	for _, pattern := range []string{"../*.md", "*.md", "bundles/*.md"} {
		names, _ := filepath.Glob(pattern)
		for _, name := range names {
			text, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			found[name] = string(text)
		}
	}
	return found
}

func fenced(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// leftOut matches what an example may be missing because the page does not show all of its site.
var leftOut = regexp.MustCompile(`^(Unknown (queue|DVM|variable|local|flow|mapping|connection|schema|state|format|output|bundle|extension point|error policy); No |` +
	`Missing DVM file|Cannot read a|Cannot load a schema|No configuration|Variable has no value)`)

// TestExamplesLoad holds every example to the real blocks, attributes and functions.
func TestExamplesLoad(t *testing.T) {
	for name, page := range pages(t) {
		for _, example := range fenced(page, "hcl") {
			site, err := siteOf(example)
			if err != nil {
				t.Errorf("%s: %v in\n%s", name, err, example)
				continue
			}
			_, diags := dsl.Load(site, dsl.Options{Catalog: catalog.Kinds, Builtin: weir.Files, Offline: true})
			for _, d := range diags {
				if d.Severity == hcl.DiagError && !leftOut.MatchString(d.Summary+"; "+d.Detail) {
					t.Errorf("%s: %v in\n%s", name, d, example)
				}
			}
		}
	}
}

// siteOf makes a site of an example, with a flow or a test around whatever belongs in one.
func siteOf(example string) (block.File, error) {
	syntax, diags := hclsyntax.ParseConfig([]byte(example), "example", hcl.InitialPos)
	if diags.HasErrors() {
		return block.File{}, diags
	}
	kinds, body := slices.Concat(dsl.Kinds, catalog.Kinds), syntax.Body.(*hclsyntax.Body)
	var top, inFlow string
	for _, b := range body.Blocks {
		switch text := string(b.Range().SliceBytes([]byte(example))) + "\n"; {
		case b.Type == "locals" || kinds.Has(block.TopLevel, b.Type):
			top += text
		case slices.Contains([]string{"given", "send", "mock", "expect"}, b.Type):
			top += fmt.Sprintf("test \"example %d\" {\nflow = flow.tested\n%s}\n", len(top), text)
		default:
			inFlow += text
		}
	}
	if inFlow != "" {
		top += "flow \"example\" {\n" + inFlow + "}\n"
		if last := body.Blocks[len(body.Blocks)-1]; !kinds.Has(block.StepRole, last.Type) {
			top = strings.TrimSuffix(top, "}\n") + "log { message = \"\" }\n}\n"
		}
	}
	files := fstest.MapFS{"main.hcl": {Data: []byte(top)}}
	err := fs.WalkDir(weir.Files, "dvms", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = &fstest.MapFile{}
			files[path].Data, err = weir.Files.ReadFile(path)
		}
		return err
	})
	return block.File{FS: files, Path: ".", Name: "."}, err
}

func TestTheLanguagesTablesAreTrue(t *testing.T) {
	page := pages(t)["language.md"]
	body, err := xml.Format{}.Parse([]byte(fenced(page, "xml")[0]))
	if err != nil {
		t.Fatal(err)
	}
	rows := regexp.MustCompile("(?m)^\\| `(.*)` \\| (the error )?`([^`]*)` \\|$").FindAllStringSubmatch(page, -1)
	if len(rows) < 20 {
		t.Fatalf("found only %d examples", len(rows))
	}
	for _, row := range rows {
		file := &eval.File{Name: "example", Bytes: []byte(row[1])}
		syntax, problems := hclsyntax.ParseExpression(file.Bytes, file.Name, hcl.InitialPos)
		diags := &diag.List{Diagnostics: problems}
		e := eval.Context{File: file, Symbols: eval.NoSymbols{}, Diags: diags, Names: []string{"body"}}.Compile(syntax)
		v, err := e.Eval(&eval.Scope{Env: eval.Names{"body": body}})
		got := value.Show(v)
		if err != nil {
			got = "the error " + value.AsError(err).Code
		}
		if want := row[2] + row[3]; got != want || diags.HasErrors() {
			t.Errorf("%s gives %s, and the page says %s %v", row[1], got, want, diags.Errs())
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`)
	for name, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(name), match[1])); err != nil {
				t.Errorf("%s links to %s, which is not there", name, match[1])
			}
		}
	}
}
