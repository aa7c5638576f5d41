package eval

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// read evaluates n and converts its value.
func read[T any](s *Scope, n Node, convert func(value.Value) (T, error)) (result T, err error) {
	v, err := n.Eval(s)
	if err != nil {
		return result, err
	}
	if result, err = convert(v); err != nil {
		err = s.blame(n, v, err)
	}
	return result, err
}

// blame says that v, the value of n, could not be used: where n is written, and
// where in the message v is.
func (s *Scope) blame(n Node, v value.Value, err error) error {
	if errors.Is(err, errNotAtLoad) {
		return err
	}
	failure := *value.AsError(err)
	subject, path := excerpt(n), ""
	if node, ok := v.(*value.Node); ok {
		path = node.Path()
	} else if p, ok := n.(*Path); ok && v == nil {
		path = p.placeInMessage(s)
	}
	if path != "" {
		subject += " (" + path + ")"
		failure.Details = failure.Details.With("path", value.Text(path))
	}
	switch {
	case failure.Code == value.MissingValue && value.IsNull(v):
		failure.Message = subject + " is missing"
	case failure.Code == value.MissingValue && value.IsEmpty(v):
		failure.Message = subject + " is empty"
	default:
		failure.Message = subject + ": " + failure.Message
	}
	return n.Where().locate(&failure)
}

// failAt says that n itself failed.
func failAt(n Node, err error) error {
	if errors.Is(err, errNotAtLoad) {
		return err
	}
	failure := *value.AsError(err)
	failure.Message = excerpt(n) + ": " + failure.Message
	return n.Where().locate(&failure)
}

// excerpt is the source of n on one short line.
func excerpt(n Node) string {
	const limit = 80
	return value.Head(strings.Join(strings.Fields(n.Where().Source()), " "), limit)
}

// placeInMessage is where the path would have found an element.
func (n *Path) placeInMessage(s *Scope) string {
	v, _ := n.Base.Eval(s)
	path, inTree := "", false
	for i := range n.Steps {
		step := &n.Steps[i]
		if node, ok := v.(*value.Node); ok {
			path, inTree = node.Path(), true
		}
		if !step.Positional {
			path += "/" + step.Key
		}
		v, _ = value.Select(v, step)
	}
	if !inTree {
		return ""
	}
	return path
}
