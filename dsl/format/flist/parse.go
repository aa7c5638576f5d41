package flist

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
)

// nodesPerField counts a field's element and its two attributes.
const nodesPerField = 3

// MaxFields is the most fields in one message.
const MaxFields = format.MaxNodes / nodesPerField

type parser struct {
	rest  string // the lines not yet read
	line  int    // the number of the last that was
	slab  []value.Node
	nodes int
}

// level is where the next field of one nesting level goes.
type level struct {
	parent *value.Node
	link   **value.Node
}

func (p *parser) fields() (value.Value, error) {
	if strings.TrimSpace(p.rest) == "" {
		p.line = 1
		return nil, p.errorf(value.Unparsable, "the message is empty")
	}
	document := &value.Node{Kind: value.Fields}
	open := []level{{document, &document.First}}
	expect := nodesPerField * (strings.Count(p.rest, "\n") + 1)
	for p.rest != "" {
		from := p.rest
		line := p.nextLine()
		if content := trimRight(trimLeft(line)); content == "" || content[0] == '#' {
			continue
		}
		h, text, ok := splitLine(line)
		if !ok {
			return nil, p.errorf(value.Unparsable, "expected a field, as in `0 NAME INT [0] 1`, but found %s", value.Quote(trimRight(line)))
		}
		depth, err := p.check(h, len(open)-1)
		if err != nil {
			return nil, err
		}
		open = open[:depth+1]
		field := p.field(h, open[depth].parent, expect)
		*open[depth].link, open[depth].link = field, &field.Next
		if err := p.content(field, h, trimRight(text), from[len(line)-len(text):]); err != nil {
			return nil, err
		}
		if holdsFields(h.typ) && !field.Nil {
			open = append(open, level{field, &field.First})
		}
	}
	return document, nil
}

func (p *parser) nextLine() (line string) {
	p.line++
	line, p.rest, _ = strings.Cut(p.rest, "\n")
	return line
}

// check returns the level of a field whose head is in order.
func (p *parser) check(h head, deepest int) (int, error) {
	depth, err := strconv.Atoi(h.level)
	switch _, known := types[h.typ]; {
	case !isName(h.name):
		return 0, p.errorf(value.Unparsable, "%s is not a field's name", value.Quote(h.name))
	case !known:
		return 0, p.errorf(value.Unparsable, "%s is not a type; the types are %s", value.Quote(h.typ), typeNames())
	case !isID(h.id):
		return 0, p.errorf(value.Unparsable, "the element id %s is neither a whole number nor *", value.Quote(h.id))
	case err != nil || depth > deepest:
		return 0, p.errorf(value.Unparsable, "the level is %s, but no ARRAY or SUBSTRUCT is open for a level above %d", value.Quote(h.level), deepest)
	case depth >= format.MaxDepth:
		return 0, p.errorf(value.TooLarge, "fields nest deeper than the limit of %d levels", format.MaxDepth)
	case p.nodes+nodesPerField > format.MaxNodes:
		return 0, p.errorf(value.TooLarge, "there are more fields than the limit of %d", MaxFields)
	}
	return depth, nil
}

func (p *parser) field(h head, parent *value.Node, expect int) *value.Node {
	const largestSlab = 1024 * nodesPerField
	if len(p.slab) == 0 {
		p.slab = make([]value.Node, min(expect-p.nodes, largestSlab))
	}
	field, typ, id := &p.slab[0], &p.slab[1], &p.slab[2]
	p.slab, p.nodes = p.slab[nodesPerField:], p.nodes+nodesPerField
	*field = value.Node{Local: h.name, Parent: parent, Attr: typ}
	*typ = value.Node{Kind: value.Attribute, Local: "type", Text: h.typ, Parent: field, Next: id}
	*id = value.Node{Kind: value.Attribute, Local: "id", Text: h.id, Parent: field}
	return field
}

// content reads a field's value: text is the rest of its line, and onward the
// rest of the message from the same place.
func (p *parser) content(field *value.Node, h head, text, onward string) error {
	t := types[h.typ]
	var ok bool
	switch {
	case t.null != "" && (text == t.null || text == "NULL"):
		field.Nil = true
		return nil
	case holdsFields(h.typ):
		ok = isCounts(text)
	case h.typ == typeStr:
		if field.Text, p.rest, ok = quoted(onward); !ok && strings.HasPrefix(text, `"`) {
			return p.errorf(value.Unparsable, "the text of %s has no closing quote", value.Quote(h.name))
		}
		p.line += strings.Count(field.Text, "\n")
	case h.typ == typeTimestamp:
		field.Text, field.Attr.Tail = epoch(text), text
		ok = t.valid(field.Text)
	default:
		field.Text, ok = text, t.valid(text)
	}
	if !ok {
		return p.errorf(value.Unparsable, "%s is not a value of type %s, such as %s", value.Quote(text), h.typ, t.example)
	}
	if h.typ == typeBuffer {
		field.Text += p.dump()
	}
	return nil
}

// dump reads the lines that follow a BUF, each with a line end before it.
func (p *parser) dump() string {
	var dump strings.Builder
	for {
		line, _, _ := strings.Cut(p.rest, "\n")
		if line = trimRight(line); !dumpLine.MatchString(line) {
			return dump.String()
		}
		dump.WriteString("\n" + line)
		p.nextLine()
	}
}

func (p *parser) errorf(code, cause string, args ...any) error {
	return value.Errorf(code, "%s, line %d: %s", formatName, p.line, fmt.Sprintf(cause, args...)).With("line", value.Int(p.line))
}
