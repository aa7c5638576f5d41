package shape

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/schema"
	"github.com/weirflow/weir/dsl/value"
)

// scope is what one expression sees. It is copied as it descends.
type scope struct {
	*Run
	locals []Shape
	guard  guard
	shared bool // the expression may be reached with several shapes
	atBody bool // the step of a path at hand is the first after body
}

func (s scope) under(g guard) scope {
	s.guard = max(s.guard, g)
	return s
}

// branch is the scope of what a condition chooses. Only in shared code can that
// be a choice between shapes.
func (s scope) branch() scope {
	if s.shared {
		return s.under(branched)
	}
	return s
}

func (s scope) bind(slot int, to Shape) scope {
	locals := make([]Shape, max(len(s.locals), slot+1))
	copy(locals, s.locals)
	locals[slot], s.locals = to, locals
	return s
}

func (s scope) all(nodes []eval.Node) []Shape {
	shapes := make([]Shape, len(nodes))
	for i, n := range nodes {
		shapes[i] = s.of(n)
	}
	return shapes
}

// of checks a node, and returns its shape.
func (s scope) of(n eval.Node) Shape {
	if !s.spend() {
		return Unknown
	}
	at := &n.Where().Range
	switch n := n.(type) {
	case *eval.Const:
		return constantAt(&n.Value, at)
	case *eval.Name:
		return s.name(n)
	case *eval.StepResult:
		return s.results[n.Label]
	case *eval.Local:
		return s.local(n)
	case *eval.Path:
		return s.path(n)
	case *eval.Index:
		return s.index(n)
	case *eval.Lookup:
		return s.lookup(n)
	case *eval.Tuple:
		return Shape{form: tuple(s.all(n.Items)), at: at, present: true}
	case *eval.Object:
		return s.object(n)
	case *eval.For:
		return s.loop(n)
	case *eval.Template:
		for _, piece := range s.all(n.Parts) {
			s.text(piece)
		}
		return Shape{form: scalar{schema.String}, at: at, present: true}
	case *eval.Operation:
		return s.operation(n)
	case *eval.Try:
		return s.try(n)
	case *eval.Can:
		if arg := s.under(catching).of(n.Arg); arg.isNull() || arg.form == (failed{}) {
			return literal(value.Bool(false), at)
		}
		return Shape{form: scalar{schema.Bool}, at: at, present: true}
	case *eval.Required:
		arg := s.of(n.Arg)
		if arg.isEmpty() {
			return Unknown
		}
		arg.present = true
		return arg
	case *eval.Set:
		return s.set(n)
	case *eval.Call:
		return s.call(n)
	case *eval.MappingCall:
		return s.mappingCall(n)
	}
	s.all(n.Children())
	return Unknown
}

func (s scope) name(n *eval.Name) (named Shape) {
	switch n.Name {
	case "body":
		named = s.body
	case "source":
		named = s.source
	case "item":
		named = s.item
	case "param":
		named = s.params
	}
	if _, described := named.form.(part); described && named.at == nil || named.form == (unparsed{}) {
		named.at = &n.Range
	}
	return named
}

func (s scope) local(n *eval.Local) Shape {
	if n.Slot >= len(s.locals) {
		return Unknown
	}
	local := s.locals[n.Slot]
	if _, chosen := local.form.(*either); chosen { // a test of it may have ruled some alternatives out
		return local.blur()
	}
	return local
}

func (s scope) object(n *eval.Object) Shape {
	built := &object{}
	for i, nameNode := range n.Names {
		known, _ := s.text(s.of(nameNode)).known()
		content := s.one(s.of(n.Values[i]))
		if name, err := value.AsText(known); err == nil {
			built.fields = append(built.fields, field{name, &nameNode.Where().Range, content})
		} else {
			built.others = &Unknown
		}
	}
	return Shape{form: built, at: &n.Range, present: true}
}

