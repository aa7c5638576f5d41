// Package xsd reads XML Schema 1.0 into components, and checks documents
// against them. Components are immutable once loaded.
package xsd

import (
	"fmt"

	"github.com/weirflow/weir/dsl/schema/simple"
	"github.com/weirflow/weir/dsl/value"
)

const (
	schemaURI   = "http://www.w3.org/2001/XMLSchema"
	instanceURI = "http://www.w3.org/2001/XMLSchema-instance"
	xmlURI      = "http://www.w3.org/XML/1998/namespace"
)

// Name is a name in a namespace.
type Name struct{ URI, Local string }

// String spells the name as a path does: {urn:x}b.
func (n Name) String() string {
	if n.URI == "" {
		return n.Local
	}
	return "{" + n.URI + "}" + n.Local
}

func nameOf(n *value.Node) Name { return Name{n.URI(), n.Local} }

// Schema is one file with all that it includes and imports.
type Schema struct {
	// Document is the type whose one child is any global element.
	Document *Type

	elements   map[Name]*Declaration
	attributes map[Name]*Declaration
	types      map[Name]*Type
	anything   *Declaration // stands in for an element that a lax wildcard does not know
}

// Declaration declares an element or an attribute.
type Declaration struct {
	Name     Name
	Type     *Type
	Required bool // of an attribute
	Nillable bool
	// Default is what an empty element stands for, or nil.
	Default *string
	// Fixed says that no value but Default is allowed.
	Fixed bool

	abstract   bool
	prohibited bool
}

// CheckText says why text cannot be the declared value, or returns nil.
func (d *Declaration) CheckText(text string) error { return d.checkText(d.Type, text) }

func (d *Declaration) checkText(t *Type, text string) error {
	if t.Simple != nil {
		if err := t.Simple.Check(text); err != nil {
			return err
		}
	}
	if d.Fixed && text != *d.Default && (t.Simple == nil || !t.Simple.Equal(text, *d.Default)) {
		return fmt.Errorf("%s is not the fixed value %s", value.Quote(text), value.Quote(*d.Default))
	}
	return nil
}

// Type is a simple or a complex type.
type Type struct {
	Simple       *simple.Type // the type of its text; nil where it has element content
	Content      *Particle    // never nil
	Mixed        bool
	Attributes   []*Declaration
	AnyAttribute *Wildcard // may be nil
	// Derived says that xsi:type can put another complex type in its place.
	Derived bool

	base     *Type
	members  []*Type // of a union
	abstract bool
	complex  bool
}

func (t *Type) derivesFrom(ancestor *Type) bool {
	for _, member := range ancestor.members {
		if t.derivesFrom(member) {
			return true
		}
	}
	for ; t != nil; t = t.base {
		if t == ancestor {
			return true
		}
	}
	return false
}

// Wildcard is an xs:any or an xs:anyAttribute.
type Wildcard struct {
	allows  func(uri string) bool
	process string // strict, lax or skip
}

// combine joins the namespaces of two wildcards, either of which may be nil.
func (w *Wildcard) combine(other *Wildcard, join func(a, b bool) bool) *Wildcard {
	switch {
	case w == nil:
		return other
	case other == nil || other == w:
		return w
	}
	return &Wildcard{process: w.process, allows: func(uri string) bool { return join(w.allows(uri), other.allows(uri)) }}
}

func either(a, b bool) bool { return a || b }
func both(a, b bool) bool   { return a && b }
