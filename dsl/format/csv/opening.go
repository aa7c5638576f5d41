package csv

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/value"
)

// start reads all that precedes the first record.
func (r *Reader) start() error {
	f := r.format
	decoded, err := f.charset.Open(r.source)
	if err != nil {
		return err
	}
	text, head, err := peek(decoded)
	if err != nil {
		return err
	}
	if with, odd := oddLineEnds(head); odd {
		if text, head, err = peek(replacingCR{text, with}); err != nil {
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
	r.rows, r.layout = newSplitter(text, found.dialect, above), Layout{Delimiter: found.delimiter, Columns: f.Columns}
	if !f.hasHeader() {
		r.shape, r.width = f.shape, width{len(f.Columns), max(len(f.Columns), found.commonWidth(0))}
		for i := range f.Columns {
			r.layout.Positions = append(r.layout.Positions, i)
		}
		return nil
	}
	return r.readHeader(found)
}

func (r *Reader) readHeader(found reading) error {
	for range found.titles {
		title, err := r.next()
		if err != nil {
			return err
		}
		if title.err == nil {
			r.layout.Titles = append(r.layout.Titles, slices.Clone(title.cells))
		}
	}
	header, err := r.next()
	if err := cmp.Or(err, header.err); err != nil {
		return err
	}
	r.layout.Headings = slices.Clone(header.cells)
	if number, found := numberAmong(header.cells); found && r.format.Header == nil && r.format.shape == nil {
		return flat.Unparsable(header.line, "this looks like a record and not a header line, since it holds the number %s; add a header line, or declare a format with header = false and columns, or with header = true", number)
	}
	if err := r.useHeader(header.cells); err != nil {
		return flat.Unparsable(header.line, "%v", err)
	}
	if line, stray := found.strayRecord(slices.Max(r.layout.Positions) + 1); stray {
		return flat.Unparsable(line, "this looks like a record, but the header line is below it, at line %d; move the header line up, or put an empty line under a title", header.line)
	}
	r.width.most = max(len(header.cells), found.commonWidth(found.titles+1))
	if r.format.OtherRows != "read" {
		r.sieve = newSieve(r.layout.Headings, found.rows[min(found.titles+1, len(found.rows)):])
	}
	return nil
}

// oddLineEnds says what a CR stands for where lines end in it alone, as from Excel
// for Mac, or in CR CR LF, as from a program on Windows that wrote CRLF as text.
func oddLineEnds(head []byte) (with []byte, odd bool) {
	if line, _, found := bytes.Cut(head, []byte("\n")); found {
		return nil, bytes.HasSuffix(line, []byte("\r\r"))
	}
	return []byte("\n"), bytes.Contains(bytes.TrimRight(head, "\r"), []byte("\r"))
}

// replacingCR reads each CR as one other byte, or as none.
type replacingCR struct {
	io.Reader
	with []byte
}

func (r replacingCR) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	return copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), r.with)), err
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
	r.width.least = filledWidth(headings)
	if r.format.shape == nil {
		names := make([]string, r.width.least)
		for i := range names {
			if names[i] = strings.TrimSpace(headings[i]); names[i] == "" {
				names[i] = fmt.Sprintf("column%d", i+1)
			}
			r.layout.Positions = append(r.layout.Positions, i)
		}
		r.layout.Columns = names
		if r.shape, err = flat.NewShape("", names, nil); err != nil {
			return fmt.Errorf("in the header line, %w; if the file has no header line, set header = false", err)
		}
		r.shape.Keys = value.NewHeadings(names...)
		return nil
	}
	if r.layout.Positions, err = Locate(r.format.Columns, headings); err == nil {
		r.shape = r.format.shape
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
		found := find(column, headings)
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
