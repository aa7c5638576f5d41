// Package text reads a message as one text, and a file as its lines.
package text

import (
	"io"
	"strings"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

const name = "text"

// Format is plain text: UTF-8, or UTF-16 with a byte order mark.
type Format struct{}

// Kind implements format.Format.
func (Format) Kind() string { return name }

// ContentType implements format.Format.
func (Format) ContentType() string { return "text/plain; charset=utf-8" }

// Parse implements format.Format.
func (Format) Parse(data []byte) (value.Value, error) {
	text, err := input.ByMark(data).Decode(data)
	if err != nil {
		return nil, err
	}
	if err := input.Start.CheckUTF8(name, text); err != nil {
		return nil, err
	}
	return value.Text(text), nil
}

// Append implements format.Format.
func (Format) Append(dst []byte, v value.Value) ([]byte, error) {
	text, err := output.Text(output.Resolve(v))
	if err == nil {
		err = output.Check(len(text), 0)
	}
	if err != nil {
		return dst, output.Finish(name, err)
	}
	return append(dst, text...), nil
}

// AppendRecord implements format.Records.
func (f Format) AppendRecord(dst []byte, record value.Value) ([]byte, error) {
	out, err := f.Append(dst, record)
	if err != nil {
		return dst, err
	}
	if line := input.View(out[len(dst):]); strings.ContainsAny(line, "\r\n") {
		return dst, output.Finish("one line", output.Unwritablef("%s holds a line break", value.Quote(line)))
	}
	return append(out, '\n'), nil
}

// AppendOpening implements format.Records.
func (Format) AppendOpening(dst []byte, _ value.Value) ([]byte, error) { return dst, nil }

// AppendClosing implements format.Records.
func (Format) AppendClosing(dst []byte) []byte { return dst }

// NewReader implements format.Records. Every line is a record, even an empty one.
func (Format) NewReader(r io.Reader) format.Reader { return reader{input.NewLines(r)} }

type reader struct{ lines *input.Lines }

func (r reader) Next() (format.Record, error) {
	line, err := r.lines.Next()
	if err != nil {
		return format.Record{}, err
	}
	record := format.Record{Line: r.lines.Number}
	if record.Err = (input.Position{Line: record.Line, Column: 1}).CheckUTF8(name, line); record.Err != nil {
		record.Raw = []byte(line)
	} else {
		record.Value = value.Text(line)
	}
	return record, nil
}
