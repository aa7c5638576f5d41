package dvm

import (
	"bytes"
	"cmp"
	stdxml "encoding/xml"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/format/charset"
	"github.com/weirflow/weir/dsl/format/csv"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
)

const oracleNamespace = "http://xmlns.oracle.com/dvm"

// oracleFile is a .dvm file, as SOA Suite and Service Bus keep them.
type oracleFile struct {
	XMLName     stdxml.Name    `xml:"dvm"`
	Name        string         `xml:"name,attr"`
	Description string         `xml:"description"`
	Columns     []oracleColumn `xml:"columns>column"`
	Rows        []oracleRow    `xml:"rows>row"`
}

type oracleColumn struct {
	Name      string `xml:"name,attr"`
	Qualifier bool   `xml:"qualifier,attr"`
	Order     int    `xml:"order,attr"` // 1 is the most specific
}

type oracleRow struct {
	Cells []string `xml:"cell"`
	line  int
}

// UnmarshalXML notes the row's line, which is why this file is read with encoding/xml.
func (r *oracleRow) UnmarshalXML(d *stdxml.Decoder, start stdxml.StartElement) error {
	type plain oracleRow
	r.line, _ = d.InputPos()
	return d.DecodeElement((*plain)(r), &start)
}

func (l *loader) decodeOracle(data []byte) (file oracleFile, ok bool) {
	text, err := charset.Charset{}.Open(bytes.NewReader(data))
	if err != nil {
		l.failure("Invalid DVM file", err)
		return file, false
	}
	decoder := stdxml.NewDecoder(text)
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if hasMark(data) { // it overrules the declaration
			return r, nil
		}
		declared, err := charset.Lookup(label)
		if err != nil {
			return nil, err
		}
		return declared.Open(r)
	}
	if err := decoder.Decode(&file); err != nil {
		cause := err.Error()
		if syntax, ok := errors.AsType[*stdxml.SyntaxError](err); ok {
			cause = syntax.Msg
		} else if errors.Is(err, io.EOF) {
			cause = "it holds no element"
		}
		line, _ := decoder.InputPos()
		l.problem(line, "Invalid DVM file", "This is not the XML of an Oracle .dvm file: %s.", cause)
		return file, false
	}
	return file, true
}

func (l *loader) readOracle(data []byte) {
	file, ok := l.decodeOracle(data)
	if !ok {
		return
	}
	shape, from := l.table.shape, originOf(csv.Layout{}, data)
	from.name, from.description = file.Name, file.Description
	for _, column := range file.Columns {
		from.Headings = append(from.Headings, column.Name)
	}
	if len(shape.Columns) == 0 {
		shape.Columns = from.Headings
	}
	var err error
	if from.Positions, err = csv.Locate(shape.Columns, from.Headings); err != nil {
		l.problem(1, "Invalid DVM header", "The file's columns are %s. They must include %s, once each.",
			cmp.Or(strings.Join(from.Headings, ", "), "missing"), cmp.Or(strings.Join(shape.Columns, ", "), "some"))
		return
	}
	if len(shape.Qualifiers) == 0 {
		for _, position := range file.qualifiers() {
			i := slices.Index(from.Positions, position)
			if i < 0 {
				l.problem(1, "Invalid DVM header", "The file's column %q is a qualifier, which decides what row matches. Add it to columns.", from.Headings[position])
				return
			}
			shape.Qualifiers = append(shape.Qualifiers, shape.Columns[i])
		}
	}
	if !l.start(shape, from) {
		return
	}
	for i := 0; i < len(file.Rows) && !l.givenUp(); i++ {
		l.addOracleRow(file.Rows[i])
	}
}

// qualifiers returns the positions of the qualifier columns, the most specific
// first. Those with no order follow the others, as they stand.
func (f oracleFile) qualifiers() []int {
	var positions []int
	for i, column := range f.Columns {
		if column.Qualifier {
			positions = append(positions, i)
		}
	}
	slices.SortStableFunc(positions, func(a, b int) int {
		return cmp.Compare(cmp.Or(f.Columns[a].Order, math.MaxInt), cmp.Or(f.Columns[b].Order, math.MaxInt))
	})
	return positions
}

func (l *loader) addOracleRow(row oracleRow) {
	from := l.table.origin
	blankFrom := func(i int) bool { return strings.TrimSpace(strings.Join(row.Cells[i:], "")) == "" }
	switch width := len(from.Headings); {
	case blankFrom(0):
	case len(row.Cells) < width || !blankFrom(width):
		l.problem(row.line, "Invalid DVM row", "This row has %d cells for %d columns, so it is not certain which is which.", len(row.Cells), width)
	default:
		values := make([]value.Value, len(from.Positions))
		for i, position := range from.Positions {
			values[i] = value.Text(row.Cells[position])
		}
		l.add(row.line, values, row.Cells)
	}
}

// exportOracle writes a row a line, so that a change of one row is a change of one line.
func (t *Table) exportOracle(name string) (_ []byte, err error) {
	from, out := t.layout(), []byte(stdxml.Header)
	line := func(indent, element string, content value.Value) {
		if err == nil {
			out, err = xml.Format{}.Append(append(out, indent...), value.ObjectOf(value.Field{Name: element, Value: content}))
			out = append(out, '\n')
		}
	}
	line("", "dvm", value.ObjectOf(value.Field{Name: "@xmlns", Value: value.Text(oracleNamespace)}, value.Field{Name: "@name", Value: value.Text(cmp.Or(from.name, name))}))
	out = append(bytes.TrimSuffix(out, []byte("/>\n")), ">\n"...)
	line("  ", "description", value.Text(from.description))
	out = append(out, "  <columns>\n"...)
	for position, heading := range from.Headings {
		column := value.ObjectOf(value.Field{Name: "@name", Value: value.Text(heading)})
		if order := slices.Index(t.qualifiers, slices.Index(from.Positions, position)); order >= 0 {
			column = column.With("@qualifier", value.Bool(true)).With("@order", value.Int(order+1))
		}
		line("    ", "column", column)
	}
	out = append(out, "  </columns>\n  <rows>\n"...)
	for _, row := range t.rows {
		line("    ", "row", value.ObjectOf(value.Field{Name: "cell", Value: from.line(row.(*value.Object))}))
	}
	return append(out, "  </rows>\n</dvm>\n"...), err
}
