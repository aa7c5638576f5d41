package funcs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// MaxPattern is the most bytes in a regular expression.
const MaxPattern = 16 << 10

var patternFuncs = []*Func{
	{
		Name: "matches", Params: []Param{parsed("pattern", compilePattern), subject("text", Text)}, Returns: Bool,
		Help:     "Whether a regular expression, in RE2 syntax, matches any part of the text.",
		Examples: []Example{{`matches("^[0-9]{5}$", "94105")`, `true`}},
		Call: withPattern(func(p *pattern, text string) (value.Value, error) {
			return value.Bool(p.MatchString(text)), nil
		}),
	},
	{
		Name: "regex", Params: []Param{parsed("pattern", compilePattern), subject("text", Text)},
		Help: "The first match: its text, a list of its groups, or an object of its named groups. No match is the error `missing_value`, which `try` catches.",
		Examples: []Example{
			{`regex("[0-9]+", "SP-0042")`, `"0042"`},
			{`regex("(\\d+)!(\\d+)", "11114!11001")`, `["11114", "11001"]`},
			{`regex("(?P<zip>\\d{5})(-(?P<plus>\\d{4}))?", "94105")`, `{ zip = "94105", plus = null }`},
		},
		Call: withPattern(func(p *pattern, text string) (value.Value, error) {
			match := p.FindStringSubmatchIndex(text)
			if match == nil {
				return nil, value.Errorf(value.MissingValue, "%s does not match the pattern %s", value.Quote(text), value.Quote(p.String()))
			}
			return p.result(text, match), nil
		}),
	},
	{
		Name: "regexall", Params: []Param{parsed("pattern", compilePattern), subject("text", Text)}, Returns: List,
		Help:     "Every match, each as `regex` gives it.",
		Examples: []Example{{`regexall("[0-9]+", "1 of 20")`, `["1", "20"]`}, {`regexall("x", "abc")`, `[]`}},
		Call: withPattern(func(p *pattern, text string) (value.Value, error) {
			matches, err := p.findAll(text)
			results := make(value.List, len(matches))
			for i, match := range matches {
				results[i] = p.result(text, match)
			}
			return results, err
		}),
	},
	{
		Name: "replace", Params: []Param{subject("text", Text), parsed("search", searchPattern), needed("replacement", Text)}, Returns: Text,
		Help:     "The text with every occurrence of search replaced. A search between slashes is a regular expression, whose groups the replacement names as `$1`.",
		Examples: []Example{{`replace("1/2/3", "/", "-")`, `"1-2-3"`}, {`replace("Bond, J", "/(\\w+), (\\w+)/", "$2 $1")`, `"J Bond"`}},
		Call:     pure(replace),
	},
}

type pattern struct {
	*regexp.Regexp
	names  *value.Keys // of the named groups
	groups []int       // the groups that a match gives: the named ones, or else all
}

var compilePattern = cached(func(source string) (*pattern, error) {
	if len(source) > MaxPattern {
		return nil, value.Errorf(value.TooLarge, "a pattern may have at most %d bytes", MaxPattern)
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil, badArgument("%s is not a regular expression: %s", value.Quote(source), strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	p := &pattern{Regexp: compiled}
	names := slices.DeleteFunc(slices.Clone(compiled.SubexpNames()), func(name string) bool { return name == "" })
	p.names = value.NewKeys(names...)
	for i, name := range compiled.SubexpNames() {
		if name != "" && compiled.SubexpIndex(name) != i {
			return nil, badArgument("the pattern %s has two groups named %s", value.Quote(source), name)
		}
		if name != "" || len(names) == 0 && i > 0 {
			p.groups = append(p.groups, i)
		}
	}
	return p, nil
})

// searchPattern compiles a search between slashes. It is nil for plain text.
func searchPattern(search string) (*pattern, error) {
	if len(search) <= len("//") || search[0] != '/' || search[len(search)-1] != '/' {
		return nil, nil
	}
	return compilePattern(search[1 : len(search)-1])
}

func withPattern(use func(p *pattern, text string) (value.Value, error)) func(World, []value.Value) (value.Value, error) {
	return pure(func(a arguments) (value.Value, error) {
		p, err := compilePattern(a.text(0))
		if err != nil {
			return nil, err
		}
		return use(p, a.text(1))
	})
}

func (p *pattern) findAll(text string) ([][]int, error) {
	limit := MaxItems / max(1, p.NumSubexp())
	matches := p.FindAllStringSubmatchIndex(text, limit+1)
	if len(matches) > limit {
		return nil, value.Errorf(value.TooLarge, "the pattern matches more than %d times", limit)
	}
	return matches, nil
}

func (p *pattern) result(text string, match []int) value.Value {
	if len(p.groups) == 0 {
		return value.Text(text[match[0]:match[1]])
	}
	groups := make(value.List, len(p.groups))
	for i, group := range p.groups {
		if start, end := match[2*group], match[2*group+1]; start >= 0 {
			groups[i] = value.Text(text[start:end])
		}
	}
	if len(p.names.Names()) == 0 {
		return groups
	}
	return &value.Object{Keys: p.names, Values: groups}
}

func replace(a arguments) (value.Value, error) {
	text, search, replacement := a.text(0), a.text(1), a.text(2)
	p, err := searchPattern(search)
	if err != nil {
		return nil, err
	}
	if p == nil {
		return replaceAll(text, search, replacement)
	}
	matches, err := p.findAll(text)
	if err != nil {
		return nil, err
	}
	var out []byte
	done, references := 0, strings.Count(replacement, "$")
	for _, match := range matches {
		if err := checkSize(len(out) + len(replacement) + references*(match[1]-match[0])); err != nil {
			return nil, err
		}
		out = p.ExpandString(append(out, text[done:match[0]]...), replacement, text, match)
		done = match[1]
	}
	return value.Text(append(out, text[done:]...)), nil
}
