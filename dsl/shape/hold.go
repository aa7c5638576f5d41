package shape

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/schema"
	"github.com/weirflow/weir/dsl/value"
)

// target is the place in a schema that an output fills.
type target part

type holding struct {
	shape Shape
	to    target
}

func (t target) title() string { return part(t).title() }

func (t target) isDocument() bool { return t.child == nil && t.schema.isXML() }

// isLeaf reports whether the place can have no parts.
func (t target) isLeaf() bool {
	return !t.of.Open && len(t.of.Children)+len(t.of.Attributes) == 0 && t.of.Type&schema.Array == 0
}

// member is the place that a key fills, if the schema declares it.
func (t target) member(key string) (target, bool) {
	child := t.of.Child(key)
	if t.schema.isXML() {
		if child = t.of.Child(schema.LocalName(key)); strings.HasPrefix(key, "@") {
			child = t.of.Attribute(schema.LocalName(key))
		}
	}
	if child == nil {
		return target{}, false
	}
	return target{schema: t.schema, of: child.Shape, child: child}, true
}

func (t target) errorf(at *hcl.Range, summary, detail string, args ...any) hcl.Diagnostics {
	return hcl.Diagnostics{diag.Errorf(*at, summary, "For %s of the schema %s: "+detail, append([]any{t.title(), t.schema.Address}, args...)...)}
}

// hold returns how a value departs from its place in a schema.
func (c *Checker) hold(s Shape, to target) hcl.Diagnostics {
	if s.form == nil || s.at == nil || to.of == schema.Unknown || !c.spend() {
		return nil
	}
	key := holding{s, to}
	found, done := c.held[key]
	if !done {
		c.held[key] = nil // for a part that contains itself
		found = c.compare(s.unfold(), to)
		c.held[key] = found
	}
	return slices.Clip(found)
}

func (c *Checker) compare(s Shape, to target) (found hcl.Diagnostics) {
	if has := typesOf(s); !to.schema.isXML() && has&to.of.Type == 0 {
		return to.errorf(s.at, "Wrong type", "this is %s, where %s is needed.%s", typeNames(has), typeNames(to.of.Type), conversionTo(has, to.of.Type))
	}
	switch f := s.form.(type) {
	case *either:
		for _, alternative := range f.alternatives {
			if alternative.at != nil {
				c.doubt(subject{*alternative.at, *s.at}, c.hold(alternative.within(s), to)...)
			}
		}
	case *list:
		if !to.schema.isXML() {
			to.of = to.of.Items
		}
		for _, item := range f.items {
			if !item.isNull() {
				found = append(found, c.hold(item, to)...)
			}
		}
	case *object:
		// Read back, an element of attributes and text is copied as its text alone.
		if !s.blurred || !to.schema.isXML() || slices.ContainsFunc(f.fields, isElement) {
			return c.holdObject(s, f, to)
		}
	case *amended:
		if f.part.schema.isXML() && f.part.child != nil && to.isDocument() {
			return c.hold(asRoot(s, f.part), to)
		}
		return c.holdFields(s, f.fields, to, false)
	case part:
		return c.holdCopy(s, f, to)
	case constant, scalar, *cells:
		return c.holdLeaf(s, to)
	}
	return found
}

func isElement(f field) bool { return f.name != value.TextKey && !strings.HasPrefix(f.name, "@") }

// holdLeaf holds text, a number or a bool to an element, an attribute or a property.
func (c *Checker) holdLeaf(s Shape, to target) hcl.Diagnostics {
	row, ok := s.form.(*cells)
	switch isRow := ok && row.name == ""; {
	case isRow && to.isLeaf():
		return to.errorf(s.at, "Wrong type", "this is a whole row, where text is needed. Name one of its columns: %s.", strings.Join(row.columns(), ", "))
	case isRow || s.isNull():
		return nil
	}
	if found := holdText(s, to); found != nil || !to.schema.isXML() {
		return found
	}
	return c.holdFields(s, nil, to, true) // the element may need attributes or children too
}

