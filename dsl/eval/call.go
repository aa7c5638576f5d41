package eval

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/funcs"
	"github.com/weirflow/weir/dsl/value"
)

// Call calls a function of the library.
type Call struct {
	Place
	Func   *funcs.Func
	Args   []Node
	Expand bool // the last argument is a list of arguments
}

// Mapping is a reference to a function that a site declares.
type Mapping interface {
	value.Ref
	Function() *Function
}

// Function is a compiled mapping. Its parameters take the first slots.
type Function struct {
	Params []string
	Body   *Expr
}

// MappingCall calls a mapping.
type MappingCall struct {
	Place
	Mapping  Mapping
	Function *Function
	Args     []Node
}

// Children implements Node.
func (n *Call) Children() []Node { return n.Args }

// Children implements Node.
func (n *MappingCall) Children() []Node { return n.Args }

// Eval implements Node.
func (n *MappingCall) Eval(s *Scope) (value.Value, error) {
	from := len(s.args)
	defer s.dropArgs(from)
	for _, arg := range n.Args {
		v, err := arg.Eval(s)
		if err != nil {
			return nil, err
		}
		s.args = append(s.args, v)
	}
	return s.enter(n.Function.Body, s.args[from:])
}

// Eval implements Node.
func (n *Call) Eval(s *Scope) (value.Value, error) {
	if s.loading && n.Func.Impure {
		return nil, errNotAtLoad
	}
	from := len(s.args)
	defer s.dropArgs(from)
	if err := n.pushArgs(s); err != nil {
		return nil, err
	}
	args := s.args[from:]
	if n.Expand && !takes(n.Func, len(args)) {
		return nil, n.locate(value.Errorf(value.BadArgument, "%s takes %s, but was given %d", n.Func.Name, arity(n.Func), len(args)))
	}
	propagate := false
	for i, arg := range args {
		param := n.Func.Param(i)
		var err error
		switch {
		case param.Null == funcs.Accept && param.Type <= funcs.One && value.IsNull(arg):
			// An xsi:nil element still has its name and attributes.
		case param.Type != funcs.List && value.IsNull(arg):
			args[i], propagate = nil, propagate || param.Null == funcs.Propagate
			if param.Null == funcs.Refuse {
				err = errMissing
			}
		case param.Type == funcs.List || param.Type == funcs.Any:
			if args[i], err = s.rows(arg); err == nil {
				args[i], err = param.Type.Convert(args[i])
			}
		default:
			args[i], err = param.Type.Convert(arg)
		}
		if err != nil {
			return nil, s.blame(n.Args[min(i, len(n.Args)-1)], arg, err)
		}
	}
	if propagate {
		return nil, nil
	}
	result, err := n.Func.Call(s.Env, args)
	if err != nil {
		return nil, failAt(n, err)
	}
	return result, nil
}

var errMissing error = value.Errorf(value.MissingValue, "there is no value")

func (n *Call) pushArgs(s *Scope) error {
	for i, arg := range n.Args {
		v, err := arg.Eval(s)
		if err != nil {
			return err
		}
		if !n.Expand || i < len(n.Args)-1 {
			s.args = append(s.args, v)
			continue
		}
		items, _, err := s.items(v)
		if err != nil {
			return s.blame(arg, v, err)
		}
		s.args = append(s.args, items...)
	}
	return nil
}

func takes(f *funcs.Func, count int) bool {
	least, most := f.Arity()
	return count >= least && (most < 0 || count <= most)
}

func arity(f *funcs.Func) string {
	switch least, most := f.Arity(); {
	case most < 0:
		return "at least " + arguments(least)
	case least < most:
		return fmt.Sprintf("%d to %s", least, arguments(most))
	default:
		return arguments(least)
	}
}

