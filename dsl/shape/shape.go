// Package shape finds mistakes without a message. It runs expressions and steps
// over shapes in place of values: what a schema says of a message, or what a
// constructor builds. Where a shape is unknown, it is silent.
package shape

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/schema"
	"github.com/weirflow/weir/dsl/value"
)

// maxAlternatives is the most shapes that one value is followed in. With more, it is unknown.
const maxAlternatives = 32

// Shape is what is known of a value before any message arrives. The zero Shape
// is unknown. Shapes are never changed, and equal ones are checked only once.
type Shape struct {
	form form
	at   *hcl.Range // where the value is written or selected
	// present says that the value is never null.
	present bool
	// blurred says that the value may have been written and read back, or picked
	// from others by a test, so its names still hold but its literals do not.
	blurred bool
	// loose says that it is no mistake to ask a built value for a field that it lacks.
	loose bool
}

// Unknown is the shape of a value that may be anything.
var Unknown Shape

// form is one of the types below, or nil where nothing is known.
type form interface{ isForm() }

// constant is a value known at load.
type constant struct{ value *value.Value }

// scalar is computed text, a number or a bool.
type scalar struct{ of schema.Type }

// unparsed is the body of a flow that reads its message as text.
type unparsed struct{}

// failed is what a path into another root gives, for try and can to catch.
type failed struct{}

// part is a place in a message that a schema describes.
type part struct {
	schema Schema
	of     *schema.Shape
	child  *schema.Child // nil for the whole message
	many   bool          // it may be several elements
}

// object is what a constructor builds.
type object struct {
	fields []field
	// others is the shape of the fields whose names are computed, or nil if there are none.
	others *Shape
}

type field struct {
	name  string
	at    *hcl.Range
	shape Shape
}

// amended is a part in which set has changed or added fields.
type amended struct {
	part   part
	fields []field
}

// list is a list, each of whose items has one of some shapes.
type list struct {
	items  []Shape
	least  int  // how many items are sure to be there, and not null
	single bool // it never has two
}

// either is a value that has one of some shapes, as after a conditional.
type either struct {
	alternatives []Shape
	count        int // with those of nested eithers
}

func (constant) isForm() {}
func (scalar) isForm()   {}
func (unparsed) isForm() {}
func (failed) isForm()   {}
func (part) isForm()     {}
func (*object) isForm()  {}
func (*amended) isForm() {}
func (*list) isForm()    {}
func (*either) isForm()  {}
func (*cells) isForm()   {}

// Schema is a schema, with the address by which diagnostics name it.
type Schema struct {
	*schema.Schema
	Address string
}

func (s Schema) isXML() bool { return s.Kind() == "xml" }

// Of is the shape of a message that obeys a schema.
func Of(s Schema) Shape { return Shape{form: part{schema: s, of: s.Shape()}, present: s.isXML()} }

// Text is the shape of a message that is not parsed.
var Text = Shape{form: unparsed{}, present: true}

// Fields is the shape of an object with just these fields, of which nothing is known.
func Fields(at *hcl.Range, names []string) Shape {
	built := &object{}
	for _, name := range names {
		built.fields = append(built.fields, field{name: name, at: at})
	}
	return Shape{form: built, at: at, present: true}
}

// Loose returns the shape of a value to which someone may add fields.
func (s Shape) Loose() Shape {
	s.loose = true
	return s
}

// Narrowed returns the shape of a value that has proved to obey a schema.
func (s Shape) Narrowed(to Schema) Shape {
	if s.form == (unparsed{}) {
		return s
	}
	return Of(to)
}

func constantAt(v *value.Value, at *hcl.Range) Shape {
	return Shape{form: constant{v}, at: at, present: *v != nil}
}

func literal(v value.Value, at *hcl.Range) Shape { return constantAt(&v, at) }

// known returns the value, if the shape allows only one.
func (s Shape) known() (value.Value, bool) {
	if c, ok := s.form.(constant); ok && !s.blurred {
		return *c.value, true
	}
	return nil, false
}

func (s Shape) isNull() bool {
	v, known := s.known()
	return known && v == nil
}

func (s Shape) isEmpty() bool {
	v, known := s.known()
	return known && value.IsEmpty(v)
}

// is reports whether a condition is sure to have this truth.
func (s Shape) is(truth bool) bool {
	v, _ := s.known()
	holds, err := value.AsBool(v)
	return err == nil && holds == truth
}

func (s Shape) optional() Shape {
	s.present = false
	return s
}

func (s Shape) blur() Shape {
	s.blurred = true
	switch f := s.form.(type) {
	case scalar:
		s.form = nil
	case constant:
		switch (*f.value).(type) {
		case *value.Object, value.List:
		default:
			s.form = nil
		}
	}
	return s
}

// within gives s the caveats of the value that it is taken from.
func (s Shape) within(outer Shape) Shape {
	if s.loose = s.loose || outer.loose; outer.blurred {
		return s.blur()
	}
	return s
}

// unfold reads a constant object or list as if it were built there.
func (s Shape) unfold() Shape {
	c, ok := s.form.(constant)
	if !ok {
		return s
	}
	switch v := (*c.value).(type) {
	case *value.Object:
		built := &object{}
		for i, name := range v.Names() {
			built.fields = append(built.fields, field{name, s.at, constantAt(&v.Values[i], s.at)})
		}
		s.form = built
	case value.List:
		items := make([]Shape, len(v))
		for i := range v {
			items[i] = constantAt(&v[i], s.at)
		}
		s.form = tuple(items)
	}
	return s
}

func tuple(items []Shape) *list {
	l := &list{items: items, single: len(items) < 2}
	for _, item := range items {
		if item.present {
			l.least++
		}
	}
	return l
}

// join is the shape of a value that has one of these. at is where the choice is made.
func join(at *hcl.Range, shapes ...Shape) Shape {
	if len(shapes) == 0 {
		return Unknown
	}
	joined, present := &either{}, true
	for _, s := range shapes {
		if present = present && s.present; s.isNull() || slices.Contains(joined.alternatives, s) {
			continue
		}
		joined.alternatives = append(joined.alternatives, s)
		if inner, ok := s.form.(*either); ok {
			joined.count += inner.count - 1
		}
		if joined.count++; joined.count > maxAlternatives {
			return Unknown
		}
	}
	if !slices.ContainsFunc(shapes, func(s Shape) bool { return s != shapes[0] }) || joined.count == 0 {
		return shapes[0]
	}
	return Shape{form: joined, at: at, present: present}
}

// each applies change to every alternative of s.
func (s Shape) each(change func(Shape) Shape) Shape {
	choice, ok := s.form.(*either)
	if !ok {
		return change(s)
	}
	changed := make([]Shape, 0, len(choice.alternatives)+1)
	for _, alternative := range choice.alternatives {
		changed = append(changed, alternative.within(s).each(change))
	}
	if !s.present {
		changed = append(changed, literal(nil, s.at))
	}
	return join(s.at, changed...)
}

// alternatives lists the shapes that s may have.
func (s Shape) alternatives() []Shape {
	choice, ok := s.form.(*either)
	if !ok {
		return []Shape{s}
	}
	var all []Shape
	for _, alternative := range choice.alternatives {
		all = append(all, alternative.within(s).alternatives()...)
	}
	return all
}
