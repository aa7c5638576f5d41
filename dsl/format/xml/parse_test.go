package xml

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"

	"github.com/weirflow/weir/dsl/format"
	ft "github.com/weirflow/weir/dsl/format/internal/formattest"
	"github.com/weirflow/weir/dsl/format/internal/input"
	"github.com/weirflow/weir/dsl/value"
)

const xsi = `xmlns:xsi="` + value.SchemaInstance + `"`

var wellFormed = []struct {
	doc  string
	path []any
	want string
}{
	{`<a/>`, []any{"a"}, ""},
	{`<a>  07 </a>`, []any{"a"}, "  07 "},
	{`<n>A<![CDATA[&B]]><!-- c -->C<?p i?>D</n>`, []any{"n"}, "A&BCD"},
	{`<a>&lt;&gt;&amp;&quot;&apos;&#65;&#x1F600;</a>`, []any{"a"}, `<>&"'A😀`},
	{"<a>1\r\n2\r3&#13;<![CDATA[\r\n\r]]></a>", []any{"a"}, "1\n2\n3\r\n\n"},
	{`<a>]]&gt;]]<!---->></a>`, []any{"a"}, "]]>]]>"},
	{"<a>e\u0301\u212B\uF900\uFFFD</a>", []any{"a"}, "e\u0301\u212B\uF900\uFFFD"},
	{"<a b = ' 1\t2\r\n3&#10;\">' />", []any{"a", "@b"}, " 1 2 3\n\">"},
	{`<a>x<b>y</b>z</a >`, []any{"a", "#text"}, "xz"},
	{`<größe·1>1</größe·1>`, []any{"größe·1"}, "1"},
	{`<r xmlns:a="urn:a" xmlns:b="urn:b"><a:id>1</a:id><b:id>2</b:id></r>`, []any{"r", "{urn:b}id"}, "2"},
	{`<r xmlns:b="urn:a" xmlns="urn:b"><b:id>1</b:id><id>2</id></r>`, []any{"r", "{urn:b}id"}, "2"},
	{`<r xmlns="urn:a"><x xmlns="">1</x><x>2</x></r>`, []any{"r", "{}x"}, "1"},
	{`<r p:a="1" a="2" xmlns:p="urn:p" xmlns="urn:p"/>`, []any{"r", "@{urn:p}a"}, "1"},
	{`<r xml:lang="de"/>`, []any{"r", "@lang"}, "de"},
	{`<r ` + xsi + ` xsi:nil="true">kept</r>`, []any{"r"}, "kept"},
	{`<r ` + xsi + ` xsi:nil="false"/>`, []any{"r"}, ""},
	{`<r nil="true"/>`, []any{"r"}, ""},
	{"<?xml version='1.0' encoding='utf-8' standalone='no' ?>\n<?xml-stylesheet a?><!-- c --><a>1</a><!-- d -->\n", []any{"a"}, "1"},
	{`<!DOCTYPE a SYSTEM "a.dtd" [<!ENTITY e "]>"> <!-- ]> --> <!ELEMENT a ANY>]><a>1</a>`, []any{"a"}, "1"},
}

func TestParse(t *testing.T) {
	for _, c := range wellFormed {
		if got := ft.Text(t, ft.Parse(t, Format{}, c.doc), c.path...); got != c.want {
			t.Errorf("%s: %v is %q, want %q", c.doc, c.path, got, c.want)
		}
	}
	nils := ft.Parse(t, Format{}, `<r xmlns:i="`+value.SchemaInstance+`"><a i:nil="true"/><b i:nil=" 1 "> </b></r>`)
	if !value.IsNull(ft.Get(t, nils, "r", "a")) || !value.IsNull(ft.Get(t, nils, "r", "b")) {
		t.Error("xsi:nil is not null")
	}
}

