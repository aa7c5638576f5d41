package json

import (
	"io"
	"strings"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

// Lines is JSON Lines: one value a line. Blank lines are skipped.
type Lines struct{}

// Kind implements format.Format.
func (Lines) Kind() string { return "jsonl" }

// ContentType implements format.Format.
func (Lines) ContentType() string { return "application/x-ndjson" }

// Parse gives the list of the lines' values.
func (Lines) Parse(data []byte) (value.Value, error) {
	src, err := input.ByMark(data).Decode(data)
	if err != nil {
		return nil, err
	}
	p := newParser()
	defer p.release()
	records, number := value.List{}, 0
	for line := range strings.Lines(src) {
		if number++; isBlank(line) {
			continue
		}
		record, err := p.document(input.TrimLineEnd(line), number)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

// Append writes a line for each item of a list, and one line for anything else.
func (l Lines) Append(dst []byte, v value.Value) ([]byte, error) {
	records, ok := v.(value.List)
	if !ok {
		return l.AppendRecord(dst, v)
	}
	w := writer{out: dst, start: len(dst)}
	for i, record := range records {
		if err := w.value(record, 1); err != nil {
			return dst, output.Finish(name, output.At(i, err))
		}
		w.out = append(w.out, '\n')
	}
	return w.out, nil
}

// AppendRecord implements format.Records.
func (Lines) AppendRecord(dst []byte, record value.Value) ([]byte, error) {
	out, err := Format{}.Append(dst, record)
	if err != nil {
		return dst, err
	}
	return append(out, '\n'), nil
}

// AppendOpening implements format.Records.
func (Lines) AppendOpening(dst []byte, _ value.Value) ([]byte, error) { return dst, nil }

// AppendClosing implements format.Records.
func (Lines) AppendClosing(dst []byte) []byte { return dst }

// NewReader implements format.Records.
func (Lines) NewReader(r io.Reader) format.Reader { return &reader{lines: input.NewLines(r)} }

type reader struct {
	lines  *input.Lines
	parser parser
}

func (r *reader) Next() (format.Record, error) {
	for {
		line, err := r.lines.Next()
		if err != nil {
			return format.Record{}, err
		}
		if isBlank(line) {
			continue
		}
		record := format.Record{Line: r.lines.Number}
		r.parser.count = 0
		if record.Value, record.Err = r.parser.document(line, record.Line); record.Err != nil {
			record.Raw = []byte(line)
		}
		return record, nil
	}
}

func isBlank(line string) bool { return strings.TrimLeft(line, " \t\r\n") == "" }
