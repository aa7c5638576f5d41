package funcs

import (
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
)

// The examples of each function are run by the tests of package eval.

type fixedWorld struct{}

func (fixedWorld) Now() time.Time { return time.Unix(1801405800, 0) }
func (fixedWorld) NewID() string  { return "id" }

// call converts arguments as the compiler does, and calls a function.
func call(name string, given ...value.Value) (value.Value, error) {
	f, args := byName[name], make([]value.Value, len(given))
	for i, v := range given {
		p := f.Param(i)
		var err error
		switch {
		case !value.IsNull(v) || p.Type == List:
			args[i], err = p.Type.Convert(v)
		case p.Null == Propagate:
			return nil, nil
		case p.Null == Refuse:
			err = value.Errorf(value.MissingValue, "%s is null", p.Name)
		}
		if err != nil {
			return nil, err
		}
	}
	return f.Call(fixedWorld{}, args)
}

// outcome is the JSON of a call's result, or its error.
func outcome(name string, args ...value.Value) string {
	v, err := call(name, args...)
	if err != nil {
		return err.Error()
	}
	text, err := asJSON(v)
	if err != nil {
		return "cannot be shown: " + err.Error()
	}
	return text
}

// check takes pairs: a call with JSON arguments, and its result as JSON or the start of its error.
func check(t *testing.T, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		name, rest, _ := strings.Cut(pairs[i], "(")
		args, err := json.Format{}.Parse([]byte("[" + strings.TrimSuffix(rest, ")") + "]"))
		if err != nil {
			t.Fatal(pairs[i], err)
		}
		got, want := outcome(name, args.(value.List)...), pairs[i+1]
		if isError := strings.Contains(want, ": "); got != want && (!isError || !strings.HasPrefix(got, want)) {
			t.Errorf("%s\n got %.200s\nwant %s", pairs[i], got, want)
		}
	}
}

func TestEveryFunctionIsDocumented(t *testing.T) {
	if len(byName) != len(All()) {
		t.Error("two functions share a name")
	}
	for _, f := range All() {
		if !strings.HasSuffix(f.Help, ".") || len(f.Examples) == 0 && f.Name != "match" { // match needs a declared DVM
			t.Errorf("%s lacks help or an example", f.Name)
		}
	}
}

func awkwardValues() []value.Value {
	parsed, _ := json.Format{}.Parse([]byte(`[null, "", " ", "0", "ü", "-", "%s", "%5.1f", "%[2]v", "/(a)|/", "a,b", ",", ".", "1h", "UTC", "YYYY", "hex", "dns", "md5",
		"2027-01-31T14:30:00Z", "9999-12-31T23:59:59-08:00", 0, -0.0, 1, -1, 2, 0.5, -2.5e-7, 1e30, 1e999, 1e99999, 9223372036854775807, -9223372036854775808,
		true, [], [null], ["b", "a"], [1, "x", [2]], [{"a": 1}, {"a": null}, {}], {}, {"a": {"b": []}}]`))
	document, _ := xml.Format{}.Parse([]byte(`<a x="1" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><b>1</b><b xsi:nil="true"/></a>`))
	root := document.(*value.Node).First
	return append(parsed.(value.List), document, root, root.First, root.First.Next, value.Nodes{root.First, root.First.Next}, value.Time{Time: fixedWorld{}.Now()})
}

func TestNoArgumentBreaksAFunction(t *testing.T) {
	values := awkwardValues()
	for _, f := range All() {
		if f.Call == nil {
			continue
		}
		least, most := f.Arity()
		if most < 0 {
			most = least + 2
		}
		arguments := rapid.SliceOfN(rapid.SampledFrom(values), least, most)
		for seed := range 400 {
			args := arguments.Example(seed)
			v, err := call(f.Name, args...)
			if err != nil && value.AsError(err).Class != value.Business {
				t.Errorf("%s(%v): %v", f.Name, args, err)
			}
			if text, ok := v.(value.Text); ok && err == nil && !utf8.ValidString(string(text)) {
				t.Errorf("%s(%v) gives %q", f.Name, args, text)
			}
		}
	}
}

func TestOutputsAreBounded(t *testing.T) {
	check(t,
		`range(1e12)`, `too_large: the result would have more than 1000000 items`,
		`range(0, 1, 0)`, `bad_argument: the step cannot be 0`,
		`padleft("x", 1e12)`, `bad_argument: a width must be from 0`,
		`format("%9999999s", "x")`, `bad_argument: "%9999999s" does not start with a verb`,
		`round(1, 1e9)`, `bad_argument: a scale must be from -1000 to 1000`,
		`pow(9, 1e9)`, `too_large: `,
		`pow(9, -1e9)`, `too_large: `,
	)
	large := value.Text(strings.Repeat("x", 100_000))
	for name, args := range map[string]value.List{
		"replace": {large, value.Text("x"), large},
		"split":   {value.Text(""), value.Text(strings.Repeat("x", MaxItems+1))},
		"indent":  {value.Int(MaxWidth), value.Text(strings.Repeat("\n", 1000))},
	} {
		if got := outcome(name, args...); !strings.HasPrefix(got, "too_large") {
			t.Errorf("%s: %.50s", name, got)
		}
	}
}

