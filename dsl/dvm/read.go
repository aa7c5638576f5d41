package dvm

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/format/csv"
	"github.com/weirflow/weir/dsl/value"
)

// maxProblems is where reading a broken file gives up.
const maxProblems = 20

// Problem is a mistake at a line of a DVM's file.
type Problem struct {
	Line            int
	Summary, Detail string
}

// Read loads an Oracle .dvm file, if fileName ends so, and otherwise a CSV file
// or an Oracle Integration export. The table is never nil, but with any Problem
// it lacks rows and must not serve messages.
func Read(fileName string, data []byte, shape Shape) (*Table, []Problem) {
	l := &loader{table: Empty(shape)}
	if isOracle(fileName) {
		l.readOracle(data)
	} else {
		l.readCSV(data)
	}
	l.table.lines = l.lines
	return l.table, l.problems
}

func isOracle(fileName string) bool { return strings.EqualFold(path.Ext(fileName), ".dvm") }

// loader builds a table from the rows of a file.
type loader struct {
	table    *Table
	lines    []int // of each row
	problems []Problem
}

func (l *loader) problem(line int, summary, detail string, args ...any) {
	l.problems = append(l.problems, Problem{line, summary, fmt.Sprintf(detail, args...)})
}

// failure reports an error of a parser, at the line that it names.
func (l *loader) failure(summary string, err error) {
	cause, line := err.Error(), 1
	if e, ok := errors.AsType[*value.Error](err); ok {
		if at, err := value.AsInt(e.Details.Get("line")); err == nil {
			line = at
		}
		cause = strings.TrimPrefix(e.Message, fmt.Sprintf("line %d: ", line))
	}
	l.problem(line, summary, "%s%s.", strings.ToUpper(cause[:1]), cause[1:])
}

func (l *loader) givenUp() bool { return len(l.problems) >= maxProblems || len(l.lines) > MaxRows }

// start makes the table, once the file has said what the shape left open.
func (l *loader) start(shape Shape, from origin) bool {
	if len(shape.Qualifiers) > MaxQualifiers {
		l.problem(1, "Too many DVM qualifiers", "A DVM may have at most %d qualifiers.", MaxQualifiers)
		return false
	}
	l.table = Empty(shape)
	if l.table.origin = from; len(from.Headings) > len(shape.Columns) {
		l.table.origin.cells = map[*value.Object][]string{}
	}
	named := slices.DeleteFunc(append([]string{shape.Key, shape.PassTo}, shape.Qualifiers...), func(name string) bool { return name == "" })
	if err := l.table.checkColumns(slices.Values(named)); err != nil {
		l.failure("Invalid DVM header", err)
		return false
	}
	return true
}

// add takes a row: its values in the shape's order, and all its cells in the file's.
func (l *loader) add(line int, values []value.Value, cells []string) {
	t := l.table
	row := &value.Object{Keys: t.keys, Values: values}
	switch earlier := t.add(row); {
	case earlier == nil:
		if t.origin.cells != nil {
			t.origin.cells[row] = slices.Clone(cells)
		}
		if l.lines = append(l.lines, line); len(l.lines) > MaxRows {
			l.problem(line, "DVM too large", "A DVM may have at most %d rows. Keep a larger table in a database.", MaxRows)
		}
	case !slices.Equal(earlier.Values, values):
		l.problem(line, "Two DVM rows for one key", "Line %d already has a different row for %s = %s. Remove one of them, or declare no key and use match.",
			l.lines[slices.Index(t.rows, value.Value(earlier))], t.shape.Key, value.Quote(cell(row, t.key)))
	}
}

func (l *loader) readCSV(data []byte) {
	shape := l.table.shape
	// A code may be any text, TOTAL included, and a row that nothing looks up does no harm.
	dialect := &csv.Format{Columns: shape.Columns, Encoding: shape.Encoding, Delimiter: shape.Delimiter, Header: new(true), OtherRows: "read"}
	if err := dialect.Prepare(); err != nil {
		l.failure("Invalid DVM", err)
		return
	}
	records := dialect.Open(bytes.NewReader(data))
	layout, err := records.Layout()
	switch {
	case errors.Is(err, io.EOF):
		l.problem(1, "Invalid DVM header", "The file is empty. It needs a header line that names the columns: %s.", strings.Join(shape.Columns, ","))
		return
	case err != nil:
		l.failure("Invalid DVM header", err)
		return
	}
	if shape.Columns = layout.Columns; !l.start(shape, originOf(layout, data)) {
		return
	}
	l.table.reserve(min(bytes.Count(data, []byte("\n")), len(data)/len("a,b\n"), MaxRows))
	for !l.givenUp() {
		switch record, err := records.Next(); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			l.failure("Invalid DVM row", err)
			return
		case record.Err != nil:
			l.failure("Invalid DVM row", record.Err)
		default:
			l.add(record.Line, record.Value.(*value.Object).Values, records.Cells())
		}
	}
}
