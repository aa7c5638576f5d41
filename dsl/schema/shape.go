package schema

import (
	"slices"

	"github.com/weirflow/weir/dsl/schema/xsd"
)

// Type is a set of JSON types.
type Type uint8

// The JSON types. An integer is a Number.
const (
	Null Type = 1 << iota
	Bool
	Number
	String
	Array
	Object

	AnyType = Null | Bool | Number | String | Array | Object
)

// Shape is what a schema allows at one place of a message. It errs on the side
// of allowing. Shapes are shared and may contain themselves: never change one,
// and never walk one to its end.
type Shape struct {
	// Children are the child elements in schema order, or the properties by name.
	Children   []*Child
	Attributes []*Child
	// Open says that there may be other children, of which nothing is known.
	Open bool
	// OpenAttributes says the same of attributes.
	OpenAttributes bool

	// Type is the JSON types allowed. In XML it has String where text is
	// allowed, and Object where elements or attributes are.
	Type Type
	// Items is the shape of a JSON array's items. It is nil unless Type has Array.
	Items *Shape
	// Enum is every value allowed, as text, or nil. CheckText decides: other
	// spellings of these values may be right too.
	Enum []string

	xml       bool
	model     *xsd.Particle // nil where there is no order to check
	checkText func(string) error
}

// Child is an element, an attribute or a property, as its parent has it.
type Child struct {
	Name string // local, with no @
	// Namespace is "" for none, and the first where several have this Name.
	Namespace string
	Required  bool
	// Repeats says that an element may occur twice. A JSON array is one value,
	// whose Shape has Items.
	Repeats  bool
	Nillable bool
	Shape    *Shape // never nil
}

// Unknown is the shape that allows anything.
var Unknown = func() *Shape {
	s := &Shape{Open: true, OpenAttributes: true, Type: AnyType}
	s.Items = s
	return s
}()

// Child returns the child element or property of this local name, or nil.
func (s *Shape) Child(name string) *Child { return find(s.Children, name) }

// Attribute returns the attribute of this local name, or nil.
func (s *Shape) Attribute(name string) *Child { return find(s.Attributes, name) }

// CheckText says why a literal cannot be the value here, or returns nil. In
// JSON, the text may stand for a string, or for the number or bool that it spells.
func (s *Shape) CheckText(text string) error {
	if s.checkText == nil {
		return nil
	}
	return s.checkText(text)
}

func find(children []*Child, name string) *Child {
	if i := slices.IndexFunc(children, func(c *Child) bool { return c.Name == name }); i >= 0 {
		return children[i]
	}
	return nil
}
