package funcs

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl/value"
)

// timePart is a part of a date or a time that a layout can name.
type timePart uint8

const (
	literal timePart = iota
	year
	month
	day
	weekday
	hour
	hour12
	meridiem
	minute
	second
	fraction
	offset
	timeParts
)

// token is a run of one letter in a layout, or literal text.
type token struct {
	part timePart
	text string
}

// layout says how a time is written, in Terraform's letters.
type layout struct {
	source string
	tokens []token
	has    [timeParts]bool
}

// letters has each token's part, and its spelling in Go's layouts, if it has one.
var letters = map[string]struct {
	part timePart
	inGo string
}{
	"YYYY": {year, "2006"}, "YY": {year, "06"},
	"MMMM": {month, "January"}, "MMM": {month, "Jan"}, "MM": {month, "01"}, "M": {month, "1"},
	"DD": {day, "02"}, "D": {day, "2"},
	"EEEE": {weekday, "Monday"}, "EEE": {weekday, "Mon"},
	"hh": {hour, "15"}, "h": {hour, ""}, "HH": {hour12, "03"}, "H": {hour12, "3"},
	"AA": {meridiem, "PM"}, "aa": {meridiem, "pm"},
	"mm": {minute, "04"}, "m": {minute, "4"}, "ss": {second, "05"}, "s": {second, "5"},
	"ZZZZZ": {offset, "-07:00"}, "ZZZZ": {offset, "-0700"}, "ZZZ": {offset, ""}, "Z": {offset, "Z07:00"},
}

const layoutAdvice = "a date and time is written YYYY-MM-DD hh:mm:ss"

var parseLayout = cached(func(source string) (*layout, error) {
	l := &layout{source: source}
	for rest := source; rest != ""; {
		t, after, err := cutToken(rest)
		if err != nil {
			return nil, err
		}
		l.tokens, l.has[t.part], rest = append(l.tokens, t), true, after
	}
	// These slips, from other languages' letters, would give a wrong time that looks right.
	switch hasHour := l.has[hour] || l.has[hour12]; {
	case !slices.Contains(l.has[year:], true):
		return nil, badArgument("the layout %s names no part of a time; %s", value.Quote(source), layoutAdvice)
	case l.has[hour12] && !l.has[meridiem]:
		return nil, badArgument("in the layout %s, H is the hour from 1 to 12, which needs AA; %s", value.Quote(source), layoutAdvice)
	case l.has[hour] && l.has[meridiem]:
		return nil, badArgument("in the layout %s, h is the hour from 0 to 23; with AA, use H", value.Quote(source))
	case l.has[fraction] && !l.has[second]:
		return nil, badArgument("in the layout %s, S is a fraction of a second; %s", value.Quote(source), layoutAdvice)
	case l.has[minute] && !hasHour && (l.has[year] || l.has[day]):
		return nil, badArgument("in the layout %s, m is the minute, not the month; %s", value.Quote(source), layoutAdvice)
	case !l.has[minute] && l.monthFollowsHour():
		return nil, badArgument("in the layout %s, M is the month, not the minute; %s", value.Quote(source), layoutAdvice)
	}
	return l, nil
})

func (l *layout) monthFollowsHour() bool {
	previous := literal
	for _, t := range l.tokens {
		if t.part == month && (previous == hour || previous == hour12) {
			return true
		}
		if t.part != literal {
			previous = t.part
		}
	}
	return false
}

func cutToken(source string) (t token, rest string, err error) {
	c := source[0]
	switch {
	case strings.HasPrefix(source, "''"):
		return token{literal, "'"}, source[2:], nil
	case c == '\'':
		return cutQuoted(source)
	case c == 'T' || (c < 'A' || c > 'Z') && (c < 'a' || c > 'z'):
		return token{literal, source[:1]}, source[1:], nil
	}
	rest = strings.TrimLeft(source, source[:1])
	run := source[:len(source)-len(rest)]
	if c == 'S' && len(run) <= 9 {
		return token{fraction, run}, rest, nil
	}
	known, ok := letters[run]
	if !ok {
		return t, "", badArgument("%s means nothing in a layout; %s, and other letters go in 'quotes'", value.Quote(run), layoutAdvice)
	}
	return token{known.part, run}, rest, nil
}

