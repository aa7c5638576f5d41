// Package eval compiles HCL expressions into programs over weir's own values,
// and runs them. A program is a tree of Nodes, which checkers and plans walk too.
// Whatever needs no message is computed while compiling, by the same Nodes.
package eval

import (
	"errors"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/value"
)

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	Root Node
	// Sensitive is the first use of a sensitive variable, if there is one.
	Sensitive *hcl.Range
	// Unset names a variable that the expression needs, and that has no value.
	Unset string
	// Invalid is set if a mistake in the expression has been reported.
	Invalid bool
	// Origins are the declarations that it names, though their values may have been folded in.
	Origins []value.Ref

	slots int
}

// Range is where the expression is written.
func (e *Expr) Range() hcl.Range { return e.Root.Where().Range }

// Constant returns the expression's value, if it is known at load.
func (e *Expr) Constant() (value.Value, bool) { return constant(e.Root) }

// IsName reports whether the expression is just that name, such as body.
func (e *Expr) IsName(name string) bool {
	n, ok := e.Root.(*Name)
	return ok && n.Name == name
}

// Eval runs the expression. Its errors are *value.Error, with their line.
func (e *Expr) Eval(s *Scope) (value.Value, error) {
	s.made = 0
	v, err := s.enter(e, nil)
	// Results that shared a block would keep each other alive, one after another, through a long loop.
	s.objects, s.fields = arena[value.Object]{}, arena[value.Value]{}
	return v, e.redact(err)
}

// Text runs the expression and reads the result as text.
func (e *Expr) Text(s *Scope) (string, error) { return As(e, s, value.AsText) }

// OptionalText is Text, with "" for null and for an attribute that was left out.
func (e *Expr) OptionalText(s *Scope) (string, error) {
	if e == nil {
		return "", nil
	}
	return As(e, s, func(v value.Value) (string, error) {
		if value.IsNull(v) {
			return "", nil
		}
		return value.AsText(v)
	})
}

// Bool runs the expression as a condition.
func (e *Expr) Bool(s *Scope) (bool, error) { return As(e, s, value.AsBool) }

// Int runs the expression and reads the result as a whole number.
func (e *Expr) Int(s *Scope) (int, error) { return As(e, s, value.AsInt) }

// List runs the expression and reads the result as `for` would.
func (e *Expr) List(s *Scope) (value.List, error) {
	return As(e, s, func(v value.Value) (value.List, error) {
		items, _, err := s.items(v)
		return items, err
	})
}

// Object runs the expression and reads the result as an object. Null, and an
// attribute that was left out, are empty.
func (e *Expr) Object(s *Scope) (*value.Object, error) {
	if e == nil {
		return nil, nil
	}
	return As(e, s, func(v value.Value) (*value.Object, error) {
		if v == nil {
			return nil, nil
		}
		return value.AsObject(v)
	})
}

// As runs an expression and converts its result, blaming the expression if that fails.
func As[T any](e *Expr, s *Scope, convert func(value.Value) (T, error)) (result T, err error) {
	v, err := e.Eval(s)
	if err != nil {
		return result, err
	}
	if result, err = convert(v); err != nil {
		defer s.leave(s.push(e, nil))
		return result, e.redact(s.blame(e.Root, v, err))
	}
	return result, nil
}

// redact drops the text of an error that might quote a secret.
func (e *Expr) redact(err error) error {
	if err == nil || e.Sensitive == nil {
		return err
	}
	failure := value.AsError(err)
	return &value.Error{Class: failure.Class, Code: failure.Code, At: failure.At, Message: withheld}
}

// Cause is the text, for a diagnostic, of an error in the expression's value.
func (e *Expr) Cause(err error) string {
	if e.Sensitive != nil {
		return diag.Sentence(withheld)
	}
	if failure, ok := errors.AsType[*value.Error](err); ok {
		return diag.Sentence(failure.Message)
	}
	return diag.Sentence(err.Error())
}

const withheld = "the expression failed; it uses a sensitive variable, so the cause is not shown"

// Node is one part of a compiled expression.
type Node interface {
	Eval(s *Scope) (value.Value, error)
	Where() *Place
	// Children are the nodes directly below. They do not include the body of a
	// called mapping.
	Children() []Node
}

// Place is where a Node is written.
type Place struct {
	Range hcl.Range
	File  *File
}

// Where implements Node.
func (p *Place) Where() *Place { return p }

// Source is the text written at the place.
func (p *Place) Source() string { return string(p.Range.SliceBytes(p.File.Bytes)) }

func (p *Place) locate(err error) error {
	if errors.Is(err, errNotAtLoad) {
		return err
	}
	return value.AsError(err).Locate(diag.At(p.Range))
}

// Walk visits n and everything below it, the bodies of called mappings included.
// It does not descend below a node for which visit returns false.
func Walk(n Node, visit func(Node) bool) {
	seen := map[*Function]bool{}
	var walk func(Node)
	walk = func(n Node) {
		if !visit(n) {
			return
		}
		for _, child := range n.Children() {
			walk(child)
		}
		if call, ok := n.(*MappingCall); ok && !seen[call.Function] {
			seen[call.Function] = true
			walk(call.Function.Body.Root)
		}
	}
	walk(n)
}

// Refs returns the references that are written in an expression, or in the
// mappings it calls, each once.
func (e *Expr) Refs() []value.Ref {
	var refs []value.Ref
	seen := map[value.Ref]bool{}
	collect := func(ref value.Ref) {
		if !seen[ref] {
			seen[ref] = true
			refs = append(refs, ref)
		}
	}
	Walk(e.Root, func(n Node) bool {
		switch n := n.(type) {
		case *Const:
			value.EachRef(n.Value, collect)
		case *MappingCall:
			collect(n.Mapping)
		}
		return true
	})
	return refs
}

// Constant makes an expression of a value that was not written in HCL.
func Constant(v value.Value, at hcl.Range) *Expr {
	return &Expr{Root: &Const{leaf{Place{at, &File{}}}, v}}
}
