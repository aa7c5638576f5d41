// Package output holds what the writers share: reading a value as text, and
// errors that learn their place as they return through the value.
package output

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
)

// placed is an error with the steps that lead to it, innermost first.
type placed struct {
	error
	steps []string
}

// Unwritablef says why a format cannot write a value exactly.
func Unwritablef(cause string, args ...any) error {
	return value.Errorf(value.Unwritable, cause, args...)
}

// In records that err arose under a key.
func In(key string, err error) error { return within("/"+key, err) }

// At records that err arose in an item of a list, counted from 0.
func At(position int, err error) error { return within("["+strconv.Itoa(position+1)+"]", err) }

func within(step string, err error) error {
	p, ok := errors.AsType[*placed](err)
	if !ok {
		p = &placed{error: err}
	}
	p.steps = append(p.steps, step)
	return p
}

// Finish words err for the user, with its place and the format's name.
func Finish(name string, err error) error {
	path := ""
	if p, ok := errors.AsType[*placed](err); ok {
		slices.Reverse(p.steps)
		path, err = strings.TrimPrefix(strings.Join(p.steps, ""), "/"), p.error
	}
	e := *value.AsError(err)
	if path == "" {
		e.Message = "this cannot be written as " + name + ": " + e.Message
		return &e
	}
	const longest = 300
	path = value.Head(path, longest)
	e.Message = path + " cannot be written as " + name + ": " + e.Message
	return e.With("path", value.Text(path))
}

// Text is how a value that has no parts is written.
func Text(v value.Value) (string, error) {
	text, err := value.AsText(v)
	if err != nil {
		if code := value.AsError(err).Code; code == value.WrongType || code == value.MissingValue {
			return "", Unwritablef("it is %s, where text is needed", value.TypeName(v))
		}
	}
	return text, err
}

// Resolve returns the content that Set placed in an element, or else v.
func Resolve(v value.Value) value.Value {
	if n, ok := v.(*value.Node); ok && n.Placed != nil {
		return Resolve(*n.Placed)
	}
	return v
}

// Check refuses output that has grown too long or too deep to be read back.
func Check(size, depth int) error {
	if size <= format.MaxSize && depth <= format.MaxDepth {
		return nil
	}
	return exceeded(depth)
}

func exceeded(depth int) error {
	if depth > format.MaxDepth {
		return value.Errorf(value.TooLarge, "it nests deeper than the limit of %d levels", format.MaxDepth)
	}
	return value.Errorf(value.TooLarge, "the output is larger than the limit of %d MB", format.MaxSize>>20)
}
