package xsd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// shownNames is how many expected elements a message lists.
const shownNames = 8

// Validate checks the tree under root. It calls report for each fault, in
// document order, until report returns false.
func (s *Schema) Validate(root *value.Node, report func(at *value.Node, message string) bool) {
	v := validator{schema: s, report: report}
	if d := s.elements[nameOf(root)]; d != nil {
		v.element(root, d)
		return
	}
	var m Matcher
	m.Reset(s.Document.Content)
	v.unexpected(root, s.Document, &m)
}

type validator struct {
	schema  *Schema
	report  func(*value.Node, string) bool
	stopped bool
	idle    []*Matcher
}

func (v *validator) fault(at *value.Node, format string, args ...any) {
	v.stopped = v.stopped || !v.report(at, fmt.Sprintf(format, args...))
}

func (v *validator) element(n *value.Node, d *Declaration) {
	t := v.actualType(n, d.Type)
	switch {
	case t == nil:
		return
	case d.abstract:
		v.fault(n, "the element is abstract; one of its substitutes must stand here")
		return
	case t.abstract:
		v.fault(n, "the element's type is abstract; xsi:type must name one derived from it")
		return
	}
	v.attributes(n, t)
	if v.nilled(n, d) {
		return
	}
	if n.First == nil && (n.Text != "" || d.Default == nil) {
		if err := d.checkText(t, n.Text); err != nil {
			v.fault(n, "%v", err)
		}
	}
	if t.Simple != nil {
		if n.First != nil {
			v.fault(n.First, "<%s> holds only text, not elements", n.Local)
		}
		return
	}
	if text := strayText(n, t); text != "" && !t.Mixed {
		v.fault(n, "text is not allowed here, but there is %s", value.Quote(text))
	}
	v.children(n, t)
}

// strayText ignores white space, except in a type that has no content at all.
func strayText(n *value.Node, t *Type) string {
	if t.Content.empty() && n.First == nil {
		return n.Text
	}
	text := strings.Trim(n.Text, " \t\r\n")
	for child := n.First; child != nil && text == ""; child = child.Next {
		text = strings.Trim(child.Tail, " \t\r\n")
	}
	return text
}

// actualType applies xsi:type. It returns nil after a fault.
func (v *validator) actualType(n *value.Node, declared *Type) *Type {
	qname, given := attribute(n, Name{instanceURI, "type"})
	if !given {
		return declared
	}
	name, bound := resolve(n, strings.TrimSpace(qname))
	switch t := v.schema.types[name]; {
	case t == nil || !bound:
		v.fault(n, "xsi:type is %s, which the schema does not define", value.Quote(qname))
	case !t.derivesFrom(declared):
		v.fault(n, "xsi:type is %s, which is not derived from the element's type", value.Quote(qname))
	default:
		return t
	}
	return nil
}

// nilled checks xsi:nil, and reports whether it is true.
func (v *validator) nilled(n *value.Node, d *Declaration) bool {
	text, given := attribute(n, Name{instanceURI, "nil"})
	text = strings.TrimSpace(text)
	nilled := n.Nil || isTrue(text)
	switch {
	case !given && !nilled:
	case !d.Nillable:
		v.fault(n, "xsi:nil is not allowed: the element is not nillable")
	case !nilled && text != "false" && text != "0":
		v.fault(n, "xsi:nil is %s, not true or false", value.Quote(text))
	case nilled && (n.First != nil || n.Text != ""):
		v.fault(n, "the element is nil, so it must be empty")
	case nilled && d.Fixed:
		v.fault(n, "the element has a fixed value, so it cannot be nil")
	}
	return nilled
}

func (v *validator) attributes(n *value.Node, t *Type) {
	for a := n.Attr; a != nil && !v.stopped; a = a.Next {
		if a.Kind == value.Attribute && !isInstanceAttribute(a) {
			v.attribute(a, t)
		}
	}
	for _, d := range t.Attributes {
		if d.Required {
			if _, present := attribute(n, d.Name); !present {
				v.fault(n, "the attribute %s is missing", d.Name)
			}
		}
	}
}

