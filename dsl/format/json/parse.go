package json

import (
	"slices"
	"strings"
	"sync"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/value"
)

type parser struct {
	src   string
	pos   int
	line  int // where src starts in its file
	count int // values so far

	// The members of all unfinished objects and lists, outermost first.
	names  []string
	values []value.Value

	shapes shapes
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

func newParser() *parser { return parsers.Get().(*parser) }

// release keeps the parser for the shapes that it knows, but nothing of the message.
func (p *parser) release() {
	const largestKept = 4096
	if cap(p.values) > largestKept {
		p.names, p.values = nil, nil
	}
	p.drop(0, 0)
	p.src, p.count = "", 0
	parsers.Put(p)
}

// drop shortens the stacks of names and values.
func (p *parser) drop(names, values int) {
	clear(p.names[names:])
	clear(p.values[values:])
	p.names, p.values = p.names[:names], p.values[:values]
}

func (p *parser) document(src string, line int) (value.Value, error) {
	p.src, p.pos, p.line = src, 0, line
	p.drop(0, 0)
	v, err := p.value(1)
	if err != nil {
		return nil, err
	}
	if p.peek(); p.pos < len(src) {
		return nil, p.expected("nothing after the value")
	}
	return v, nil
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.src); p.pos++ {
		if c := p.src[p.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *parser) take(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

func (p *parser) value(depth int) (value.Value, error) {
	if p.count++; p.count > MaxValues {
		return nil, p.errorf(value.TooLarge, "there are more values than the limit of %d", MaxValues)
	}
	switch c := p.peek(); {
	case c == '"':
		text, err := p.text()
		return value.Text(text), err
	case c == '-' || isDigit(c):
		return p.number()
	case (c == '{' || c == '[') && depth > format.MaxDepth:
		return nil, p.errorf(value.TooLarge, "values nest deeper than the limit of %d levels", format.MaxDepth)
	case c == '{':
		return p.object(depth)
	case c == '[':
		return p.list(depth)
	case p.word("null"):
		return nil, nil
	case p.word("true"):
		return value.Bool(true), nil
	case p.word("false"):
		return value.Bool(false), nil
	}
	return nil, p.expected("a value")
}

func (p *parser) word(word string) bool {
	if !strings.HasPrefix(p.src[p.pos:], word) {
		return false
	}
	p.pos += len(word)
	return true
}

func (p *parser) object(depth int) (value.Value, error) {
	start, names, values := p.pos, len(p.names), len(p.values)
	p.pos++
	for !p.take('}') {
		if len(p.names) > names && !p.take(',') {
			return nil, p.expected("a comma or }")
		}
		if p.peek() != '"' {
			return nil, p.expected("a key in double quotes")
		}
		key, err := p.text()
		if err != nil {
			return nil, err
		}
		if !p.take(':') {
			return nil, p.expected("a colon")
		}
		v, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		p.names, p.values = append(p.names, key), append(p.values, v)
	}
	keys, repeated := p.shapes.keys(p.names[names:])
	if keys == nil {
		p.pos = start
		return nil, p.errorf(value.Unparsable, "this object has the key %s twice", value.Quote(repeated))
	}
	return &value.Object{Keys: keys, Values: p.pop(names, values)}, nil
}

func (p *parser) list(depth int) (value.Value, error) {
	values := len(p.values)
	p.pos++
	for !p.take(']') {
		if len(p.values) > values && !p.take(',') {
			return nil, p.expected("a comma or ]")
		}
		v, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		p.values = append(p.values, v)
	}
	return value.List(p.pop(len(p.names), values)), nil
}

func (p *parser) pop(names, values int) []value.Value {
	members := make([]value.Value, len(p.values)-values)
	copy(members, p.values[values:])
	p.drop(names, values)
	return members
}

// number = [ "-" ] ( "0" | digits ) [ "." digits ] [ ( "e" | "E" ) [ sign ] digits ]
func (p *parser) number() (value.Value, error) {
	start := p.pos
	p.word("-")
	ok := p.word("0") || p.digits()
	if ok && p.word(".") {
		ok = p.digits()
	}
	if ok && (p.word("e") || p.word("E")) {
		_ = p.word("+") || p.word("-")
		ok = p.digits()
	}
	if !ok {
		return nil, p.expected("a digit")
	}
	return value.Number(p.src[start:p.pos]), nil
}

func (p *parser) digits() bool {
	src, i := p.src, p.pos
	for i < len(src) && isDigit(src[i]) {
		i++
	}
	found := i > p.pos
	p.pos = i
	return found
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func (p *parser) expected(what string) error {
	return p.errorf(value.Unparsable, "expected %s, but found %s", what, input.Describe(p.src[p.pos:]))
}

func (p *parser) errorf(code, cause string, args ...any) error {
	return input.Position{Line: p.line, Column: 1}.After(p.src[:p.pos]).Errorf(code, name, cause, args...)
}

// shapes remembers the keys of recent objects, so that those of one shape
// share them, and are checked for repeats only once.
type shapes [256]*value.Keys

// keys returns the Keys for names, or nil and a name that occurs twice.
func (s *shapes) keys(names []string) (keys *value.Keys, repeated string) {
	const largestKept = 16 << 10 // bytes of names
	hash, size := uint32(len(names)), 0
	for _, key := range names {
		if size += len(key) + 1; key != "" {
			hash = (hash ^ uint32(len(key))<<16 ^ uint32(key[0])<<8 ^ uint32(key[len(key)-1])) * 0x9E3779B1
		}
	}
	slot := &s[hash>>24]
	if *slot != nil && slices.Equal((*slot).Names(), names) {
		return *slot, ""
	}
	if size <= largestKept {
		for i, key := range names {
			names[i] = strings.Clone(key) // the keys will outlive the message
		}
	}
	keys = value.NewKeys(names...)
	for i, key := range names {
		if keys.Index(key) != i {
			return nil, key
		}
	}
	if size <= largestKept {
		*slot = keys
	}
	return keys, ""
}
