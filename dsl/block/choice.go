package block

import (
	"reflect"
	"slices"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
)

// Choice is a reference that may be chosen for each message, as in
// local.queues[body.region].
type Choice[T value.Ref] struct{ Expr *eval.Expr }

// IsSet reports whether the attribute was written and is not null.
func (c Choice[T]) IsSet() bool { return c.Expr != nil }

// IsFixed reports whether every message gets the same reference.
func (c Choice[T]) IsFixed() bool {
	_, known := c.Expr.Constant()
	return known
}

// Pick evaluates the choice.
func (c Choice[T]) Pick(s *eval.Scope) (T, error) {
	return eval.As(c.Expr, s, asRoute[T])
}

func asRoute[T value.Ref](v value.Value) (T, error) {
	ref, ok := v.(T)
	if !ok {
		return ref, value.Errorf(value.NoRoute, "this is %s, which leads nowhere", value.TypeName(v))
	}
	return ref, nil
}

// Choices is a Choice that may also give a list of references.
type Choices[T value.Ref] struct{ Choice[T] }

// PickAll evaluates the choice, and appends to picked each reference once.
func (c Choices[T]) PickAll(s *eval.Scope, picked []T) ([]T, error) {
	return eval.As(c.Expr, s, func(v value.Value) ([]T, error) {
		list, isList := v.(value.List)
		if !isList {
			list = value.List{v}
		} else if len(list) == 0 {
			return nil, value.Errorf(value.NoRoute, "this is an empty list, which leads nowhere")
		}
		for _, item := range list {
			ref, err := asRoute[T](item)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(picked, func(other T) bool { return value.Ref(other) == value.Ref(ref) }) {
				picked = append(picked, ref)
			}
		}
		return picked, nil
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
	// refsIn returns what must be references in a value that is known at load.
	refsIn(value.Value) value.List
}

func (*Choice[T]) refType() reflect.Type { return reflect.TypeFor[T]() }
func (c *Choice[T]) set(e *eval.Expr)    { c.Expr = e }

func (*Choice[T]) refsIn(v value.Value) value.List { return value.List{v} }

func (*Choices[T]) refsIn(v value.Value) value.List {
	if list, ok := v.(value.List); ok && len(list) > 0 {
		return list
	}
	return value.List{v}
}
