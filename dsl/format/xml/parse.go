package xml

import (
	"cmp"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/value"
)

// Nodes are allocated in slabs, of a size between these.
const (
	smallestSlab = 2
	largestSlab  = 8192
)

type parser struct {
	src    string
	pos    int
	origin input.Position // of src in its file
	depth  int
	scope  scope

	slab   []value.Node
	used   int // of slab
	nodes  int // so far
	expect int // how many nodes there will probably be

	attributes []attribute // of the tag being read
	decoded    []byte      // room for text that is not a view of src
}

// qname is a name as written.
type qname struct {
	text  string
	local int // where its local part starts
}

func (q qname) prefix() string { return q.text[:max(q.local-1, 0)] }

type attribute struct {
	node *value.Node
	name qname
	at   int
}

func (p *parser) node(parent *value.Node) *value.Node {
	if p.used == len(p.slab) {
		p.slab, p.used = make([]value.Node, min(max(p.expect-p.nodes, p.nodes/4, smallestSlab), largestSlab)), 0
	}
	n := &p.slab[p.used]
	p.used++
	p.nodes++
	n.Parent = parent
	return n
}

// document reads the element that starts here as the root of a document.
func (p *parser) document() (*value.Node, error) {
	document := p.node(nil)
	document.Kind, document.First = value.Document, p.node(document)
	return document, p.element(document.First)
}

// element = "<" name attributes ( "/>" | ">" content "</" name ">" )
func (p *parser) element(n *value.Node) error {
	mark := p.scope.mark()
	name, empty, err := p.startTag(n)
	if err != nil {
		return err
	}
	if !empty {
		p.depth++
		for text, link := &n.Text, &n.First; ; {
			if *text, err = p.text(name); err != nil {
				return err
			}
			if p.src[p.pos+1] == '/' {
				break
			}
			child := p.node(n)
			*link, link, text = child, &child.Next, &child.Tail
			if err := p.element(child); err != nil {
				return err
			}
		}
		p.depth--
		if err := p.endTag(name); err != nil {
			return err
		}
	}
	// Content is never hidden, even by a sender who also calls it nil.
	n.Nil = n.Nil && n.First == nil && skip(n.Text, 0, space) == len(n.Text)
	p.scope.restore(mark)
	return nil
}

// startTag reads a tag into n and binds its declarations. It returns the name
// as written, and whether the tag ends the element too.
func (p *parser) startTag(n *value.Node) (written string, empty bool, err error) {
	start := p.pos
	switch {
	case p.depth >= format.MaxDepth:
		return "", false, p.tooLarge("elements nest deeper than the limit of %d levels", format.MaxDepth)
	case p.nodes > format.MaxNodes:
		return "", false, p.tooManyNodes()
	}
	p.pos++
	name, ok := p.qname()
	if !ok {
		return "", false, p.expected("an element's name")
	}
	if !p.takeByte('>') {
		if empty, err = p.attributeList(n); err != nil {
			return "", false, err
		}
	}
	n.Local, n.Space = name.text[name.local:], p.scope.unprefixed
	if name.local > 0 {
		if n.Space = p.scope.lookup(name.prefix()); n.Space == nil {
			return "", false, p.undeclared(start+1, name)
		}
	}
	return name.text, empty, nil
}

func (p *parser) endTag(name string) error {
	src, start := p.src, p.pos
	from := start + len("</")
	if end := from + len(name); end < len(src) && src[from:end] == name {
		if end = skip(src, end, space); end < len(src) && src[end] == '>' {
			p.pos = end + 1
			return nil
		}
	}
	p.pos = from
	if found, _ := p.qname(); found.text != name {
		return p.failAt(start, "expected </%s>, but found </%s>", brief(name), brief(found.text))
	}
	p.spaces()
	return p.expected(">")
}

// qname = name [ ":" name ]
func (p *parser) qname() (name qname, ok bool) {
	src, start, local := p.src, p.pos, 0
	end := skipName(src, start)
	if end > start && end < len(src) && src[end] == ':' {
		local = end + 1 - start
		end = skipName(src, end+1)
	}
	p.pos = end
	return qname{src[start:end], local}, end-start > local
}

