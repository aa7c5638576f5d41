package eval

import (
	"errors"
	"time"

	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/funcs"
	"github.com/weirflow/weir/dsl/value"
)

// Env is what expressions read while a message is processed.
type Env interface {
	funcs.World
	// Lookup returns a name in scope, such as body.
	Lookup(name string) (value.Value, error)
	// Step returns the result of a labelled step.
	Step(label string) value.Value
	// Table returns the version of a DVM that this message sees.
	Table(d DVM) *dvm.Table
	// Missed counts a look-up that found no row.
	Missed(d DVM, columns, values []string)
}

// DVM is a reference to a code table.
type DVM interface {
	value.Ref
	// TableName is the name that operators know it by.
	TableName() string
	Live() *dvm.Live
}

// Scope is the working memory of one goroutine's expressions. It must not be
// copied once it has been used.
type Scope struct {
	Env Env
	// OnPath, if set, is told whether each path that is read matched anything.
	OnPath func(p *Path, matched bool)

	loading bool
	made    int           // items that the running expression's loops have made
	locals  []value.Value // frames of mapping parameters and `for` variables
	base    int           // where the current frame starts
	args    []value.Value // arguments of the calls under way
	objects arena[value.Object]
	fields  arena[value.Value]
	room    [2][6]value.Value // the first of locals and args, which is all that most expressions need
	failure error             // why the innermost operator program stopped
}

// errNotAtLoad ends an attempt to compute, at load, what needs a message.
var errNotAtLoad = errors.New("not known at load")

// enter runs e in a new frame that starts with args.
func (s *Scope) enter(e *Expr, args []value.Value) (value.Value, error) {
	outer := s.push(e, args)
	v, err := e.Root.Eval(s)
	s.leave(outer)
	return v, err
}

func (s *Scope) push(e *Expr, args []value.Value) (outer int) {
	if s.locals == nil {
		s.locals, s.args = s.room[0][:0], s.room[1][:0]
	}
	outer, s.base = s.base, len(s.locals)
	s.locals = append(s.locals, args...)
	s.locals = append(s.locals, make([]value.Value, e.slots-len(args))...)
	return outer
}

func (s *Scope) leave(outer int) {
	clear(s.locals[s.base:])
	s.locals, s.base = s.locals[:s.base], outer
}

func (s *Scope) dropArgs(from int) {
	clear(s.args[from:])
	s.args = s.args[:from]
}

func (s *Scope) table(d DVM) (*dvm.Table, error) {
	if s.loading {
		return nil, errNotAtLoad
	}
	return s.Env.Table(d), nil
}

// rows reads a DVM as its rows, and leaves anything else as it is.
func (s *Scope) rows(v value.Value) (value.Value, error) {
	d, ok := v.(DVM)
	if !ok {
		return v, nil
	}
	table, err := s.table(d)
	if err != nil {
		return nil, err
	}
	return table.Rows(), nil
}

// items reads v for iteration. names is nil unless v is an object.
func (s *Scope) items(v value.Value) (items value.List, names []string, err error) {
	if o, ok := v.(*value.Object); ok {
		return o.Values, o.Names(), nil
	}
	if v, err = s.rows(v); err == nil {
		items, err = value.AsList(v)
	}
	return items, nil, err
}

// Names is an Env of fixed names, for expressions that run apart from any message.
type Names map[string]value.Value

// Lookup implements Env.
func (n Names) Lookup(name string) (value.Value, error) { return n[name], nil }

// Step implements Env.
func (Names) Step(string) value.Value { return nil }

// Table implements Env.
func (Names) Table(d DVM) *dvm.Table { return d.Live().Table() }

// Missed implements Env.
func (Names) Missed(DVM, []string, []string) {}

// Now implements Env.
func (Names) Now() time.Time { return RealWorld{}.Now() }

// NewID implements Env.
func (Names) NewID() string { return RealWorld{}.NewID() }
