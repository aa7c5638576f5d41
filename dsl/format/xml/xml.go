// Package xml reads and writes XML 1.0 with namespaces. The parser is strict,
// reads nothing but its input, and expands no declared entity.
package xml

import (
	"strings"

	"golang.org/x/text/encoding/ianaindex"

	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

const formatName = "XML"

// Limits of XML alone, beside those of package format.
const (
	// MaxAttributes is the most attributes and declarations on one element.
	MaxAttributes = 10_000
	// MaxPrefixes is the most namespace prefixes in scope at once.
	MaxPrefixes = 256
	// MaxNamespace is the most bytes in the name of a namespace.
	MaxNamespace = 2048
)

// Format is XML.
type Format struct{}

// Kind implements format.Format.
func (Format) Kind() string { return "xml" }

// ContentType implements format.Format.
func (Format) ContentType() string { return "application/xml" }

// Parse gives a Node of kind Document. Comments and processing instructions
// are checked and dropped.
func (Format) Parse(data []byte) (value.Value, error) {
	charset, err := detectCharset(data)
	if err != nil {
		return nil, err
	}
	src, err := charset.Decode(data)
	if err != nil {
		return nil, err
	}
	// Most elements have two tags, and most equals signs are of attributes.
	p := parser{src: src, origin: input.Start, expect: strings.Count(src, "<")/2 + strings.Count(src, "=") + 2}
	if err := p.prolog(); err != nil {
		return nil, err
	}
	document, err := p.document()
	if err != nil {
		return nil, err
	}
	if err := p.epilog(); err != nil {
		return nil, err
	}
	return document, nil
}

// Append writes a document, an element, or an object with one key: the root.
// It writes UTF-8, which needs no XML declaration.
func (Format) Append(dst []byte, v value.Value) ([]byte, error) {
	w := writer{out: dst, start: len(dst)}
	if err := w.root(v); err != nil {
		return dst, output.Finish(formatName, err)
	}
	return w.out, nil
}

// detectCharset goes by the byte order mark, and then by the declaration.
func detectCharset(head []byte) (input.Charset, error) {
	p := parser{src: input.View(head), origin: input.Start}
	switch marked := input.ByMark(head); {
	case marked.Mark > 0:
		return marked, nil
	case p.at("<\x00"):
		return input.Charset{Encoding: input.UTF16LE}, nil
	case p.at("\x00<"):
		return input.Charset{Encoding: input.UTF16BE}, nil
	}
	label, err := p.declaration()
	if err != nil || label == "" || strings.EqualFold(label, "UTF-8") || strings.EqualFold(label, "UTF8") {
		return input.Charset{}, err
	}
	at := strings.Index(p.src, label)
	declared, err := ianaindex.IANA.Encoding(label)
	if err != nil || declared == nil {
		return input.Charset{}, p.failAt(at, "the encoding %s is not known", value.Quote(label))
	}
	if opening, err := declared.NewDecoder().String("<?xml"); err != nil || opening != "<?xml" {
		return input.Charset{}, p.failAt(at, "the document declares the encoding %s, but is not written in it", label)
	}
	return input.Charset{Encoding: declared}, nil
}