var malformed = []struct{ doc, words string }{
	{``, "line 1, column 1: the document is empty"},
	{`{"a":1}`, "column 1: expected the root element, but found '{'"},
	{`<a>`, "column 4: expected </a>, but found the end of the input"},
	{"<a>\n <é></b></a>", "line 2, column 5: expected </é>, but found </b>"},
	{`<a></ab>`, "column 4: expected </a>, but found </ab>"},
	{`<a></a x>`, "column 8: expected >, but found 'x'"},
	{`<a/><b/>`, "column 5: expected nothing after the root element"},
	{`<a/>x`, "column 5: expected nothing after the root element"},
	{`<1/>`, "column 2: expected an element's name"},
	{`<a:/>`, "column 4: expected an element's name"},
	{`<a:b:c xmlns:a="u"/>`, "column 5: expected a space, > or />"},
	{`<a b="1"c="2"/>`, "column 9: expected a space"},
	{`<a b/>`, "column 5: expected = after"},
	{`<a b=1/>`, "column 6: expected a value in quotes"},
	{`<a b="<"/>`, "column 7: expected the value's closing quote"},
	{`<a b="1" b="2"/>`, "column 10: the attribute b occurs twice"},
	{`<a xmlns:p="u" xmlns:p="v"/>`, "column 16: the attribute xmlns:p occurs twice"},
	{`<a xmlns:p="u" xmlns:q="u" p:b="" q:b=""/>`, "column 35: the attribute q:b occurs twice"},
	{`<p:a/>`, "column 2: the prefix p of p:a is not declared"},
	{`<a p:b=""/>`, "column 4: the prefix p of p:b is not declared"},
	{`<a><b xmlns:p="u"/><p:c/></a>`, "column 21: the prefix p of p:c is not declared"},
	{`<a xmlns:p=""/>`, "cannot be bound to an empty namespace"},
	{`<a xmlns:xml="u"/>`, "belong only to each other"},
	{`<a xmlns:xmlns="u"/>`, "cannot be declared"},
	{`<a>A & B</a>`, "column 6: & must start a reference"},
	{`<a>&nbsp;</a>`, "column 4: the entity &nbsp; is not one of XML's five"},
	{`<a>&#0;</a>`, "&#0; is not a character"},
	{`<a>&#xD800;</a>`, "&#xD800; is not a character"},
	{`<a>&#99999999999;</a>`, "is not a character"},
	{"<a>\x01</a>", "column 4: U+0001 is not a character"},
	{"<a>\uFFFF</a>", "U+FFFF is not a character"},
	{"<a>M\xFCller</a>", "column 5: the byte 0xFC is not valid in the document's encoding"},
	{`<a>]]></a>`, "column 4: ]]> is not allowed"},
	{`<a><!-- -- --></a>`, "column 9: -- is not allowed"},
	{`<a><![CDATA[x</a>`, "expected ]]>"},
	{`<a><!DOCTYPE a></a>`, "only a comment or a CDATA section"},
	{` <?xml version="1.0"?><a/>`, "column 2: the XML declaration must be the very first"},
	{`<?xml encoding="UTF-8"?><a/>`, "expected the version"},
	{`<?xml version="2.0"?><a/>`, `"2.0" is not a value of version`},
	{`<?xml version="1.0" encoding="klingon"?><a/>`, `column 31: the encoding "klingon" is not known`},
	{`<?xml version="1.0" encoding="UTF-16"?><a/>`, "declares the encoding UTF-16, but is not written in it"},
}

func TestParseRefuses(t *testing.T) {
	for _, c := range malformed {
		_, err := Format{}.Parse([]byte(c.doc))
		ft.Refused(t, err, value.Unparsable, c.words)
	}
}

func TestDeclaredEntitiesAreNeverExpanded(t *testing.T) {
	for _, declaration := range []string{`"inner"`, `SYSTEM "parse_test.go"`} {
		for _, use := range []string{`<a>&e;</a>`, `<a b="&e;"/>`} {
			_, err := Format{}.Parse([]byte(`<!DOCTYPE a [<!ENTITY e ` + declaration + `>]>` + use))
			ft.Refused(t, err, value.Unparsable, "the entity &e; is not one of XML's five, and weir expands no others")
		}
	}
}

