package xsd

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/schema/simple"
	"github.com/weirflow/weir/dsl/value"
)

// MaxParticles bounds one content model, with its groups expanded.
const MaxParticles = 20_000

// symbol names a global definition. Each kind has names of its own.
type symbol struct {
	kind string // element, attribute, type, group or attributeGroup
	name Name
}

// loader builds components. After its first error it goes on with harmless
// stand-ins, so that building needs no error returns.
type loader struct {
	fsys   fs.FS
	schema *Schema
	err    error

	read        map[[2]string]bool // path and namespace
	remote      map[string]bool    // namespaces imported from elsewhere than a file
	globals     map[symbol]source
	order       []symbol
	substitutes map[Name][]Name
	building    map[symbol]bool

	groups          map[Name]*Particle
	attributeGroups map[Name]*Type
	anyType         *Type
	// later gives elements their types. It is put off because a type may contain itself.
	later []func()
}

// Load reads the schema at name, and the files in fsys that it includes or imports.
func Load(fsys fs.FS, name string) (*Schema, error) {
	l := &loader{
		fsys:   fsys,
		schema: &Schema{elements: map[Name]*Declaration{}, attributes: map[Name]*Declaration{}, types: map[Name]*Type{}},
		read:   map[[2]string]bool{}, remote: map[string]bool{},
		globals: map[symbol]source{}, substitutes: map[Name][]Name{}, building: map[symbol]bool{},
		groups: map[Name]*Particle{}, attributeGroups: map[Name]*Type{},
	}
	f, err := parseFile(fsys, name)
	if err != nil {
		return nil, err
	}
	l.addBuiltins()
	l.index(f)
	l.build()
	if l.err != nil {
		return nil, l.err
	}
	return l.schema, nil
}

func (l *loader) fail(at source, format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf("%s: %s", at.place(), fmt.Sprintf(format, args...))
	}
}

func (l *loader) unsupported(s source) {
	l.fail(s, "xs:%s is not supported inside xs:%s", s.Local, s.Parent.Local)
}

func parseFile(fsys fs.FS, name string) (*file, error) {
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	doc, err := xml.Format{}.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", name, value.AsError(err).Message)
	}
	f := &file{path: name, data: data, root: doc.(*value.Node).First}
	if root := nameOf(f.root); root != (Name{schemaURI, "schema"}) {
		return nil, fmt.Errorf("%s: the root is <%s>, not <xs:schema>", name, root)
	}
	f.target = source{f.root, f}.get("targetNamespace")
	return f, nil
}

func (l *loader) addBuiltins() {
	anything := &Wildcard{allows: func(string) bool { return true }, process: "lax"}
	l.anyType = &Type{Content: wildcardParticle(anything).occurring(0, unbounded), Mixed: true, AnyAttribute: anything, complex: true}
	l.schema.anything = &Declaration{Type: l.anyType, Nillable: true}
	types := l.schema.types
	types[Name{schemaURI, "anyType"}] = l.anyType
	for name, builtin := range simple.Builtins() {
		types[Name{schemaURI, name}] = &Type{Simple: builtin.Type, Content: noContent}
	}
	for name, builtin := range simple.Builtins() {
		types[Name{schemaURI, name}].base = types[Name{schemaURI, builtin.Base}]
	}
	// The xml namespace is imported from w3.org by many schemas, so it is built in.
	special := &Type{}
	for _, local := range []string{"lang", "space", "base", "id"} {
		d := &Declaration{Name: Name{xmlURI, local}, Type: l.builtin("string")}
		l.schema.attributes[d.Name] = d
		special.Attributes = append(special.Attributes, d)
	}
	l.attributeGroups[Name{xmlURI, "specialAttrs"}] = special
}

func (l *loader) builtin(name string) *Type { return l.schema.types[Name{schemaURI, name}] }

// index notes where each global of a file is defined.
func (l *loader) index(f *file) {
	l.read[[2]string{f.path, f.target}] = true
	for s := range (source{f.root, f}).children() {
		switch s.Local {
		case "include", "import":
			l.follow(s)
		case "simpleType", "complexType":
			l.define("type", s)
		case "element", "attribute", "group", "attributeGroup":
			l.define(s.Local, s)
		case "notation":
		default:
			l.unsupported(s)
		}
	}
}

