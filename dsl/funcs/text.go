package funcs

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/value"
)

// A character is a Unicode code point, as in XML, SQL and fixed-width files.
var textFuncs = []*Func{
	edit("upper", strings.ToUpper, "The text in capitals.", Example{`upper("Müller")`, `"MÜLLER"`}, Example{`upper(null)`, `null`}),
	edit("lower", strings.ToLower, "The text in small letters.", Example{`lower("KWH")`, `"kwh"`}),
	edit("title", title, "The text with a capital at the start of each word. Other letters stay as they are.", Example{`title("o'neil's east-side depot")`, `"O'neil's East-Side Depot"`}),
	edit("trimspace", strings.TrimSpace, "The text without white space at either end.", Example{`trimspace("  07 ")`, `"07"`}),
	edit("squeeze", func(s string) string { return strings.Join(strings.Fields(s), " ") },
		"The text trimmed, with each run of white space inside it as one space.", Example{`squeeze(" 1  Main\n St ")`, `"1 Main St"`}),
	edit("chomp", func(s string) string { return strings.TrimRight(s, "\r\n") }, "The text without line ends at its end.", Example{`chomp("a\r\n")`, `"a"`}),
	edit("strrev", func(s string) string { return string(reversed([]rune(s))) }, "The characters in reverse order.", Example{`strrev("añb")`, `"bña"`}),
	editWith("trim", "characters", strings.Trim, "The text without these characters at either end.", Example{`trim("*-a-b*", "*-")`, `"a-b"`}),
	editWith("trimleft", "characters", strings.TrimLeft, "The text without these characters at its start.", Example{`trimleft("00120", "0")`, `"120"`}),
	editWith("trimright", "characters", strings.TrimRight, "The text without these characters at its end.", Example{`trimright(" CHK  ", " ")`, `" CHK"`}),
	editWith("trimprefix", "prefix", strings.TrimPrefix, "The text without the prefix, if it has it.", Example{`trimprefix("SP-12", "SP-")`, `"12"`}),
	editWith("trimsuffix", "suffix", strings.TrimSuffix, "The text without the suffix, if it has it.", Example{`trimsuffix("a.csv", ".csv")`, `"a"`}),
	textTest("startswith", "prefix", strings.HasPrefix, "Whether the text starts with the prefix.", Example{`startswith("E-RES", "E-")`, `true`}),
	textTest("endswith", "suffix", strings.HasSuffix, "Whether the text ends with the suffix.", Example{`endswith("E-RES", "COM")`, `false`}),
	textTest("strcontains", "part", strings.Contains, "Whether the part occurs in the text.", Example{`strcontains("E-RES", "-")`, `true`}),
	{
		Name: "strlen", Params: []Param{subject("text", Text)}, Returns: Number,
		Help:     "The number of characters (Unicode code points).",
		Examples: []Example{{`strlen("Müller")`, `6`}},
		Call:     pure(func(a arguments) (value.Value, error) { return value.Int(utf8.RuneCountInString(a.text(0))), nil }),
	},
	{
		Name: "strindex", Params: []Param{subject("text", Text), needed("part", Text)}, Returns: Number,
		Help:     "How many characters precede the first occurrence of the part, or null if there is none.",
		Examples: []Example{{`strindex("Müller, J", ",")`, `6`}, {`strindex("a", "b")`, `null`}},
		Call: pure(func(a arguments) (value.Value, error) {
			before, _, found := strings.Cut(a.text(0), a.text(1))
			if !found {
				return nil, nil
			}
			return value.Int(utf8.RuneCountInString(before)), nil
		}),
	},
	{
		Name: "substr", Params: []Param{subject("text", Text), needed("offset", Number), optional(needed("length", Number))}, Returns: Text,
		Help:     "At most length characters, from an offset counted from 0. A negative offset counts from the end; a negative length, or none, takes the rest.",
		Examples: []Example{{`substr("2027-01-31T14:30", 0, 10)`, `"2027-01-31"`}, {`substr("Müller", -5, 2)`, `"ül"`}, {`substr("abc", 1)`, `"bc"`}, {`substr("abc", 5, 1)`, `""`}},
		Call:     pure(substr),
	},
	padding("padleft", true, "The text with spaces, or another character, in front, up to a width. Zeros go after a number's sign. Longer text is not cut.",
		Example{`padleft(42, 5, "0")`, `"00042"`}, Example{`padleft(-42, 5, "0")`, `"-0042"`}),
	padding("padright", false, "The text with spaces, or another character, after it, up to a width. Longer text is not cut.",
		Example{`padright("CHK", 4)`, `"CHK "`}),
	{
		Name: "split", Params: []Param{needed("separator", Text), subject("text", Text)}, Returns: List,
		Help:     "The parts of the text between separators.",
		Examples: []Example{{`split("!", "11114!11001")`, `["11114", "11001"]`}, {`split(",", "")`, `[""]`}},
		Call: pure(func(a arguments) (value.Value, error) {
			parts := value.List{}
			for part := range strings.SplitSeq(a.text(1), a.text(0)) {
				if parts = append(parts, value.Text(part)); len(parts) > MaxItems {
					return nil, tooManyItems()
				}
			}
			return parts, nil
		}),
	},
	{
		Name: "join", Params: []Param{needed("separator", Text), needed("lists", List)}, Variadic: true, Returns: Text,
		Help:     "The items as text, with the separator between them. A null item is an error: drop those with `compact`.",
		Examples: []Example{{`join(", ", ["a", 1.50])`, `"a, 1.50"`}, {`join(" ", compact(["J", null, "Bond"]))`, `"J Bond"`}},
		Call:     pure(join),
	},
	{
		Name: "indent", Params: []Param{needed("spaces", Number), subject("text", Text)}, Returns: Text,
		Help:     "The text with spaces at the start of each line but the first.",
		Examples: []Example{{`indent(2, "a\nb")`, `"a\n  b"`}},
		Call: pure(func(a arguments) (value.Value, error) {
			spaces, err := asWidth(a[0])
			if err != nil {
				return nil, err
			}
			return replaceAll(a.text(1), "\n", "\n"+strings.Repeat(" ", spaces))
		}),
	},
}

