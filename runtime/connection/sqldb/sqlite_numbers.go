package sqldb

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// SQLite keeps a decimal exactly only as text, and compares text by its letters: '88.15' is
// more than '1290.00', and any text more than any number. So where a statement compares a
// bind that is a number, the bind is cast, which makes SQLite read both sides as numbers.

// comparison is how the SQL around a bind compares it.
type comparison uint8

const (
	notCompared comparison = iota
	forEquality
	forOrder
)

// exactInFloat is the longest decimal, with its point, that a float tells from all others.
const exactInFloat = 16

// Each is matched on the tokens around a bind, which stands as a question mark.
var (
	notComparing = regexp.MustCompile(`( set| ,) \S+ = \?|\| \?|\? \|`)
	equating     = regexp.MustCompile(`([^<>] =|< >) \?|\? (=|! =|< >)`)
	ordering     = regexp.MustCompile(`([<>]( =)?| between| and) \?|\? ([<>]|(not )?between )`)
)

// comparisons has an entry for each use of a bind.
func comparisons(s *Statement) []comparison {
	var tokens []string
	var places []int
	for at := 0; at < len(s.text); {
		kind, size, _ := scan(s.text[at:], at > 0 && isWordByte(s.text[at-1]))
		if kind == bindToken {
			places = append(places, len(tokens))
		}
		if token := strings.ToLower(s.text[at : at+size]); size > 1 && span(token, isWordByte) < size && kind != blankToken {
			tokens = append(tokens, "quoted")
		} else if kind != blankToken {
			tokens = append(tokens, token)
		}
		at += size
	}
	found := make([]comparison, len(places))
	for i, at := range places {
		around := slices.Concat([]string{""}, tokens[max(0, at-3):at], []string{"?"}, tokens[at+1:min(at+3, len(tokens))], []string{""})
		switch text := strings.Join(around, " "); {
		case notComparing.MatchString(text):
		case equating.MatchString(text):
			found[i] = forEquality
		case ordering.MatchString(text):
			found[i] = forOrder
		}
	}
	return found
}

// needsCast leaves a whole number alone in a test for equality: it may be a key, which must use its index and match exactly.
func (c comparison) needsCast(v value.Value) bool {
	n, isNumber := v.(value.Number)
	return isNumber && (c == forOrder || c == forEquality && strings.Contains(string(n), ".") && len(n) <= exactInFloat)
}

func (f sqliteFlavour) adapt(s *Statement, values []value.Value) (*Statement, error) {
	compared, known := f.compared[s.text]
	if !known {
		compared = comparisons(s)
		f.compared[s.text] = compared
	}
	cast := false
	for i, u := range s.uses {
		cast = cast || compared[i].needsCast(values[u.name])
	}
	if !cast {
		return s, nil
	}
	return Parse(s.rewrite(func(place, name int) string {
		if compared[place-1].needsCast(values[name-1]) {
			return " CAST(:" + s.names[name-1] + " AS NUMERIC) "
		}
		return ":" + s.names[name-1]
	}))
}