func (l *loader) define(kind string, s source) {
	sym := symbol{kind, Name{s.file.target, l.name(s)}}
	if earlier, taken := l.globals[sym]; taken {
		if l.err == nil {
			l.fail(s, "the %s %s is already defined at %s", kind, sym.name.Local, earlier.place())
		}
		return
	}
	l.globals[sym], l.order = s, append(l.order, sym)
	for head := range strings.FieldsSeq(s.get("substitutionGroup")) {
		name := l.qname(s, head)
		l.substitutes[name] = append(l.substitutes[name], sym.name)
	}
}

func (l *loader) name(s source) string {
	name := s.get("name")
	if name == "" {
		l.fail(s, "this xs:%s needs a name", s.Local)
	}
	return name
}

// follow reads the file that an include or an import names.
func (l *loader) follow(s source) {
	imported, namespace := s.Local == "import", s.file.target
	if imported {
		namespace = s.get("namespace")
	}
	location, err := url.Parse(s.get("schemaLocation"))
	local := err == nil && location.Scheme == "" && location.Host == "" && location.Path != ""
	if imported && (!local || namespace == xmlURI || namespace == schemaURI) {
		l.remote[namespace] = true // a mistake only if something from it is used
		return
	}
	if !local {
		l.fail(s, "schemaLocation must be a relative path: schemas are never fetched")
		return
	}
	name := path.Join(path.Dir(s.file.path), location.Path)
	if path.IsAbs(location.Path) || !fs.ValidPath(name) {
		l.fail(s, "%s is outside the folder that schemas are read from", location.Path)
		return
	}
	if l.read[[2]string{name, namespace}] {
		return
	}
	f, err := parseFile(l.fsys, name)
	switch {
	case err != nil:
		l.fail(s, "%v", err)
	case f.target != namespace && (imported || f.target != ""):
		l.fail(s, "%s has the target namespace %q, not %q", name, f.target, namespace)
	default:
		f.chameleon, f.target = f.target != namespace, namespace
		l.index(f)
	}
}

func (l *loader) build() {
	var roots []*Particle
	for _, sym := range l.order {
		s := l.globals[sym]
		switch sym.kind {
		case "element":
			if d := l.globalElement(s, sym.name); !d.abstract {
				roots = append(roots, elementParticle(d))
			}
		case "attribute":
			l.globalAttribute(s, sym.name)
		case "type":
			l.namedType(s, sym.name)
		case "group":
			l.namedGroup(s, sym.name)
		case "attributeGroup":
			l.attributeGroup(s, sym.name)
		}
	}
	for i := 0; i < len(l.later); i++ { // it grows meanwhile
		l.later[i]()
	}
	l.schema.Document = &Type{Content: group(choice, roots...)}
}

func (l *loader) qname(s source, text string) Name {
	name, declared := resolve(s.Node, text)
	if !declared {
		l.fail(s, "the prefix of %s is not declared", text)
	}
	if s.file.chameleon {
		name.URI = cmp.Or(name.URI, s.file.target)
	}
	return name
}

// global returns a named component, and builds it on first use. It returns
// standIn after an error.
func global[T any](l *loader, at source, sym symbol, built map[Name]*T, standIn *T, build func(source) *T) *T {
	if component, ok := built[sym.name]; ok {
		return component
	}
	s, defined := l.globals[sym]
	switch {
	case l.err != nil:
	case !defined && l.remote[sym.name.URI]:
		l.fail(at, "the %s %s is not in any local file; schemas are never fetched, so save that one and name it in schemaLocation", sym.kind, sym.name)
	case !defined:
		l.fail(at, "there is no %s %s", sym.kind, sym.name)
	case l.building[sym]:
		l.fail(at, "the %s %s is defined in terms of itself", sym.kind, sym.name.Local)
	default:
		l.building[sym] = true
		built[sym.name] = build(s)
		return built[sym.name]
	}
	return standIn
}
