package eval

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/value"
)

// Operation applies an operator. It is "?" for a conditional, whose operands are
// the condition and the two results.
type Operation struct {
	Place
	Operator string
	Operands []Node

	prepared sync.Once
	apply    func(a, b value.Value) (value.Value, error) // of an operator that needs both its operands
	program  program                                     // of any other
}

// isLogical reports whether the operator decides which of its operands run.
func (n *Operation) isLogical() bool {
	return slices.Contains([]string{"?", "!", "&&", "||"}, n.Operator)
}

func (n *Operation) prepare() {
	if n.isLogical() {
		n.program = newProgram(n)
	} else {
		n.apply = binary(n.Operator)
	}
}

// Eval implements Node.
func (n *Operation) Eval(s *Scope) (value.Value, error) {
	if n.prepared.Do(n.prepare); n.apply == nil {
		return n.runProgram(s)
	}
	a, err := n.Operands[0].Eval(s)
	if err != nil {
		return nil, err
	}
	b, err := n.Operands[1].Eval(s)
	if err != nil {
		return nil, err
	}
	result, err := n.apply(a, b)
	if err != nil {
		return nil, n.blameOperand(s, a, b, err)
	}
	return result, nil
}

// Children implements Node.
func (n *Operation) Children() []Node { return n.Operands }

var operators = map[*hclsyntax.Operation]string{
	hclsyntax.OpLogicalOr: "||", hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalNot: "!",
	hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=",
	hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=",
	hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=",
	hclsyntax.OpAdd: "+", hclsyntax.OpSubtract: "-", hclsyntax.OpNegate: "-",
	hclsyntax.OpMultiply: "*", hclsyntax.OpDivide: "/", hclsyntax.OpModulo: "%",
}

var arithmetic = map[string]func(a, b value.Number) (value.Number, error){
	"+": value.Number.Add, "-": value.Number.Sub, "*": value.Number.Mul, "/": value.Number.Div, "%": value.Number.Rem,
}

var orderings = map[string]func(order int) bool{
	"<":  func(order int) bool { return order < 0 },
	"<=": func(order int) bool { return order <= 0 },
	">":  func(order int) bool { return order > 0 },
	">=": func(order int) bool { return order >= 0 },
}

// binary returns the meaning of an operator that needs both its operands.
func binary(operator string) func(a, b value.Value) (value.Value, error) {
	if calculate, ok := arithmetic[operator]; ok {
		return func(a, b value.Value) (value.Value, error) {
			x, err := value.AsNumber(a)
			if err != nil {
				return nil, err
			}
			y, err := value.AsNumber(b)
			if err != nil {
				return nil, err
			}
			return calculate(x, y)
		}
	}
	if holds, ok := orderings[operator]; ok {
		return func(a, b value.Value) (value.Value, error) {
			order, err := value.Compare(a, b)
			return value.Bool(holds(order)), err
		}
	}
	wanted := operator == "=="
	return func(a, b value.Value) (value.Value, error) {
		equal, err := value.Equal(a, b)
		return value.Bool(equal == wanted), err
	}
}

// blameOperand finds which operand made an operation fail.
func (n *Operation) blameOperand(s *Scope, a, b value.Value, err error) error {
	var unfit func(value.Value) bool
	switch value.AsError(err).Code {
	case value.MissingValue:
		unfit = value.IsNull
	case value.NotSingle:
		unfit = func(v value.Value) bool { _, err := value.Single(v); return err != nil }
	case value.NotNumber:
		unfit = func(v value.Value) bool { _, err := value.AsNumber(v); return err != nil }
	case value.NotBool:
		unfit = func(v value.Value) bool { _, err := value.AsBool(v); return err != nil }
	case value.NotTime:
		unfit = func(v value.Value) bool { _, err := value.AsTime(v); return err != nil }
	default:
		return failAt(n, err)
	}
	if unfit(a) {
		return s.blame(n.Operands[0], a, err)
	}
	return s.blame(n.Operands[1], b, err)
}

func (c *compiler) binary(e *hclsyntax.BinaryOpExpr) Node {
	operator, right := operators[e.Op], c.compile
	if operator == "&&" || operator == "||" {
		right = c.guarded
	}
	return &Operation{Place: c.place(e.Range()), Operator: operator, Operands: []Node{c.compile(e.LHS), right(e.RHS)}}
}

func (c *compiler) unary(e *hclsyntax.UnaryOpExpr) Node {
	if e.Op == hclsyntax.OpNegate {
		zero := &Const{leaf{c.place(e.SymbolRange)}, value.Number("0")}
		return &Operation{Place: c.place(e.Range()), Operator: "-", Operands: []Node{zero, c.compile(e.Val)}}
	}
	return &Operation{Place: c.place(e.Range()), Operator: "!", Operands: []Node{c.compile(e.Val)}}
}

func (c *compiler) conditional(e *hclsyntax.ConditionalExpr) Node {
	condition := c.compile(e.Condition)
	known, _ := constant(condition)
	if holds, err := value.AsBool(known); err == nil {
		taken, other := e.TrueResult, e.FalseResult
		if !holds {
			taken, other = other, taken
		}
		unset := c.result.Unset // a variable is not needed by the branch not taken
		c.guarded(other)
		c.result.Unset = unset
		return c.compile(taken)
	}
	return &Operation{Place: c.place(e.Range()), Operator: "?", Operands: []Node{condition, c.guarded(e.TrueResult), c.guarded(e.FalseResult)}}
}
