package block

import (
	"reflect"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
)

// Choice is a reference that may be chosen for each message, as in
// local.queues[body.region].
type Choice[T value.Ref] struct{ Expr *eval.Expr }

// IsSet reports whether the attribute was written and is not null.
func (c Choice[T]) IsSet() bool { return c.Expr != nil }

// Pick evaluates the choice.
func (c Choice[T]) Pick(s *eval.Scope) (T, error) {
	return eval.As(c.Expr, s, func(v value.Value) (T, error) {
		ref, ok := v.(T)
		if !ok {
			return ref, value.Errorf(value.NoRoute, "this is %s, which leads nowhere", value.TypeName(v))
		}
		return ref, nil
	})
}

// Options lists what the choice can give.
func (c Choice[T]) Options() []T {
	if c.Expr == nil {
		return nil
	}
	var options []T
	for _, ref := range c.Expr.Refs() {
		if option, ok := ref.(T); ok {
			options = append(options, option)
		}
	}
	return options
}

// chooser is any Choice, to the decoder.
type chooser interface {
	refType() reflect.Type
	set(*eval.Expr)
}

func (*Choice[T]) refType() reflect.Type { return reflect.TypeFor[T]() }
func (c *Choice[T]) set(e *eval.Expr)    { c.Expr = e }
