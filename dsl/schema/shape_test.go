package schema_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weirflow/weir/dsl/schema"
)

// keys reads "a b? c*": one that is always there, an optional one and a list.
func keys(text string) (written []schema.Written) {
	for word := range strings.FieldsSeq(text) {
		written = append(written, schema.Written{
			Name: strings.TrimRight(word, "?*"), Optional: strings.HasSuffix(word, "?"), Repeats: strings.HasSuffix(word, "*"),
		})
	}
	return written
}

func at(s *schema.Shape, path string) *schema.Shape {
	for name := range strings.FieldsSeq(path) {
		s = s.Child(name).Shape
	}
	return s
}

func outline(children []*schema.Child) string {
	var words []string
	for _, c := range children {
		word := c.Name
		for i, set := range []bool{c.Required, c.Repeats, c.Nillable} {
			if set {
				word += "!*~"[i : i+1]
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestShapes(t *testing.T) {
	document, order := load("invoice.xsd").Shape(), load("order.json").Shape()
	invoice, line := at(document, "invoice"), at(order, "lines").Items
	draft7 := must(loadText("a.json", `{"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/definitions/a", "const": "x", "type": "string", "definitions": {"a": {}}}`))
	for i, c := range []struct {
		got  any
		want string
	}{
		{outline(document.Children), "customer score invoice remark warning"},
		{outline(invoice.Children), "number! issued! due~ status customer! iban card expires line!* remark* warning* section paid extra"},
		{outline(invoice.Attributes), "version! copy"},
		{invoice.Child("customer").Namespace, "urn:party"},
		{[]bool{invoice.Open, at(invoice, "line").Open, at(invoice, "extra").Open, at(invoice, "extra").OpenAttributes}, "[false true true true]"},
		{at(invoice, "section section") == at(invoice, "section"), "true"},
		{at(invoice, "status").Enum, "[open paid]"},
		{at(invoice, "status").CheckText(""), "<nil>"},
		{at(invoice, "issued").CheckText("today"), `"today" is not an xs:date`},
		{invoice.Attribute("version").Shape.CheckText("2.00"), "<nil>"},
		{invoice.CheckText("x"), `"x" cannot stand here: this element holds no text`},
		{outline(order.Children), "contact~ id! lines! parent state~"},
		{outline(at(order, "parent parent").Children), outline(order.Children)},
		{outline(line.Children), "price sku!"},
		{[]bool{order.Open, line.Open, at(order, "id").Open, at(order, "contact").Open}, "[false true false true]"},
		{at(order, "id").Type == schema.Number && at(order, "lines").Type == schema.Array, "true"},
		{at(order, "state").Enum, "[open paid]"},
		{at(order, "id").CheckText("12"), "<nil>"},
		{at(line, "sku").CheckText("abcdef"), `"abcdef" is not allowed: maxLength: got 6, want 5`},
		{draft7.Shape().Type == schema.AnyType, "true"},
		{draft7.Shape().Enum == nil, fmt.Sprint(draft7.Validate(parseJSON(`"y"`)) == nil)},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestCheckSequence(t *testing.T) {
	invoice, order := at(load("invoice.xsd").Shape(), "invoice"), load("order.json").Shape()
	for _, c := range []struct {
		shape      *schema.Shape
		keys, want string
	}{
		{invoice, "@xmlns @xsi:schemaLocation @version number? issued p:customer iban? card? expires? line* {urn:invoice}remark*", ""},
		{invoice, "@version number isued customer iban line", `unknown 2: the schema has no "isued" here` + "\n" + `missing -1: the schema requires "issued" here`},
		{invoice, "number issued customer iban line #text", "unknown 5: this element holds no text\n" + `missing -1: the schema requires "@version" here`},
		{invoice, "@version issued number customer iban line", `misordered 2: "number" must come before "issued"`},
		{invoice, "@version number issued status? due? customer iban line", `misordered 4 sometimes: "due" must come before "status"`},
		{invoice, "@version number issued* customer iban line", `repeated 2 sometimes: "issued" is given a list, but the schema allows only one`},
		{invoice, "@version number issued customer line", `misordered 4: "line" cannot come here; the schema expects <iban> or <card>`},
		{invoice, "@version number issued customer card line*", "missing -1: an element is missing; the schema expects <expires>"},
		{invoice, "@version number issued customer iban card expires line", `misordered 5: "card" cannot come here; the schema expects <line>`},
		{at(invoice, "customer"), "since kind? name", ""},
		{at(invoice, "line"), "@xsi:type read* at", ""},
		{at(invoice, "extra"), "@x:y whatever*", ""},
		{schema.Unknown, "a @b c*", ""},
		{order, "lines* id?", ""},
		{order, "id* @x", `unknown 1: the schema has no "@x" here` + "\n" + `missing -1: the schema requires "lines" here` + "\n" +
			`repeated 0: "id" is given a list, but the schema allows only one`},
	} {
		var got []string
		for _, p := range c.shape.CheckSequence(keys(c.keys)) {
			got = append(got, fmt.Sprintf("%s %d%s: %s", p.Kind, p.Index, map[bool]string{true: " sometimes"}[p.Conditional], p.Message))
		}
		if lines(got) != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.keys, lines(got), c.want)
		}
	}
	if got := invoice.CheckSequence(keys("number isued"))[1]; !slices.Contains(got.Candidates, "issued") || slices.Contains(got.Candidates, "number") {
		t.Errorf("the candidates of %s are %v", got.Name, got.Candidates)
	}
}

// drawModel makes a content model over a, b and c, as XSD and as a regular expression.
func drawModel(t *rapid.T, depth int) (model, expression string) {
	least := rapid.IntRange(0, 2).Draw(t, "least")
	most := fmt.Sprint(max(least, 1) + rapid.IntRange(0, 1).Draw(t, "more"))
	count := fmt.Sprintf("{%d,%s}", least, most)
	if rapid.IntRange(0, 4).Draw(t, "bounded") == 4 {
		most, count = "unbounded", fmt.Sprintf("{%d,}", least)
	}
	occurs := fmt.Sprintf(`minOccurs="%d" maxOccurs="%s"`, least, most)
	kind := rapid.SampledFrom([]string{"sequence", "choice", "a", "b", "c"}[depth/2*2:][:[]int{2, 5, 3}[depth]]).Draw(t, "kind")
	if len(kind) == 1 {
		return fmt.Sprintf(`<xs:element name="%s" %s/>`, kind, occurs), kind + count
	}
	var members []string
	for range rapid.IntRange(1, 3).Draw(t, "members") {
		member, memberExpression := drawModel(t, depth+1)
		model, members = model+member, append(members, memberExpression)
	}
	separator := map[string]string{"choice": "|"}[kind]
	return fmt.Sprintf("<xs:%s %s>%s</xs:%[1]s>", kind, occurs, model), "(" + strings.Join(members, separator) + ")" + count
}

func TestContentModelsAgreeWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		model, expression := drawModel(t, 0)
		s, oracle := must(loadText("a.xsd", modelSchema(model))), regexp.MustCompile("^"+expression+"$")
		for range 30 {
			word := rapid.OneOf(rapid.StringMatching(expression), rapid.StringMatching("[abc]{0,6}")).Draw(t, "word")
			violations := s.Validate(parseXML("<r>" + strings.NewReplacer("a", "<a/>", "b", "<b/>", "c", "<c/>").Replace(word) + "</r>"))
			if (violations == nil) != oracle.MatchString(word) {
				t.Fatalf("%s against %s: %v", word, expression, violations)
			}
		}
	})
}

func TestCheckSequenceRefusesOnlyWhatCannotBeRight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		model, expression := drawModel(t, 0)
		root, oracle := at(must(loadText("a.xsd", modelSchema(model))).Shape(), "r"), regexp.MustCompile("^"+expression+"$")
		for range 20 {
			var text string
			outputs := []string{""}
			for _, name := range rapid.Permutation([]string{"a", "b", "c"}).Draw(t, "order") {
				if root.Child(name) == nil || rapid.IntRange(0, 3).Draw(t, "written") == 3 {
					continue
				}
				mark := rapid.SampledFrom([]string{"", "?", "*"}).Draw(t, "mark")
				var longer []string
				for _, output := range outputs {
					for _, count := range map[string][]int{"": {1}, "?": {0, 1}, "*": {0, 1, 2, 3, 4}}[mark] {
						longer = append(longer, output+strings.Repeat(name, count))
					}
				}
				text, outputs = text+" "+name+mark, longer
			}
			problems := root.CheckSequence(keys(text))
			refused := slices.ContainsFunc(problems, func(p schema.Problem) bool { return !p.Conditional })
			possible := slices.ContainsFunc(outputs, oracle.MatchString)
			if refused && possible || !refused && !possible && !strings.Contains(text, "*") {
				t.Fatalf("%s against %s: %v", text, expression, problems)
			}
		}
	})
}
