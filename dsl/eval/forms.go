package eval

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/value"
)

// The forms look like calls, but need their arguments unevaluated.

// Try gives its first argument that is neither null nor failed.
type Try struct {
	Place
	Args []Node
}

// Can reports whether its argument is neither null nor failed.
type Can struct {
	Place
	Arg Node
}

// Required refuses null and empty values.
type Required struct {
	Place
	Arg Node
}

// Set gives a whole document with one place changed.
type Set struct {
	Place
	Target, Value Node // Target is a Path or an Index, and is not itself evaluated
}

// Children implements Node.
func (n *Try) Children() []Node { return n.Args }

// Children implements Node.
func (n *Can) Children() []Node { return []Node{n.Arg} }

// Children implements Node.
func (n *Required) Children() []Node { return []Node{n.Arg} }

// Children implements Node.
func (n *Set) Children() []Node { return []Node{n.Target, n.Value} }

// attempt evaluates n, with null for an error that may be caught.
func attempt(s *Scope, n Node) (value.Value, error) {
	v, err := n.Eval(s)
	if failure, ok := errors.AsType[*value.Error](err); ok && failure.Catchable() {
		return nil, nil
	}
	return v, err
}

// Eval implements Node.
func (n *Try) Eval(s *Scope) (value.Value, error) {
	last := len(n.Args) - 1
	for _, arg := range n.Args[:last] {
		if v, err := attempt(s, arg); err != nil || !value.IsNull(v) {
			return v, err
		}
	}
	return n.Args[last].Eval(s)
}

// Eval implements Node.
func (n *Can) Eval(s *Scope) (value.Value, error) {
	v, err := attempt(s, n.Arg)
	return value.Bool(!value.IsNull(v)), err
}

// Eval implements Node.
func (n *Required) Eval(s *Scope) (value.Value, error) {
	return read(s, n.Arg, func(v value.Value) (value.Value, error) {
		switch v.(type) {
		case value.List, *value.Object: // an empty page of results is still there
			return v, nil
		}
		if value.IsEmpty(v) {
			return nil, errMissing
		}
		return v, nil
	})
}

// Eval implements Node.
func (n *Set) Eval(s *Scope) (value.Value, error) {
	root, steps, err := locatePlace(s, n.Target)
	if err != nil {
		return nil, err
	}
	v, err := read(s, n.Value, value.Single)
	if err != nil {
		return nil, err
	}
	changed, err := value.Set(root, steps, v)
	if err != nil {
		return nil, failAt(n.Target, err)
	}
	return changed, nil
}

// locatePlace evaluates the start of a path, and its keys.
func locatePlace(s *Scope, n Node) (value.Value, []value.Selector, error) {
	switch n := n.(type) {
	case *Path:
		root, steps, err := locatePlace(s, n.Base)
		return root, slices.Concat(steps, n.Steps), err
	case *Index:
		root, steps, err := locatePlace(s, n.Base)
		if err != nil {
			return nil, nil, err
		}
		step, err := read(s, n.Key, func(key value.Value) (value.Selector, error) { return selectorFor(nil, key) })
		return root, append(steps, step), err
	}
	root, err := n.Eval(s)
	return root, nil, err
}

func (c *compiler) form(e *hclsyntax.FunctionCallExpr) Node {
	place := c.place(e.Range())
	switch e.Name {
	case "try":
		if len(e.Args) == 0 {
			return c.wrongCount(e, "at least 1 argument", []string{"values"})
		}
		try := &Try{Place: place}
		for _, arg := range e.Args {
			try.Args = append(try.Args, c.guarded(arg))
		}
		return try
	case "can":
		return &Can{place, c.guarded(e.Args[0])}
	case "required":
		return &Required{place, c.compile(e.Args[0])}
	case "match":
		return c.match(e)
	}
	return &Set{place, c.target(e.Args[0]), c.compile(e.Args[1])}
}

// target compiles the first argument of set, whose steps must not be taken at load.
func (c *compiler) target(e hclsyntax.Expression) Node {
	var target Node
	switch e := e.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		base, rest := c.root(e.Traversal)
		target = c.traverse(opaque(base), rest)
	case *hclsyntax.RelativeTraversalExpr:
		target = c.traverse(opaque(c.compile(e.Source)), e.Traversal)
	default:
		target = c.compile(e)
	}
	switch target.(type) {
	case *Path, *Index, *Unknown:
		return target
	}
	return c.errorf(e.Range(), "Not a path", "The first argument of set is the place to change, such as body.order.status.")
}

// opaque hides from the compiler that a node is constant.
func opaque(n Node) Node {
	if _, ok := constant(n); ok {
		return &Try{*n.Where(), []Node{n}}
	}
	return n
}
