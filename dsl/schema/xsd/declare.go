package xsd

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func (l *loader) globalElement(at source, name Name) *Declaration {
	return global(l, at, symbol{"element", name}, l.schema.elements, &Declaration{Type: l.anyType}, func(s source) *Declaration {
		return l.element(s, name)
	})
}

func (l *loader) element(s source, name Name) *Declaration {
	d := &Declaration{Name: name, Nillable: s.flag("nillable"), abstract: s.flag("abstract")}
	d.readDefault(s)
	var head *Declaration
	if heads := strings.Fields(s.get("substitutionGroup")); len(heads) > 0 {
		head = l.globalElement(s, l.qname(s, heads[0])) // so its type is set before this one's
	}
	l.later = append(l.later, func() {
		inherited := l.anyType
		if head != nil {
			inherited = head.Type
		}
		d.Type = cmp.Or(l.typeOf(s, "type"), inherited)
		if _, conditional := s.child("alternative"); conditional { // XSD 1.1: unchecked
			d.Type = l.anyType
		}
		l.checkDefault(s, d)
	})
	return d
}

func (d *Declaration) readDefault(s source) {
	if text, ok := s.lookup("fixed"); ok {
		d.Default, d.Fixed = &text, true
	} else if text, ok := s.lookup("default"); ok {
		d.Default = &text
	}
}

func (l *loader) checkDefault(s source, d *Declaration) {
	if d.Default != nil {
		if err := d.CheckText(*d.Default); err != nil {
			l.fail(s, "the default or fixed value of %s: %v", d.Name.Local, err)
		}
	}
}

// localName names a local element or attribute, by its form.
func (l *loader) localName(s source) Name {
	name := Name{Local: l.name(s)}
	if cmp.Or(s.get("form"), s.top().get(s.Local+"FormDefault")) == "qualified" {
		name.URI = s.file.target
	}
	return name
}

// particle builds an element, wildcard or group where a content model uses it.
func (l *loader) particle(s source) *Particle {
	p := noContent
	switch ref := s.get("ref"); {
	case s.Local == "element" && ref != "":
		p = l.elementReference(s, l.qname(s, ref))
	case s.Local == "element":
		p = elementParticle(l.element(s, l.localName(s)))
	case s.Local == "any":
		p = wildcardParticle(l.wildcard(s))
	case s.Local == "group":
		p = l.namedGroup(s, l.qname(s, ref))
	case compositors[s.Local] != leaf:
		var members []*Particle
		for child := range s.children() {
			if member := l.particle(child); member.most > 0 {
				members = append(members, member)
			}
		}
		p = group(compositors[s.Local], members...)
	default:
		l.unsupported(s)
	}
	least, most := l.occurs(s, "minOccurs"), l.occurs(s, "maxOccurs")
	switch {
	case least > most:
		l.fail(s, "minOccurs is more than maxOccurs")
	case most > 1 && s.Parent.Local == "all":
		l.fail(s, "a member of xs:all may occur at most once")
	case most == 0:
		p = noContent
	}
	return l.limited(s, p).occurring(least, most)
}

var compositors = map[string]compositor{"sequence": sequence, "choice": choice, "all": all}

func (l *loader) limited(s source, p *Particle) *Particle {
	if p.size > MaxParticles {
		l.fail(s, "a content model may have at most %d parts", MaxParticles)
		return noContent
	}
	return p
}

func (l *loader) occurs(s source, attribute string) int {
	text := cmp.Or(s.get(attribute), "1")
	if text == "unbounded" && attribute == "maxOccurs" {
		return unbounded
	}
	count, err := strconv.ParseUint(text, 10, 64)
	if err != nil && count == 0 { // and not merely too large
		l.fail(s, "%s is %q, which is not a count", attribute, text)
	}
	return int(min(count, unbounded))
}

