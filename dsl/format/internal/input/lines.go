package input

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
)

// BufferSize is how much of a file is read at a time.
const BufferSize = 64 << 10

// Open reads the start of r, asks detect for its charset, and returns all of
// it as UTF-8.
func Open(r io.Reader, detect func(head []byte) (Charset, error)) (io.Reader, error) {
	const headSize = 1024
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	charset, err := detect(head)
	if err != nil {
		return nil, err
	}
	_, err = buffered.Discard(charset.Mark)
	return charset.Reader(buffered), err
}

// Lines reads a file line by line.
type Lines struct {
	Number int // of the line last returned

	file     io.Reader
	buffered *bufio.Reader
}

// NewLines reads r, which is UTF-8 unless a byte order mark says otherwise.
func NewLines(r io.Reader) *Lines { return &Lines{file: r} }

// Next returns the next line without its LF or CRLF, or io.EOF. A line that a
// failed read cut short is never returned.
func (l *Lines) Next() (string, error) {
	if l.buffered == nil {
		decoded, err := Open(l.file, func(head []byte) (Charset, error) { return ByMark(head), nil })
		if err != nil {
			return "", err
		}
		l.buffered = bufio.NewReaderSize(decoded, BufferSize)
	}
	var line []byte
	for {
		part, err := l.buffered.ReadSlice('\n')
		line = append(line, part...)
		switch {
		case len(line) > format.MaxSize:
			return "", value.Errorf(value.TooLarge, "line %d is longer than the limit of %d MB", l.Number+1, format.MaxSize>>20)
		case err == nil, errors.Is(err, io.EOF) && len(line) > 0:
			l.Number++
			return TrimLineEnd(View(line)), nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return "", err
		}
	}
}

// TrimLineEnd removes a final LF or CRLF.
func TrimLineEnd(line string) string {
	if line, ended := strings.CutSuffix(line, "\n"); ended {
		return strings.TrimSuffix(line, "\r")
	}
	return line
}
