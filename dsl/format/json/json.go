// Package json reads and writes JSON and JSON Lines, keeping the order of keys
// and every digit of a number.
package json

import (
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

const name = "JSON"

// MaxValues is the most values in one message. It bounds the memory that a
// flood of tiny ones can take.
const MaxValues = 10_000_000

// Format is JSON, as in RFC 8259.
type Format struct{}

// Kind implements format.Format.
func (Format) Kind() string { return "json" }

// ContentType implements format.Format.
func (Format) ContentType() string { return "application/json" }

// Parse implements format.Format.
func (Format) Parse(data []byte) (value.Value, error) {
	src, err := input.ByMark(data).Decode(data)
	if err != nil {
		return nil, err
	}
	p := newParser()
	defer p.release()
	return p.document(src, 1)
}

// Append implements format.Format.
func (Format) Append(dst []byte, v value.Value) ([]byte, error) {
	w := writer{out: dst, start: len(dst)}
	if err := w.value(v, 1); err != nil {
		return dst, output.Finish(name, err)
	}
	return w.out, nil
}
