package eval_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/funcs"
	"github.com/weirflow/weir/dsl/value"
)

func compile(t testing.TB, source string) (*eval.Expr, hcl.Diagnostics) {
	t.Helper()
	file := &eval.File{Name: "test.hcl", Bytes: []byte(source + "\n")}
	syntax, problems := hclsyntax.ParseExpression(file.Bytes, file.Name, hcl.InitialPos)
	if problems.HasErrors() {
		return nil, problems
	}
	diags := &diag.List{}
	e := eval.Context{File: file, Symbols: eval.NoSymbols{}, Diags: diags, Names: []string{"body"}}.Compile(syntax)
	return e, diags.Sorted()
}

// run gives the result as HCL, or the error. The body is XML or JSON, by its first byte.
func run(t testing.TB, body, source string) string {
	t.Helper()
	e, diags := compile(t, source)
	if diags.HasErrors() {
		return diags.Error()
	}
	parse := json.Format{}.Parse
	if strings.HasPrefix(body, "<") {
		parse = xml.Format{}.Parse
	}
	document, err := parse([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	v, err := e.Eval(&eval.Scope{Env: eval.Names{"body": document}})
	if err != nil {
		return err.Error()
	}
	return value.Show(v)
}

const (
	noLine   = `<o/>`
	oneLine  = `<o><l><sku>A</sku><q>5</q></l></o>`
	twoLines = `<o><l><sku>A</sku><q>5</q></l><l><sku>B</sku><q>x</q></l></o>`
	blanks   = `<o xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><empty/><nil xsi:nil="true"/><one>1</one></o>`
)

func TestRules(t *testing.T) {
	for _, c := range []struct{ name, body, source, want string }{
		{"no repeat", noLine, `[length(body.o.l), body.o.l[*].sku, body.o.l[0].sku]`, `[0, [], null]`},
		{"one repeat", oneLine, `[length(body.o.l), body.o.l[*].sku, body.o.l[0].sku]`, `[1, ["A"], "A"]`},
		{"two repeats", twoLines, `[length(body.o.l), [for l in body.o.l : l.sku], body.o.l[1].sku]`, `[2, ["A", "B"], "B"]`},
		{"two stepped through", twoLines, `body.o.l.sku`,
			`test.hcl:1: not_single: body.o.l.sku: /o/l occurs 2 times where one value is needed; use for, [*] or a position`},
		{"two as a field", twoLines, `{ line = body.o.l }`,
			`test.hcl:1: not_single: body.o.l: /o/l occurs 2 times where one value is needed; use for, [*] or a position`},
		{"try does not hide two", twoLines, `try(body.o.l.sku, "none")`,
			`test.hcl:1: not_single: body.o.l.sku: /o/l occurs 2 times where one value is needed; use for, [*] or a position`},
		{"another root", noLine, `body.order.id`, `test.hcl:1: wrong_root: body.order.id: the document's root is <o>, not <order>`},
		{"try catches another root", noLine, `[try(body.order.id, null), can(body.order), can(body.o)]`, `[null, false, true]`},
		{"try skips null", noLine, `try(body.o.a, body.o.b, "c")`, `"c"`},
		{"exact namespace", `<r xmlns:a="urn:a" xmlns:b="urn:b"><a:id>1</a:id><b:id>2</b:id></r>`, `body.r["{urn:b}id"]`, `"2"`},
		{"other prefixes", `<r xmlns:b="urn:a" xmlns="urn:b"><b:id>1</b:id><id>2</id></r>`, `body.r["{urn:b}id"]`, `"2"`},
		{"empty and absent", blanks, `[body.o.empty, body.o.nil, body.o.absent, body.o.nil == null, body.o.empty == null]`, `["", null, null, true, false]`},
		{"coalesce skips both", blanks, `coalesce(body.o.empty, body.o.nil, body.o.absent, body.o.one)`, `"1"`},
		{"required of empty", blanks, `required(body.o.empty)`, `test.hcl:1: missing_value: body.o.empty (/o/empty) is empty`},
		{"required names the place", twoLines, "[for l in body.o.l :\n required(l.price)]", `test.hcl:2: missing_value: l.price (/o/l[1]/price) is missing`},
		{"null in a template", noLine, `"id ${body.o.id}"`, `test.hcl:1: missing_value: body.o.id (/o/id) is missing`},
		{"null in arithmetic", noLine, `1 + body.o.n`, `test.hcl:1: missing_value: body.o.n (/o/n) is missing`},
		{"null in ordering", noLine, `body.o.n < 1`, `test.hcl:1: missing_value: body.o.n (/o/n) is missing`},
		{"null as a condition", noLine, `body.o.ok ? 1 : 2`, `test.hcl:1: missing_value: body.o.ok (/o/ok) is missing`},
		{"text beside a number", blanks, `[body.o.one == 1, body.o.one == 1.0, body.o.one == "1.0", body.o.one == true]`, `[true, true, false, true]`},
		{"text that is no number", twoLines, `[for l in body.o.l : l.q * 2]`, `test.hcl:1: not_number: l.q (/o/l[2]/q): "x" is not a number`},
		{"an exponent is no number", `{"code":"0E68"}`, `body.code == 0`, `test.hcl:1: not_number: body.code: "0E68" is not a number`},
		{"exact decimals", `{}`, `[1.1 + 2.2, 1.1 * 3, 100.1 - 100, 10.50, 1 / 4, 10.00 / 4, -0.0, 1e3, 7 % 4]`, `[3.3, 3.3, 0.1, 10.50, 0.25, 2.5, 0.0, 1000, 3]`},
		{"34 digits", `{}`, `2 / 3`, `0.6666666666666666666666666666666667`},
		{"long ids", `{"id":12345678901234567890123}`, `[body.id, body.id + 1, "${body.id}"]`,
			`[12345678901234567890123, 12345678901234567890124, "12345678901234567890123"]`},
		{"division by zero", `{"n":0}`, `1 / body.n`, `test.hcl:1: divide_by_zero: 1 / body.n: 1 cannot be divided by zero`},
		{"short circuits", `{"a":null}`, `[body.a != null && body.a > 1, body.a == null || body.a > 1, !(body.a == null)]`, `[false, true, false]`},
		{"JSON keeps types", `{"a":{"n":1,"s":"1"}}`, `[body.a.n, body.a.s, body.b.c, [for x in body.b : x]]`, `[1, "1", null, []]`},
		{"order as typed", `{}`, `{ z = 1, a = 2, (lower("M")) = 3, 007 = 4 }`, `{ z = 1, a = 2, m = 3, "007" = 4 }`},
		{"objects from for", twoLines, `{ for i, l in body.o.l : l.sku => i if l.sku != "C" }`, `{ A = 0, B = 1 }`},
		{"grouping", twoLines, `{ for l in body.o.l : "all" => l.sku... }`, `{ all = ["A", "B"] }`},
		{"a computed key twice", twoLines, `{ for l in body.o.l : "k" => l.sku }`, `test.hcl:1: duplicate_key: "k" gives the key "k" twice`},
		{"template directives", twoLines, `"%{for l in body.o.l}${l.sku}%{if l.sku == "A"},%{endif}%{endfor}"`, `"A,B"`},
		{"expanded arguments", `{"n":[3,9,4]}`, `max(body.n...)`, `9`},
		{"computed keys", `{"k":"b","i":1,"m":{"b":[5,6]}}`, `body.m[body.k][body.i]`, `6`},
		{"nested loops", `{"a":[[1,2],[3]]}`, `[for x in body.a : [for y in x : y + length(x)]]`, `[[3, 4], [4]]`},
		{"set", `{"a":{"b":1}}`, `[set(body.a.c, 2), body]`, `[{ a = { b = 1, c = 2 } }, { a = { b = 1 } }]`},
		{"a failure that is guarded", `{"ok":true}`, `body.ok ? 1 : 1 / 0`, `1`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := run(t, c.body, c.source); got != c.want {
				t.Errorf("%s\n got %s\nwant %s", c.source, got, c.want)
			}
		})
	}
}

func TestLiteralsAreNotNormalised(t *testing.T) {
	const typed = "e\u0301 \u212b \uf900"
	for source, want := range map[string]string{
		`"` + typed + `"`:                                typed,
		`"e\u0301 \u212b \uf900"`:                        typed,
		`"${"` + typed + `"}é"`:                          typed + "é",
		"<<-T\n    " + typed + "\n     b\n    T":         typed + "\n b\n",
		`keys({ "` + typed + `" = 1 })[0]`:               typed,
		`{ "` + typed + `" = "found" }["` + typed + `"]`: "found",
	} {
		e, diags := compile(t, source)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		if got, _ := e.Constant(); got != value.Text(want) {
			t.Errorf("%s gives %+q, want %+q", source, got, want)
		}
	}
}

func TestOnlyWhatNeedsNoMessageRunsAtLoad(t *testing.T) {
	for source, want := range map[string]bool{
		`[for x in range(3) : upper("n${x}")]`: true,
		`false && body.a`:                      true,
		`true ? 1 : body.a`:                    true,
		`now()`:                                false,
		`try(uuid(), "x")`:                     false,
		`[for x in [1] : body.a]`:              false,
	} {
		e, diags := compile(t, source)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		if _, known := e.Constant(); known != want {
			t.Errorf("%s: known at load is %v", source, known)
		}
	}
}

func TestExamples(t *testing.T) {
	for _, f := range funcs.All() {
		if f.Impure || f.Name == "match" { // these need a pinned world, or a site
			continue
		}
		if len(f.Examples) == 0 {
			t.Errorf("%s has no example", f.Name)
		}
		for _, example := range f.Examples {
			if got, want := run(t, `{}`, example.Call), run(t, `{}`, example.Result); got != want || strings.HasPrefix(got, "test.hcl") {
				t.Errorf("%s\n got %s\nwant %s", example.Call, got, want)
			}
		}
	}
}

// FuzzExpression holds the compiler to its promise: a mistake is a diagnostic or
// a message's error, never a panic or a bug.
func FuzzExpression(f *testing.F) {
	for _, seed := range []string{`body.o.l[*].q`, `{ for i, l in body.o.l : l.sku => i / 2 }`, `set(body.o.a["@b"], "${1.5 % 2}")`, `try(-body.o, [][0])`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if len(source) < 500 && strings.Contains(run(t, twoLines, source), "a bug in weir") && !strings.Contains(source, "a bug in weir") {
			t.Error(run(t, twoLines, source))
		}
	})
}

func TestLoopsInLoopsAreBounded(t *testing.T) {
	got := run(t, "<r>"+strings.Repeat("<a/>", 3200)+"</r>", "length([for a in body.r.a : length([for b in body.r.a : a])])")
	if !strings.Contains(got, "too_large") {
		t.Errorf("got %.200s", got)
	}
}