func holdText(s Shape, to target) hcl.Diagnostics {
	if v, known := s.known(); known {
		if text, err := value.AsText(v); err == nil {
			if err := to.of.CheckText(text); err != nil {
				return to.errorf(s.at, "Value that the schema forbids", "%s", diag.Sentence(err.Error()))
			}
		}
		return nil
	}
	if to.schema.isXML() && to.of.Type&schema.String == 0 {
		return to.errorf(s.at, "Wrong type", "this is text, where an object of its elements and attributes is needed.")
	}
	switch f := s.form.(type) {
	case *cells:
		return f.forbidden(to, s.at)
	case part:
		if len(f.of.Enum) > 0 && !slices.ContainsFunc(f.of.Enum, func(text string) bool { return to.of.CheckText(text) == nil }) {
			return to.errorf(s.at, "Value that the schema forbids", "no value of %s is allowed; %s", f.title(), diag.Sentence(to.of.CheckText(f.of.Enum[0]).Error()))
		}
	}
	return nil
}

func (c *Checker) holdObject(s Shape, o *object, to target) hcl.Diagnostics {
	found := c.holdFields(s, o.fields, to, o.others == nil)
	if to.isDocument() && len(o.fields) == 1 {
		found = append(found, holdNamespace(o.fields[0], to)...)
	}
	return found
}

// holdNamespace checks a root that is written with no prefix.
func holdNamespace(root field, document target) hcl.Diagnostics {
	content, built := root.shape.unfold().form.(*object)
	to, declared := document.member(root.name)
	if !built || !declared || content.others != nil || root.name != to.child.Name || to.of == schema.Unknown {
		return nil
	}
	var uri value.Value
	at, known := root.at, true
	if i := indexOf(content.fields, "@xmlns"); i >= 0 {
		uri, known = content.fields[i].shape.known()
		at = content.fields[i].at
	}
	switch written, _ := value.AsText(uri); {
	case !known || written == to.child.Namespace:
		return nil
	case to.child.Namespace == "":
		return to.errorf(at, "Wrong namespace", `it is in no namespace. Remove "@xmlns".`)
	}
	return to.errorf(at, "Wrong namespace", `it needs "@xmlns" = %q.`, to.child.Namespace)
}

// holdFields holds keys, and then their values. Unless they are complete, there
// are others too, so that order and absence say nothing.
func (c *Checker) holdFields(s Shape, fields []field, to target, complete bool) (found hcl.Diagnostics) {
	isXML := to.schema.isXML()
	if isXML {
		fields = slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return f.shape.isNull() })
	}
	written := make([]schema.Written, len(fields))
	for i, f := range fields {
		member, declared := to.member(f.name)
		written[i] = schema.Written{Name: f.name, Optional: !f.shape.present}
		if isXML {
			written[i].Repeats, written[i].Optional = occurs(f.shape, declared && member.child.Repeats)
		}
		switch {
		case declared && (isXML || complete || !f.shape.isNull()):
			found = append(found, c.hold(f.shape, member)...)
		case f.name == value.TextKey && isXML && to.of.Type&schema.String != 0 && f.shape.at != nil:
			found = append(found, holdText(f.shape, to)...)
		}
	}
	var meant []string // the names that unknown keys are misspellings of
	for _, problem := range to.of.CheckSequence(written) {
		at, hint := s.at, ""
		if problem.Index >= 0 {
			at = fields[problem.Index].at
		}
		switch problem.Kind {
		case schema.UnknownKey:
			hint = diag.Suggest(problem.Name, problem.Candidates)
			meant = append(meant, diag.Nearest(problem.Name, problem.Candidates))
		case schema.Repeated:
			if l, ok := fields[problem.Index].shape.unfold().form.(*list); ok && l.least > 1 {
				problem.Conditional = false
			}
		default:
			if !complete || slices.Contains(meant, problem.Name) || meant != nil && to.isDocument() {
				continue
			}
		}
		d := to.errorf(at, summaries[problem.Kind], "%s%s", diag.Sentence(problem.Message), hint)[0]
		if problem.Conditional {
			d.Severity = hcl.DiagWarning
		}
		found = append(found, d)
	}
	return found
}

var summaries = map[schema.ProblemKind]string{
	schema.UnknownKey: "Unknown key", schema.Missing: "Missing key", schema.Misordered: "Key out of order", schema.Repeated: "List where one is allowed",
}

