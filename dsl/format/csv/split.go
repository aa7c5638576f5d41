package csv

import (
	"bufio"
	"bytes"
	stdcsv "encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/value"
)

// MaxDelimiters bounds the cells of one record, which take far more memory than their bytes.
const MaxDelimiters = 1_000_000

// dialect says how a line is cut into cells.
type dialect struct {
	delimiter string
	unquoted  bool // a quote is an ordinary character
	spaced    bool // a space follows each delimiter
}

// row is one record, cut into cells.
type row struct {
	cells []string
	raw   []byte
	line  int
	err   error // why it could not be cut, where the next row still can
}

// isBlank includes the Ctrl-Z with which older Windows programs end a file.
func (r row) isBlank() bool {
	return r.err == nil && (filledWidth(r.cells) == 0 || len(r.cells) == 1 && r.cells[0] == "\x1A")
}

// filledWidth is the number of cells, less the blank ones at the end.
func filledWidth(cells []string) int {
	n := len(cells)
	for n > 0 && isEmpty(cells[n-1]) {
		n--
	}
	return n
}

// splitter cuts text into rows.
type splitter struct {
	dialect
	tape  *tape
	input *bufio.Reader
	csv   *stdcsv.Reader
	above int // lines of the file that precede the text
	line  int // where the last row started

	ahead func() (row, error) // gives what isLast has read
}

func newSplitter(text io.Reader, d dialect, linesAbove int) *splitter {
	s := &splitter{dialect: d, tape: &tape{from: text, delimiter: []byte(d.delimiter)}, above: linesAbove, line: linesAbove}
	s.input = bufio.NewReader(s.tape)
	s.csv = stdcsv.NewReader(s.input) // which uses s.input as its buffer
	s.csv.Comma, _ = utf8.DecodeRuneInString(d.delimiter)
	s.csv.FieldsPerRecord, s.csv.ReuseRecord, s.csv.TrimLeadingSpace = -1, true, d.spaced
	return s
}

// next returns the next row that is not blank. It is valid until the next call.
func (s *splitter) next() (row, error) {
	if ahead := s.ahead; ahead != nil {
		s.ahead = nil
		return ahead()
	}
	for {
		r, err := s.cut()
		if errors.Is(err, errTooLong) {
			tooLong := flat.Unparsable(s.line+1, "a record from here on has more than %d MB or %d delimiters; a closing quote may be missing", flat.MaxRecord>>20, MaxDelimiters)
			tooLong.Code = value.TooLarge
			return r, tooLong
		}
		if err != nil {
			return r, err
		}
		s.line, r.raw = r.line, s.tape.take(s.input.Buffered())
		if !r.isBlank() {
			return r, nil
		}
	}
}

// isLast reports whether the file ends after r, the row just given, which it keeps valid.
func (s *splitter) isLast(r *row) bool {
	r.cells, r.raw = slices.Clone(r.cells), slices.Clone(r.raw)
	next, err := s.next()
	s.ahead = func() (row, error) { return next, err }
	return errors.Is(err, io.EOF)
}

func (s *splitter) cut() (row, error) {
	if s.unquoted {
		line, err := s.input.ReadString('\n')
		if errors.Is(err, io.EOF) && line != "" {
			err = nil
		}
		return row{cells: strings.Split(strings.TrimRight(line, "\r\n"), s.delimiter), line: s.line + 1}, err
	}
	cells, err := s.csv.Read()
	if err == nil {
		line, _ := s.csv.FieldPos(0)
		return row{cells: cells, line: s.above + line}, nil
	}
	bad, ok := errors.AsType[*stdcsv.ParseError](err)
	if !ok {
		return row{}, err
	}
	line := s.above + bad.StartLine
	if bad.Line > bad.StartLine { // it has swallowed lines, so where the next record starts is unknown
		return row{}, flat.Unparsable(line, `a quote opens here and is not properly closed; if quotes are ordinary characters in this file, set quoting = "never"`)
	}
	return row{line: line, err: flat.Unparsable(line, `a quote is out of place at byte %d of the line; put the cell in quotes and double the quotes inside it, or set quoting = "never"`, bad.Column)}, nil
}

var errTooLong = errors.New("the record is too long")

// tape keeps the bytes of the record being read, to bound them and to hand over a bad one.
type tape struct {
	from  io.Reader
	kept  []byte
	taken int

	delimiter  []byte
	delimiters int // in kept, but for those read along with the record before
}

func (t *tape) Read(p []byte) (int, error) {
	if t.taken > 0 {
		t.kept, t.taken, t.delimiters = append(t.kept[:0], t.kept[t.taken:]...), 0, 0
	}
	if len(t.kept) > flat.MaxRecord || t.delimiters > MaxDelimiters {
		return 0, errTooLong
	}
	n, err := t.from.Read(p)
	t.kept, t.delimiters = append(t.kept, p[:n]...), t.delimiters+bytes.Count(p[:n], t.delimiter)
	return n, err
}

// take returns what was read since the last take, but for the last unused bytes.
func (t *tape) take(unused int) []byte {
	start := t.taken
	t.taken = len(t.kept) - unused
	return t.kept[start:t.taken]
}
