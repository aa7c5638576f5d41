package csv

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/value"
)

// Reader reads the records of one file.
type Reader struct {
	format *Format
	source io.Reader
	rows   *splitter // nil until the first read
	err    error     // what ended the file

	layout Layout
	shape  *flat.Shape // nil where records are lists, or of several types
	cells  []string    // of the last record
	width  width
	sieve  *sieve // nil where every row is a record
}

// width is how many cells a record may have. Blank cells that only some records
// end in are refused, since an unquoted delimiter may have pushed the others along.
type width struct {
	least int // those after this many are blank
	most  int
}

// Layout is how a file turned out to be written.
type Layout struct {
	Delimiter string
	Titles    [][]string // the rows above the header line
	Headings  []string   // as written
	Columns   []string   // the names of a record's fields
	Positions []int      // of each column among the headings
}

// NewReader implements format.Records.
func (f *Format) NewReader(r io.Reader) format.Reader { return f.Open(r) }

// Open is NewReader, for callers that also want the layout.
func (f *Format) Open(r io.Reader) *Reader { return &Reader{format: f, source: r} }

// Layout reads as far as the header line. It gives io.EOF for a file with nothing in it.
func (r *Reader) Layout() (Layout, error) {
	if r.rows == nil && r.err == nil {
		r.err = r.start()
	}
	return r.layout, r.err
}

// Cells returns every cell of the last record, in the file's order, until the next is read.
func (r *Reader) Cells() []string { return r.cells }

// Next implements format.Reader.
func (r *Reader) Next() (format.Record, error) {
	if _, err := r.Layout(); err != nil {
		return format.Record{}, err
	}
	next, err := r.nextRecord()
	if r.err = err; err != nil {
		return format.Record{}, err
	}
	r.cells = next.cells
	record := format.Record{Line: next.line, Err: next.err}
	if record.Err == nil {
		if record.Value, err = r.record(next.cells); err != nil {
			record.Err = flat.Unparsable(next.line, "%v", err)
		}
	}
	if record.Err != nil {
		record.Raw = bytes.Clone(bytes.Trim(next.raw, "\r\n"))
	}
	return record, nil
}

// nextRecord is the next row, with those that seem to be no records passed over or marked as bad.
func (r *Reader) nextRecord() (row, error) {
	for {
		next, err := r.next()
		if err != nil || next.err != nil || r.sieve == nil {
			return next, err
		}
		kind := r.sieve.classify(&next, r.rows)
		if kind == "" {
			return next, nil
		}
		if r.format.OtherRows != "skip" {
			next.err = flat.Unparsable(next.line, `this looks like %s and not a record; remove it, or declare a format with other_rows = "skip", or "read" if it is a record`, kind)
			return next, nil
		}
	}
}

func (r *Reader) next() (row, error) {
	next, err := r.rows.next()
	if err != nil {
		return next, err
	}
	if err := r.format.charset.Check(next.raw); err != nil {
		next.err = flat.Unparsable(next.line, "%v", err)
	}
	if r.format.Trim {
		for i, cell := range next.cells {
			next.cells[i] = strings.TrimSpace(cell)
		}
	}
	return next, nil
}

func (r *Reader) record(cells []string) (value.Value, error) {
	if types := r.format.types; types != nil {
		i, err := types.Identify(func(_ int, c flat.Constant) bool { return c.Column < len(cells) && cells[c.Column] == c.Text })
		if err != nil {
			return nil, err
		}
		n := len(types[i].Keys.Names())
		if err := r.checkWidth(cells, width{n, len(cells)}); err != nil {
			return nil, err
		}
		return types[i].Record(Texts(cells[:n])), nil
	}
	if r.shape == nil {
		return Texts(cells), nil
	}
	if err := r.checkWidth(cells, r.width); err != nil {
		return nil, err
	}
	values := make([]value.Value, len(r.layout.Positions))
	for i, position := range r.layout.Positions {
		values[i] = value.Text(cells[position])
	}
	return r.shape.Record(values), nil
}

func (r *Reader) checkWidth(cells []string, w width) error {
	switch {
	case len(cells) < w.least:
		return fmt.Errorf("it has only %d of %d cells; if %q is not what separates them, set delimiter", len(cells), w.least, r.rows.delimiter)
	case len(cells) > w.most || filledWidth(cells) > w.least:
		return fmt.Errorf("it has %d cells where %d are expected; a cell that holds %q, such as a decimal comma, must be in quotes, each filled column needs a heading, and lines above the header need columns or skip_lines", len(cells), w.least, r.rows.delimiter)
	}
	return nil
}
