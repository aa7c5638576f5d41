package xml

import (
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// prolog reads up to the root's start tag.
func (p *parser) prolog() error {
	if _, err := p.declaration(); err != nil {
		return err
	}
	if err := p.misc(); err != nil {
		return err
	}
	if p.take("<!DOCTYPE") {
		if err := p.doctype(); err != nil {
			return err
		}
		if err := p.misc(); err != nil {
			return err
		}
	}
	switch {
	case p.src == "":
		return p.failAt(0, "the document is empty")
	case !p.at("<"):
		return p.expected("the root element")
	}
	return nil
}

// epilog reads what follows the root.
func (p *parser) epilog() error {
	if err := p.misc(); err != nil {
		return err
	}
	if p.pos < len(p.src) {
		return p.expected("nothing after the root element")
	}
	return nil
}

// declaration reads the XML declaration, if there is one, and returns the
// encoding that it names.
func (p *parser) declaration() (encoding string, err error) {
	const opening = "<?xml"
	if !p.at(opening) || skipName(p.src, p.pos+len("<?")) != p.pos+len(opening) {
		return "", nil
	}
	p.pos += len(opening)
	for _, s := range settings {
		before := p.pos
		if !p.spaces() || !p.take(s.name) {
			if s.name == "version" {
				return "", p.expected("the version of XML")
			}
			p.pos = before
			continue
		}
		if !p.equals() {
			return "", p.expected("=")
		}
		start := p.pos
		text, err := p.literal()
		if err != nil {
			return "", err
		}
		if !s.valid(text) {
			return "", p.failAt(start, "%s is not a value of %s", value.Quote(text), s.name)
		}
		if s.name == "encoding" {
			encoding = text
		}
	}
	if p.spaces(); !p.take("?>") {
		return "", p.expected("?> to end the XML declaration")
	}
	return encoding, nil
}

// settings are the parts of the XML declaration, in their order.
var settings = []struct {
	name  string
	valid func(string) bool
}{
	{"version", func(s string) bool {
		minor, ok := strings.CutPrefix(s, "1.")
		return ok && minor != "" && strings.Trim(minor, "0123456789") == ""
	}},
	{"encoding", func(s string) bool { return isName(s) && s[0] != '_' && skip(s, 0, namePart) == len(s) }},
	{"standalone", func(s string) bool { return s == "yes" || s == "no" }},
}

// literal reads text in quotes, in which nothing is a reference.
func (p *parser) literal() (string, error) {
	if !p.take(`"`) && !p.take("'") {
		return "", p.expected("a value in quotes")
	}
	return p.until(p.src[p.pos-1 : p.pos])
}

// misc passes over white space, comments and processing instructions.
func (p *parser) misc() (err error) {
	for err == nil {
		switch p.spaces(); {
		case p.at("<!--"):
			err = p.comment()
		case p.at("<?"):
			err = p.instruction()
		default:
			return nil
		}
	}
	return err
}

func (p *parser) comment() error {
	p.pos += len("<!--")
	if _, err := p.until("--"); err != nil {
		return err
	}
	if !p.take(">") {
		return p.failAt(p.pos-len("--"), "-- is not allowed inside a comment")
	}
	return nil
}

// instruction = "<?" name [ space chars ] "?>"
func (p *parser) instruction() error {
	start := p.pos
	p.pos = skipName(p.src, start+len("<?"))
	switch target := p.src[start+len("<?") : p.pos]; {
	case target == "":
		return p.expected("the name of a processing instruction")
	case strings.EqualFold(target, "xml"):
		return p.failAt(start, "the XML declaration must be the very first thing in the document, in lower case")
	case !p.at("?>") && !p.spaces():
		return p.expected("a space or ?>")
	}
	_, err := p.until("?>")
	return err
}

// doctype passes over a document type declaration. Nothing in it takes effect.
func (p *parser) doctype() error {
	if !p.spaces() {
		return p.expected("a space")
	}
	if _, ok := p.qname(); !ok {
		return p.expected("the root's name")
	}
	p.spaces()
	literals := 0
	switch {
	case p.take("SYSTEM"):
		literals = 1
	case p.take("PUBLIC"):
		literals = 2
	}
	for range literals {
		if !p.spaces() {
			return p.expected("a space")
		}
		if _, err := p.literal(); err != nil {
			return err
		}
	}
	if p.spaces(); p.take("[") {
		if err := p.internalSubset(); err != nil {
			return err
		}
	}
	if p.spaces(); !p.take(">") {
		return p.expected("> to end the DOCTYPE")
	}
	return nil
}

// internalSubset finds the end of each declaration, and looks no closer.
func (p *parser) internalSubset() error {
	for {
		err := p.misc()
		switch {
		case err != nil:
		case p.take("]"):
			return nil
		case p.take("%"):
			if _, ok := p.qname(); !ok || !p.take(";") {
				err = p.expected("a reference such as %name;")
			}
		case p.take("<!ELEMENT"), p.take("<!ATTLIST"), p.take("<!ENTITY"), p.take("<!NOTATION"):
			err = p.markupDeclaration()
		default:
			err = p.expected("a declaration or ]")
		}
		if err != nil {
			return err
		}
	}
}

func (p *parser) markupDeclaration() (err error) {
	for err == nil && !p.take(">") {
		switch {
		case p.pos == len(p.src) || p.at("<"):
			err = p.expected("> to end the declaration")
		case p.at(`"`) || p.at("'"):
			_, err = p.literal()
		default:
			err = p.char()
		}
	}
	return err
}
