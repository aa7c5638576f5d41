package shape

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/schema"
	"github.com/weirflow/weir/dsl/value"
)

// miss is a step of a path that can find nothing.
type miss struct {
	*hcl.Diagnostic
	wrongRoot bool
	built     bool // the value is the site's own, and has no schema
}

func (s scope) path(n *eval.Path) Shape {
	s.slipsOfPath(n)
	found := s.of(n.Base)
	name, named := n.Base.(*eval.Name)
	for i := range n.Steps {
		s.atBody = i == 0 && named && name.Name == "body"
		found = s.take(found, &n.Steps[i], &n.Ranges[i])
	}
	return found
}

func (s scope) index(n *eval.Index) Shape {
	base, key := s.of(n.Base), s.text(s.of(n.Key))
	return base.each(func(collection Shape) Shape {
		switch f := collection.form.(type) {
		case *object:
			if len(f.fields) == 0 && f.others != nil && !collection.blurred {
				return f.others.optional()
			}
		case *list:
			if !collection.blurred {
				return itemOf(collection).blur().optional()
			}
		case part:
			if key.form == (scalar{schema.Number}) || f.many {
				return itemOf(collection).optional()
			}
		}
		return Unknown
	})
}

// take takes one step of a path. It is a mistake if no alternative can have it.
func (s scope) take(from Shape, step *value.Selector, at *hcl.Range) Shape {
	var first *miss
	possible := false
	found := from.each(func(alternative Shape) Shape {
		if step.Positional {
			possible = true
			return itemOf(alternative).blur().optional()
		}
		inner, missed := into(s.one(alternative), step, at)
		first, possible = cmp.Or(first, missed), possible || missed == nil
		return inner
	})
	switch about := (subject{at: *at}); {
	case possible:
		s.doubt(about)
		return found
	case first.wrongRoot && s.guard == catching:
		return Shape{form: failed{}}
	case first.built && s.guard >= probing:
		return literal(nil, at)
	case first.built:
		if s.atBody {
			first.Detail += " A step has replaced the body; the message as it arrived is source."
		}
		s.doubt(about, first.Diagnostic)
		return Unknown
	case s.guard > sure:
		s.doubt(about, first.Diagnostic)
	default:
		s.diags.Add(first.Diagnostic)
	}
	return Shape{form: failed{}}
}

// into selects a name in a shape that is not an either. After a miss, the shape is null.
func into(s Shape, step *value.Selector, at *hcl.Range) (Shape, *miss) {
	found, missed := Unknown, (*miss)(nil)
	switch f := s.unfold().form.(type) {
	case failed:
		return s, nil
	case constant:
		if s.isNull() {
			return s, nil
		}
	case unparsed:
		missed = &miss{Diagnostic: diag.Errorf(*at, "Path into text",
			`The flow reads its message as text, which has no %q. Give its trigger a format, such as format = "xml" or format = "json".`, step.Key)}
	case part:
		found, missed = f.into(step, at, s.blurred)
	case *amended:
		if i := findField(f.fields, step); i >= 0 {
			found = f.fields[i].shape
		} else {
			found, missed = f.part.into(step, at, s.blurred)
		}
	case *object:
		found, missed = f.into(s, step, at)
	case *list: // read back from XML, a list of one is its item
		return itemOf(s).each(func(item Shape) Shape {
			found, _ := into(item, step, at)
			return found.blur().optional()
		}), nil
	case *cells:
		found = f.column(step.Key, at)
	}
	if missed != nil {
		return literal(nil, at), missed
	}
	found.present = found.present && s.present
	return found.within(s), nil
}

func (p part) into(step *value.Selector, at *hcl.Range, blurred bool) (Shape, *miss) {
	isXML := p.schema.isXML()
	name, members, open, mark := step.Key, p.of.Children, p.of.Open, ""
	switch {
	case !isXML && p.of.Type&^schema.Null == schema.Array:
		if blurred {
			return Unknown, nil
		}
		return Unknown, &miss{Diagnostic: diag.Errorf(*at, "Path into a list",
			"In the schema %s, %s is a list, which has no %q. Use [*], for, or a position.", p.schema.Address, p.title(), name)}
	case !isXML:
	case name == value.TextKey:
		return Shape{form: scalar{schema.String}, at: at}, nil
	case step.Attribute:
		name, members, mark = step.Local, p.of.Attributes, "@"
		open = p.of.OpenAttributes || slices.Contains(schema.InstanceAttributes, name)
	default:
		name = step.Local
	}
	isRoot := isXML && p.child == nil && !step.Attribute
	if i := slices.IndexFunc(members, func(c *schema.Child) bool { return c.Name == name }); i >= 0 {
		child := members[i]
		// An exact namespace may tell namesakes apart.
		inner := part{schema: p.schema, of: child.Shape, child: child, many: child.Repeats && !step.Exact}
		return Shape{form: inner, at: at, present: isRoot || child.Required && !child.Nillable}, nil
	}
	switch {
	case open:
		return Unknown, nil
	case isRoot:
		return Unknown, &miss{wrongRoot: true, Diagnostic: diag.Errorf(*at, "Unknown root",
			"The schema %s has no root %q.%s", p.schema.Address, name, p.hint(name, ""))}
	}
	return Unknown, &miss{Diagnostic: diag.Errorf(*at, "Unknown path",
		"In the schema %s, %s has no %q.%s", p.schema.Address, p.title(), step.Key, p.hint(name, mark))}
}

