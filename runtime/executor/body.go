package executor

import (
	"bytes"
	"sync"

	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
)

// Body is a message's content, as bytes, as a value, or both. Each is made from
// the other only when needed, so a body that no step changed keeps its bytes.
// It is safe for concurrent use.
type Body struct {
	Format format.Format

	arrived bool // it began as bytes
	raw     []byte
	value   value.Value
	origin  *eval.Expr // what computed value, if anything did

	writing, reading sync.Once
	writeErr         error
	read             value.Value
	readErr          error
}

// RawBody is a body that arrived as bytes.
func RawBody(data []byte, f format.Format) *Body { return &Body{Format: f, arrived: true, raw: data} }

// NewBody is a body that was computed.
func NewBody(v value.Value, f format.Format) *Body { return &Body{Format: f, value: v} }

// Computed is a body that an expression gave, which is blamed if it cannot be written.
func Computed(v value.Value, f format.Format, origin *eval.Expr) *Body {
	return &Body{Format: f, value: v, origin: origin}
}

// UnreadableBody is a body whose bytes are passed on, but fail whoever reads them.
func UnreadableBody(data []byte, f format.Format, why error) *Body {
	b := RawBody(data, f)
	b.reading.Do(func() { b.readErr = why })
	return b
}

// Value is the body as expressions see it. A document that a step built is read
// back from its bytes, so that paths behave as they will for whoever receives it.
func (b *Body) Value() (value.Value, error) {
	b.reading.Do(func() {
		if !b.arrived && !b.isBuiltDocument() {
			b.read = b.value
			return
		}
		var data []byte
		if data, b.readErr = b.Bytes(); b.readErr == nil {
			b.read, b.readErr = b.Format.Parse(data)
		}
	})
	return b.read, b.readErr
}

// isBuiltDocument tells a tree that a step built from a value that it merely
// keeps in the body for the next step, such as a list or a counter.
func (b *Body) isBuiltDocument() bool {
	if b.origin == nil {
		return false
	}
	switch v := b.value.(type) {
	case *value.Node:
		_, edited := b.origin.Root.(*eval.Set)
		return edited && (v.Kind == value.Document && b.Format.Kind() == "xml" || v.Kind == value.Fields && b.Format.Kind() == "flist")
	case *value.Object:
		if v.Len() != 1 || b.Format.Kind() != "xml" {
			return false
		}
		switch root := v.Values[0].(type) {
		case *value.Object:
			return true
		case *value.Node:
			return !root.IsLeaf()
		}
	}
	return false
}

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Bytes is the body as it is sent. The caller must not change them.
func (b *Body) Bytes() ([]byte, error) {
	if b.arrived {
		return b.raw, nil
	}
	b.writing.Do(func() {
		buffer := scratch.Get().(*[]byte)
		defer scratch.Put(buffer)
		written, err := b.Format.Append((*buffer)[:0], b.value)
		switch {
		case err == nil:
			*buffer, b.raw = written, bytes.Clone(written)
		case b.origin != nil:
			b.writeErr = locate(err, b.origin.Range())
		default:
			b.writeErr = err
		}
	})
	return b.raw, b.writeErr
}

// As returns the same content in another format. A nil format changes nothing.
func (b *Body) As(to format.Format) (*Body, error) {
	if to == nil || to == b.Format {
		return b, nil
	}
	v, err := b.result()
	return &Body{Format: to, value: v, origin: b.origin}, err
}

// result is the body as a labelled step keeps it: what was computed, as it is.
func (b *Body) result() (value.Value, error) {
	switch {
	case b == nil:
		return nil, nil
	case b.arrived:
		return b.Value()
	}
	return b.value, nil
}

// Document is the body as its receiver would read it.
func (b *Body) Document() (value.Value, error) {
	if b.arrived || b.isBuiltDocument() {
		return b.Value()
	}
	data, err := b.Bytes()
	if err != nil {
		return nil, err
	}
	return b.Format.Parse(data)
}
