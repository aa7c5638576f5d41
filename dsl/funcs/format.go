package funcs

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/value"
)

var formatFuncs = []*Func{
	{
		Name: "format", Params: []Param{parsed("template", parseTemplate), nullable("values", Any)}, Variadic: true, Returns: Text,
		Help: "The template with its verbs filled in: `%s` text, `%q` text in JSON's quotes, `%d` a whole number, `%f` a number rounded as by `round`, " +
			"`%x`, `%X`, `%o` and `%b` other bases, `%t` a bool, `%v` any value, and `%%` a percent sign. " +
			"A verb may have the flags `-`, `+`, `0` and space, a width, a precision, and a position such as `%[2]s`. Only `%v` takes null.",
		Examples: []Example{{`format("%s-%05d", "SP", -42)`, `"SP--0042"`}, {`format("%8.2f|%-4s|", 2.675, "kW")`, `"    2.68|kW  |"`}, {`format("%[2]s %[1]v", [1], "is")`, `"is [1]"`}},
		Call: pure(func(a arguments) (value.Value, error) {
			t, err := parseTemplate(a.text(0))
			if err != nil {
				return nil, err
			}
			return t.fill(a[1:])
		}),
		Check: checkValueCount,
	},
	{
		Name: "formatlist", Params: []Param{parsed("template", parseTemplate), nullable("values", Any)}, Variadic: true, Returns: List,
		Help:     "`format` for each item of some lists of one length. A value that is not a list is used each time, and null is an empty list.",
		Examples: []Example{{`formatlist("%s-%d", "line", [1, 2])`, `["line-1", "line-2"]`}},
		Call:     pure(formatList),
		Check:    checkValueCount,
	},
	{
		Name: "formatnumber", Returns: Text,
		Params:   []Param{subject("number", Number), parsed("decimal_mark", numberMark), optional(parsed("group_mark", numberMark))},
		Help:     "The number with this decimal mark, and perhaps with its digits in groups of three.",
		Examples: []Example{{`formatnumber(-1234567.50, ",", ".")`, `"-1.234.567,50"`}},
		Call:     pure(formatNumber),
	},
}

// template is a parsed format string.
type template struct {
	verbs  []verb
	tail   string
	values int // how many it takes
}

// verb is one % directive, with the text before it.
type verb struct {
	before, flags    string
	width, precision int // precision is -1 if not given
	position         int
	letter           byte
}

var verbSyntax = regexp.MustCompile(`^([-+0 #]*)(\d{0,6})(\.\d{0,6})?(?:\[([1-9]\d{0,3})\])?([sqdfxXobtv])`)

var parseTemplate = cached(func(source string) (*template, error) {
	t, next := &template{}, 0
	var literal strings.Builder
	for {
		before, rest, found := strings.Cut(source, "%")
		literal.WriteString(before)
		if !found {
			t.tail = literal.String()
			return t, nil
		}
		if source, found = strings.CutPrefix(rest, "%"); found {
			literal.WriteByte('%')
			continue
		}
		parts := verbSyntax.FindStringSubmatch(rest)
		if parts == nil {
			return nil, badArgument("%s does not start with a verb such as %%s, %%05d or %%.2f; a percent sign is written %%%%", value.Quote("%"+rest))
		}
		v := verb{before: literal.String(), flags: parts[1], width: digitsValue(parts[2]), precision: -1, position: next, letter: parts[5][0]}
		if parts[3] != "" {
			v.precision = digitsValue(parts[3][1:])
		}
		if parts[4] != "" {
			v.position = digitsValue(parts[4]) - 1
		}
		literal.Reset()
		source, next = rest[len(parts[0]):], v.position+1
		t.verbs, t.values = append(t.verbs, v), max(t.values, next)
	}
})

// digitsValue reads a few digits, or none as 0.
func digitsValue(digits string) (n int) {
	for _, digit := range digits {
		n = n*10 + int(digit-'0')
	}
	return n
}

func checkValueCount(known []value.Value) error {
	return checkParsed(known[0], parseTemplate, func(t *template) error { return t.takes(len(known) - 1) })
}

func (t *template) takes(count int) error {
	if count != t.values {
		return badArgument("the template takes %d values, but %d are given", t.values, count)
	}
	return nil
}

