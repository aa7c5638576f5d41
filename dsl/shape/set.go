package shape

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
)

// set gives the shape of the changed document. Adding a name is no mistake
// until the result is held to a schema.
func (s scope) set(n *eval.Set) Shape {
	content := s.one(s.of(n.Value))
	path, ok := n.Target.(*eval.Path)
	if !ok || isComputed(path.Base) {
		s.keysOf(n.Target)
		return Unknown
	}
	document := s.of(path.Base)
	if p, described := document.form.(part); document.form == (unparsed{}) || described && p.child == nil && p.schema.isXML() {
		if s.take(document, &path.Steps[0], &path.Ranges[0]).form == (failed{}) { // a root cannot be added
			return Shape{form: failed{}}
		}
	}
	return s.edit(document, path.Steps, path.Ranges, content)
}

func isComputed(n eval.Node) bool {
	_, ok := n.(*eval.Index)
	return ok
}

// keysOf checks the computed keys of a place, which need not exist yet.
func (s scope) keysOf(place eval.Node) {
	switch n := place.(type) {
	case *eval.Path:
		s.keysOf(n.Base)
	case *eval.Index:
		s.keysOf(n.Base)
		s.of(n.Key)
	default:
		s.of(n)
	}
}

// edit is the shape of a value with content at a place in it.
func (s scope) edit(whole Shape, steps []value.Selector, ranges []hcl.Range, content Shape) Shape {
	if len(steps) == 0 {
		return content
	}
	step, at := &steps[0], &ranges[0]
	rest := func(old Shape) Shape { return s.edit(old, steps[1:], ranges[1:], content) }
	edited := whole.each(func(old Shape) Shape {
		if step.Positional {
			item := itemOf(old)
			return Shape{form: &list{items: []Shape{item, rest(item)}, single: isSingle(old) && step.Position == 0}, at: at, present: true}
		}
		old = s.one(old).unfold()
		changed := field{name: step.Key, at: at}
		switch f := old.form.(type) {
		case *object:
			if i := findField(f.fields, step); i >= 0 {
				changed.name, changed.shape = f.fields[i].name, rest(f.fields[i].shape)
			} else {
				inner, _ := into(old, step, at)
				changed.shape = rest(inner)
			}
			old.form = &object{fields: with(f.fields, changed), others: f.others}
		case part:
			inner, _ := into(old, step, at)
			changed.shape, f.many = rest(inner), false
			old.form = &amended{f, []field{changed}}
		case *amended:
			inner, _ := into(old, step, at)
			changed.shape = rest(inner)
			old.form = &amended{f.part, with(f.fields, changed)}
		default:
			if !old.isNull() {
				return Unknown
			}
			changed.shape = rest(old)
			old.form = &object{fields: []field{changed}}
		}
		old.at = at
		return old
	})
	edited.present = content.present
	return edited
}

// with returns fields with one replaced, or added last.
func with(fields []field, f field) []field {
	i := indexOf(fields, f.name)
	if i < 0 {
		return append(slices.Clip(fields), f)
	}
	return slices.Replace(slices.Clone(fields), i, i+1, f)
}
