package csv

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/value"
)

// Append writes a list of records, or one record, as a file.
func (f *Format) Append(dst []byte, v value.Value) ([]byte, error) {
	records, err := flat.Items(v)
	if err != nil {
		return nil, err
	}
	if len(records) == 0 {
		return flat.AppendAll(dst, f, nil)
	}
	return flat.AppendAll(dst, f.ForFile(records[0]), records)
}

// ForFile returns the format for one file whose first record is first. Where no
// columns are declared, it holds later records to the first one's, so that each
// cell stands under its own heading.
func (f *Format) ForFile(first value.Value) format.Records {
	fields, ok := first.(*value.Object)
	if !ok || f.shape != nil || f.types != nil || !f.hasHeader() {
		return f
	}
	pinned := *f
	pinned.shape = &flat.Shape{Keys: fields.Keys}
	return &pinned
}

// AppendOpening writes the byte order mark and the header line, where the format has them.
func (f *Format) AppendOpening(dst []byte, first value.Value) ([]byte, error) {
	dst = f.charset.AppendMark(dst)
	names := f.Columns
	if fields, ok := first.(*value.Object); ok && len(names) == 0 {
		names = fields.Names()
	}
	if !f.hasHeader() || len(names) == 0 {
		return dst, nil
	}
	return f.appendLine(dst, names, Texts(names))
}

// AppendRecord writes an object under its columns, or a list cell by cell.
func (f *Format) AppendRecord(dst []byte, record value.Value) ([]byte, error) {
	if cells, ok := record.(value.List); ok {
		return f.appendLine(dst, nil, cells)
	}
	if f.types != nil {
		i, values, err := f.types.Values(record)
		if err != nil {
			return nil, err
		}
		return f.appendLine(dst, f.types[i].Keys.Names(), values)
	}
	fields, err := flat.Fields(record)
	if err != nil {
		return nil, err
	}
	if f.shape == nil {
		return f.appendLine(dst, fields.Names(), fields.Values)
	}
	values, err := f.shape.Values(fields)
	if err != nil {
		return nil, err
	}
	return f.appendLine(dst, f.shape.Keys.Names(), values)
}

// AppendClosing implements format.Records. Nothing follows the records.
func (*Format) AppendClosing(dst []byte) []byte { return dst }

// appendLine writes cells exactly. names, which may be nil, are for errors.
func (f *Format) appendLine(dst []byte, names []string, cells []value.Value) ([]byte, error) {
	start, delimiter := len(dst), cmp.Or(f.Delimiter, ",")
	for i, v := range cells {
		if i > 0 {
			dst = append(dst, delimiter...)
		}
		name := cellName(names, i)
		cell, err := flat.Cell(name, v)
		if err != nil {
			return nil, err
		}
		switch {
		case f.Quoting == "never" && (strings.ContainsAny(cell, "\r\n") || strings.Contains(cell, delimiter)):
			return nil, value.Errorf(value.Unwritable, `the field %q holds the delimiter or a line end, which quoting = "never" cannot write: %s`, name, value.Quote(cell))
		case f.Quoting == "always", f.Quoting != "never" && (needsQuotes(cell, delimiter) || cell == "" && len(cells) == 1):
			dst = appendQuoted(dst, cell)
		default:
			dst = append(dst, cell...)
		}
	}
	return f.charset.EncodeFrom(append(dst, flat.LineEnd(f.LineEnd)...), start)
}

func cellName(names []string, i int) string {
	if names == nil {
		return strconv.Itoa(i + 1)
	}
	return names[i]
}

// needsQuotes includes a leading space, which readers may take for layout.
func needsQuotes(cell, delimiter string) bool {
	for i := range len(cell) {
		if c := cell[i]; c == '"' || c == '\n' || c == '\r' || c == delimiter[0] && strings.HasPrefix(cell[i:], delimiter) {
			return true
		}
	}
	return strings.HasPrefix(cell, " ")
}

func appendQuoted(dst []byte, cell string) []byte {
	dst = append(dst, '"')
	dst = append(dst, strings.ReplaceAll(cell, `"`, `""`)...)
	return append(dst, '"')
}

// Texts makes a record that is a list of cells.
func Texts(cells []string) value.List {
	values := make(value.List, len(cells))
	for i, cell := range cells {
		values[i] = value.Text(cell)
	}
	return values
}

// ForPeople writes rows, the first being the header line, as a file that someone
// will open in a spreadsheet. A cell that would run as a formula gets an
// apostrophe in front, so the file is not for programs.
func ForPeople(rows [][]string) []byte {
	dst := []byte("\uFEFF")
	for _, row := range rows {
		for i, cell := range row {
			if i > 0 {
				dst = append(dst, ',')
			}
			if isFormula(cell) {
				cell = "'" + cell
			}
			// Always in quotes: some locales split cells at semicolons.
			dst = appendQuoted(dst, cell)
		}
		dst = append(dst, "\r\n"...)
	}
	return dst
}

func isFormula(cell string) bool {
	if strings.IndexAny(strings.TrimLeft(cell, " \t\r\n"), "=+-@＝＋－＠") != 0 {
		return false
	}
	_, err := value.ParseNumber(cell)
	return err != nil
}