func (p part) title() string {
	switch {
	case p.child == nil:
		return "the message"
	case p.schema.isXML():
		return "<" + p.child.Name + ">"
	}
	return fmt.Sprintf("%q", p.child.Name)
}

// hint finds what a name may have meant: an attribute for an element or the
// reverse, a name one level down, or a similar one.
func (p part) hint(name, mark string) string {
	var names []string
	for _, child := range p.of.Children {
		names = append(names, child.Name)
	}
	for _, attribute := range p.of.Attributes {
		names = append(names, "@"+attribute.Name)
	}
	if mark == "" && diag.Nearest(name, names) == "" {
		for _, child := range p.of.Children {
			if child.Shape.Child(name) != nil {
				return fmt.Sprintf(" Did you mean %s.%s?", child.Name, name)
			}
		}
	}
	return diag.Suggest(mark+name, names)
}

func (o *object) into(s Shape, step *value.Selector, at *hcl.Range) (Shape, *miss) {
	i := findField(o.fields, step)
	switch {
	case i >= 0:
		return o.fields[i].shape, nil
	case o.others != nil:
		return o.others.optional(), nil
	case s.loose || step.Key == value.TextKey:
		return Unknown, nil
	}
	names := make([]string, len(o.fields))
	for i, f := range o.fields {
		names[i] = f.name
	}
	// Only a warning: a step that adds the field may be enabled in another environment.
	return Unknown, &miss{built: true, Diagnostic: diag.Warningf(*at, "Field that is never there",
		"The value that is built at %s has no %q, so this finds nothing.%s", diag.At(*s.at), step.Key, diag.Suggest(step.Key, names))}
}

// findField finds a field by its key, or by the local name that it has once it is XML.
func findField(fields []field, step *value.Selector) int {
	if i := indexOf(fields, step.Key); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f field) bool {
		return schema.LocalName(f.name) == step.Local && value.Name(f.name).Attribute == step.Attribute
	})
}

func indexOf(fields []field, name string) int {
	return slices.IndexFunc(fields, func(f field) bool { return f.name == name })
}

// itemOf is the shape of what a loop over s takes.
func itemOf(s Shape) Shape {
	return s.each(func(s Shape) Shape {
		switch f := s.unfold().form.(type) {
		case failed:
			return s
		case *list:
			if len(f.items) == 0 {
				return literal(nil, s.at)
			}
			return join(s.at, f.items...).within(s)
		case *object:
			if len(f.fields) == 0 && f.others != nil && !s.blurred {
				return *f.others
			}
		case part:
			switch {
			case f.schema.isXML():
				f.many = false
				return Shape{form: f, at: s.at, present: f.child == nil || !f.child.Nillable}.within(s)
			case f.of.Type&(schema.Array|schema.Object) == schema.Array:
				f.of = f.of.Items
				return Shape{form: f, at: s.at}.within(s)
			}
		}
		return Unknown
	})
}

// spread is itemOf, where what is no list counts as a list of one.
func spread(s Shape) Shape {
	switch f := s.unfold().form.(type) {
	case *list:
		return itemOf(s)
	case part:
		if f.schema.isXML() || f.of.Type&schema.Array != 0 {
			return itemOf(s)
		}
	}
	return s
}

// isSingle reports whether a loop over s has at most one turn.
func isSingle(s Shape) bool {
	return !slices.ContainsFunc(s.alternatives(), func(s Shape) bool {
		switch f := s.unfold().form.(type) {
		case *list:
			return !f.single
		case part:
			return f.many || !f.schema.isXML()
		}
		return true
	})
}

// one reports an element that may repeat, where it is read as one value. A flow
// that has asked how many there are is taken to know.
func (c *Checker) one(s Shape) Shape {
	for _, alternative := range s.alternatives() {
		if p, ok := alternative.form.(part); ok && p.many && !c.counted[p.child] {
			c.diags.Add(diag.Warningf(*alternative.at, "Repeating element read as one",
				"In the schema %s, %s may repeat, and a message with two fails here with not_single. Use for, [*] or a position, or one(…) if two are an error.",
				p.schema.Address, p.title()))
		}
	}
	return s
}

// text is one, where the value can have no parts.
func (s scope) text(read Shape) Shape {
	if p, ok := read.form.(part); ok && p.isStructure() && s.guard == sure {
		s.diags.Errorf(*read.at, "Structure read as text", "In the schema %s, %s has parts and no text of its own. Name one of them.%s",
			p.schema.Address, p.title(), p.hint("", ""))
	}
	return s.one(read)
}

// isStructure reports whether the part has children, and never is text, a number or a bool.
func (p part) isStructure() bool {
	return len(p.of.Children) > 0 && p.of.Type&(schema.String|schema.Number|schema.Bool) == 0
}