// elementReference is the choice between a global element and its substitutes.
func (l *loader) elementReference(at source, head Name) *Particle {
	names := []Name{head}
	var members []*Particle
	for i := 0; i < len(names); i++ {
		d := l.globalElement(at, names[i])
		if l.err != nil {
			return noContent
		}
		if !d.abstract {
			members = append(members, elementParticle(d))
		}
		for _, name := range l.substitutes[names[i]] {
			if !blocksSubstitution(l.globals[symbol{"element", head}]) && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if len(members) == 1 {
		return members[0]
	}
	return group(choice, members...)
}

func blocksSubstitution(head source) bool {
	block, own := head.lookup("block")
	if !own {
		block = head.top().get("blockDefault")
	}
	return strings.Contains(block, "substitution") || strings.Contains(block, "#all")
}

func (l *loader) namedGroup(at source, name Name) *Particle {
	return global(l, at, symbol{"group", name}, l.groups, noContent, func(s source) *Particle {
		if model, ok := s.child("sequence", "choice", "all"); ok {
			return l.particle(model)
		}
		return noContent
	})
}

func (l *loader) wildcard(s source) *Wildcard {
	w := &Wildcard{process: cmp.Or(s.get("processContents"), "strict")}
	if !slices.Contains([]string{"strict", "lax", "skip"}, w.process) {
		l.fail(s, "processContents is %q, not strict, lax or skip", w.process)
	}
	target := s.file.target
	switch namespaces := cmp.Or(s.get("namespace"), "##any"); namespaces {
	case "##any":
		w.allows = func(string) bool { return true }
	case "##other":
		w.allows = func(uri string) bool { return uri != target && uri != "" }
	default:
		uris := strings.Fields(namespaces)
		for i, uri := range uris {
			if meant, special := map[string]string{"##targetNamespace": target, "##local": ""}[uri]; special {
				uris[i] = meant
			}
		}
		w.allows = func(uri string) bool { return slices.Contains(uris, uri) }
	}
	return w
}

func (l *loader) globalAttribute(at source, name Name) *Declaration {
	return global(l, at, symbol{"attribute", name}, l.schema.attributes, &Declaration{Type: l.anyType}, func(s source) *Declaration {
		return l.attribute(s, name)
	})
}

func (l *loader) attribute(s source, name Name) *Declaration {
	d := &Declaration{Name: name, Type: l.simpleOnly(s, cmp.Or(l.typeOf(s, "type"), l.builtin("anySimpleType")))}
	d.readDefault(s)
	l.checkDefault(s, d)
	return d
}

func (l *loader) attributeUse(s source) *Declaration {
	var d Declaration
	if ref := s.get("ref"); ref != "" {
		d = *l.globalAttribute(s, l.qname(s, ref))
		d.readDefault(s)
	} else {
		d = *l.attribute(s, l.localName(s))
	}
	d.Required, d.prohibited = s.get("use") == "required", s.get("use") == "prohibited"
	return &d
}

// attributeGroup returns a type that has only the group's attributes.
func (l *loader) attributeGroup(at source, name Name) *Type {
	return global(l, at, symbol{"attributeGroup", name}, l.attributeGroups, &Type{}, func(s source) *Type {
		t := &Type{}
		l.addAttributes(t, s)
		return t
	})
}

func (l *loader) addAttributes(t *Type, parent source) {
	for s := range parent.children() {
		switch s.Local {
		case "attribute":
			t.addAttributes(l.attributeUse(s))
		case "attributeGroup":
			shared := l.attributeGroup(s, l.qname(s, s.get("ref")))
			t.addAttributes(shared.Attributes...)
			t.AnyAttribute = t.AnyAttribute.combine(shared.AnyAttribute, both)
		case "anyAttribute":
			t.AnyAttribute = l.wildcard(s).combine(t.AnyAttribute, both)
		}
	}
}

// addAttributes adds those that t does not declare yet.
func (t *Type) addAttributes(attributes ...*Declaration) {
	for _, d := range attributes {
		if t.attribute(d.Name) == nil {
			t.Attributes = append(t.Attributes, d)
		}
	}
}

func (t *Type) attribute(name Name) *Declaration {
	for _, d := range t.Attributes {
		if d.Name == name {
			return d
		}
	}
	return nil
}
