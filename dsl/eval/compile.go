package eval

import (
	"errors"
	"fmt"
	"math"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/diag"
)

// Context is what an expression can see from where it is written.
type Context struct {
	File    *File
	Symbols Symbols
	Diags   *diag.List
	// Params are the parameters of the mapping whose value is compiled.
	Params []string
	// Names are the names that exist while running, such as body.
	Names []string
	// Steps are the labels of the steps that have run by this point, and
	// AllSteps those of the whole flow, with their places.
	Steps    []string
	AllSteps map[string]hcl.Range
}

// Compile never returns nil. It reports mistakes to c.Diags, and then returns an
// Invalid expression.
func (c Context) Compile(e hclsyntax.Expression) *Expr {
	compiler := &compiler{Context: c, result: &Expr{}, lowestRead: math.MaxInt}
	for _, name := range c.Params {
		compiler.bind(local{name: name})
	}
	compiler.result.Root = compiler.compile(e)
	if _, known := compiler.result.Constant(); known {
		compiler.result.Unset = ""
	}
	return compiler.result
}

type compiler struct {
	Context
	result *Expr
	locals []local
	// lowestRead is the outermost slot that the expression being compiled reads.
	lowestRead int
	// guards counts the enclosing expressions that may skip or catch this one.
	guards int
}

// local is a variable of `for`, a parameter, or the nameless item of a splat.
type local struct {
	name   string
	symbol *hclsyntax.AnonSymbolExpr
}

func (c *compiler) bind(l local) (slot int) {
	c.locals = append(c.locals, l)
	c.result.slots = max(c.result.slots, len(c.locals))
	return len(c.locals) - 1
}

func (c *compiler) unbind(from int) { c.locals = c.locals[:from] }

func (c *compiler) findLocal(l local, at hcl.Range) (Node, bool) {
	for slot := len(c.locals) - 1; slot >= 0; slot-- {
		if c.locals[slot] == l {
			c.lowestRead = min(c.lowestRead, slot)
			return &Local{leaf{c.place(at)}, slot}, true
		}
	}
	return nil, false
}

func (c *compiler) place(at hcl.Range) Place { return Place{at, c.File} }

func (c *compiler) errorf(at hcl.Range, summary, detail string, args ...any) Node {
	c.Diags.Errorf(at, summary, detail, args...)
	return c.invalid(at)
}

func (c *compiler) invalid(at hcl.Range) Node {
	c.result.Invalid = true
	return &Unknown{leaf{c.place(at)}}
}

func isUnknown(n Node) bool {
	_, ok := n.(*Unknown)
	return ok
}

func (c *compiler) compile(e hclsyntax.Expression) Node {
	outer := c.lowestRead
	c.lowestRead = math.MaxInt
	n := c.translate(e)
	if c.lowestRead >= len(c.locals) {
		n = c.fold(n)
	}
	c.lowestRead = min(c.lowestRead, outer)
	return n
}

// guarded compiles an expression whose failure may never show.
func (c *compiler) guarded(e hclsyntax.Expression) Node {
	c.guards++
	defer func() { c.guards-- }()
	return c.compile(e)
}

func (c *compiler) compileAll(expressions []hclsyntax.Expression) []Node {
	nodes := make([]Node, len(expressions))
	for i, e := range expressions {
		nodes[i] = c.compile(e)
	}
	return nodes
}

// fold runs n now, and keeps its value if it needed no message.
func (c *compiler) fold(n Node) Node {
	if _, known := constant(n); known || c.result.Invalid || waits(n) {
		return n
	}
	v, err := (&Scope{loading: true}).enter(&Expr{Root: n, slots: c.result.slots}, nil)
	switch {
	case err == nil:
		return &Const{leaf{*n.Where()}, v}
	case errors.Is(err, errNotAtLoad) || c.guards > 0:
		return n
	}
	return c.errorf(n.Where().Range, "Expression always fails", "%s", c.result.Cause(err))
}

// waits spares fold the cost of assembling a program that cannot get past its
// first operand.
func waits(n Node) bool {
	operation, ok := n.(*Operation)
	if !ok {
		return false
	}
	_, known := constant(operation.Operands[0])
	return !known
}

func (c *compiler) translate(e hclsyntax.Expression) Node {
	place := c.place(e.Range())
	switch e := e.(type) {
	case *hclsyntax.LiteralValueExpr:
		return &Const{leaf{place}, c.literal(e.Val, e.SrcRange)}
	case *hclsyntax.ParenthesesExpr:
		return c.compile(e.Expression)
	case *hclsyntax.ScopeTraversalExpr:
		return c.reference(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return c.traverse(c.compile(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		return c.index(e)
	case *hclsyntax.SplatExpr:
		return c.splat(e)
	case *hclsyntax.AnonSymbolExpr:
		item, _ := c.findLocal(local{symbol: e}, e.SrcRange)
		return item
	case *hclsyntax.ForExpr:
		return c.loop(e)
	case *hclsyntax.TupleConsExpr:
		return &Tuple{place, c.compileAll(e.Exprs)}
	case *hclsyntax.ObjectConsExpr:
		return c.object(e)
	case *hclsyntax.ObjectConsKeyExpr:
		return c.objectKey(e)
	case *hclsyntax.TemplateExpr:
		return &Template{place, c.compileAll(e.Parts)}
	case *hclsyntax.TemplateWrapExpr:
		return &Template{place, []Node{c.compile(e.Wrapped)}}
	case *hclsyntax.TemplateJoinExpr:
		return &Join{place, c.compile(e.Tuple)}
	case *hclsyntax.FunctionCallExpr:
		return c.call(e)
	case *hclsyntax.BinaryOpExpr:
		return c.binary(e)
	case *hclsyntax.UnaryOpExpr:
		return c.unary(e)
	case *hclsyntax.ConditionalExpr:
		return c.conditional(e)
	case *hclsyntax.ExprSyntaxError:
		return c.invalid(e.SrcRange)
	}
	panic(fmt.Sprintf("eval: no translation of %T", e))
}
