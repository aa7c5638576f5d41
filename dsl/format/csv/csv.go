// Package csv reads and writes delimited text. Its one reader serves DVMs,
// uploads and messages, as people and spreadsheets save them.
package csv

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/charset"
	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/value"
)

// Format is a dialect of CSV. The zero Format is the plain "csv"; any other
// needs Prepare before its first use.
type Format struct {
	Columns   []string     `weir:"columns" help:"The columns, in the order written. On reading they are found in the header line in any order, case or spacing, and other columns are ignored. By default, the header line's names, or the first record's."`
	Delimiter string       `weir:"delimiter" help:"The character between cells. By default a comma is written, and a comma, semicolon, tab or bar is recognised."`
	Header    *bool        `weir:"header" help:"Whether a line names the columns. By default it does, unless there are record blocks. With neither a header nor columns, a record is a list of cells."`
	SkipLines int          `weir:"skip_lines" min:"0" help:"How many lines to pass over before reading. A title above the header line is recognised without it."`
	OtherRows string       `weir:"other_rows" oneof:"refuse,skip,read" default:"\"refuse\"" help:"What becomes of a row that looks like units under the header line, totals at the end, or the header line again. It is a bad record, or is passed over, or is read as a record."`
	Trim      bool         `weir:"trim" help:"Whether spaces around a cell are removed on reading."`
	Encoding  string       `weir:"encoding" help:"The character encoding, such as windows-1252, utf-16 or utf-8-bom. By default UTF-8. On reading, a byte order mark overrules it."`
	LineEnd   string       `weir:"line_end" oneof:"lf,crlf" default:"\"lf\"" help:"What ends a written line. Both are read."`
	Quoting   string       `weir:"quoting" oneof:"minimal,always,never" default:"\"minimal\"" help:"Which cells are written in quotes. With never, a quote is read as an ordinary character, and a cell that would need quotes is an error."`
	Records   []RecordType `weir:"record" help:"One of several types of record in a file. A record is then an object with one field, named after its type."`

	charset charset.Charset
	shape   *flat.Shape // of Columns
	types   flat.Types  // of Records
}

// RecordType is one of several types of record in a file.
type RecordType struct {
	Name      string            `weir:"name,label,required"`
	Columns   []string          `weir:"columns,required" help:"The record's columns, in order."`
	Constants map[string]string `weir:"constants" help:"Columns that always hold the same text. They tell the types apart on reading, and may be left out on writing."`
}

var _ format.Records = (*Format)(nil)

// Kind implements format.Format.
func (*Format) Kind() string { return "csv" }

// ContentType implements format.Format.
func (*Format) ContentType() string { return "text/csv" }

// Layout is the declared columns, if there are any.
func (f *Format) Layout() flat.Types {
	if f.shape != nil {
		return flat.Types{f.shape}
	}
	return f.types
}

// Prepare checks the options.
func (f *Format) Prepare() (err error) {
	if f.Delimiter != "" && !isDelimiter(f.Delimiter) {
		return fmt.Errorf(`the delimiter must be one character, such as ";" or "\t", and not a quote or a line end, but it is %q`, f.Delimiter)
	}
	if len(f.Records) > 0 && (len(f.Columns) > 0 || f.hasHeader()) {
		return errors.New("a format with record blocks has no columns or header line of its own")
	}
	if len(f.Columns) > 0 {
		if f.shape, err = flat.NewShape("", f.Columns, nil); err != nil {
			return err
		}
	}
	f.types = nil
	for _, r := range f.Records {
		if err := f.types.Add(r.Name, r.Columns, r.Constants); err != nil {
			return err
		}
	}
	f.charset, err = charset.Lookup(f.Encoding)
	return err
}

func isDelimiter(s string) bool {
	return utf8.RuneCountInString(s) == 1 && !strings.ContainsAny(s, "\"\r\n\x00\uFFFD")
}

func (f *Format) hasHeader() bool {
	if f.Header == nil {
		return len(f.Records) == 0
	}
	return *f.Header
}

// Parse reads a file as the list of its records.
func (f *Format) Parse(data []byte) (value.Value, error) {
	return flat.ReadAll(f, data)
}
