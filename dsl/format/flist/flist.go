// Package flist reads and writes the text form of a field list: one field a
// line, as `level name TYPE [id] value`.
//
// A flist is a Node of kind Fields. Each field is an element with the
// attributes "type" and "id". The Tail of a TSTAMP's "type" keeps the value as
// it was written, out of sight of paths, since the zone of its rendering is the
// sender's secret.
package flist

import (
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

const formatName = "flist"

// Format is flist text.
type Format struct{}

// Kind implements format.Format.
func (Format) Kind() string { return formatName }

// ContentType implements format.Format.
func (Format) ContentType() string { return "text/plain; charset=utf-8" }

// Parse implements format.Format.
func (Format) Parse(data []byte) (value.Value, error) {
	src, err := input.ByMark(data).Decode(data)
	if err != nil {
		return nil, err
	}
	if err := input.Start.CheckUTF8(formatName, src); err != nil {
		return nil, err
	}
	p := parser{rest: src}
	return p.fields()
}

// Append writes a flist, an object, or the fields of an ARRAY or SUBSTRUCT.
func (Format) Append(dst []byte, v value.Value) ([]byte, error) {
	w := writer{out: dst, start: len(dst)}
	if err := w.document(v); err != nil {
		return dst, output.Finish(formatName, err)
	}
	return w.out, nil
}