func edit(name string, change func(string) string, help string, examples ...Example) *Func {
	return &Func{
		Name: name, Params: []Param{subject("text", Text)}, Returns: Text, Help: help, Examples: examples,
		Call: pure(func(a arguments) (value.Value, error) { return value.Text(change(a.text(0))), nil }),
	}
}

func editWith(name, param string, change func(text, other string) string, help string, examples ...Example) *Func {
	return &Func{
		Name: name, Params: []Param{subject("text", Text), needed(param, Text)}, Returns: Text, Help: help, Examples: examples,
		Call: pure(func(a arguments) (value.Value, error) { return value.Text(change(a.text(0), a.text(1))), nil }),
	}
}

func textTest(name, param string, test func(text, other string) bool, help string, examples ...Example) *Func {
	return &Func{
		Name: name, Params: []Param{subject("text", Text), needed(param, Text)}, Returns: Bool, Help: help, Examples: examples,
		Call: pure(func(a arguments) (value.Value, error) { return value.Bool(test(a.text(0), a.text(1))), nil }),
	}
}

func padding(name string, left bool, help string, examples ...Example) *Func {
	return &Func{
		Name: name, Returns: Text, Help: help, Examples: examples,
		Params: []Param{subject("text", Text), needed("width", Number), optional(parsed("character", oneCharacter))},
		Call: pure(func(a arguments) (value.Value, error) {
			width, err := asWidth(a[1])
			if err != nil {
				return nil, err
			}
			fill, err := oneCharacter(a.textOr(2, " "))
			return value.Text(flat.Pad(a.text(0), width, fill, left)), err
		}),
	}
}

func oneCharacter(text string) (string, error) {
	if utf8.RuneCountInString(text) != 1 {
		return "", badArgument("one character is needed, but this is %s", value.Quote(text))
	}
	return text, nil
}

func asWidth(v value.Value) (int, error) {
	width, err := value.AsInt(v)
	if err == nil && (width < 0 || width > MaxWidth) {
		err = badArgument("a width must be from 0 to %d, but this is %d", MaxWidth, width)
	}
	return width, err
}

func title(text string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		starts := !inWord
		if r != '\'' && r != '’' {
			inWord = r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
		}
		if starts {
			return unicode.ToTitle(r)
		}
		return r
	}, text)
}

func substr(a arguments) (value.Value, error) {
	text := a.text(0)
	offset, err := value.AsInt(a[1])
	if err != nil {
		return nil, err
	}
	length, err := a.intOr(2, -1)
	if err != nil {
		return nil, err
	}
	if offset < 0 {
		offset = max(0, offset+utf8.RuneCountInString(text))
	}
	text = text[len(flat.FirstCharacters(text, offset)):]
	if length >= 0 {
		text = flat.FirstCharacters(text, length)
	}
	return value.Text(text), nil
}

func join(a arguments) (value.Value, error) {
	var b strings.Builder
	separator := ""
	for i := 1; i < len(a); i++ {
		for position, item := range a.list(i) {
			text, err := value.AsText(item)
			if err != nil {
				return nil, atItem(position, err)
			}
			if err := checkSize(b.Len() + len(separator) + len(text)); err != nil {
				return nil, err
			}
			b.WriteString(separator)
			b.WriteString(text)
			separator = a.text(0)
		}
	}
	return value.Text(b.String()), nil
}

func replaceAll(text, search, replacement string) (value.Value, error) {
	if err := checkSize(len(text) + strings.Count(text, search)*(len(replacement)-len(search))); err != nil {
		return nil, err
	}
	return value.Text(strings.ReplaceAll(text, search, replacement)), nil
}
