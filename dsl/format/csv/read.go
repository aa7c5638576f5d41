package csv

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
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

	shape     *flat.Shape // nil where records are lists, or of several types
	positions []int       // of each column's cell
	// A row has at least least cells, and those after the first most are blank.
	least, most int
}

// NewReader implements format.Records.
func (f *Format) NewReader(r io.Reader) format.Reader { return f.Open(r) }

// Open is NewReader, for callers that also want the columns.
func (f *Format) Open(r io.Reader) *Reader { return &Reader{format: f, source: r} }

// Columns reads as far as the header line, and returns the names of a record's
// fields. It gives io.EOF for a file with nothing in it.
func (r *Reader) Columns() ([]string, error) {
	if r.rows == nil && r.err == nil {
		r.err = r.start()
	}
	if r.shape == nil {
		return nil, r.err
	}
	return r.shape.Keys.Names(), nil
}

// Next implements format.Reader.
func (r *Reader) Next() (format.Record, error) {
	if _, err := r.Columns(); err != nil || r.err != nil {
		return format.Record{}, r.err
	}
	next, err := r.next()
	if r.err = err; err != nil {
		return format.Record{}, err
	}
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

func (r *Reader) start() error {
	f := r.format
	text, head, err := peek(f.charset.NewReader(r.source))
	if err != nil {
		return err
	}
	if !bytes.Contains(head, []byte("\n")) && bytes.Contains(bytes.TrimRight(head, "\r"), []byte("\r")) {
		if text, head, err = peek(macLines{text}); err != nil {
			return err
		}
	}
	delimiters, above := usualDelimiters, f.SkipLines
	if declared, ok := sepLine(head); ok {
		delimiters, above = []string{declared}, above+1
	}
	if f.Delimiter != "" {
		delimiters = []string{f.Delimiter}
	}
	if above > 0 {
		if err := skipLines(text, above); err != nil {
			return err
		}
		if text, head, err = peek(text); err != nil {
			return err
		}
	}
	found, err := f.survey(head, delimiters, above)
	if err != nil {
		return err
	}
	r.rows = newSplitter(text, found.dialect, above)
	if !f.hasHeader() {
		r.shape, r.least, r.most = f.shape, len(f.Columns), len(f.Columns)
		for i := range f.Columns {
			r.positions = append(r.positions, i)
		}
		return nil
	}
	var header row
	for range found.titles + 1 {
		if header, err = r.next(); err != nil {
			return err
		}
	}
	if header.err != nil {
		return header.err
	}
	if err := r.useHeader(header.cells); err != nil {
		return flat.Unparsable(header.line, "%v", err)
	}
	return nil
}

// macLines reads the lone CR with which Excel for Mac may end lines as LF.
type macLines struct{ io.Reader }

func (m macLines) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
	return n, err
}

func peek(r io.Reader) (*bufio.Reader, []byte, error) {
	buffered := bufio.NewReaderSize(r, surveyBytes)
	head, err := buffered.Peek(surveyBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return buffered, head, err
}

// sepLine reads the first line sep=; with which a file tells Excel its delimiter.
func sepLine(head []byte) (string, bool) {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	if len(line) < len("sep=;") || len(line) > 64 {
		return "", false
	}
	delimiter, ok := strings.CutPrefix(strings.ToLower(strings.Trim(string(line), "\"\r")), "sep=")
	return delimiter, ok && isDelimiter(delimiter)
}

func skipLines(text *bufio.Reader, n int) error {
	for n > 0 {
		switch _, err := text.ReadSlice('\n'); {
		case err == nil:
			n--
		case !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
	return nil
}

// useHeader finds each column's cell. Without declared columns, each heading is one.
func (r *Reader) useHeader(headings []string) (err error) {
	r.least, r.most = filledWidth(headings), filledWidth(headings)
	if r.format.shape == nil {
		names := make([]string, r.most)
		for i := range names {
			if names[i] = strings.TrimSpace(headings[i]); names[i] == "" {
				names[i] = fmt.Sprintf("column%d", i+1)
			}
			r.positions = append(r.positions, i)
		}
		if r.shape, err = flat.NewShape("", names, nil); err != nil {
			return fmt.Errorf("in the header line, %w; if the file has no header line, set header = false", err)
		}
		return nil
	}
	if r.positions, err = Locate(r.format.Columns, headings); err == nil {
		r.shape, r.most = r.format.shape, len(headings)
	}
	return err
}

// Locate returns the position of each column among a file's headings.
func Locate(columns, headings []string) ([]int, error) {
	switch absent := missing(columns, headings); {
	case len(absent) == len(columns):
		return nil, fmt.Errorf("there is no header line that names the columns %s; the file starts with %s", strings.Join(columns, ", "), value.Quote(strings.Join(headings, ", ")))
	case len(absent) > 0:
		return nil, fmt.Errorf("the header line has no column %s; it has %s", strings.Join(absent, ", "), value.Quote(strings.Join(headings, ", ")))
	}
	var positions []int
	for _, column := range columns {
		found := Find(column, headings)
		if len(found) > 1 {
			return nil, fmt.Errorf("the headings %d and %d both name the column %s", found[0]+1, found[1]+1, column)
		}
		if other := slices.Index(positions, found[0]); other >= 0 {
			return nil, fmt.Errorf("the heading %q names both of the columns %s and %s", headings[found[0]], columns[other], column)
		}
		positions = append(positions, found[0])
	}
	return positions, nil
}

func (r *Reader) record(cells []string) (value.Value, error) {
	if types := r.format.types; types != nil {
		i, err := types.Identify(func(_ int, c flat.Constant) bool { return c.Column < len(cells) && cells[c.Column] == c.Text })
		if err != nil {
			return nil, err
		}
		width := len(types[i].Keys.Names())
		if err := r.checkWidth(cells, width, width); err != nil {
			return nil, err
		}
		return types[i].Record(texts(cells[:width])), nil
	}
	if r.shape == nil {
		return texts(cells), nil
	}
	if err := r.checkWidth(cells, r.least, r.most); err != nil {
		return nil, err
	}
	values := make([]value.Value, len(r.positions))
	for i, position := range r.positions {
		values[i] = value.Text(cells[position])
	}
	return r.shape.Record(values), nil
}

func (r *Reader) checkWidth(cells []string, least, most int) error {
	switch {
	case len(cells) < least:
		return fmt.Errorf("it has only %d of %d cells; if %q is not what separates them, set delimiter", len(cells), least, r.rows.delimiter)
	case len(cells) > most && filledWidth(cells) > most:
		return fmt.Errorf("it has %d cells where %d are expected; a cell that holds %q, such as a decimal comma, must be in quotes, and lines above the header need columns or skip_lines", len(cells), least, r.rows.delimiter)
	}
	return nil
}