// attributeList reads the rest of a start tag.
func (p *parser) attributeList(n *value.Node) (empty bool, err error) {
	p.attributes = p.attributes[:0]
	for link := &n.Attr; ; {
		spaced := p.spaces()
		if empty = p.take("/>"); empty || p.takeByte('>') {
			return empty, p.resolveAttributes(n)
		}
		if !spaced {
			return false, p.expected("a space, > or />")
		}
		if len(p.attributes) == MaxAttributes {
			return false, p.tooLarge("an element has more attributes than the limit of %d", MaxAttributes)
		}
		a := p.node(n)
		*link, link = a, &a.Next
		if err := p.attribute(a); err != nil {
			return false, err
		}
	}
}

// attribute = qname "=" quoted
func (p *parser) attribute(a *value.Node) (err error) {
	start := p.pos
	name, ok := p.qname()
	if !ok {
		return p.expected("an attribute's name, > or />")
	}
	if !p.equals() {
		return p.expected("= after the attribute's name")
	}
	if a.Text, err = p.attributeValue(); err != nil {
		return err
	}
	a.Kind, a.Local = value.Attribute, name.text[name.local:]
	p.attributes = append(p.attributes, attribute{a, name, start})
	switch {
	case name.text == "xmlns":
		a.Local = ""
	case name.prefix() != "xmlns":
		return nil
	}
	a.Kind, a.Space = value.Declaration, &value.Namespace{Prefix: a.Local, URI: a.Text}
	if why := forbidden(a.Space); why != "" {
		return p.failAt(start, "%s", why)
	}
	switch p.scope.bind(a.Space); {
	case len(a.Text) > MaxNamespace:
		return p.tooLarge("a namespace is longer than the limit of %d bytes", MaxNamespace)
	case len(p.scope.prefixed) > MaxPrefixes:
		return p.tooLarge("more prefixes are in scope than the limit of %d", MaxPrefixes)
	}
	return nil
}

// resolveAttributes runs at the tag's end, since a prefix may be used before
// it is declared there.
func (p *parser) resolveAttributes(n *value.Node) error {
	for _, a := range p.attributes {
		if a.node.Kind != value.Attribute || a.name.local == 0 {
			continue
		}
		if a.node.Space = p.scope.lookup(a.name.prefix()); a.node.Space == nil {
			return p.undeclared(a.at, a.name)
		}
		n.Nil = n.Nil || a.node.MarksNil()
	}
	slices.SortFunc(p.attributes, compareAttributes)
	for i := 1; i < len(p.attributes); i++ {
		if a, b := p.attributes[i-1], p.attributes[i]; compareAttributes(a, b) == 0 {
			return p.failAt(max(a.at, b.at), "the attribute %s occurs twice", brief(b.name.text))
		}
	}
	return nil
}

func compareAttributes(a, b attribute) int {
	x, y := a.node, b.node
	if order := cmp.Or(strings.Compare(x.Local, y.Local), cmp.Compare(x.Kind, y.Kind)); order != 0 || x.Kind == value.Declaration {
		return order
	}
	return strings.Compare(x.URI(), y.URI())
}

func (p *parser) at(s string) bool {
	return p.pos+len(s) <= len(p.src) && p.src[p.pos:p.pos+len(s)] == s
}

func (p *parser) takeByte(c byte) bool {
	if p.pos >= len(p.src) || p.src[p.pos] != c {
		return false
	}
	p.pos++
	return true
}

func (p *parser) take(s string) bool {
	if !p.at(s) {
		return false
	}
	p.pos += len(s)
	return true
}

// spaces skips white space, and reports whether there was any.
func (p *parser) spaces() bool {
	start := p.pos
	p.pos = skip(p.src, start, space)
	return p.pos > start
}

func (p *parser) equals() bool {
	p.spaces()
	found := p.takeByte('=')
	p.spaces()
	return found
}

func (p *parser) failAt(pos int, cause string, args ...any) error {
	return p.origin.After(p.src[:pos]).Errorf(value.Unparsable, formatName, cause, args...)
}

func (p *parser) tooLarge(cause string, limit int) error {
	return p.origin.After(p.src[:p.pos]).Errorf(value.TooLarge, formatName, cause, limit)
}

func (p *parser) tooManyNodes() error {
	return p.tooLarge("there are more elements and attributes than the limit of %d", format.MaxNodes)
}

func (p *parser) expected(what string) error {
	return p.failAt(p.pos, "expected %s, but found %s", what, input.Describe(p.src[p.pos:]))
}

func (p *parser) undeclared(pos int, name qname) error {
	return p.failAt(pos, "the prefix %s of %s is not declared", brief(name.prefix()), brief(name.text))
}

// brief cuts a name to a length that an error can show.
func brief(name string) string {
	const longest = 80
	return value.Head(name, longest)
}
