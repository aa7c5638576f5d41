package sitetest

import (
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
)

// checkEnv is what a test's own expressions see.
type checkEnv struct {
	eval.Names
	body  *executor.Body
	clock *sandbox.Clock
}

func (e checkEnv) Now() time.Time { return e.clock.Now() }

func (e checkEnv) Lookup(name string) (value.Value, error) {
	switch {
	case name != "body" || e.body == nil:
		return e.Names.Lookup(name)
	case e.body.Format.Kind() == "text":
		return e.body.Value()
	}
	if _, err := e.body.Bytes(); err != nil {
		return e.body.Value() // a called flow may leave a value that its format cannot write
	}
	return e.body.Document()
}

func (r *run) scope(body *executor.Body, names eval.Names) *eval.Scope {
	return &eval.Scope{Env: checkEnv{names, body, r.box.Clock}}
}

func refuseEmptyCheck(p block.Problems, condition *eval.Expr) {
	if condition == nil {
		return
	}
	known, _ := condition.Constant()
	if list, isList := known.(value.List); isList && len(list) == 0 {
		p.Errorf("check", "Empty check", "An empty list of conditions holds whatever happens. Write a condition, or remove check.")
	}
}

// check fails each part of a condition that does not hold, with the values that it read.
func (r *run) check(condition *eval.Expr, subject string, scope *eval.Scope) {
	if condition == nil {
		return
	}
	parts := []eval.Node{condition.Root}
	if list, ok := condition.Root.(*eval.Tuple); ok {
		parts = list.Children()
	}
	for _, part := range parts {
		holds, err := eval.As(within(condition, part), scope, allTrue)
		switch {
		case err != nil:
			r.failf(part.Where().Range, "Check failed", "For %s, it raised %s", subject, describe(value.AsError(err)))
		case !holds:
			lines := append([]string{"It does not hold for " + subject + "."}, readings(condition, part, scope)...)
			r.failf(part.Where().Range, "Check failed", "%s", strings.Join(lines, "\n"))
		}
	}
}

// within makes an expression of a part of another.
func within(whole *eval.Expr, part eval.Node) *eval.Expr {
	e := *whole
	e.Root = part
	return &e
}

func allTrue(v value.Value) (bool, error) {
	items, isList := v.(value.List)
	if !isList {
		return value.AsBool(v)
	}
	for _, item := range items {
		if holds, err := value.AsBool(item); !holds || err != nil {
			return false, err
		}
	}
	return true, nil
}

// readings shows the value of each path and call in a part of a condition.
func readings(whole *eval.Expr, part eval.Node, scope *eval.Scope) (lines []string) {
	eval.Walk(part, func(n eval.Node) bool {
		descend := false
		switch n.(type) {
		case *eval.Call:
			descend = true
		case *eval.Path, *eval.Index, *eval.Lookup, *eval.Name, *eval.For, *eval.MappingCall:
		default:
			return true
		}
		var shown string
		if v, err := within(whole, n).Eval(scope); err != nil {
			shown = " raises " + value.AsError(err).Code
		} else {
			shown = " is " + clip(value.Show(v))
		}
		if line := strings.Join(strings.Fields(n.Where().Source()), " ") + shown; (n != part || isLoop(n)) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
		return descend || n == part && !isLoop(n)
	})
	return lines
}

func isLoop(n eval.Node) bool {
	_, is := n.(*eval.For)
	return is
}