// occurs says how often a value makes its element. What is unknown is taken to repeat as the schema lets it.
func occurs(s Shape, allowed bool) (repeats, optional bool) {
	optional = !s.present
	for _, alternative := range s.alternatives() {
		switch f := alternative.unfold().form.(type) {
		case *list:
			repeats, optional = repeats || !f.single || allowed, optional || f.least == 0
		case part:
			if !f.schema.isXML() && f.of.Type&schema.Array != 0 {
				repeats, optional = repeats || allowed || f.of.Type&^schema.Null == schema.Array, true
			}
		case nil, failed:
			repeats, optional = repeats || allowed, optional || allowed
		}
	}
	return repeats, optional
}

// asRoot is an element as the document that it is written as.
func asRoot(s Shape, element part) Shape {
	return Shape{form: &object{fields: []field{{element.child.Name, s.at, s}}}, at: s.at}
}

// holdCopy holds a part of one message to its place in another, by what every such part has.
func (c *Checker) holdCopy(s Shape, from part, to target) (found hcl.Diagnostics) {
	isXML := from.schema.isXML()
	switch {
	case from.of == to.of || from.of == schema.Unknown:
		return nil
	case isXML && from.child != nil && to.isDocument():
		return c.hold(asRoot(s, from), to)
	case !from.of.Open && len(from.of.Children) == 0 && from.of.Type&schema.Array == 0 && (!isXML || from.of.Type&schema.String != 0):
		return c.holdLeaf(s, to)
	case from.isStructure() && to.isLeaf():
		return to.errorf(s.at, "Wrong type", "%s has parts, where text is needed. Name one of them.%s", from.title(), from.hint("", ""))
	case isXML != to.schema.isXML() || isXML && (from.child == nil) != (to.child == nil) || from.of.Type&schema.Array != 0:
		return nil
	}
	for _, child := range from.of.Children {
		if !child.Required && !(to.isDocument() && len(from.of.Children) == 1) {
			continue
		}
		if member, declared := to.member(child.Name); declared {
			found = append(found, c.hold(Shape{form: part{schema: from.schema, of: child.Shape, child: child}, at: s.at}, member)...)
		} else if !to.of.Open {
			return to.errorf(s.at, "Unknown key", "this is %s of the schema %s, whose %q has no place here.", from.title(), from.schema.Address, child.Name)
		}
	}
	for _, child := range to.of.Children {
		if child.Required && !from.of.Open && from.of.Child(child.Name) == nil {
			return to.errorf(s.at, "Missing key", "this is %s of the schema %s, which has no %q.", from.title(), from.schema.Address, child.Name)
		}
	}
	return found
}

// typesOf is the types that a value can have as JSON.
func typesOf(s Shape) schema.Type {
	switch f := s.form.(type) {
	case *object:
		return schema.Object
	case *list:
		if !s.blurred {
			return schema.Array
		}
	case scalar:
		return f.of
	case *cells:
		if f.name != "" {
			return schema.String
		}
	case part:
		if f.schema.isXML() && len(f.of.Children) == 0 && !f.of.Open {
			return schema.String
		} else if !f.schema.isXML() && !s.blurred {
			return cmp.Or(f.of.Type&^schema.Null, schema.Null)
		}
	case constant:
		switch (*f.value).(type) {
		case nil:
			return schema.Null
		case value.Text, value.Time:
			return schema.String
		case value.Number:
			return schema.Number
		case value.Bool:
			return schema.Bool
		}
	}
	return schema.AnyType
}

func typeNames(types schema.Type) string {
	var names []string
	for bit, name := range []string{"null", "a bool", "a number", "text", "a list", "an object"} {
		if types&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, " or "), "nothing")
}

func conversionTo(has, needed schema.Type) string {
	switch {
	case has == schema.String && needed&schema.Number != 0:
		return " Use tonumber."
	case has == schema.String && needed&schema.Bool != 0:
		return " Use tobool."
	case has&(schema.Number|schema.Bool) != 0 && needed&schema.String != 0:
		return " Use tostring."
	}
	return ""
}
