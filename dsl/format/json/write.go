package json

import (
	"strconv"

	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

type writer struct {
	out   []byte
	start int // where the message begins in out
}

func (w *writer) value(v value.Value, depth int) error {
	var err error
	switch v := output.Resolve(v).(type) {
	case nil:
		w.out = append(w.out, "null"...)
	case value.Number:
		w.out = append(w.out, v...)
	case value.Bool:
		w.out = strconv.AppendBool(w.out, bool(v))
	case *value.Object:
		err = w.object(v, depth)
	case value.List:
		err = w.list(v, depth)
	case *value.Node:
		err = w.node(v)
	default:
		var text string
		if text, err = output.Text(v); err == nil {
			err = w.text(text)
		}
	}
	if err != nil {
		return err
	}
	return output.Check(len(w.out)-w.start, 0)
}

func (w *writer) node(n *value.Node) error {
	switch {
	case n.Nil:
		w.out = append(w.out, "null"...)
		return nil
	case n.IsLeaf():
		return w.text(n.Text)
	}
	return output.Unwritablef("it is %s; map the fields that are wanted", n.TypeName())
}

func (w *writer) object(o *value.Object, depth int) error {
	if err := output.Check(0, depth); err != nil {
		return err
	}
	w.out = append(w.out, '{')
	for i, key := range o.Names() {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		if err := w.text(key); err != nil {
			return err
		}
		w.out = append(w.out, ':')
		if err := w.value(o.Values[i], depth+1); err != nil {
			return output.In(key, err)
		}
	}
	w.out = append(w.out, '}')
	return nil
}

func (w *writer) list(items value.List, depth int) error {
	if err := output.Check(0, depth); err != nil {
		return err
	}
	w.out = append(w.out, '[')
	for i, item := range items {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		if err := w.value(item, depth+1); err != nil {
			return output.At(i, err)
		}
	}
	w.out = append(w.out, ']')
	return nil
}
