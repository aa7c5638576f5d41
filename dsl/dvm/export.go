package dvm

import (
	"bytes"
	"maps"
	"path"
	"strings"

	"github.com/weirflow/weir/dsl/format/csv"
	"github.com/weirflow/weir/dsl/value"
)

// origin is what a file held besides the declared cells, so that an export loses none of it.
type origin struct {
	csv.Layout
	marked, crlf      bool
	name, description string                     // of an Oracle file
	cells             map[*value.Object][]string // each row as written; nil if the file has no other columns
}

func originOf(layout csv.Layout, data []byte) origin {
	firstLine, _, _ := bytes.Cut(data, []byte("\n"))
	return origin{Layout: layout, marked: hasMark(data), crlf: bytes.Contains(firstLine, []byte("\r"))}
}

func hasMark(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\uFEFF")) || bytes.HasPrefix(data, []byte("\xFF\xFE")) || bytes.HasPrefix(data, []byte("\xFE\xFF"))
}

// after is the origin of a table in which some rows were replaced.
func (o origin) after(changed map[*value.Object]*value.Object) origin {
	if o.cells != nil {
		o.cells = maps.Clone(o.cells)
		for old, replacement := range changed {
			o.cells[replacement] = o.cells[old]
		}
	}
	return o
}

// line returns a row's cells in the file's order.
func (o origin) line(row *value.Object) value.List {
	cells := make(value.List, len(o.Headings))
	for i := range cells {
		if cells[i] = value.Text(""); i < len(o.cells[row]) {
			cells[i] = value.Text(o.cells[row][i])
		}
	}
	for i, position := range o.Positions {
		cells[position] = row.Values[i]
	}
	return cells
}

// layout is the table's origin, or the plain one of a table that came from no file.
func (t *Table) layout() origin {
	from := t.origin
	if from.Headings == nil {
		from.Headings = t.shape.Columns
		for i := range t.shape.Columns {
			from.Positions = append(from.Positions, i)
		}
	}
	return from
}

// Export writes the table as an Oracle .dvm file, if fileName ends so, and
// otherwise as CSV. Cells are written exactly. The headings, other columns,
// delimiter and line ends of the file that it was read from are kept.
func (t *Table) Export(fileName string) ([]byte, error) {
	if isOracle(fileName) {
		return t.exportOracle(strings.TrimSuffix(path.Base(fileName), path.Ext(fileName)))
	}
	from := t.layout()
	dialect := &csv.Format{Delimiter: from.Delimiter, Encoding: t.shape.Encoding}
	if from.marked {
		dialect.Encoding = "utf-8-bom"
	}
	if from.crlf {
		dialect.LineEnd = "crlf"
	}
	if err := dialect.Prepare(); err != nil {
		return nil, err
	}
	var lines value.List
	for _, title := range from.Titles {
		lines = append(lines, csv.Texts(title))
	}
	lines = append(lines, csv.Texts(from.Headings))
	for _, row := range t.rows {
		lines = append(lines, from.line(row.(*value.Object)))
	}
	return dialect.Append(nil, lines)
}
