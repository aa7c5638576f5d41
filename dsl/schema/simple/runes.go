package simple

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// runes is a set of characters, as inclusive ranges in any order.
type runes [][2]rune

var (
	spaces = runes{{'\t', '\n'}, {'\r', '\r'}, {' ', ' '}}

	nameStarts = runes{
		{':', ':'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}, {0xC0, 0xD6}, {0xD8, 0xF6}, {0xF8, 0x2FF}, {0x370, 0x37D},
		{0x37F, 0x1FFF}, {0x200C, 0x200D}, {0x2070, 0x218F}, {0x2C00, 0x2FEF}, {0x3001, 0xD7FF}, {0xF900, 0xFDCF},
		{0xFDF0, 0xFFFD}, {0x10000, 0xEFFFF},
	}
	nameParts = slices.Concat(nameStarts, runes{{'-', '.'}, {'0', '9'}, {0xB7, 0xB7}, {0x300, 0x36F}, {0x203F, 0x2040}})

	// blocks are the Unicode blocks that business schemas name. Go has no table of them.
	blocks = map[string]runes{
		"IsBasicLatin":              {{0, 0x7F}},
		"IsLatin-1Supplement":       {{0x80, 0xFF}},
		"IsLatinExtended-A":         {{0x100, 0x17F}},
		"IsLatinExtended-B":         {{0x180, 0x24F}},
		"IsGreek":                   {{0x370, 0x3FF}},
		"IsCyrillic":                {{0x400, 0x4FF}},
		"IsHebrew":                  {{0x590, 0x5FF}},
		"IsArabic":                  {{0x600, 0x6FF}},
		"IsLatinExtendedAdditional": {{0x1E00, 0x1EFF}},
		"IsGeneralPunctuation":      {{0x2000, 0x206F}},
		"IsCurrencySymbols":         {{0x20A0, 0x20CF}},
	}
)

func runesOf(tables ...*unicode.RangeTable) runes {
	var set runes
	add := func(low, high, stride rune) {
		if stride == 1 {
			set = append(set, [2]rune{low, high})
			return
		}
		for r := low; r <= high; r += stride {
			set = append(set, [2]rune{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return set
}

func (set runes) complement() runes {
	var rest runes
	var next rune
	for _, r := range slices.SortedFunc(slices.Values(set), func(a, b [2]rune) int { return cmp.Compare(a[0], b[0]) }) {
		if r[0] > next {
			rest = append(rest, [2]rune{next, r[0] - 1})
		}
		next = max(next, r[1]+1)
	}
	if next <= unicode.MaxRune {
		rest = append(rest, [2]rune{next, unicode.MaxRune})
	}
	return rest
}

func (set runes) without(other runes) runes {
	return slices.Concat(set.complement(), other).complement()
}

// String is the set as a class in Go's syntax.
func (set runes) String() string {
	if len(set) == 0 {
		return `[^\x00-\x{10FFFF}]`
	}
	var b strings.Builder
	for _, r := range set {
		fmt.Fprintf(&b, `\x{%X}-\x{%X}`, r[0], r[1])
	}
	return "[" + b.String() + "]"
}
