package eval

import "github.com/weirflow/weir/dsl/value"

type leaf struct{ Place }

func (*leaf) Children() []Node { return nil }

// Const is a value known at load.
type Const struct {
	leaf
	Value value.Value
}

// Name reads a name that exists only while running, such as body.
type Name struct {
	leaf
	Name string
}

// StepResult reads step.<label>.
type StepResult struct {
	leaf
	Label string
}

// Local reads a mapping's parameter, or a variable of `for`.
type Local struct {
	leaf
	Slot int
}

// Unknown stands for a mistake that has been reported, or an unset variable.
type Unknown struct{ leaf }

func constant(n Node) (value.Value, bool) {
	if c, ok := n.(*Const); ok {
		return c.Value, true
	}
	return nil, false
}

// Eval implements Node.
func (n *Const) Eval(*Scope) (value.Value, error) { return n.Value, nil }

// Eval implements Node.
func (n *Name) Eval(s *Scope) (value.Value, error) {
	if s.loading {
		return nil, errNotAtLoad
	}
	v, err := s.Env.Lookup(n.Name)
	if err != nil {
		return nil, n.locate(err)
	}
	return v, nil
}

// Eval implements Node.
func (n *StepResult) Eval(s *Scope) (value.Value, error) {
	if s.loading {
		return nil, errNotAtLoad
	}
	return s.Env.Step(n.Label), nil
}

// Eval implements Node.
func (n *Local) Eval(s *Scope) (value.Value, error) { return s.locals[s.base+n.Slot], nil }

// Eval implements Node.
func (n *Unknown) Eval(s *Scope) (value.Value, error) {
	if s.loading {
		return nil, errNotAtLoad
	}
	return nil, n.locate(value.Technicalf("unset_variable", "%s has no value", excerpt(n)))
}
