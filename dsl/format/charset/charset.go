// Package charset reads and writes the character encodings of flat files.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/transform"

	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/value"
)

// Charset is a character encoding. The zero Charset is UTF-8.
type Charset struct {
	name     string
	encoding encoding.Encoding // nil for UTF-8; never writes a byte order mark
	mark     string            // the byte order mark that starts a written file
}

// Lookup finds an encoding by its IANA name. "" is UTF-8, and "utf-8-bom" is
// UTF-8 written with the byte order mark that Excel needs.
func Lookup(name string) (Charset, error) {
	switch strings.ToLower(name) {
	case "", "utf-8":
		return Charset{}, nil
	case "utf-8-bom":
		return Charset{mark: "\uFEFF"}, nil
	case "utf-16":
		return Charset{name, input.UTF16LE, "\xFF\xFE"}, nil
	}
	found, err := ianaindex.IANA.Encoding(name)
	if err != nil || found == nil {
		return Charset{}, fmt.Errorf(`the encoding %q is not known; use a name such as "utf-8", "utf-16", "windows-1252", "iso-8859-15" or "ibm037"`, name)
	}
	return Charset{name: name, encoding: found}, nil
}

// containers are what people send in place of text, by their first bytes.
var containers = map[string]string{
	"PK\x03\x04":       "an Excel workbook or a zip archive; save it as CSV, or unpack it",
	"\xD0\xCF\x11\xE0": "an Excel workbook; save it as CSV",
	"\x1F\x8B\x08":     "gzip; unpack it, or end its name in .gz",
}

// Open decodes r. A byte order mark overrules the encoding, and is dropped. What
// it yields has yet to pass Check.
func (c Charset) Open(r io.Reader) (io.Reader, error) {
	return input.Open(r, func(head []byte) (input.Charset, error) {
		for start, what := range containers {
			if bytes.HasPrefix(head, []byte(start)) {
				return input.Charset{}, value.Errorf(value.Unparsable, "the file is not text but %s", what)
			}
		}
		if marked := input.ByMark(head); marked.Mark > 0 {
			return marked, nil
		}
		return input.Charset{Encoding: c.encoding}, nil
	})
}

// Check says what is wrong, if decoded text shows that the file is in another encoding.
func (c Charset) Check(decoded []byte) error {
	switch {
	case bytes.IndexByte(decoded, 0) >= 0:
		return errors.New(`it holds a zero byte; if the file is UTF-16 with no byte order mark, set encoding = "utf-16le" or "utf-16be"`)
	case utf8.Valid(decoded):
		return nil
	case c.encoding != nil:
		return fmt.Errorf("it holds bytes that are not %s; set encoding to the one that the file was saved in", c.name)
	}
	return errors.New(`it holds bytes that are not UTF-8; save the file as UTF-8, or name its encoding, such as encoding = "windows-1252"`)
}

// AppendMark writes the byte order mark, if the encoding has one.
func (c Charset) AppendMark(dst []byte) []byte { return append(dst, c.mark...) }

// EncodeFrom encodes the UTF-8 at dst[start:]. A character that the encoding
// lacks is the error unwritable.
func (c Charset) EncodeFrom(dst []byte, start int) ([]byte, error) {
	if c.encoding == nil {
		return dst, nil
	}
	encoded, done, err := transform.Bytes(c.encoding.NewEncoder(), dst[start:])
	if err != nil {
		lacking, _ := utf8.DecodeRune(dst[start+done:])
		return dst[:start], value.Errorf(value.Unwritable, "the encoding %s has no character %q", c.name, lacking)
	}
	return append(dst[:start], encoded...), nil
}
