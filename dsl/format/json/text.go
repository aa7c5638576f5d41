package json

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/format/internal/output"
	"github.com/weirflow/weir/dsl/value"
)

// A backslash and a letter of escapeLetters stand for the same place in escaped.
const (
	escapeLetters = `"\/bfnrt`
	escaped       = "\"\\/\b\f\n\r\t"
)

// plain marks the bytes that stand for themselves in a string.
var plain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// skipPlain returns the first place from i on that needs an escape, is one, or
// is not UTF-8.
func skipPlain(s string, i int) int {
	for {
		for i < len(s) && plain[s[i]] {
			i++
		}
		if i == len(s) || s[i] < utf8.RuneSelf {
			return i
		}
		_, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 {
			return i
		}
		i += size
	}
}

// text reads a string. One without escapes is a view of the input.
func (p *parser) text() (string, error) {
	var decoded []byte
	p.pos++
	for {
		start := p.pos
		p.pos = skipPlain(p.src, start)
		run := p.src[start:p.pos]
		switch {
		case p.word(`"`):
			if decoded == nil {
				return run, nil
			}
			return input.View(append(decoded, run...)), nil
		case p.word(`\`):
			r, err := p.escape()
			if err != nil {
				return "", err
			}
			decoded = utf8.AppendRune(append(decoded, run...), r)
		case p.pos == len(p.src):
			return "", p.expected("a closing quote")
		case p.src[p.pos] < ' ':
			return "", p.errorf(value.Unparsable, "%s must be escaped in a string", input.Describe(p.src[p.pos:]))
		default:
			return "", p.errorf(value.Unparsable, "%s is not valid UTF-8", input.Describe(p.src[p.pos:]))
		}
	}
}

// escape reads what follows a backslash.
func (p *parser) escape() (rune, error) {
	if p.pos < len(p.src) {
		if i := strings.IndexByte(escapeLetters, p.src[p.pos]); i >= 0 {
			p.pos++
			return rune(escaped[i]), nil
		}
	}
	start := p.pos - 1
	r, ok := p.codeUnit("u")
	if !ok {
		return 0, p.expected(`an escape such as \n or \u00e9`)
	}
	if !utf16.IsSurrogate(r) {
		return r, nil
	}
	low, _ := p.codeUnit(`\u`)
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		p.pos = start
		return 0, p.errorf(value.Unparsable, "%s is half of a surrogate pair, and no character", p.src[start:start+len(`\uD800`)])
	}
	return r, nil
}

// codeUnit reads lead and four hexadecimal digits.
func (p *parser) codeUnit(lead string) (rune, bool) {
	if !p.word(lead) || p.pos+4 > len(p.src) {
		return 0, false
	}
	unit, err := strconv.ParseUint(p.src[p.pos:p.pos+4], 16, 16)
	if err != nil {
		return 0, false
	}
	p.pos += 4
	return rune(unit), true
}

func (w *writer) text(s string) error {
	const hex = "0123456789abcdef"
	out := append(w.out, '"')
	for {
		i := skipPlain(s, 0)
		out = append(out, s[:i]...)
		if i == len(s) {
			w.out = append(out, '"')
			return nil
		}
		c := s[i]
		switch short := strings.IndexByte(escaped, c); {
		case short >= 0:
			out = append(out, '\\', escapeLetters[short])
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xF])
		default:
			return output.Unwritablef("%s is not valid UTF-8", input.Describe(s[i:]))
		}
		s = s[i+1:]
	}
}
