package shape_test

import (
	"io/fs"
	"maps"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir"
	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/catalog"
)

// tree is some files, by their paths.
type tree map[string]string

var readShipped = sync.OnceValue(func() tree {
	files := tree{}
	_ = fs.WalkDir(weir.Files, ".", func(name string, _ fs.DirEntry, _ error) error {
		if data, err := weir.Files.ReadFile(name); err == nil {
			files[name] = string(data)
		}
		return nil
	})
	return files
})

// shipped is a copy of the bundles and their rows.
func shipped() tree { return maps.Clone(readShipped()) }

// edit replaces the first place where a file has some words, however they are spaced.
func (files tree) edit(t *testing.T, name, old, replacement string) {
	t.Helper()
	words := strings.Fields(regexp.QuoteMeta(old))
	at := regexp.MustCompile(strings.Join(words, `\s+`)).FindStringIndex(files[name])
	if at == nil {
		t.Fatalf("%s no longer has %q", name, old)
	}
	files[name] = files[name][:at[0]] + replacement + files[name][at[1]:]
}

// withStarter adds a bundle's starter site in the folder site. It takes the bundle
// from its folder, so that the bundle's own unused declarations are reported too.
func (files tree) withStarter(bundle string) tree {
	all := maps.Clone(files)
	for name, text := range files {
		if rest, ok := strings.CutPrefix(name, "integrations/"+bundle+"/init/"); ok {
			all["site/"+rest] = strings.ReplaceAll(text, `"builtin:`, `"../integrations/`)
		} else if strings.HasPrefix(name, "dvms/"+bundle+"/") {
			all["site/"+name] = text
		}
	}
	return all
}

func (files tree) site() (block.File, dsl.Options) {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return block.File{FS: fsys, Path: "site", Name: "site"}, dsl.Options{Catalog: catalog.Kinds, Builtin: fsys, Offline: true}
}

func (files tree) load() (*dsl.Plan, hcl.Diagnostics) { return dsl.Load(files.site()) }

func show(diags hcl.Diagnostics) string {
	var lines []string
	for _, d := range diags {
		lines = append(lines, d.Error())
	}
	return strings.Join(lines, "\n")
}
