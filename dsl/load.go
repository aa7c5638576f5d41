// Package dsl loads a site: it reads HCL files, resolves bundles, variables and
// references, and returns a Plan or diagnostics. It opens no connection, and
// knows triggers, steps and connections only through the catalog it is given.
package dsl

import (
	"io/fs"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
)

// Options say how a site is loaded.
type Options struct {
	// Catalog holds the kinds beyond the language's own.
	Catalog block.Catalog
	// Builtin holds the shipped bundles, each in integrations/<name>.
	Builtin fs.FS
	Inputs  Inputs
	// Offline lets connections do without variables that have no value, so that
	// checking and testing need no secret.
	Offline bool
	// NoRows leaves every DVM empty and its file unread, for work that looks nothing up.
	NoRows bool
	// Tests also loads the tests folders.
	Tests bool
}

// Kinds are the language's own kinds of block.
var Kinds = block.Catalog{
	variableKind, bundleKind, queueKind, dvmKind, mappingKind, flowKind, paramKind,
	extensionPointKind, extensionKind, errorPolicyKind, schemaKind, csvKind, fixedKind, xmlKind,
}

// loader is the work of one Load.
type loader struct {
	Options
	plan    *Plan
	diags   *diag.List
	roots   []string
	files   map[string]*sourceFile
	pending []*symbol // the symbols being computed, outermost first
	folders []*dvmFolder
}

// Load reads the site in a folder. The Plan is never nil, but may be run only if
// the diagnostics hold no error.
func Load(site block.File, options Options) (*Plan, hcl.Diagnostics) {
	options.Catalog = slices.Concat(Kinds, options.Catalog)
	l := &loader{
		Options: options,
		plan:    &Plan{Site: site, Sources: map[string]*hcl.File{}},
		diags:   &diag.List{},
		files:   map[string]*sourceFile{},
		roots:   []string{"var", "local"},
	}
	for _, keyword := range options.Catalog.Keywords(block.TopLevel) {
		if keyword != variableKind.Keyword {
			l.roots = append(l.roots, keyword)
		}
	}
	root := l.newModule(nil, nil, site, &dvmFolder{File: site.Join("dvms")}, nil)
	root.inputs = l.siteInputs(root)
	root.computeAll()
	l.link()
	return l.plan, l.diags.Sorted()
}
