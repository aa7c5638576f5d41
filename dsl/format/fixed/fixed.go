// Package fixed reads and writes files whose fields have fixed widths.
package fixed

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/charset"
	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/value"
)

// Format is the layout of a fixed-width file. It needs Prepare before its first use.
type Format struct {
	Fields    *value.Object `weir:"fields" help:"The fields of a file with one type of record, in order. Each is a width in characters, or an object: width; align (left or right); pad (one character); decimals (how many of a number's digits follow its unwritten point); sign (minus, leading or trailing). Text is left-aligned in spaces, and a field with decimals or sign is a number, right-aligned in zeros. Null is written as spaces."`
	Records   []RecordType  `weir:"record" help:"One of several types of record in a file. A record is then an object with one field, named after its type."`
	SkipLines int           `weir:"skip_lines" min:"0" help:"How many lines to pass over before reading."`
	Encoding  string        `weir:"encoding" help:"The character encoding, such as windows-1252 or ibm037. By default UTF-8. On reading, a byte order mark overrules it."`
	LineEnd   string        `weir:"line_end" oneof:"lf,crlf,none" default:"\"lf\"" help:"What ends a written record. Both lf and crlf are read. With none, all records must have one width."`

	charset charset.Charset
	types   flat.Types
	layouts []layout // one for each type
}

// RecordType is one of several types of record in a file.
type RecordType struct {
	Name      string            `weir:"name,label,required"`
	Fields    *value.Object     `weir:"fields,required" help:"The record's fields, as for a file with one type."`
	Constants map[string]string `weir:"constants" help:"Fields that always hold the same text. They tell the types apart on reading, and may be left out on writing."`
}

// layout is the fields of one type of record.
type layout struct {
	fields    []field
	width     int
	constants map[int]string // as written, by the field's position
}

var _ format.Records = (*Format)(nil)

// Kind implements format.Format.
func (*Format) Kind() string { return "fixed" }

// ContentType implements format.Format.
func (*Format) ContentType() string { return "text/plain" }

// Layout is the declared fields.
func (f *Format) Layout() flat.Types { return f.types }

// Prepare checks the layout.
func (f *Format) Prepare() (err error) {
	records := f.Records
	if (f.Fields.Len() > 0) == (len(records) > 0) {
		return errors.New("a fixed format needs either fields, or a record block for each type of record")
	}
	if len(records) == 0 {
		records = []RecordType{{Fields: f.Fields}}
	}
	f.types, f.layouts = nil, nil
	for i, r := range records {
		if err := f.types.Add(r.Name, r.Fields.Names(), r.Constants); err != nil {
			return err
		}
		l, err := newLayout(r.Fields, f.types[i].Constants)
		if err != nil && r.Name != "" {
			return fmt.Errorf("in the record %q, %w", r.Name, err)
		} else if err != nil {
			return err
		}
		if f.layouts = append(f.layouts, l); f.LineEnd == "none" && l.width != f.layouts[0].width {
			return fmt.Errorf(`with line_end = "none" all records must have one width, but %q has %d characters and %q has %d; add a filler field`,
				records[0].Name, f.layouts[0].width, r.Name, l.width)
		}
	}
	f.charset, err = charset.Lookup(f.Encoding)
	return err
}

func newLayout(declared *value.Object, constants []flat.Constant) (l layout, err error) {
	for name, settings := range declared.All() {
		next, err := newField(name, settings)
		if err != nil {
			return l, fmt.Errorf("the field %q %w", name, err)
		}
		next.start = l.width
		if l.fields, l.width = append(l.fields, next), l.width+next.width; l.width > MaxWidth {
			return l, fmt.Errorf("the fields are more than %d characters wide", MaxWidth)
		}
	}
	l.constants = map[int]string{}
	for _, c := range constants {
		if l.constants[c.Column], err = l.fields[c.Column].write(value.Text(c.Text)); err != nil {
			return l, fmt.Errorf("a constant does not fit: %s", value.AsError(err).Message)
		}
	}
	return l, nil
}

// Parse reads a file as the list of its records.
func (f *Format) Parse(data []byte) (value.Value, error) { return flat.ReadAll(f, data) }

// Append writes a list of records, or one record, as a file.
func (f *Format) Append(dst []byte, v value.Value) ([]byte, error) {
	records, err := flat.Items(v)
	if err != nil {
		return nil, err
	}
	return flat.AppendAll(dst, f, records)
}

// AppendOpening writes the byte order mark, if the encoding has one.
func (f *Format) AppendOpening(dst []byte, _ value.Value) ([]byte, error) {
	return f.charset.AppendMark(dst), nil
}

// AppendRecord implements format.Records. A value that is too wide is an error, never cut.
func (f *Format) AppendRecord(dst []byte, record value.Value) ([]byte, error) {
	which, values, err := f.types.Values(record)
	if err != nil {
		return nil, err
	}
	start, fields := len(dst), f.layouts[which].fields
	for i := range fields {
		text, err := fields[i].write(values[i])
		if err != nil {
			return nil, err
		}
		dst = append(dst, text...)
	}
	return f.charset.EncodeFrom(append(dst, flat.LineEnd(f.LineEnd)...), start)
}

// AppendClosing implements format.Records. Nothing follows the records.
func (*Format) AppendClosing(dst []byte) []byte { return dst }

func isBlank(text string) bool { return strings.TrimLeft(text, " ") == "" }