func (t *template) fill(values []value.Value) (value.Text, error) {
	if err := t.takes(len(values)); err != nil {
		return "", err
	}
	var b strings.Builder
	for _, v := range t.verbs {
		text, err := v.render(values[v.position])
		if err != nil {
			return "", err
		}
		b.WriteString(v.before)
		switch {
		case v.has('-'):
			b.WriteString(flat.Pad(text, v.width, " ", false))
		case v.has('0'):
			b.WriteString(flat.Pad(text, v.width, "0", true))
		default:
			b.WriteString(flat.Pad(text, v.width, " ", true))
		}
		if err := checkSize(b.Len()); err != nil {
			return "", err
		}
	}
	b.WriteString(t.tail)
	return value.Text(b.String()), nil
}

func (v verb) has(flag byte) bool { return strings.IndexByte(v.flags, flag) >= 0 }

func (v verb) render(of value.Value) (string, error) {
	switch v.letter {
	case 't':
		b, err := value.AsBool(of)
		return strconv.FormatBool(b), err
	case 'v':
		if text, err := value.AsText(of); err == nil && !v.has('#') {
			return text, nil
		}
		return asJSON(of)
	case 's', 'q':
		text, err := value.AsText(of)
		if v.precision >= 0 {
			text = flat.FirstCharacters(text, v.precision)
		}
		if err == nil && v.letter == 'q' {
			return asJSON(value.Text(text))
		}
		return text, err
	}
	n, err := value.AsNumber(of)
	if err != nil {
		return "", err
	}
	text, err := v.renderNumber(n)
	switch {
	case strings.HasPrefix(text, "-"):
	case v.has('+'):
		text = "+" + text
	case v.has(' ') && v.has('0') && !v.has('-'):
		text = " " + flat.Pad(text, v.width-1, "0", true)
	case v.has(' '):
		text = " " + text
	}
	return text, err
}

var bases = map[byte]int{'d': 10, 'x': 16, 'X': 16, 'o': 8, 'b': 2}

func (v verb) renderNumber(n value.Number) (string, error) {
	if v.letter == 'f' {
		scale := 6
		if v.precision >= 0 {
			scale = v.precision
		}
		rounded, err := toScale(n, scale, apd.RoundHalfUp)
		return string(rounded), err
	}
	plain, err := n.Plain()
	if err != nil {
		return "", err
	}
	digits, fraction, _ := strings.Cut(plain, ".")
	whole, ok := new(big.Int).SetString(digits, 10)
	if !ok || strings.Trim(fraction, "0") != "" {
		return "", value.Errorf(value.NotNumber, "%%%c needs a whole number, but this is %s; round it, or use %%f", v.letter, plain)
	}
	text := flat.Pad(whole.Text(bases[v.letter]), v.precision-min(whole.Sign(), 0), "0", true)
	if v.letter == 'X' {
		text = strings.ToUpper(text)
	}
	return text, nil
}

func formatList(a arguments) (value.Value, error) {
	t, err := parseTemplate(a.text(0))
	if err != nil {
		return nil, err
	}
	values, lists, count := append(value.List{}, a[1:]...), map[int]value.List{}, 1
	for i, v := range values {
		list, err := value.AsList(v)
		if _, isElement := v.(*value.Node); err != nil || isElement {
			continue
		}
		if len(lists) > 0 && len(list) != count {
			return nil, badArgument("the lists must have one length, but they have %d and %d items", count, len(list))
		}
		lists[i], count = list, len(list)
	}
	results, size := make(value.List, count), 0
	for position := range results {
		for i, list := range lists {
			values[i] = list[position]
		}
		text, err := t.fill(values)
		if size += len(text); err == nil {
			err = checkSize(size)
		}
		if err != nil {
			return nil, atItem(position, err)
		}
		results[position] = text
	}
	return results, nil
}

func formatNumber(a arguments) (value.Value, error) {
	decimal, group, err := numberMarks(a)
	if err != nil {
		return nil, err
	}
	plain, err := a.number(0).Plain()
	whole, fraction, hasFraction := strings.Cut(plain, ".")
	for i := len(whole) - 3; i > 0 && whole[i-1] != '-'; i -= 3 {
		whole = whole[:i] + group + whole[i:]
	}
	if hasFraction {
		whole += decimal + fraction
	}
	return value.Text(whole), err
}
