package eval

import (
	"errors"
	"reflect"
	"sync"

	"github.com/expr-lang/expr/ast"
	exprcompiler "github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/weirflow/weir/dsl/value"
)

// program is a tree of conditionals and logical operators as expr bytecode, assembled
// when its root first runs. Its operands are calls back into Go, so that numbers
// stay exact and errors keep their place.
type program struct {
	bytecode *vm.Program
	err      error
}

func newProgram(root *Operation) (p program) {
	p.bytecode, p.err = exprcompiler.Compile(&parser.Tree{Node: assemble(root)}, &conf.Config{ShortCircuit: true})
	return p
}

// errStop unwinds the VM. The cause travels in Scope.failure, because the VM
// makes panics look like errors, and a bug must not pass for bad data.
var errStop = errors.New("stopped")

func (n *Operation) runProgram(s *Scope) (value.Value, error) {
	p := &n.program
	if p.err != nil {
		return nil, n.locate(p.err)
	}
	machine := machines.Get().(*vm.VM)
	result, err := machine.Run(p.bytecode, s)
	clear(machine.Stack[:cap(machine.Stack)]) // or it would keep the message alive
	machines.Put(machine)
	if err != nil {
		if s.failure != nil {
			err, s.failure = s.failure, nil
		}
		return nil, n.locate(err)
	}
	return fromVM(result), nil
}

var machines = sync.Pool{New: func() any { return new(vm.VM) }}

func fromVM(v any) value.Value {
	if b, ok := v.(bool); ok {
		return value.Bool(b)
	}
	result, _ := v.(value.Value)
	return result
}

// assemble makes n part of a program, where any value will do.
func assemble(n Node) ast.Node {
	operation, ok := n.(*Operation)
	if !ok || !operation.isLogical() {
		return callBack(n.Eval, func(v value.Value) any { return v })
	}
	switch operands := operation.Operands; operation.Operator {
	case "?":
		return &ast.ConditionalNode{Cond: assembleCondition(operands[0]), Exp1: assemble(operands[1]), Exp2: assemble(operands[2])}
	case "!":
		return &ast.UnaryNode{Operator: "!", Node: assembleCondition(operands[0])}
	default:
		return &ast.BinaryNode{Operator: operation.Operator, Left: assembleCondition(operands[0]), Right: assembleCondition(operands[1])}
	}
}

// assembleCondition does so where the VM needs a Go bool.
func assembleCondition(n Node) (node ast.Node) {
	if operation, ok := n.(*Operation); ok && operation.isLogical() && operation.Operator != "?" {
		node = assemble(n)
	} else {
		node = callBack(func(s *Scope) (bool, error) { return read(s, n, value.AsBool) }, func(holds bool) bool { return holds })
	}
	node.SetType(reflect.TypeFor[bool]())
	return node
}

// callBack calls run from the VM. The VM calls a func(any) any or a func(any) bool without allocating.
func callBack[T, R any](run func(*Scope) (T, error), toVM func(T) R) ast.Node {
	call := func(env any) R {
		s := env.(*Scope)
		result, err := run(s)
		if err != nil {
			s.failure = err
			panic(errStop)
		}
		return toVM(result)
	}
	callee, scope := &ast.ConstantNode{Value: call}, &ast.IdentifierNode{Value: "$env"}
	callee.SetType(reflect.TypeOf(call))
	scope.SetType(reflect.TypeFor[*Scope]())
	return &ast.CallNode{Callee: callee, Arguments: []ast.Node{scope}}
}
