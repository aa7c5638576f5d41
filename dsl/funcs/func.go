// Package funcs is the function library of expressions. Each function is
// declared once, with its help and examples; checking and the reference page
// derive from that.
package funcs

import (
	"time"

	"github.com/weirflow/weir/dsl/value"
)

// Func is one function.
type Func struct {
	Name     string
	Help     string
	Params   []Param
	Variadic bool // the last parameter repeats, zero or more times
	Returns  Type
	Examples []Example
	// Impure functions read the World, so they never run at load.
	Impure bool
	// Check, if set, vets a call at load, once each Param's Check has passed. It
	// gets every argument that is written, with nil for those not known by then.
	Check func(known []value.Value) error

	// Call gets its arguments converted to their parameters' types; an optional
	// one that was left out is missing from args. It must not keep args. It is nil
	// for the forms that the compiler itself implements, such as try.
	Call func(w World, args []value.Value) (value.Value, error)
}

// Param is one parameter of a function.
type Param struct {
	Name     string
	Type     Type
	Null     NullRule
	Optional bool
	// Check, if set, vets an argument that is known at load: a pattern, a zone.
	Check func(value.Value) error
}

// Example is a call and its result, both in HCL. Tests run every one.
type Example struct{ Call, Result string }

// World is what impure functions read. Tests and replays pin it.
type World interface {
	Now() time.Time
	NewID() string
}

// Type is what an argument is converted to before the call.
type Type uint8

// The types of parameters and results.
const (
	Any    Type = iota // as it is, several elements included
	One                // one value, through value.Single
	Text               // value.Text
	Number             // value.Number
	Bool               // value.Bool
	Time               // value.Time
	List               // value.List: null is empty, and one element a list of one
	Object             // *value.Object
)

// NullRule says what a null argument does.
type NullRule uint8

// The rules for null. It does not apply to a List, where null is empty.
const (
	Refuse    NullRule = iota // the error missing_value
	Propagate                 // the call gives null, as copying an absent field would
	Accept                    // the function gets nil
)

func (t Type) String() string {
	return [...]string{"any", "any", "text", "number", "bool", "time", "list", "object"}[t]
}

// Convert makes an argument that is not null fit t.
func (t Type) Convert(v value.Value) (value.Value, error) {
	switch t {
	case One:
		return value.Single(v)
	case Text:
		if _, ok := v.(value.Text); ok {
			return v, nil
		}
		text, err := value.AsText(v)
		return value.Text(text), err
	case Number:
		return value.AsNumber(v)
	case Bool:
		b, err := value.AsBool(v)
		return value.Bool(b), err
	case Time:
		instant, err := value.AsTime(v)
		return value.Time{Time: instant}, err
	case List:
		return value.AsList(v)
	case Object:
		return value.AsObject(v)
	}
	return v, nil
}

// Param returns the parameter that takes the argument at position i.
func (f *Func) Param(i int) *Param { return &f.Params[min(i, len(f.Params)-1)] }

// Arity is the least and the most arguments; most is -1 where there is no limit.
func (f *Func) Arity() (least, most int) {
	for _, p := range f.Params {
		if !p.Optional {
			least++
		}
	}
	if !f.Variadic {
		return least, len(f.Params)
	}
	if !f.Params[len(f.Params)-1].Optional {
		least--
	}
	return least, -1
}