func isInstanceAttribute(a *value.Node) bool {
	switch a.Local {
	case "type", "nil", "schemaLocation", "noNamespaceSchemaLocation":
		return a.URI() == instanceURI
	}
	return false
}

func (v *validator) attribute(a *value.Node, t *Type) {
	d := t.attribute(nameOf(a))
	switch {
	case d != nil:
	case t.AnyAttribute == nil || !t.AnyAttribute.allows(a.URI()):
		v.fault(a, "the attribute %s is not allowed", nameOf(a))
	case t.AnyAttribute.process != "skip":
		if d = v.schema.attributes[nameOf(a)]; d == nil && t.AnyAttribute.process == "strict" {
			v.fault(a, "the schema does not declare the attribute %s", nameOf(a))
		}
	}
	if d != nil {
		if err := d.CheckText(a.Text); err != nil {
			v.fault(a, "%v", err)
		}
	}
}

// children reports only the first child that is out of place, since the rest
// would be its echoes. It still checks what each of the others holds.
func (v *validator) children(n *value.Node, t *Type) {
	m := v.matcher(t.Content)
	defer func() { v.idle = append(v.idle, m) }()
	inOrder := true
	for child := n.First; child != nil && !v.stopped; child = child.Next {
		name := nameOf(child)
		admits := func(l *Particle) bool { return l.admits(name) }
		matched := m.take(admits)
		if m.Overwhelmed {
			v.fault(n, "the schema allows over %d readings of these children, too many to check", maxStates)
			return
		}
		if matched == nil {
			if matched = t.Content.find(admits); inOrder || matched == nil {
				v.unexpected(child, t, m)
			}
			inOrder = false
		}
		switch {
		case matched == nil:
		case matched.element != nil:
			v.element(child, matched.element)
		case matched.wildcard.process != "skip":
			v.undeclared(child, matched.wildcard)
		}
	}
	if inOrder && !m.Complete() {
		v.fault(n, "an element is missing at the end; expected %s", Alternatives(m.Expected()))
	}
}

func (v *validator) matcher(model *Particle) (m *Matcher) {
	if last := len(v.idle) - 1; last >= 0 {
		m, v.idle = v.idle[last], v.idle[:last]
	} else {
		m = &Matcher{}
	}
	m.Reset(model)
	return m
}

// undeclared checks an element that a wildcard matched.
func (v *validator) undeclared(n *value.Node, w *Wildcard) {
	d := v.schema.elements[nameOf(n)]
	if _, typed := attribute(n, Name{instanceURI, "type"}); d == nil && !typed && w.process == "strict" {
		v.fault(n, "the schema does not declare the element %s", nameOf(n))
		return
	}
	v.element(n, cmp.Or(d, v.schema.anything))
}

func (v *validator) unexpected(n *value.Node, parent *Type, m *Matcher) {
	declared := parent.Content.find(func(l *Particle) bool { return l.admits(nameOf(n)) })
	namesake := parent.Content.find(func(l *Particle) bool { return l.element != nil && l.admitsLocal(n.Local) })
	switch {
	case declared != nil:
		v.fault(n, "the element cannot come here; expected %s", Alternatives(m.Expected()))
	case namesake != nil:
		v.fault(n, "the element is in the namespace %s, not %q", value.Quote(n.URI()), namesake.element.Name.URI)
	default:
		v.fault(n, "the element is unknown; expected %s", Alternatives(m.Expected()))
	}
}

// Alternatives words what Matcher.Expected returned.
func Alternatives(names []string) string {
	var words []string
	for _, name := range names[:min(len(names), shownNames)] {
		words = append(words, strings.Replace("<"+name+">", "<*>", "an element that xs:any allows", 1))
	}
	if more := len(names) - len(words); more > 0 {
		words = append(words, fmt.Sprintf("%d more", more))
	}
	switch last := len(words) - 1; last {
	case -1:
		return "no more elements"
	case 0:
		return words[0]
	default:
		return strings.Join(words[:last], ", ") + " or " + words[last]
	}
}
