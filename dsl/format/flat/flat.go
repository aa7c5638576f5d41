// Package flat holds what delimited and fixed-width files share: records of
// named cells, in one or several types.
package flat

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

const (
	// MaxRecord is the most bytes that one record may have.
	MaxRecord = 16 << 20
	// MaxCells is the most cells in one message. A cell can take far more memory than it has bytes.
	MaxCells = 10_000_000
)

// Unparsable is the error for bad input at a line, which is also its detail "line".
func Unparsable(line int, cause string, args ...any) *value.Error {
	return value.Errorf(value.Unparsable, "line %d: %s", line, fmt.Sprintf(cause, args...)).With("line", value.Int(line))
}

// LineEnd gives the characters for the attribute line_end.
func LineEnd(name string) string {
	switch name {
	case "crlf":
		return "\r\n"
	case "none":
		return ""
	}
	return "\n"
}

// ReadAll reads a whole file as a list. One bad record fails it.
func ReadAll(f format.Records, data []byte) (value.Value, error) {
	if err := input.CheckSize(data); err != nil {
		return nil, err
	}
	r, records, cells := f.NewReader(bytes.NewReader(data)), value.List{}, 0
	for {
		record, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return nil, err
		case record.Err != nil:
			return nil, record.Err
		}
		if cells += countCells(record.Value); cells > MaxCells || len(records) == format.MaxNodes {
			return nil, value.Errorf(value.TooLarge, "a message may have at most %d records and %d cells; read a larger file with records", format.MaxNodes, MaxCells)
		}
		records = append(records, record.Value)
	}
}

func countCells(record value.Value) int {
	fields, isObject := record.(*value.Object)
	if !isObject {
		return len(record.(value.List))
	}
	if typed, ok := fields.Values[0].(*value.Object); ok {
		return typed.Len()
	}
	return fields.Len()
}

// Items returns the records of a whole file, which is a list of them, or just one.
func Items(v value.Value) (value.List, error) {
	if record, ok := v.(*value.Object); ok {
		return value.List{record}, nil
	}
	records, err := value.AsList(v)
	if err != nil {
		return nil, value.Errorf(value.Unwritable, "a file of records is written from a list, but this is %s", value.TypeName(v))
	}
	return records, nil
}

// AppendAll writes a whole file.
func AppendAll(dst []byte, f format.Records, records value.List) ([]byte, error) {
	var first value.Value
	if len(records) > 0 {
		first = records[0]
	}
	start := len(dst)
	dst, err := f.AppendOpening(dst, first)
	if err != nil {
		return nil, err
	}
	for i, record := range records {
		if dst, err = f.AppendRecord(dst, record); err == nil {
			err = output.Check(len(dst)-start, 0)
		}
		if err != nil {
			placed := *value.AsError(err)
			placed.Message = fmt.Sprintf("record %d: %s", i+1, placed.Message)
			return nil, &placed
		}
	}
	return f.AppendClosing(dst), nil
}

// Cell is the text of a value in the named column. Null is empty.
func Cell(column string, v value.Value) (string, error) {
	if value.IsNull(v) {
		return "", nil
	}
	text, err := value.AsText(v)
	if err != nil && value.AsError(err).Code == value.WrongType {
		return "", value.Errorf(value.Unwritable, "the field %q is %s, which does not fit in one cell", column, v.TypeName())
	}
	return text, err
}