func TestEncodings(t *testing.T) {
	doc := func(label, text string) string {
		return `<?xml version="1.0" encoding="` + label + `"?><a>` + text + `</a>`
	}
	for _, c := range []struct{ data, want string }{
		{doc("ISO-8859-1", "M\xFCller\x80"), "Müller\u0080"},
		{ft.Encode(t, charmap.ISO8859_15, doc("iso-8859-15", "€")), "€"},
		{ft.Encode(t, charmap.Windows1252, doc("windows-1252", "“€”")), "“€”"},
		{ft.Encode(t, japanese.ShiftJIS, doc("Shift_JIS", "電気")), "電気"},
		{"\uFEFF" + doc("ISO-8859-1", "Müller"), "Müller"},
		{ft.Encode(t, input.UTF16LE, "\uFEFF"+doc("UTF-16", "Müller😀\uFFFD")), "Müller😀\uFFFD"},
		{ft.Encode(t, input.UTF16BE, "\uFEFF<a>Müller</a>"), "Müller"},
		{ft.Encode(t, input.UTF16BE, doc("UTF-16BE", "Müller")), "Müller"},
	} {
		if got := ft.Text(t, ft.Parse(t, Format{}, c.data), "a"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	for _, data := range []string{
		doc("UTF-8", "\xFC"), doc("US-ASCII", "\xFC"), doc("windows-1252", "\x81"),
		"\xFF\xFE<\x00a\x00>\x00\x00\xD8<\x00/\x00a\x00>\x00", // half of a surrogate pair
	} {
		_, err := Format{}.Parse([]byte(data))
		ft.Refused(t, err, value.Unparsable, "not valid in the document's encoding")
	}
}

func TestLimits(t *testing.T) {
	numbered := func(pattern string, n int) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, pattern, i)
		}
		return b.String()
	}
	for _, c := range []struct {
		limit int
		doc   func(n int) string
		words string
	}{
		{format.MaxDepth, func(n int) string { return strings.Repeat("<a>", n) + strings.Repeat("</a>", n) }, "nest deeper"},
		{MaxAttributes, func(n int) string { return "<a" + numbered(` a%d=""`, n) + "/>" }, "more attributes"},
		{MaxPrefixes, func(n int) string { return "<a" + numbered(` xmlns:p%d="u"`, n) + "/>" }, "more prefixes"},
		{MaxNamespace, func(n int) string { return `<a xmlns="` + strings.Repeat("u", n) + `"/>` }, "a namespace is longer"},
	} {
		ft.Write(t, Format{}, ft.Parse(t, Format{}, c.doc(c.limit)))
		_, err := Format{}.Parse([]byte(c.doc(c.limit + 1)))
		ft.Refused(t, err, value.TooLarge, c.words)
	}

	_, err := Format{}.Parse(make([]byte, format.MaxSize+1))
	ft.Refused(t, err, value.TooLarge, "the limit is 64 MB")

	nearlyFull := parser{src: "<r>" + strings.Repeat("<a/>", 20) + "</r>", nodes: format.MaxNodes - 10}
	_, err = nearlyFull.document()
	ft.Refused(t, err, value.TooLarge, "more elements and attributes than the limit")
}

func readings(n int) []byte {
	doc := []byte(`<?xml version="1.0"?><usage xmlns="urn:usage"><name>Zoë &amp; Sons</name>`)
	for i := range n {
		doc = fmt.Appendf(doc, "<reading seq=\"%d\"><ts>2027-03-12T16:15:00Z</ts><qty>0.852</qty><qual>A</qual></reading>\n", i)
	}
	return append(doc, "</usage>"...)
}

func BenchmarkParse(b *testing.B) {
	for _, n := range []int{20, 1200, 120_000} {
		b.Run(fmt.Sprint(n, " readings"), func(b *testing.B) {
			doc := readings(n)
			b.SetBytes(int64(len(doc)))
			for b.Loop() {
				if _, err := (Format{}).Parse(doc); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