func TestText(t *testing.T) {
	check(t,
		`substr("e\u0301\u212B\uF900", 0, 4)`, "\"e\u0301\u212B\uF900\"",
		`strlen("e\u0301😀")`, `3`,
		`substr("abc", -9, 2)`, `"ab"`,
		`substr(null, 0, 1)`, `null`,
		`padleft("ü", 3, "é")`, `"ééü"`,
		`padleft("12345", 3, "0")`, `"12345"`,
		`padleft("1", 3, "00")`, `bad_argument: one character is needed`,
		`join(",", ["a", null])`, `missing_value: item [1]: `,
		`join(",", ["", "a"], ["b"])`, `",a,b"`,
		`length("abc")`, `wrong_type: length counts items, but this is text; strlen counts characters`,
		`replace("a.b", ".", "$1")`, `"a$1b"`,
		`replace("a//b", "//", "/")`, `"a/b"`,
		`replace("abc", "/x*/", "-")`, `"-a-b-c-"`,
		`regex("(", "x")`, `bad_argument: "(" is not a regular expression: missing closing )`,
		`regex("y", "x")`, `missing_value: "x" does not match`,
		`format("%d", 1.5)`, `not_number: %d needs a whole number`,
		`format("%s", null)`, `missing_value: `,
		`format("%s", 1, 2)`, `bad_argument: the template takes 1 values, but 2 are given`,
		`format("%d %+.1f %06.2f %X %.3d % 04d 100%%", 12345678901234567890123, 0.25, -0.004, 255, -5, 7)`, `"12345678901234567890123 +0.3 000.00 FF -005  007 100%"`,
		`formatlist("%s%s", [1], [1, 2])`, `bad_argument: the lists must have one length`,
		`formatlist("%s", null)`, `[]`,
		`base64decode("/w==")`, `unparsable: this Base64 holds bytes that are not UTF-8`,
		`jsondecode("{")`, `unparsable: `,
	)
	document, err := call("xmldecode", value.Text(`<?xml version="1.0" encoding="ISO-8859-1"?><a>ü</a>`))
	if got := outcome("lookup", document, value.Text("a")); got != `"ü"` || err != nil {
		t.Errorf("text was decoded twice: %s, %v", got, err)
	}
}

func TestCollections(t *testing.T) {
	check(t,
		`distinct(["01", "1", "01", null, "null", null])`, `["01","1",null,"null"]`,
		`distinct([9007199254740992, 9007199254740993])`, `[9007199254740992,9007199254740993]`,
		`distinct([{"a":1,"b":2}, {"b":2.0,"a":1}, ["a",1,"b",2], ["ab"], ["a","b"]])`, `[{"a":1,"b":2},["a",1,"b",2],["ab"],["a","b"]]`,
		`setsubtract(["01", "2"], [1])`, `["2"]`,
		`setsubtract(["x"], [1])`, `not_number: item [0]: `,
		`setintersection([1, 2, 2, 3], [2, 3, 3], [2, 2])`, `[2]`,
		`sort([null, 10, "9"])`, `["9",10,null]`,
		`sortby([{"t":"2027-01-01T09:00:00Z"}, {"t":""}, {"t":"2027-01-01T10:00:00+05:00"}], "t")`, `[{"t":"2027-01-01T10:00:00+05:00"},{"t":"2027-01-01T09:00:00Z"},{"t":""}]`,
		`sortby([{"k":1,"n":2}, {"k":0}, {"k":1,"n":1}], "k")`, `[{"k":0},{"k":1,"n":2},{"k":1,"n":1}]`,
		`sortby([{"k":"x"}], "k", "number")`, `not_number: item [0]: `,
		`groupby([{"k":"a"}, {}], "k")`, `missing_value: item [1]: `,
		`zipmap(["a", "a"], [1, 2])`, `duplicate_key: `,
		`one([1, 2])`, `not_single: `,
		`contains([null], null)`, `true`,
		`lookup(null, null, 1)`, `1`,
		`slice([1], 3)`, `[]`,
		`slice([1], -1)`, `bad_argument: `,
		`alltrue([true, null])`, `missing_value: `,
	)
}

func TestNoneOneAndManyElementsAreAlike(t *testing.T) {
	for count := range 3 {
		document, _ := xml.Format{}.Parse([]byte("<o>" + strings.Repeat("<q>2.5</q>", count) + "</o>"))
		lines, _ := call("lookup", document.(*value.Node).First, value.Text("q"))
		flattened, _ := call("flatten", value.List{lines})
		got := outcome("length", lines) + " " + outcome("length", flattened) + " " + outcome("sum", lines)
		if want := [...]string{"0 0 0", "1 1 2.5", "2 2 5.0"}[count]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	parses := 0
	parse := cached(func(string) (int, error) { parses++; return 0, nil })
	for i := range maxCached + 1 {
		_, _ = parse(strconv.Itoa(i))
		_, _ = parse(strconv.Itoa(i))
	}
	if _, _ = parse("0"); parses != maxCached+2 {
		t.Errorf("%d parses", parses)
	}
}

func FuzzSmallLanguages(f *testing.F) {
	f.Add("YYYY-MM-DD'T'hh:mm:ss.SSSZ", "2027-01-31T14:30:00.5+01:00")
	f.Add("%[1]s %-+5.2[1]f", "1.234,5")
	f.Fuzz(func(t *testing.T, source, text string) {
		if !utf8.ValidString(source) || !utf8.ValidString(text) {
			return
		}
		a, b := value.Text(source), value.Text(text)
		for name, args := range map[string]value.List{
			"parsetime":   {a, b, value.Text("America/New_York")},
			"formatdate":  {a, value.Time{}},
			"format":      {a, b},
			"parsenumber": {b, value.Text(","), value.Text(".")},
		} {
			if got := outcome(name, args...); strings.HasPrefix(got, "cannot be shown") || !utf8.ValidString(got) {
				t.Fatalf("%s: %s", name, got)
			}
		}
	})
}