func (s scope) loop(n *eval.For) Shape {
	in := s.of(n.In)
	if in.isEmpty() && n.Key == nil {
		return literal(value.List{}, &n.Range)
	}
	item := itemOf(in)
	if n.Splat {
		item = in.each(spread)
	}
	inner := s.bind(n.Slot, item.blur())
	if n.KeySlot >= 0 {
		inner = inner.bind(n.KeySlot, Unknown)
	}
	if n.If != nil {
		inner = inner.branch()
		if inner.one(inner.of(n.If)).is(false) {
			return Unknown
		}
	}
	result := inner.of(n.Value)
	if n.Key == nil {
		return Shape{form: &list{items: []Shape{result}, single: isSingle(in)}, at: &n.Range, present: true}
	}
	inner.text(inner.of(n.Key))
	if result = inner.one(result); n.Group {
		result = listOf(&n.Range, result)
	}
	return Shape{form: &object{others: &result}, at: &n.Range, present: true}
}

func (s scope) try(n *eval.Try) Shape {
	var results []Shape
	present := false
	for _, arg := range s.under(catching).all(n.Args) {
		if arg.form != (failed{}) {
			results, present = append(results, arg), arg.present
		}
	}
	if len(results) == 0 {
		return Shape{form: failed{}}
	}
	result := join(&n.Range, results...)
	result.present = present
	return result
}

func (s scope) operation(n *eval.Operation) Shape {
	result := Shape{form: scalar{schema.Bool}, at: &n.Range, present: true}
	var operands []Shape
	switch n.Operator {
	case "?":
		s = s.branch()
		switch condition := s.text(s.of(n.Operands[0])); {
		case condition.is(true):
			return s.of(n.Operands[1])
		case condition.is(false):
			return s.of(n.Operands[2])
		}
		return join(&n.Range, s.all(n.Operands[1:])...)
	case "&&", "||":
		s = s.branch()
		left := s.text(s.of(n.Operands[0]))
		if decides := n.Operator == "||"; left.is(decides) {
			return literal(value.Bool(decides), &n.Range)
		}
		operands = []Shape{left, s.text(s.of(n.Operands[1]))}
	case "==", "!=":
		if slices.ContainsFunc(n.Operands, isNullLiteral) {
			s = s.under(probing)
		}
		operands = s.all(n.Operands)
		s.one(operands[0])
		s.one(operands[1])
	case "+", "-", "*", "/", "%":
		result.form = scalar{schema.Number}
		fallthrough
	default:
		operands = s.all(n.Operands)
		for _, operand := range operands {
			s.text(operand)
		}
	}
	if known, ok := constants(operands); ok {
		return fold(&eval.Operation{Place: n.Place, Operator: n.Operator, Operands: known})
	}
	return result
}

func isNullLiteral(n eval.Node) bool {
	c, ok := n.(*eval.Const)
	return ok && c.Value == nil
}

// constants turns shapes back into nodes, if each is a known value. A DVM is not: its rows may change.
func constants(shapes []Shape) ([]eval.Node, bool) {
	var nodes []eval.Node
	for _, s := range shapes {
		v, known := s.known()
		if _, isTable := v.(eval.DVM); !known || isTable {
			return nil, false
		}
		nodes = append(nodes, eval.Constant(v, hcl.Range{}).Root)
	}
	return nodes, true
}

// fold computes what the compiler could not, since a mapping's parameters hid
// that it is constant. So a branch that one use never takes is not held against it.
func fold(n eval.Node) Shape {
	v, err := n.Eval(&eval.Scope{Env: eval.Names{}})
	if err != nil {
		return Unknown
	}
	return literal(v, &n.Where().Range)
}

// mappingCall follows a mapping once for each set of shapes that it is given.
func (s scope) mappingCall(n *eval.MappingCall) Shape {
	args := s.all(n.Args)
	var key any = [2]any{n.Function, s.guard}
	for i, arg := range n.Args {
		switch arg.(type) {
		case *eval.Const, *eval.Object: // options, of which a caller gives only some
			args[i].loose = true
		}
		key = [2]any{key, args[i]}
	}
	result, done := s.calls[key]
	if !done {
		result = scope{Run: s.Run, locals: args, guard: s.guard, shared: true}.of(n.Function.Body.Root)
		s.calls[key] = result
	}
	return result
}
