package shape

import (
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/funcs"
	"github.com/weirflow/weir/dsl/schema"
	"github.com/weirflow/weir/dsl/value"
)

var scalarTypes = map[funcs.Type]schema.Type{
	funcs.Text: schema.String, funcs.Time: schema.String, funcs.Number: schema.Number, funcs.Bool: schema.Bool,
}

// call checks a function's arguments by their declared types, and follows shapes
// through the functions that pass values on.
func (s scope) call(n *eval.Call) Shape {
	name, at := n.Func.Name, &n.Range
	if name == "coalesce" || name == "empty" || name == "length" {
		s = s.under(probing)
	}
	s.slipsOfCall(n)
	args := s.all(n.Args)
	if n.Expand {
		return Unknown
	}
	present := true
	for i, arg := range args {
		switch kind := n.Func.Param(i).Type; {
		case scalarTypes[kind] != 0:
			s.text(arg)
			present = present && arg.present
		case kind == funcs.One || kind == funcs.Object:
			s.one(arg)
			fallthrough
		default:
			present = false
		}
	}
	if known, ok := constants(args); ok && !n.Func.Impure {
		return fold(&eval.Call{Place: n.Place, Func: n.Func, Args: known})
	}
	switch name {
	case "coalesce":
		return coalesce(at, args)
	case "merge":
		return merge(at, args)
	case "regex":
		return namedGroups(at, args[0])
	case "one", "element":
		return itemOf(args[0]).optional()
	case "length":
		if counted, ok := args[0].form.(part); ok {
			s.counted[counted.child] = true
		}
	case "sortby", "groupby":
		item := itemOf(args[0])
		if key, known := args[1].known(); known {
			text, _ := value.AsText(key)
			s.text(s.take(item, new(value.Name(text)), args[1].at))
		}
		if name == "sortby" {
			return listOf(at, item)
		}
		return Shape{form: &object{others: new(listOf(at, item))}, at: at, present: true}
	case "tolist":
		return Shape{form: &list{items: []Shape{args[0].each(spread)}, single: isSingle(args[0])}, at: at, present: true}
	case "compact", "reverse", "distinct", "toset", "sort":
		return Shape{form: &list{items: []Shape{itemOf(args[0]).each(filled)}, single: isSingle(args[0])}, at: at, present: true}
	case "slice", "setsubtract", "setintersection":
		return Shape{form: &list{items: []Shape{itemOf(args[0]).blur()}, single: true}, at: at, present: true} // it may keep just one
	case "flatten":
		return listOf(at, itemOf(args[0]).each(innermost))
	case "concat", "setunion":
		for i := range args {
			args[i] = itemOf(args[i])
		}
		return listOf(at, args...)
	}
	if of := scalarTypes[n.Func.Returns]; of != 0 {
		return Shape{form: scalar{of}, at: at, present: present}
	}
	return Unknown
}

// namedGroups is the shape of a pattern's match, if its groups have names.
func namedGroups(at *hcl.Range, pattern Shape) Shape {
	known, _ := pattern.known()
	text, _ := value.AsText(known)
	compiled, err := regexp.Compile(text)
	if err != nil {
		return Unknown
	}
	if names := slices.DeleteFunc(compiled.SubexpNames(), func(name string) bool { return name == "" }); len(names) > 0 {
		return Fields(at, names)
	}
	return Unknown
}

func listOf(at *hcl.Range, items ...Shape) Shape {
	return Shape{form: &list{items: items}, at: at, present: true}
}

// filled is s, with null for an empty literal.
func filled(s Shape) Shape {
	if s.isEmpty() {
		return literal(nil, s.at)
	}
	return s
}

// innermost is the shape of s, or of its items if it is a list, at any depth.
func innermost(s Shape) Shape {
	if _, nested := s.unfold().form.(*list); nested {
		return itemOf(s).each(innermost)
	}
	if p, ok := s.form.(part); ok && !p.schema.isXML() && p.of.Type&schema.Array != 0 {
		return Unknown
	}
	return spread(s)
}

func coalesce(at *hcl.Range, args []Shape) Shape {
	present := false
	for i := range args {
		args[i] = args[i].each(filled)
		if v, known := args[i].known(); known && v != nil {
			args, present = args[:i+1], true
			break
		}
	}
	result := join(at, args...)
	result.present = present
	return result
}

func merge(at *hcl.Range, args []Shape) Shape {
	merged, result := &object{}, Shape{at: at, present: true}
	for _, arg := range args {
		alternatives := slices.DeleteFunc(arg.alternatives(), Shape.isNull)
		for _, alternative := range alternatives {
			built, ok := alternative.unfold().form.(*object)
			if !ok || built.others != nil {
				return Unknown
			}
			result.loose = result.loose || alternative.loose
			for _, f := range built.fields {
				f.shape = f.shape.within(alternative)
				if len(alternatives) > 1 || !arg.present {
					earlier := literal(nil, at)
					if i := indexOf(merged.fields, f.name); i >= 0 {
						earlier = merged.fields[i].shape
					}
					f.shape = join(at, earlier, f.shape)
				}
				merged.fields = with(merged.fields, f)
			}
		}
	}
	result.form = merged
	return result
}
