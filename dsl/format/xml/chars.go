package xml

import (
	"unicode"
	"unicode/utf8"
)

// A class is a set of ASCII bytes that a scan passes over without a second look.
type class uint8

const (
	nameStart class = 1 << iota
	namePart        // without the colon
	space
	anyChar
	inText  // neither reading nor writing changes it in text
	inValue // nor in an attribute's value
)

var classes = func() (table [256]class) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = anyChar | inText | inValue
		switch {
		case unicode.IsLetter(c) || c == '_':
			table[c] |= nameStart | namePart
		case unicode.IsDigit(c) || c == '-' || c == '.':
			table[c] |= namePart
		}
	}
	table[' '] |= space
	table['\t'], table['\n'], table['\r'] = anyChar|space|inText, anyChar|space|inText, anyChar|space
	table['<'], table['>'], table['&'] = anyChar, anyChar, anyChar
	table['"'], table['\''] = anyChar|inText, anyChar|inText
	return table
}()

// skip returns the first place from i on whose byte is not of the class.
func skip(s string, i int, c class) int {
	for uint(i) < uint(len(s)) && classes[s[i]]&c != 0 { // unsigned, which spares a bounds check
		i++
	}
	return i
}

// charSize is the length of the character that starts s, or 0 if XML has none such.
func charSize(s string) int {
	r, size := utf8.DecodeRuneInString(s)
	if !isChar(r) || r == utf8.RuneError && size < utf8.RuneLen(r) {
		return 0
	}
	return size
}

func isChar(r rune) bool {
	return r >= ' ' && r <= 0xD7FF || r == '\t' || r == '\n' || r == '\r' ||
		r >= 0xE000 && r <= 0xFFFD || r >= 0x10000 && r <= unicode.MaxRune
}

// skipName returns the end of the name without a colon that starts at start,
// or start if there is none.
func skipName(s string, start int) int {
	i := start
	if i < len(s) && classes[s[i]]&nameStart != 0 {
		i = skip(s, i+1, namePart)
	}
	for i < len(s) && s[i] >= utf8.RuneSelf {
		r, size := utf8.DecodeRuneInString(s[i:])
		if size == 1 || !unicode.Is(nameStarts, r) && (i == start || !unicode.Is(nameParts, r)) {
			break
		}
		i = skip(s, i+size, namePart)
	}
	return i
}

func isName(s string) bool { return s != "" && skipName(s, 0) == len(s) }

// Beyond ASCII, the characters that start a name, and those that only continue one.
var (
	nameStarts = &unicode.RangeTable{
		R16: []unicode.Range16{
			span(0xC0, 0xD6), span(0xD8, 0xF6), span(0xF8, 0x2FF), span(0x370, 0x37D),
			span(0x37F, 0x1FFF), span(0x200C, 0x200D), span(0x2070, 0x218F), span(0x2C00, 0x2FEF),
			span(0x3001, 0xD7FF), span(0xF900, 0xFDCF), span(0xFDF0, 0xFFFD),
		},
		R32: []unicode.Range32{{Lo: 0x10000, Hi: 0xEFFFF, Stride: 1}},
	}
	nameParts = &unicode.RangeTable{
		R16: []unicode.Range16{span(0xB7, 0xB7), span(0x300, 0x36F), span(0x203F, 0x2040)},
	}
)

func span(lo, hi uint16) unicode.Range16 { return unicode.Range16{Lo: lo, Hi: hi, Stride: 1} }
