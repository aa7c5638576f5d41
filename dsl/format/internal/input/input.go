// Package input holds what the parsers share: decoding to UTF-8, reading lines,
// and saying where a fault is.
package input

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
)

// The two byte orders of UTF-16, after any byte order mark.
var (
	UTF16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	UTF16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
)

// View is data as a string, without a copy. data must not change afterwards.
func View(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// CheckSize refuses a message that is too large to parse.
func CheckSize(data []byte) error {
	if len(data) > format.MaxSize {
		return value.Errorf(value.TooLarge, "the message has %d bytes, and the limit is %d MB", len(data), format.MaxSize>>20)
	}
	return nil
}

// Charset says how the bytes of a message are to be read.
type Charset struct {
	Encoding encoding.Encoding // nil for UTF-8
	Mark     int               // the length of the byte order mark
}

// ByMark returns the charset that a byte order mark announces, or else UTF-8.
func ByMark(head []byte) Charset {
	switch head := View(head); {
	case strings.HasPrefix(head, "\xEF\xBB\xBF"):
		return Charset{Mark: 3}
	case strings.HasPrefix(head, "\xFF\xFE"):
		return Charset{UTF16LE, 2}
	case strings.HasPrefix(head, "\xFE\xFF"):
		return Charset{UTF16BE, 2}
	}
	return Charset{}
}

// Decode returns a whole message as UTF-8. Bytes that mean nothing in the
// charset come out as invalid UTF-8, for the parser to refuse in their place.
func (c Charset) Decode(data []byte) (string, error) {
	if err := CheckSize(data); err != nil {
		return "", err
	}
	data = data[c.Mark:]
	if c.Encoding == nil {
		return View(data), nil
	}
	decoded, _, err := transform.Bytes(newStrictDecoder(c.Encoding), data)
	return View(decoded), err
}

// Reader is Decode for a stream whose byte order mark is already consumed.
func (c Charset) Reader(r io.Reader) io.Reader {
	if c.Encoding == nil {
		return r
	}
	return transform.NewReader(r, newStrictDecoder(c.Encoding))
}

// strictDecoder spoils the U+FFFD that x/text puts in place of bad bytes, which
// would otherwise pass for the sender's own text.
type strictDecoder struct {
	transform.Transformer
	genuine []byte // how the encoding spells U+FFFD, if it can
}

var replacement = []byte("\uFFFD")

func newStrictDecoder(e encoding.Encoding) strictDecoder {
	genuine, _ := e.NewEncoder().Bytes(replacement) // most cannot
	return strictDecoder{e.NewDecoder(), genuine}
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	out := dst[:written]
	if n := bytes.Count(out, replacement); n > 0 && (len(d.genuine) == 0 || n > bytes.Count(src[:read], d.genuine)) {
		out[bytes.Index(out, replacement)] = 0xFF
	}
	return written, read, err
}

// Position is a place in a text, counted from 1. Columns count characters.
type Position struct{ Line, Column int }

// Start is where a text begins.
var Start = Position{1, 1}

// After returns the position that follows text, which begins at p.
func (p Position) After(text string) Position {
	if last := strings.LastIndexByte(text, '\n'); last >= 0 {
		p = Position{p.Line + strings.Count(text, "\n"), 1}
		text = text[last+1:]
	}
	p.Column += utf8.RuneCountInString(text)
	return p
}

// Errorf makes the error for a fault at p in a message of the named format.
func (p Position) Errorf(code, name, cause string, args ...any) error {
	return value.Errorf(code, "%s, line %d, column %d: %s", name, p.Line, p.Column, fmt.Sprintf(cause, args...)).
		With("line", value.Int(p.Line)).With("column", value.Int(p.Column))
}

// Describe names the first character of rest, for an error.
func Describe(rest string) string {
	switch r, size := utf8.DecodeRuneInString(rest); {
	case size == 0:
		return "the end of the input"
	case r == utf8.RuneError && size == 1:
		return fmt.Sprintf("the byte 0x%02X", rest[0])
	default:
		return fmt.Sprintf("%q", r)
	}
}

// CheckUTF8 refuses text, which begins at p, unless it is valid UTF-8.
func (p Position) CheckUTF8(name, text string) error {
	if utf8.ValidString(text) {
		return nil
	}
	i := 0
	for {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size == 1 {
			return p.After(text[:i]).Errorf(value.Unparsable, name, "%s is not valid UTF-8", Describe(text[i:]))
		}
		i += size
	}
}