func arguments(count int) string {
	if count == 1 {
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", count)
}

func (c *compiler) call(e *hclsyntax.FunctionCallExpr) Node {
	if strings.Contains(e.Name, "::") {
		return c.mappingCall(e)
	}
	f, ok := funcs.Lookup(e.Name)
	switch {
	case !ok:
		c.compileAll(e.Args)
		return c.unknownFunction(e)
	case e.ExpandFinal && f.Call == nil:
		return c.errorf(e.Range(), "Cannot expand arguments", "The arguments of %s must be written out.", f.Name)
	case !e.ExpandFinal && !takes(f, len(e.Args)):
		c.compileAll(e.Args)
		var names []string
		for _, p := range f.Params {
			names = append(names, p.Name)
		}
		return c.wrongCount(e, arity(f), names)
	case f.Call == nil:
		return c.form(e)
	}
	call := &Call{c.place(e.Range()), f, c.compileAll(e.Args), e.ExpandFinal}
	if e.ExpandFinal {
		return call
	}
	known := make([]value.Value, len(call.Args))
	for i, arg := range call.Args {
		if known[i], _ = constant(arg); known[i] == nil {
			continue
		}
		if err := checkArgument(f.Param(i), known[i]); err != nil {
			return c.errorf(arg.Where().Range, "Invalid argument", "For %s of %s: %s", f.Param(i).Name, f.Name, c.result.Cause(err))
		}
	}
	if f.Check != nil {
		if err := f.Check(known); err != nil {
			return c.errorf(e.Range(), "Invalid call", "For %s: %s", f.Name, c.result.Cause(err))
		}
	}
	return call
}

func checkArgument(p *funcs.Param, known value.Value) error {
	if p.Check == nil {
		return nil
	}
	converted, err := p.Type.Convert(known)
	if err != nil {
		return err
	}
	return p.Check(converted)
}

func (c *compiler) unknownFunction(e *hclsyntax.FunctionCallExpr) Node {
	var names []string
	for _, f := range funcs.All() {
		names = append(names, f.Name)
	}
	hint := diag.Suggest(e.Name, names)
	if hint == "" {
		hint = fmt.Sprintf(" A mapping is called as mapping::%s(…).", e.Name)
	}
	return c.errorf(e.NameRange, "Unknown function", "There is no function %q.%s", e.Name, hint)
}

func (c *compiler) wrongCount(e *hclsyntax.FunctionCallExpr, wanted string, params []string) Node {
	return c.errorf(e.Range(), "Wrong number of arguments", "%s(%s) takes %s, but is given %d.", e.Name, strings.Join(params, ", "), wanted, len(e.Args))
}

// mappingCall reads a::b::c(…) as a call of the mapping a.b.c.
func (c *compiler) mappingCall(e *hclsyntax.FunctionCallExpr) Node {
	names := strings.Split(e.Name, "::")
	traversal := hcl.Traversal{hcl.TraverseRoot{Name: names[0], SrcRange: e.NameRange}}
	for _, name := range names[1:] {
		traversal = append(traversal, hcl.TraverseAttr{Name: name, SrcRange: e.NameRange})
	}
	callee, args := c.reference(traversal), c.compileAll(e.Args)
	known, isKnown := constant(callee)
	mapping, isMapping := known.(Mapping)
	switch {
	case isUnknown(callee):
		return callee
	case !isKnown && c.result.Invalid: // after an error nothing is folded, so it cannot be told
		return &Unknown{leaf: leaf{c.place(e.Range())}}
	case isKnown && known == nil:
		return &Const{leaf: leaf{c.place(e.Range())}}
	case !isMapping:
		return c.errorf(e.NameRange, "Not a mapping", "%s is not a mapping, so it cannot be called.", strings.Join(names, "."))
	}
	function := mapping.Function()
	if e.ExpandFinal || len(args) != len(function.Params) {
		return c.wrongCount(e, arguments(len(function.Params)), function.Params)
	}
	return &MappingCall{c.place(e.Range()), mapping, function, args}
}
