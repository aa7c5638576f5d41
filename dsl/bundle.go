package dsl

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
)

var bundleKind = &block.Kind{
	Keyword: "bundle",
	Help: "Uses a folder of HCL, without editing it. Any other attribute sets the bundle's variable of that name. " +
		"What it declares is reached as `bundle.<label>.queue.<label>`, with the labels of nested bundles and for_each keys in between.",
	Example: `bundle "billing" {
  source   = "./billing"
  for_each = ["north", "south"]
  region   = each.key
}`,
	New: func() any { return new(Bundle) },
}

// Bundle is one use of a folder of HCL.
type Bundle struct {
	block.Decl
	Source string     `weir:"source,required" help:"A folder, relative to this file, or builtin:<name> for one that ships with weir."`
	DVMs   block.File `weir:"dvms" help:"The folder that holds the rows of the bundle's DVMs, a file for each. A missing or stray file is a diagnostic."`
}

// bundleAttributes cannot be the names of a bundle's variables.
var bundleAttributes = []string{"source", "dvms", "for_each", "enabled"}

const (
	builtinPrefix = "builtin:"
	builtinFolder = "integrations"
)

// BuiltinBundles lists the bundles in Options.Builtin.
func BuiltinBundles(builtin fs.FS) []string {
	if builtin == nil {
		return nil
	}
	var bundles []string
	entries, _ := fs.ReadDir(builtin, builtinFolder)
	for _, entry := range entries {
		if entry.IsDir() {
			bundles = append(bundles, entry.Name())
		}
	}
	return bundles
}

// BuiltinBundle is the folder of a bundle in Options.Builtin.
func BuiltinBundle(builtin fs.FS, name string) block.File {
	return block.File{FS: builtin, Path: builtinFolder + "/" + name, Name: builtinPrefix + name}
}

func (m *module) openBundle(bundle *Bundle, decoder block.Decoder, b *hclsyntax.Block, path []string) (*module, bool) {
	own := block.Copy(b)
	inputs := map[string]input{}
	for name, attribute := range b.Body.Attributes {
		if !slices.Contains(bundleAttributes, name) {
			delete(own.Body.Attributes, name)
			inputs[name] = input{at: attribute.Expr.Range().Ptr(), read: func(*Variable) *eval.Expr { return decoder.Compile(attribute.Expr) }}
		}
	}
	var ok bool
	if bundle.Settings, ok = decoder.Decode(bundleKind, own, bundle); !ok {
		return nil, false
	}
	at := b.Body.Attributes["source"].Expr.Range()
	dir, dvms := decoder.Dir.Join(bundle.Source), m.dvms
	if name, shipped := strings.CutPrefix(bundle.Source, builtinPrefix); shipped {
		if known := BuiltinBundles(m.Builtin); !slices.Contains(known, name) {
			m.diags.Errorf(at, "Unknown bundle", "No bundle called %q ships with weir.%s", name, diag.Suggest(name, known))
			return nil, false
		}
		// Its starter rows are samples, so they are never used unasked.
		dir, dvms = BuiltinBundle(m.Builtin, name), &dvmFolder{namedAt: &bundle.Range}
	} else if dvms.namedAt == nil {
		dvms = &dvmFolder{File: dir.Join("dvms")}
	}
	if bundle.DVMs.IsSet() {
		dvms = m.namedFolder(bundle.DVMs, b.Body.Attributes["dvms"].Expr.Range())
	}
	for outer := m; outer != nil; outer = outer.parent {
		if outer.dir.Path == dir.Path || len(path) > MaxNesting {
			m.diags.Errorf(at, "Cycle", "The bundle %s includes itself.", dir.Name)
			return nil, false
		}
	}
	inner := m.newModule(m, path, dir, dvms, &bundle.Range)
	inner.inputs = inputs
	for name := range inputs {
		if inner.byKeyword["var"][name] == nil && !inner.broken {
			m.diags.Errorf(b.Body.Attributes[name].NameRange, "Unknown variable", "The bundle %s has no variable %q.%s",
				bundle.Source, name, diag.Suggest(name, append(inner.labels("var"), "dvms")))
		}
	}
	return inner, true
}
