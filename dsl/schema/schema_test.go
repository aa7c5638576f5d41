package schema_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/schema"
	"github.com/weirflow/weir/dsl/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func load(name string) *schema.Schema   { return must(schema.Load(os.DirFS("testdata"), name)) }
func read(name string) string           { return string(must(os.ReadFile("testdata/" + name))) }
func parseXML(text string) value.Value  { return must(xml.Format{}.Parse([]byte(text))) }
func parseJSON(text string) value.Value { return must(json.Format{}.Parse([]byte(text))) }

// xsdOf puts definitions in a schema, from its second line.
func xsdOf(definitions string) string {
	return `<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">` + "\n" + definitions + `</xs:schema>`
}

func loadText(name, text string) (*schema.Schema, error) {
	return schema.Load(fstest.MapFS{name: {Data: []byte(text)}}, name)
}

// modelSchema declares the root <r> with a content model.
func modelSchema(model string) string {
	return xsdOf(`<xs:element name="r"><xs:complexType>` + model + `</xs:complexType></xs:element>`)
}

func lines[T any](items []T) string {
	var out []string
	for _, item := range items {
		out = append(out, fmt.Sprint(item))
	}
	return strings.Join(out, "\n")
}

func TestValidateXML(t *testing.T) {
	s, valid := load("invoice.xsd"), read("invoice.xml")
	if s.Kind() != "xml" {
		t.Errorf("the kind is %s", s.Kind())
	}
	for _, c := range []struct{ old, new, want string }{
		{"", "", ""},
		{">paid<", "><", ""},
		{">paid<", "> open <", ""},
		{">paid<", ">Paid<", `/invoice/status: "Paid" is not one of "open", "paid"`},
		{"AB-", "AI-", `/invoice/number: "AI-0042" does not match the pattern [A-Z-[IO]]{2}-\d{4}|\d+`},
		{"02-28", "02-29", `/invoice/issued: "2026-02-29" is not an xs:date`},
		{"12.50", "12.505", `/invoice/line[1]/amount: "12.505" must have at most 2 digits after the point, but has 3`},
		{">-3<", ">-1000.0<", `/invoice/line[2]/amount: "-1000.0" must be more than -1000`},
		{"1 2 3", "1 200", `/invoice/line[1]/tiers: "200" is not an xs:byte`},
		{`"last"`, `"first"`, `/invoice/line[2]/@position: "first" is not a value of any type in the union`},
		{`version="2"`, `version="3"`, `/invoice/@version: "3" is not the fixed value "2.0"`},
		{`version="2"`, `release="2"`, "/invoice/@release: the attribute release is not allowed\n/invoice: the attribute version is missing"},
		{"<issued>2026-02-28</issued>", "", "/invoice/due: the element cannot come here; expected <issued>"},
		{"<paid>", "<payed/><paid>", "/invoice/payed: the element is unknown; expected <paid> or <extra>"},
		{"<name>Ada Park</name>", "", "/invoice/customer: an element is missing at the end; expected <name>"},
		{"<name>", `<name xmlns="urn:x">`, `/invoice/customer/name: the element is in the namespace "urn:x", not ""`},
		{"<number>", "oops<number>", `/invoice: text is not allowed here, but there is "oops"`},
		{"<card>", "<card><b/>", "/invoice/card/b: <card> holds only text, not elements"},
		{"<issued>", `<issued xsi:nil="true">`, "/invoice/issued: xsi:nil is not allowed: the element is not nillable"},
		{"MeteredLine", "Money", `/invoice/line[2]: xsi:type is "Money", which is not derived from the element's type`},
		{">12<", ">x<", `/invoice/extra/score: "x" is not an xs:short`},
		{`xmlns="urn:invoice"`, "", `/invoice: the element is in the namespace "", not "urn:invoice"`},
		{"<card>4000000000000002</card>\n  <expires>2029-11", "<expires>2029-13", "/invoice/expires: the element cannot come here; expected <iban> or <card>\n" +
			`/invoice/expires: "2029-13" is not an xs:gYearMonth`},
	} {
		if got := lines(s.Validate(parseXML(strings.Replace(valid, c.old, c.new, 1)))); got != c.want {
			t.Errorf("%s to %s:\n got %s\nwant %s", c.old, c.new, got, c.want)
		}
	}
}

