package eval

import (
	"errors"
	"reflect"
	"strconv"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	exprcompiler "github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/weirflow/weir/dsl/value"
)

// program is a tree of operations as expr bytecode, assembled when its root first
// runs. expr provides the control flow; operands, and the arithmetic on them,
// are calls back into Go, so that numbers stay exact and errors keep their place.
type program struct {
	once     sync.Once
	bytecode *vm.Program
	err      error
}

// errStop unwinds the VM. The cause travels in Scope.failure, because the VM
// makes panics look like errors, and a bug must not pass for bad data.
var errStop = errors.New("stopped")

// Eval implements Node.
func (n *Operation) Eval(s *Scope) (value.Value, error) {
	p := &n.program
	p.once.Do(func() {
		a := assembler{&conf.Config{ShortCircuit: true, Functions: conf.FunctionsTable{}}}
		p.bytecode, p.err = exprcompiler.Compile(&parser.Tree{Node: a.value(n)}, a.config)
	})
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

type assembler struct{ config *conf.Config }

// value assembles n where any value will do.
func (a assembler) value(n Node) ast.Node {
	operation, ok := n.(*Operation)
	if !ok {
		return a.call(func(s *Scope, _ []any) (any, error) { return n.Eval(s) })
	}
	operands := operation.Operands
	switch operation.Operator {
	case "?":
		return &ast.ConditionalNode{Cond: a.condition(operands[0]), Exp1: a.value(operands[1]), Exp2: a.value(operands[2])}
	case "!":
		return &ast.UnaryNode{Operator: "!", Node: a.condition(operands[0])}
	case "&&", "||":
		return &ast.BinaryNode{Operator: operation.Operator, Left: a.condition(operands[0]), Right: a.condition(operands[1])}
	}
	apply := binary(operation.Operator)
	return a.call(func(s *Scope, args []any) (any, error) {
		x, y := fromVM(args[0]), fromVM(args[1])
		result, err := apply(x, y)
		if err != nil {
			return nil, operation.blameOperand(s, operands[0], operands[1], x, y, err)
		}
		return result, nil
	}, a.value(operands[0]), a.value(operands[1]))
}

// condition assembles n where the VM needs a Go bool.
func (a assembler) condition(n Node) ast.Node {
	node := a.call(func(s *Scope, args []any) (any, error) {
		v := fromVM(args[0])
		holds, err := value.AsBool(v)
		if err != nil {
			return nil, s.blame(n, v, err)
		}
		return holds, nil
	}, a.value(n))
	node.SetType(reflect.TypeFor[bool]())
	return node
}

func (a assembler) call(run func(s *Scope, args []any) (any, error), args ...ast.Node) ast.Node {
	name := strconv.Itoa(len(a.config.Functions))
	a.config.Functions[name] = &builtin.Function{Name: name, Func: func(params ...any) (any, error) {
		s := params[0].(*Scope)
		result, err := run(s, params[1:])
		if err != nil {
			s.failure = err
			return nil, errStop
		}
		return result, nil
	}}
	scope := &ast.IdentifierNode{Value: "$env"}
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: append([]ast.Node{scope}, args...)}
}
