package dsl

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
)

// module is the site, or one use of a bundle: a folder with its own names.
type module struct {
	*loader
	names
	parent *module
	path   []string // the address of the bundle
	dir    block.File
	dvms   *dvmFolder
	inputs map[string]input
	// caller is the bundle block, or nil for the site.
	caller *hcl.Range
	// broken is set if a file could not be parsed, so that its names are not known.
	broken bool
}

// names are the symbols of a module or a flow.
type names struct {
	ordered   []*symbol
	byKeyword map[string]map[string]*symbol
}

// symbol is a declaration. It is computed when first needed, so the order of
// blocks and files does not matter.
type symbol struct {
	keyword, label string
	at             hcl.Range
	compute        func(*symbol)

	started, done bool
	binding       eval.Binding
	declared      []block.Declared
	// instances are a bundle's modules, by for_each key; the key is "" without for_each.
	instances []instance
}

type instance struct {
	key    string
	module *module
}

func (l *loader) newModule(parent *module, path []string, dir block.File, dvms *dvmFolder, caller *hcl.Range) *module {
	m := &module{loader: l, parent: parent, path: path, dir: dir, dvms: dvms, caller: caller}
	files, _, err := l.parseFolder(dir)
	if len(files) == 0 {
		detail := "The folder " + dir.Name + " holds no .hcl file."
		if err != nil {
			detail = diag.Sentence(err.Error())
		}
		l.diags.Add(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: "No configuration", Detail: detail, Subject: caller})
		m.broken = true
	}
	for _, file := range files {
		m.register(file, false)
	}
	if l.Tests {
		for _, file := range l.testFiles(dir.Join("tests")) {
			m.register(file, true)
		}
	}
	return m
}

func (m *module) register(file *sourceFile, isTest bool) {
	if file.body == nil {
		m.broken = true
		return
	}
	for name, attribute := range file.body.Attributes {
		m.diags.Errorf(attribute.NameRange, "Attribute outside a block",
			"%s stands in no block. A file of variables' values is named *.vars.hcl, and is given with --var-file.", name)
	}
	decoder := block.Decoder{
		Context: eval.Context{File: &file.File, Symbols: &scope{module: m}, Diags: m.diags},
		Catalog: m.Catalog, Dir: file.dir, Offline: m.Offline,
	}
	for _, b := range file.body.Blocks {
		switch {
		case b.Type == "locals":
			m.registerLocals(decoder, b)
		case !m.Catalog.Has(block.TopLevel, b.Type):
			m.refuseBlock(b)
		case isTest && b.Type != "test" && b.Type != mappingKind.Keyword:
			m.diags.Errorf(b.DefRange(), "Block in a tests folder",
				"A tests folder holds test, locals and mapping blocks, so that what is tested is what runs. Move this %s block up a folder.", b.Type)
		default:
			m.registerBlock(&m.names, decoder, block.TopLevel, b, m.path)
		}
	}
}

func (m *module) refuseBlock(b *hclsyntax.Block) {
	for _, role := range []block.Role{block.StepRole, block.TriggerRole, block.InFlow} {
		if m.Catalog.Has(role, b.Type) {
			m.diags.Errorf(b.TypeRange, "Misplaced block", "A %s block belongs in a flow.", b.Type)
			return
		}
	}
	known := append(m.Catalog.Keywords(block.TopLevel), "locals")
	m.diags.Errorf(b.TypeRange, "Unknown block", "There is no block called %q.%s", b.Type, diag.Suggest(b.Type, known))
}

func (m *module) registerBlock(into *names, decoder block.Decoder, role block.Role, b *hclsyntax.Block, path []string) {
	kind, label := decoder.KindOf(role, b)
	if label == "" {
		return
	}
	s := &symbol{keyword: b.Type, label: label, at: b.DefRange()}
	switch {
	case kind == nil:
		s.compute = func(s *symbol) { s.binding.Invalid = true }
	case kind == variableKind:
		s.keyword, s.compute = "var", func(s *symbol) { m.computeVariable(s, decoder, b) }
	default:
		s.compute = func(s *symbol) { m.computeBlock(s, decoder, kind, b, path) }
	}
	if b.Type != "test" && !hclsyntax.ValidIdentifier(label) {
		m.diags.Errorf(b.LabelRanges[len(b.Labels)-1], "Invalid label",
			"A label starts with a letter, and holds letters, digits, _ and -. Any other spelling belongs in the block's name.")
	}
	m.add(into, s)
}

func (m *module) add(into *names, s *symbol) {
	if earlier := into.byKeyword[s.keyword][s.label]; earlier != nil {
		m.diags.Errorf(s.at, "Duplicate declaration", "%s.%s is already declared at %s.", s.keyword, s.label, diag.At(earlier.at))
		return
	}
	if into.byKeyword == nil {
		into.byKeyword = map[string]map[string]*symbol{}
	}
	if into.byKeyword[s.keyword] == nil {
		into.byKeyword[s.keyword] = map[string]*symbol{}
	}
	into.byKeyword[s.keyword][s.label] = s
	into.ordered = append(into.ordered, s)
}

func (n *names) labels(keyword string) []string {
	return slices.Sorted(maps.Keys(n.byKeyword[keyword]))
}

// need computes a symbol, unless that would go round in a circle.
func (l *loader) need(s *symbol, from hcl.Range) bool {
	if s.done {
		return true
	}
	if s.started {
		var cycle []string
		for _, link := range append(slices.Clone(l.pending[slices.Index(l.pending, s):]), s) {
			cycle = append(cycle, link.keyword+"."+link.label)
		}
		l.diags.Errorf(from, "Cycle", "These depend on each other: %s.", strings.Join(cycle, " → "))
		return false
	}
	s.started = true
	l.pending = append(l.pending, s)
	s.compute(s)
	l.pending = l.pending[:len(l.pending)-1]
	s.done = true
	return true
}

// computeAll computes every symbol, and adds what they declare to the plan.
func (m *module) computeAll() {
	if m.broken {
		return
	}
	for _, s := range m.ordered {
		m.need(s, s.at)
		m.plan.Declared = append(m.plan.Declared, s.declared...)
		for _, instance := range s.instances {
			instance.module.computeAll()
		}
	}
}

func (m *module) newDecl(kind *block.Kind, label string, at hcl.Range, path []string) block.Decl {
	return block.Decl{Kind: kind, Label: label, Range: at, Path: strings.Join(path, "."), Dir: m.plan.Site.Disk}
}