func TestValidateWhatAMappingMade(t *testing.T) {
	s := must(loadText("a.xsd", modelSchema(`<xs:sequence><xs:element name="n" type="xs:int" maxOccurs="2"/></xs:sequence>`)))
	changed := parseXML(`<r><n>1</n></r>`)
	changed.(*value.Node).First.First.Placed = new(value.Value(value.Text("x")))
	for doc, want := range map[value.Value]string{
		parseJSON(`{"r": {"n": [1, 2], "gone": null}}`): "",
		parseJSON(`{"r": {"n": [1, 2.5]}}`):             `/r/n[2]: "2.5" is not an xs:int`,
		changed:                                         `/r/n: "x" is not an xs:int`,
	} {
		if got := lines(s.Validate(doc)); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	for _, doc := range []value.Value{nil, value.Text("x")} {
		if got := lines(s.Validate(doc)); !strings.HasPrefix(got, "/: ") || !strings.Contains(got, "needs a root") {
			t.Errorf("%v: got %s", doc, got)
		}
	}
}

func TestViolationsAreBounded(t *testing.T) {
	asXML := must(loadText("a.xsd", modelSchema(""))).Validate(parseXML("<r>" + strings.Repeat("<x/>", 500) + "</r>"))
	asJSON := must(loadText("a.json", `{"items": {"type": "string"}}`)).Validate(parseJSON("[" + strings.Repeat("1,", 500) + "1]"))
	if len(asXML) != schema.MaxViolations || len(asJSON) != schema.MaxViolations || asJSON[99].Path != "/99" {
		t.Errorf("got %d and %d, the last at %s", len(asXML), len(asJSON), asJSON[len(asJSON)-1].Path)
	}
}

func TestLargeCountsAreNotUnrolled(t *testing.T) {
	s := must(loadText("a.xsd", modelSchema(`<xs:sequence minOccurs="30" maxOccurs="40"><xs:element name="a" minOccurs="500" maxOccurs="1000"/></xs:sequence>`)))
	for count, valid := range map[int]bool{14_999: false, 15_000: true, 40_000: true, 40_001: false} {
		if got := s.Validate(parseXML("<r>" + strings.Repeat("<a/>", count) + "</r>")); (got == nil) != valid {
			t.Errorf("%d elements: %v", count, got)
		}
	}
}

func TestValidateJSON(t *testing.T) {
	s := load("order.json")
	if s.Kind() != "json" {
		t.Errorf("the kind is %s", s.Kind())
	}
	for doc, want := range map[string]string{
		`{"id": 12345678901234567890123, "lines": [{"sku": "a", "price": 0.07}]}`: "",
		`{"id": 12345678901234567890124, "lines": []}`:                            "/id: 12345678901234567890124 must be at most 12345678901234567890123",
		`{"id": 1, "lines": [{"sku": "a"}, {"sku": 5}, {}]}`:                      "/lines/1/sku: got number, want string\n/lines/2: missing property 'sku'",
		`{"id": 1, "lines": [], "z": 1, "a": 1}`:                                  "/: additional properties 'a', 'z' not allowed",
		`{"id": 1, "lines": [], "contact": {}}`:                                   "/contact: 'anyOf' failed: got object, want string; missing property 'mail'",
	} {
		if got := lines(s.Validate(parseJSON(doc))); got != want {
			t.Errorf("%s:\n got %s\nwant %s", doc, got, want)
		}
	}
	tree := parseXML(`<r><id>1</id></r>`).(*value.Node).First
	for id, want := range map[value.Value]string{
		tree.First:                  "/id: got string, want integer",
		tree:                        "/id: an element with children has no form in JSON",
		value.Number("1e999999999"): "/id: a number may have at most 1000 digits",
	} {
		doc := value.ObjectOf(value.Field{Name: "id", Value: id}, value.Field{Name: "lines", Value: value.List{}})
		if got := lines(s.Validate(doc)); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestLoadErrors(t *testing.T) {
	doubling := `<xs:group name="g0"><xs:sequence><xs:element name="a"/></xs:sequence></xs:group>`
	for i := range 60 {
		doubling += fmt.Sprintf(`<xs:group name="g%d"><xs:sequence><xs:group ref="g%d"/><xs:group ref="g%[2]d"/></xs:sequence></xs:group>`, i+1, i)
	}
	for _, c := range []struct{ name, text, want string }{
		{"a.dtd", "", "a.dtd: a schema's name must end in .xsd or .json"},
		{"a.xsd", "<a>\n<b></a>", "line 2"},
		{"a.xsd", "<a/>", "a.xsd: the root is <a>, not <xs:schema>"},
		{"a.xsd", xsdOf("\n" + `<xs:element name="a" type="T"/>`), "a.xsd:3: there is no type T"},
		{"a.xsd", xsdOf(`<xs:element name="a" type="p:T"/>`), "a.xsd:2: the prefix of p:T is not declared"},
		{"a.xsd", xsdOf(`<xs:element name="a"/>` + "\n" + `<xs:element name="a"/>`), "a.xsd:3: the element a is already defined at a.xsd:2"},
		{"a.xsd", xsdOf(`<xs:element name="a" substitutionGroup="a"/>`), "a.xsd:2: the element a is defined in terms of itself"},
		{"a.xsd", xsdOf(`<xs:element name="a" type="xs:int" default="x"/>`), `a.xsd:2: the default or fixed value of a: "x" is not an xs:int`},
		{"a.xsd", xsdOf(`<xs:simpleType name="T"><xs:restriction base="T"/></xs:simpleType>`), "a.xsd:2: the type T is defined in terms of itself"},
		{"a.xsd", xsdOf(`<xs:simpleType name="T"><xs:restriction base="xs:int"><xs:maxlength value="1"/></xs:restriction></xs:simpleType>`), "a.xsd:2: maxlength: there is no such facet"},
		{"a.xsd", modelSchema(`<xs:sequence minOccurs="2"/>`), "a.xsd:2: minOccurs is more than maxOccurs"},
		{"a.xsd", modelSchema(`<xs:sequence maxOccurs="many"/>`), `a.xsd:2: maxOccurs is "many", which is not a count`},
		{"a.xsd", modelSchema(`<xs:element name="a"/>`), "a.xsd:2: xs:element is not supported inside xs:complexType"},
		{"a.xsd", xsdOf(doubling), "a.xsd:2: a content model may have at most 20000 parts"},
		{"a.xsd", xsdOf(`<xs:redefine schemaLocation="b.xsd"/>`), "a.xsd:2: xs:redefine is not supported inside xs:schema"},
		{"a.xsd", xsdOf(`<xs:include schemaLocation="b.xsd"/>`), "a.xsd:2: open b.xsd: file does not exist"},
		{"a.xsd", xsdOf(`<xs:include schemaLocation="../b.xsd"/>`), "a.xsd:2: ../b.xsd is outside the folder"},
		{"a.xsd", xsdOf(`<xs:include schemaLocation="https://schemas.invalid/b.xsd"/>`), "a.xsd:2: schemaLocation must be a relative path"},
		{"a.xsd", xsdOf(`<xs:import namespace="urn:b"/><xs:element xmlns:b="urn:b" name="a" type="b:T"/>`), "a.xsd:2: the type {urn:b}T is not in any local file"},
		{"a.json", "{\n\"type\" 1}", "a.json:2: invalid character '1'"},
		{"a.json", `{"minLength": "x"}`, "a.json: not a valid JSON Schema: /minLength: got string, want integer"},
		{"a.json", `{"$ref": "b.json"}`, "a.json: open b.json: file does not exist"},
		{"a.json", `{"$ref": "https://schemas.invalid/b.json"}`, "a.json: https://schemas.invalid/b.json is not a local file"},
	} {
		if _, err := loadText(c.name, c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v\nwant %s", err, c.want)
		}
	}
}

func FuzzXSD(f *testing.F) {
	files := fstest.MapFS{}
	for _, name := range []string{"invoice.xsd", "parts/codes.xsd", "parts/party.xsd"} {
		files[name] = &fstest.MapFile{Data: []byte(read(name))}
		f.Add(read(name), read("invoice.xml"))
	}
	f.Fuzz(func(t *testing.T, definition, message string) {
		files["fuzz.xsd"] = &fstest.MapFile{Data: []byte(definition)}
		s, err := schema.Load(files, "fuzz.xsd")
		if err != nil {
			if !strings.Contains(err.Error(), ".xsd") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		for _, root := range s.Shape().Children {
			root.Shape.CheckSequence(keys("number issued? line* @version"))
		}
		if doc, err := (xml.Format{}).Parse([]byte(message)); err == nil {
			for _, v := range s.Validate(doc) {
				if !strings.HasPrefix(v.Path, "/") || v.Message == "" {
					t.Fatalf("a violation with no place or cause: %q", v)
				}
			}
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		load("invoice.xsd").Shape()
	}
}

func BenchmarkValidate(b *testing.B) {
	s := load("invoice.xsd")
	for _, count := range []int{1, 1000, 100_000} {
		line := `<line position="1"><amount currency="USD">12.50</amount></line>`
		text := strings.Replace(read("invoice.xml"), "<remark>", strings.Repeat(line, count)+"<remark>", 1)
		doc := parseXML(text)
		b.Run(fmt.Sprint(count, "_lines"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				if violations := s.Validate(doc); violations != nil {
					b.Fatal(violations)
				}
			}
		})
	}
}
