package simple

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// maxTranslation bounds a pattern in Go's syntax, in which \w alone takes 15 kB.
const maxTranslation = 1 << 20

// matcher returns the test for an XSD pattern. It compiles on first use, which
// keeps loading quick. A pattern that Go cannot express matches everything.
func matcher(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return compilePattern(pattern) })
	return func(text string) bool {
		re := compiled()
		return re == nil || re.MatchString(text)
	}
}

// compilePattern returns nil where it cannot. XSD's patterns differ from Go's:
// they are anchored, ^ and $ are ordinary, \d and \w cover Unicode, and one
// class can be subtracted from another.
func compilePattern(pattern string) *regexp.Regexp {
	s := patternScanner{rest: pattern}
	var out strings.Builder
	for s.rest != "" && !s.failed {
		switch r := s.next(); r {
		case '\\':
			out.WriteString(s.escape().String())
		case '[':
			out.WriteString(s.class().String())
		case '.':
			out.WriteString(`[^\n\r]`)
		case '^', '$':
			out.WriteString(`\` + string(r))
		case '(':
			out.WriteString("(?:")
		default:
			out.WriteRune(r)
		}
		s.failed = s.failed || out.Len() > maxTranslation
	}
	if s.failed {
		return nil
	}
	re, _ := regexp.Compile(`^(?:` + out.String() + `)$`)
	return re
}

type patternScanner struct {
	rest   string
	failed bool
}

func (s *patternScanner) next() rune {
	r, size := utf8.DecodeRuneInString(s.rest)
	s.rest, s.failed = s.rest[size:], s.failed || size == 0
	return r
}

func (s *patternScanner) skip(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

// class reads what follows a [.
func (s *patternScanner) class() runes {
	negated := s.skip("^")
	var set, subtracted runes
	for !s.failed && !s.skip("]") {
		if s.skip("-[") {
			subtracted = s.class()
			continue
		}
		member := s.member()
		if single(member) && !strings.HasPrefix(s.rest, "-[") && !strings.HasPrefix(s.rest, "-]") && s.skip("-") {
			last := s.member()
			if !single(last) || last[0][0] < member[0][0] {
				s.failed = true
				return nil
			}
			member = runes{{member[0][0], last[0][0]}}
		}
		set = append(set, member...)
		s.failed = s.failed || len(set) > maxTranslation
	}
	if negated {
		set = set.complement()
	}
	return set.without(subtracted)
}

func single(set runes) bool { return len(set) == 1 && set[0][0] == set[0][1] }

func (s *patternScanner) member() runes {
	r := s.next()
	if r == '\\' {
		return s.escape()
	}
	return runes{{r, r}}
}

// escape reads what follows a backslash.
func (s *patternScanner) escape() runes {
	r := s.next()
	if i := strings.IndexRune("nrt", r); i >= 0 {
		r = rune("\n\r\t"[i])
	}
	var set runes
	switch unicode.ToLower(r) {
	case 's':
		set = spaces
	case 'i':
		set = nameStarts
	case 'c':
		set = nameParts
	case 'd':
		set = runesOf(unicode.Nd)
	case 'w':
		set = runesOf(unicode.L, unicode.M, unicode.N, unicode.S)
	case 'p':
		set = s.property()
	default:
		s.failed = s.failed || unicode.IsLetter(r) || unicode.IsDigit(r)
		return runes{{r, r}}
	}
	if unicode.IsUpper(r) {
		return set.complement()
	}
	return set
}

func (s *patternScanner) property() runes {
	opened := s.skip("{")
	name, rest, closed := strings.Cut(s.rest, "}")
	s.rest = rest
	set := blocks[name]
	if table := unicode.Categories[name]; table != nil {
		set = runesOf(table)
	}
	s.failed = s.failed || !opened || !closed || set == nil
	return set
}
