package fixed

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/value"
)

type reader struct {
	format *Format
	source io.Reader
	next   func() (string, error) // nil until the first read
	line   int
}

// NewReader implements format.Records. With no line ends, a record's number serves as its line.
func (f *Format) NewReader(r io.Reader) format.Reader { return &reader{format: f, source: r} }

func (r *reader) open() error {
	text, err := r.format.charset.Open(r.source)
	if err != nil {
		return err
	}
	if r.format.LineEnd == "none" {
		buffered := bufio.NewReaderSize(text, input.BufferSize)
		r.next = func() (string, error) { return readCharacters(buffered, r.format.layouts[0].width) }
	} else {
		r.next = input.NewLines(text).Next
	}
	return nil
}

func readCharacters(text *bufio.Reader, n int) (string, error) {
	var b strings.Builder
	for b.Grow(n); n > 0; n-- {
		switch c, size, err := text.ReadRune(); {
		case errors.Is(err, io.EOF) && b.Len() > 0:
			return b.String(), nil
		case err != nil:
			return "", err
		case c == utf8.RuneError && size == 1:
			b.WriteByte(0xFF) // still invalid, so that the record is refused
		default:
			b.WriteRune(c)
		}
	}
	return b.String(), nil
}

func (r *reader) Next() (format.Record, error) {
	if r.next == nil {
		if err := r.open(); err != nil {
			return format.Record{}, err
		}
	}
	for {
		line, err := r.next()
		if err != nil {
			return format.Record{}, err
		}
		if r.line++; r.line <= r.format.SkipLines || isBlank(input.TrimLineEnd(line)) {
			continue
		}
		if strings.Contains(line, "\n") { // every later record would be shifted
			return format.Record{}, flat.Unparsable(r.line, `the file has line ends, but the format says line_end = "none"`)
		}
		record, err := r.format.record(line)
		if err != nil {
			return format.Record{Line: r.line, Err: flat.Unparsable(r.line, "%v", err), Raw: []byte(line)}, nil
		}
		return format.Record{Line: r.line, Value: record}, nil
	}
}

func (f *Format) record(line string) (value.Value, error) {
	if err := f.charset.Check([]byte(line)); err != nil {
		return nil, err
	}
	which, err := f.types.Identify(func(i int, c flat.Constant) bool {
		at := &f.layouts[i].fields[c.Column]
		_, rest := cut(line, at.start)
		text, _ := cut(rest, at.width)
		return flat.Pad(text, at.width, " ", false) == f.layouts[i].constants[c.Column]
	})
	if err != nil {
		return nil, err
	}
	l := &f.layouts[which]
	length := utf8.RuneCountInString(line)
	values, rest := make([]value.Value, len(l.fields)), line
	for i := range l.fields {
		at := &l.fields[i]
		// Editors drop the spaces at the end of a line, but other fields cannot end in any.
		if at.start+at.width > length && (at.right || at.pad != " " || f.LineEnd == "none") {
			return nil, fmt.Errorf("it ends after %d of %d characters, before the end of the field %q", length, l.width, at.name)
		}
		var text string
		text, rest = cut(rest, at.width)
		if values[i], err = at.read(text); err != nil {
			return nil, err
		}
	}
	if !isBlank(rest) {
		return nil, fmt.Errorf("it has %d characters, but the fields have only %d", length, l.width)
	}
	return f.types[which].Record(values), nil
}

// cut divides text after n characters.
func cut(text string, n int) (head, rest string) {
	head = flat.FirstCharacters(text, n)
	return head, text[len(head):]
}
