package flist

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

const (
	typeStr       = "STR"
	typeInt       = "INT"
	typeDecimal   = "DECIMAL"
	typeTimestamp = "TSTAMP"
	typeBuffer    = "BUF"
	typeArray     = "ARRAY"
	typeSubstruct = "SUBSTRUCT"
)

// fieldType says how the values of one type are spelt.
type fieldType struct {
	null    string            // "" if it has no null form
	valid   func(string) bool // of a field's text
	example string
}

var types = map[string]fieldType{
	"POID":        {"NULL poid pointer", isPOID, "0.0.0.1 /account 42 0"},
	typeStr:       {"NULL str ptr", nil, `"text"`},
	typeInt:       {"", isInteger, "42"},
	"ENUM":        {"", isInteger, "42"},
	typeDecimal:   {"NULL pin_decimal_t ptr", isDecimal, "12.50"},
	typeTimestamp: {"", isInteger, "(1798761600)"},
	"BINSTR":      {"NULL binstr ptr", binaryString.MatchString, "2 0aff"},
	typeBuffer:    {"NULL buf ptr", isBuffer, "flag/size/offset 0x00 5 0 data:"},
	typeArray:     {"NULL array ptr", nil, "allocated 20, used 3"},
	typeSubstruct: {"NULL substruct ptr", nil, "allocated 20, used 3"},
}

func typeNames() string { return strings.Join(slices.Sorted(maps.Keys(types)), ", ") }

func holdsFields(typ string) bool { return typ == typeArray || typ == typeSubstruct }

var (
	binaryString = regexp.MustCompile(`^\d+([ \t]+(0x)?[[:xdigit:]]+)*$`)
	bufferHead   = regexp.MustCompile(`^flag/size/offset[ \t]+0x[[:xdigit:]]+[ \t]+\d+[ \t]+\d+([ \t]+data:[^\r\n]*)?$`)
	dumpLine     = regexp.MustCompile(`^[ \t]*(0x[[:xdigit:]]+([: \t][^\r\n]*)?|[[:xdigit:]]{2,}:?([ \t]+[[:xdigit:]]+)*)$`)
)

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func trimLeft(s string) string {
	for s != "" && isBlank(s[0]) {
		s = s[1:]
	}
	return s
}

func trimRight(s string) string {
	for s != "" && (isBlank(s[len(s)-1]) || s[len(s)-1] == '\r') {
		s = s[:len(s)-1]
	}
	return s
}

// word splits off the first word of s, and the blanks around it.
func word(s string) (first, rest string) {
	s = trimLeft(s)
	i := 0
	for i < len(s) && !isBlank(s[i]) {
		i++
	}
	return s[:i], trimLeft(s[i:])
}

func isDigits(s string) bool {
	for i := range len(s) {
		if s[i]-'0' > 9 {
			return false
		}
	}
	return s != ""
}

func isInteger(s string) bool { return isDigits(strings.TrimPrefix(s, "-")) }

func isID(s string) bool { return s == "*" || isInteger(s) }

func isDecimal(s string) bool {
	_, err := value.ParseNumber(s)
	return err == nil && s == strings.TrimSpace(s)
}

func isName(s string) bool {
	for i := range len(s) {
		if c := s[i]; c != '_' && c|0x20-'a' >= 26 && c-'0' > 9 {
			return false
		}
	}
	return s != ""
}

// isPOID accepts a database, a class, an id, and perhaps a revision.
func isPOID(s string) bool {
	database, rest := word(s)
	class, rest := word(rest)
	id, revision := word(rest)
	for part := range strings.SplitSeq(database, ".") {
		if !isDigits(part) {
			return false
		}
	}
	return strings.HasPrefix(class, "/") && !strings.ContainsAny(class, "\r\n") &&
		isInteger(id) && (revision == "" || isInteger(revision))
}

// isBuffer accepts a BUF's first line, and its hex dump.
func isBuffer(s string) bool {
	pattern := bufferHead
	for line := range strings.SplitSeq(s, "\n") {
		if !pattern.MatchString(line) {
			return false
		}
		pattern = dumpLine
	}
	return true
}

// isCounts accepts what may follow an ARRAY or SUBSTRUCT: "allocated 20, used 3".
func isCounts(s string) bool {
	rest, ok := strings.CutPrefix(s, "allocated")
	allocated, rest, _ := strings.Cut(rest, ",")
	label, used := word(rest)
	return s == "" || ok && isDigits(trimLeft(allocated)) && label == "used" && isDigits(used)
}

// head is a field's line up to its value.
type head struct{ level, name, typ, id string }

// splitLine takes a field's line apart, if it has the shape of one.
func splitLine(line string) (h head, text string, ok bool) {
	before, after, _ := strings.Cut(line, "[")
	h.level, before = word(before)
	h.name, before = word(before)
	h.typ, before = word(before)
	id, text, closed := strings.Cut(after, "]")
	h.id = strings.TrimSpace(id)
	return h, trimLeft(text), closed && isDigits(h.level) && h.typ != "" && before == ""
}

// quoted reads the STR that starts s, and returns what follows its last line.
// Nothing in it is escaped: it runs to the first quote that ends a line. It may
// not run into a field, or a lost quote would swallow that field unnoticed.
func quoted(s string) (text, rest string, ok bool) {
	body, ok := strings.CutPrefix(s, `"`)
	for start := 0; ok && start < len(body); start = len(body) - len(rest) {
		var line string
		line, rest, _ = strings.Cut(body[start:], "\n")
		if start > 0 {
			if _, _, isField := splitLine(line); isField {
				break
			}
		}
		if line, closed := strings.CutSuffix(trimRight(line), `"`); closed {
			return body[:start+len(line)], rest, true
		}
	}
	return "", "", false
}

// epoch reads the seconds from a TSTAMP's value: "(1798761600) Fri Jan  1 …".
func epoch(written string) string {
	rest, opened := strings.CutPrefix(written, "(")
	seconds, _, closed := strings.Cut(rest, ")")
	if opened != closed {
		return ""
	}
	return seconds
}
