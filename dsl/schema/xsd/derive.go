package xsd

import (
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/schema/simple"
)

func (l *loader) namedType(at source, name Name) *Type {
	return global(l, at, symbol{"type", name}, l.schema.types, l.anyType, l.definedType)
}

// typeOf returns the type that s names in an attribute or defines in place, or nil.
func (l *loader) typeOf(s source, attribute string) *Type {
	if qname := s.get(attribute); qname != "" {
		return l.namedType(s, l.qname(s, qname))
	}
	if definition, ok := s.child("simpleType", "complexType"); ok {
		return l.definedType(definition)
	}
	return nil
}

func (l *loader) definedType(s source) *Type {
	if s.Local == "simpleType" {
		return l.simpleType(s)
	}
	return l.complexType(s)
}

func (l *loader) simpleOnly(at source, t *Type) *Type {
	if t == nil || t.complex {
		l.fail(at, "this xs:%s needs a simple type", at.Local)
		return l.builtin("anySimpleType")
	}
	return t
}

func (l *loader) simpleType(definition source) *Type {
	t := &Type{Content: noContent, base: l.builtin("anySimpleType")}
	t.Simple = t.base.Simple
	s, ok := definition.child("restriction", "list", "union")
	switch {
	case !ok:
		l.fail(definition, "an xs:simpleType needs a restriction, a list or a union")
	case s.Local == "restriction":
		t.base = l.simpleOnly(s, l.typeOf(s, "base"))
		t.Simple = l.restrict(s, t.base.Simple)
	case s.Local == "list":
		t.Simple = simple.List(l.simpleOnly(s, l.typeOf(s, "itemType")).Simple)
	default:
		l.unite(t, s)
	}
	return t
}

func (l *loader) unite(t *Type, s source) {
	for qname := range strings.FieldsSeq(s.get("memberTypes")) {
		t.members = append(t.members, l.namedType(s, l.qname(s, qname)))
	}
	for definition := range s.children() {
		t.members = append(t.members, l.simpleType(definition))
	}
	var members []*simple.Type
	for _, member := range t.members {
		members = append(members, l.simpleOnly(s, member).Simple)
	}
	union, err := simple.Union(members)
	if err != nil {
		l.fail(s, "%v", err)
		return
	}
	t.Simple = union
}

func (l *loader) restrict(s source, base *simple.Type) *simple.Type {
	var facets []simple.Facet
	for child := range s.children() {
		if child.Local != "simpleType" && !besideContent(child) {
			text, _ := child.lookup("value")
			facets = append(facets, simple.Facet{Name: child.Local, Value: text})
		}
	}
	restricted, err := base.Restrict(facets...)
	if err != nil {
		l.fail(s, "%v", err)
		return base
	}
	return restricted
}

// besideContent reports whether a part of a complex type leaves its content alone.
func besideContent(s source) bool {
	return slices.Contains([]string{"attribute", "attributeGroup", "anyAttribute", "assert"}, s.Local)
}

func (l *loader) complexType(s source) *Type {
	t := &Type{Content: noContent, Mixed: s.flag("mixed"), base: l.anyType, abstract: s.flag("abstract"), complex: true}
	content, derived := s.child("simpleContent", "complexContent")
	if !derived {
		t.Content = l.contentModel(s)
		l.addAttributes(t, s)
	} else if derivation, ok := content.child("extension", "restriction"); ok {
		if _, says := content.lookup("mixed"); says {
			t.Mixed = content.flag("mixed")
		}
		l.derive(t, derivation)
	} else {
		l.fail(content, "an xs:%s needs an extension or a restriction", content.Local)
	}
	t.Attributes = slices.DeleteFunc(t.Attributes, func(d *Declaration) bool { return d.prohibited })
	return t
}

func (l *loader) contentModel(parent source) *Particle {
	model := noContent
	for s := range parent.children() {
		switch {
		case besideContent(s):
		case model == noContent && (s.Local == "group" || compositors[s.Local] != leaf):
			model = l.particle(s)
		default:
			l.unsupported(s)
		}
	}
	return model
}

func (l *loader) derive(t *Type, s source) {
	base := l.namedType(s, l.qname(s, s.get("base")))
	t.base = base
	if _, named := attribute(s.Parent.Parent, Name{Local: "name"}); named { // only a named type can be an xsi:type
		for ancestor := base; ancestor != nil && ancestor.complex; ancestor = ancestor.base {
			ancestor.Derived = true
		}
	}
	l.addAttributes(t, s)
	t.addAttributes(base.Attributes...)
	extension := s.Local == "extension"
	if extension {
		t.AnyAttribute = t.AnyAttribute.combine(base.AnyAttribute, either)
	}
	switch {
	case s.Parent.Local == "simpleContent":
		t.Simple = l.simpleContent(s, base)
	case extension:
		t.Simple, t.Mixed = base.Simple, t.Mixed || base.Mixed
		t.Content = l.limited(s, extend(base.Content, l.contentModel(s)))
	default:
		t.Content = l.contentModel(s)
	}
}

func (l *loader) simpleContent(s source, base *Type) *simple.Type {
	text := base.Simple
	if definition, ok := s.child("simpleType"); ok {
		text = l.simpleType(definition).Simple
	}
	if text == nil {
		l.fail(s, "the base of simple content must hold only text")
		return nil
	}
	return l.restrict(s, text)
}

func extend(base, more *Particle) *Particle {
	switch {
	case base.empty():
		return more
	case more.empty():
		return base
	case base.kind == all && more.kind == all:
		return group(all, slices.Concat(base.children, more.children)...).occurring(more.least, 1)
	}
	return group(sequence, base, more)
}
