package schema

import (
	"cmp"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/schema/xsd"
	"github.com/weirflow/weir/dsl/value"
)

func loadXSD(fsys fs.FS, name string) (*Schema, error) {
	loaded, err := xsd.Load(fsys, name)
	if err != nil {
		return nil, err
	}
	return &Schema{
		kind:     "xml",
		validate: func(doc value.Value) []Violation { return validateXML(loaded, doc) },
		shape:    sync.OnceValue(func() *Shape { return xmlShapes{}.of(&xsd.Declaration{Type: loaded.Document}, false) }),
	}, nil
}

func validateXML(s *xsd.Schema, doc value.Value) (violations []Violation) {
	root, err := rootOf(doc)
	if err != nil {
		return []Violation{{"/", value.AsError(err).Message}}
	}
	s.Validate(root, func(at *value.Node, message string) bool {
		violations = append(violations, Violation{cmp.Or(at.Path(), "/"), message})
		return len(violations) < MaxViolations
	})
	return violations
}

// rootOf returns the root element. What a mapping built or changed is written
// and read back, so that the writer alone decides what it means as XML.
func rootOf(doc value.Value) (*value.Node, error) {
	if n, ok := doc.(*value.Node); ok && !changed(n) {
		switch n.Kind {
		case value.Document:
			return n.First, nil
		case value.Element:
			return n, nil
		}
	}
	data, err := xml.Format{}.Append(nil, doc)
	if err != nil {
		return nil, err
	}
	if doc, err = (xml.Format{}).Parse(data); err != nil {
		return nil, err
	}
	return doc.(*value.Node).First, nil
}

func changed(n *value.Node) bool {
	for _, first := range [...]*value.Node{n.Attr, n.First} {
		for part := first; part != nil; part = part.Next {
			if changed(part) {
				return true
			}
		}
	}
	return n.Placed != nil
}

// xmlShapes holds the shapes made so far, which ends the recursion of a type
// that contains itself.
type xmlShapes map[xmlShapeKey]*Shape

type xmlShapeKey struct {
	of         *xsd.Type
	defaultsTo *string
	attribute  bool
}

func (made xmlShapes) of(d *xsd.Declaration, attribute bool) *Shape {
	t := d.Type
	key := xmlShapeKey{t, d.Default, attribute}
	if s, ok := made[key]; ok {
		return s
	}
	s := &Shape{xml: true, Open: t.Derived || t.Content.Open(), OpenAttributes: t.Derived || t.AnyAttribute != nil}
	made[key] = s
	for _, a := range t.Attributes {
		made.add(&s.Attributes, a, true).Required = a.Required && !t.Derived
	}
	for e := range t.Content.Elements() {
		c := made.add(&s.Children, e, false)
		c.Required, c.Repeats = t.Content.Requires(c.Name) && !t.Derived, t.Content.Precedes(c.Name, c.Name, false)
	}
	if t.Simple != nil || t.Mixed || t.Derived {
		s.Type |= String
	}
	if t.Simple == nil || s.OpenAttributes || len(s.Attributes) > 0 {
		s.Type |= Object
	}
	if !t.Derived {
		s.model = t.Content
		s.describeText(d, attribute)
	}
	return s
}

func (made xmlShapes) add(children *[]*Child, d *xsd.Declaration, attribute bool) *Child {
	shape := made.of(d, attribute)
	c := find(*children, d.Name.Local)
	if c == nil {
		c = &Child{Name: d.Name.Local, Namespace: d.Name.URI, Shape: shape}
		*children = append(*children, c)
	}
	if c.Shape != shape { // namesakes, which a path cannot tell apart
		c.Shape = Unknown
	}
	c.Nillable = c.Nillable || d.Nillable
	return c
}

func (s *Shape) describeText(d *xsd.Declaration, attribute bool) {
	switch {
	case d.Fixed:
		s.Enum = []string{*d.Default}
	case d.Type.Simple != nil:
		s.Enum = d.Type.Simple.Enum
	}
	s.checkText = func(text string) error {
		switch {
		case text == "" && d.Default != nil && !attribute:
			return nil
		case s.Type&String == 0 && strings.TrimSpace(text) != "":
			return fmt.Errorf("%s cannot stand here: this element holds no text", value.Quote(text))
		}
		return d.CheckText(text)
	}
}