// cutQuoted reads 'text', in which two quotes stand for one.
func cutQuoted(source string) (t token, rest string, err error) {
	var parts []string
	for rest = source; strings.HasPrefix(rest, "'"); {
		part, after, closed := strings.Cut(rest[1:], "'")
		if !closed {
			return t, "", badArgument("the quote at %s is not closed", value.Quote(source))
		}
		parts, rest = append(parts, part), after
	}
	return token{literal, strings.Join(parts, "'")}, rest, nil
}

func (l *layout) format(t time.Time) string {
	out := make([]byte, 0, 40)
	for _, token := range l.tokens {
		switch {
		case token.part == literal:
			out = append(out, token.text...)
		case token.part == fraction:
			out = append(out, t.Format(".000000000")[1:1+len(token.text)]...)
		case token.text == "h":
			out = strconv.AppendInt(out, int64(t.Hour()), 10)
		case token.text == "ZZZ":
			out = append(out, strings.Replace(t.Format("Z0700"), "Z", "UTC", 1)...)
		default:
			out = t.AppendFormat(out, letters[token.text].inGo)
		}
	}
	return string(out)
}

// readingLayout is parseLayout for a layout that must say which day it is.
func readingLayout(source string) (*layout, error) {
	l, err := parseLayout(source)
	if err == nil && !l.has[year] {
		return nil, badArgument("the layout %s has no year, so it cannot be read as a time", value.Quote(source))
	}
	return l, err
}

// read returns the clock reading in text, as a time in UTC, and the offset written with it.
func (l *layout) read(text string) (clock time.Time, offsetSeconds int, err error) {
	parts := [timeParts]int{month: 1, day: 1}
	rest, ok := strings.TrimSpace(text), true
	for i := 0; ok && i < len(l.tokens); i++ {
		parts[l.tokens[i].part], rest, ok = l.tokens[i].cut(rest)
	}
	if !ok || rest != "" {
		return clock, 0, value.Errorf(value.NotTime, "%s does not fit the layout %s", value.Quote(text), value.Quote(l.source))
	}
	if l.has[hour12] {
		parts[hour] = parts[hour12]%12 + 12*parts[meridiem]
	}
	clock = time.Date(parts[year], time.Month(parts[month]), parts[day], parts[hour], parts[minute], parts[second], parts[fraction], time.UTC)
	// time.Date carries 30 February over into March.
	if int(clock.Month()) != parts[month] || clock.Day() != parts[day] || clock.Hour() != parts[hour] || clock.Minute() != parts[minute] ||
		l.has[hour12] && (parts[hour12] < 1 || parts[hour12] > 12) || l.has[weekday] && int(clock.Weekday()) != parts[weekday] {
		return clock, 0, value.Errorf(value.NotTime, "%s, read as %s, is a date or time that does not exist", value.Quote(text), value.Quote(l.source))
	}
	return clock, parts[offset], nil
}

// cut reads the token from the start of text.
func (t token) cut(text string) (n int, rest string, ok bool) {
	width := len(t.text)
	switch {
	case t.part == literal:
		rest, ok = strings.CutPrefix(text, t.text)
		return 0, rest, ok
	case t.part == offset:
		return cutOffset(text)
	case t.part == meridiem:
		return cutName(text, 0, 1, func(i int) string { return [...]string{"AM", "PM"}[i] })
	case t.part == weekday:
		return cutName(text, 0, 6, func(i int) string { return abbreviate(time.Weekday(i).String(), width) })
	case t.part == month && width > 2:
		return cutName(text, 1, 12, func(i int) string { return abbreviate(time.Month(i).String(), width) })
	case t.part == fraction:
		n, rest, ok = cutDigits(text, 1, 9)
		for range 9 - (len(text) - len(rest)) {
			n *= 10
		}
		return n, rest, ok
	}
	n, rest, ok = cutDigits(text, width, max(width, 2))
	if t.text == "YY" {
		n = 1969 + (n+100-69)%100
	}
	return n, rest, ok
}

func abbreviate(name string, width int) string {
	if width == 3 {
		return name[:3]
	}
	return name
}

func cutName(text string, first, last int, nameOf func(int) string) (n int, rest string, ok bool) {
	for n = first; n <= last; n++ {
		if name := nameOf(n); len(text) >= len(name) && strings.EqualFold(text[:len(name)], name) {
			return n, text[len(name):], true
		}
	}
	return 0, text, false
}

func cutDigits(text string, least, most int) (n int, rest string, ok bool) {
	end := 0
	for end < min(most, len(text)) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	if end < least {
		return 0, text, false
	}
	return digitsValue(text[:end]), text[end:], true
}
