package xml

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/format/internal/input"
)

// Text is read as runs of the input, between which lie references, line ends
// and markup. A text of one run is a view of the input; any other is put
// together in p.decoded.

// finish returns the text whose last run is given.
func (p *parser) finish(run string) string {
	if len(p.decoded) == 0 {
		return run
	}
	text := append(p.decoded, run...)
	p.decoded = text[len(text):]
	return input.View(text)
}

// text reads up to the next tag inside the named element.
func (p *parser) text(element string) (string, error) {
	src, start := p.src, p.pos
	for {
		i := skip(src, p.pos, inText)
		p.pos = i
		if i+1 >= len(src) {
			p.pos = len(src)
			return "", p.expected("</" + brief(element) + ">")
		}
		switch c := src[i]; {
		case c == '<' && src[i+1] != '!' && src[i+1] != '?':
			return p.finish(src[start:i]), nil
		case c == '<' || c == '&' || c == '\r':
			p.decoded = append(p.decoded, src[start:i]...)
			if err := p.textBreak(); err != nil {
				return "", err
			}
			start = p.pos
		case c == '>' && strings.HasSuffix(src[start:i], "]]"):
			return "", p.failAt(i-len("]]"), "]]> is not allowed in text; write ]]&gt;")
		default:
			if err := p.char(); err != nil {
				return "", err
			}
		}
	}
}

// textBreak reads what lies between two runs of text.
func (p *parser) textBreak() error {
	switch {
	case p.at("&"):
		return p.reference()
	case p.take("\r"):
		p.take("\n")
		p.decoded = append(p.decoded, '\n')
		return nil
	case p.at("<?"):
		return p.instruction()
	case p.at("<!--"):
		return p.comment()
	case p.take("<![CDATA["):
		section, err := p.until("]]>")
		p.decoded = append(p.decoded, strings.ReplaceAll(strings.ReplaceAll(section, "\r\n", "\n"), "\r", "\n")...)
		return err
	}
	return p.failAt(p.pos, "only a comment or a CDATA section may start with <! here")
}

// attributeValue reads a quoted value, in which any white space reads as a space.
func (p *parser) attributeValue() (string, error) {
	if !p.takeByte('"') && !p.takeByte('\'') {
		return "", p.expected("a value in quotes")
	}
	src, start, quote := p.src, p.pos, p.src[p.pos-1]
	for {
		i := skip(src, p.pos, inValue)
		p.pos = i
		var err error
		switch {
		case i == len(src) || src[i] == '<':
			err = p.expected("the value's closing quote")
		case src[i] == quote:
			p.pos++
			return p.finish(src[start:i]), nil
		case src[i] == '&':
			p.decoded = append(p.decoded, src[start:i]...)
			err = p.reference()
			start = p.pos
		case classes[src[i]]&space != 0:
			p.decoded = append(append(p.decoded, src[start:i]...), ' ')
			if !p.take("\r\n") {
				p.pos++
			}
			start = p.pos
		default:
			err = p.char()
		}
		if err != nil {
			return "", err
		}
	}
}

var predefined = map[string]byte{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// reference = "&" ( name | "#" digits | "#x" hex ) ";"
func (p *parser) reference() error {
	start, base := p.pos, 0
	switch {
	case p.take("&#x"):
		base = 16
	case p.take("&#"):
		base = 10
	default:
		p.pos++
	}
	from := p.pos
	p.pos = max(skip(p.src, from, namePart), skipName(p.src, from))
	name := p.src[from:p.pos]
	if name == "" || !p.take(";") {
		return p.failAt(start, "& must start a reference such as &amp;")
	}
	if base == 0 {
		c, ok := predefined[name]
		if !ok {
			return p.failAt(start, "the entity &%s; is not one of XML's five, and weir expands no others", brief(name))
		}
		p.decoded = append(p.decoded, c)
		return nil
	}
	code, err := strconv.ParseUint(name, base, 31)
	if err != nil || !isChar(rune(code)) {
		return p.failAt(start, "%s is not a character that XML allows", brief(p.src[start:p.pos]))
	}
	p.decoded = utf8.AppendRune(p.decoded, rune(code))
	return nil
}

// char passes over one character.
func (p *parser) char() error {
	rest := p.src[p.pos:]
	if size := charSize(rest); size > 0 {
		p.pos += size
		return nil
	}
	if r, _ := utf8.DecodeRuneInString(rest); r != utf8.RuneError {
		return p.failAt(p.pos, "%U is not a character that XML allows", r)
	}
	return p.failAt(p.pos, "%s is not valid in the document's encoding, which is UTF-8 unless it declares another", input.Describe(rest))
}

// until returns the characters before end, and passes over end too.
func (p *parser) until(end string) (string, error) {
	length := strings.Index(p.src[p.pos:], end)
	if length < 0 {
		p.pos = len(p.src)
		return "", p.expected(end)
	}
	start, src := p.pos, p.src[:p.pos+length]
	for {
		if p.pos = skip(src, p.pos, anyChar); p.pos == len(src) {
			p.pos += len(end)
			return src[start:], nil
		}
		if err := p.char(); err != nil {
			return "", err
		}
	}
}
