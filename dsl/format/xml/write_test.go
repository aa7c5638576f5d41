package xml

import (
	"testing"
	"time"

	"github.com/weirflow/weir/dsl/format"
	ft "github.com/weirflow/weir/dsl/format/internal/formattest"
	"github.com/weirflow/weir/dsl/value"
)

var o = ft.Object

func TestWrite(t *testing.T) {
	from := func(doc string, path ...any) value.Value { return ft.Get(t, ft.Parse(t, Format{}, doc), path...) }
	for _, c := range []struct {
		v    value.Value
		want string
	}{
		{o("r", o("z", 1, "a", value.Bool(true), "n", value.Number("1.50e1"))), `<r><z>1</z><a>true</a><n>15.0</n></r>`},
		{o("r", value.Time{Time: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)}), `<r>2027-01-02T03:04:05Z</r>`},
		{o("r", o("null", nil, "@null", nil, "empty", "", "bare", o("x", nil), "none", value.List{})), `<r><empty/><bare/></r>`},
		{o("r", o("l", value.List{value.Text("1"), nil, o("@a", 2)})), `<r><l>1</l><l a="2"/></r>`},
		{o("r", o("b", 1, "#text", "t", "@a", 2)), `<r a="2"><b>1</b>t</r>`},
		{o("r", o("@a", "<&\"'\t\n\r", "#text", "x]]>y&\"\t\n\r")), "<r a=\"&lt;&amp;&quot;'&#9;&#10;&#13;\">x]]&gt;y&amp;\"\t\n&#13;</r>"},
		{o("p:r", o("@p:a", 1, "@xml:lang", "de", "p:b", 2, "@xmlns:p", "urn:p")), `<p:r xmlns:p="urn:p" p:a="1" xml:lang="de"><p:b>2</p:b></p:r>`},
		{o("{urn:x}r", o("@{urn:y}a", 1, "b", 2)), `<r xmlns="urn:x" xmlns:ns1="urn:y" ns1:a="1"><b>2</b></r>`},

		// What comes from the input.
		{o("r", from(`<a k="1">x</a>`, "a")), `<r>x</r>`},
		{o("r", o("n", from(`<a `+xsi+` xsi:nil="true"/>`, "a"))), `<r/>`},
		{o("r", from(`<a k="1">x<b/>y</a>`, "a")), `<r k="1">x<b/>y</r>`},
		{o("r", o("@xmlns", "urn:r", "k", from(`<a><b/></a>`, "a"))), `<r xmlns="urn:r"><k><b xmlns=""/></k></r>`},
		{o("r", from(`<a xmlns="urn:a"><b/></a>`)), `<r><a xmlns="urn:a"><b/></a></r>`},
		{from(`<a xmlns="urn:a" xmlns:t="urn:t"><b>t:x</b></a>`, "a", "b"), `<b xmlns="urn:a" xmlns:t="urn:t">t:x</b>`},
		{
			o("r", from(`<a xmlns:t="urn:t" `+xsi+`><b><v xsi:type="t:Money">1</v></b></a>`, "a", "b")),
			`<r xmlns:t="urn:t" ` + xsi + `><v xsi:type="t:Money">1</v></r>`,
		},
		{
			o("r", from(`<a xmlns="urn:a" `+xsi+` xsi:type="Money"><v/></a>`, "a")),
			`<r ` + xsi + ` xmlns:ns1="urn:a" xsi:type="ns1:Money"><v xmlns="urn:a"/></r>`,
		},
		{
			o("{urn:r}r", from(`<a `+xsi+` xsi:type="Money"><v/></a>`, "a")),
			`<ns1:r xmlns:ns1="urn:r" ` + xsi + ` xsi:type="Money"><v/></ns1:r>`,
		},
	} {
		if got := ft.Write(t, Format{}, c.v); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestWriteRefuses(t *testing.T) {
	doc := ft.Parse(t, Format{}, `<a><l/><l/></a>`)
	var deep value.Value = value.Text("x")
	for range format.MaxDepth + 1 {
		deep = o("a", deep)
	}
	for _, c := range []struct {
		v           value.Value
		code, words string
	}{
		{value.Text("x"), value.Unwritable, "it is text, and needs a root"},
		{o("a", 1, "b", 2), value.Unwritable, "one root, but this object has 2 keys"},
		{o("a", nil), value.Unwritable, "a cannot be written as XML: a document needs a root"},
		{o("@a", 1), value.Unwritable, "a document needs a root"},
		{o("#text", 1), value.Unwritable, `"#text" is not a name`},
		{o("a", value.List{o(), o()}), value.Unwritable, "one root, but this is a list of 2"},
		{o("a", o("l", value.List{nil, value.List{}})), value.Unwritable, "a/l[2] cannot be written as XML: a list inside a list"},
		{o("a", o("first name", 1)), value.Unwritable, `a/first name cannot be written as XML: "first name" is not a name`},
		{o("a", o(`@x="" y`, 1)), value.Unwritable, "is not a name"},
		{o("a", o("p:b", 1)), value.Unwritable, `a/p:b cannot be written as XML: the prefix p is not declared; add the key "@xmlns:p"`},
		{o("a", o("b", o("@xmlns:p", "u"), "c", o("@p:x", 1))), value.Unwritable, "a/c/@p:x cannot be written as XML: the prefix p"},
		{o("a", o("@xmlns:p", "")), value.Unwritable, "empty namespace"},
		{o("a", o("@xmlns:p", "u", "@xmlns:q", "u", "@p:x", 1, "@q:x", 2)), value.Unwritable, "the same attribute"},
		{o("a", o("b", "\x00")), value.Unwritable, `a/b cannot be written as XML: '\x00' is not a character`},
		{o("a", o("@b", o())), value.Unwritable, "a/@b cannot be written as XML: it is an object, where text is needed"},
		{o("r", o("x", ft.Get(t, doc, "a", "l"))), value.NotSingle, "r/x cannot be written as XML: /a/l occurs 2 times"},
		{deep, value.TooLarge, "deeper than the limit"},
	} {
		out, err := Format{}.Append([]byte("kept"), c.v)
		ft.Refused(t, err, c.code, c.words)
		if string(out) != "kept" {
			t.Errorf("a failed write left %q", out)
		}
	}
}

func TestSet(t *testing.T) {
	type path = []any
	for _, c := range []struct {
		doc  string
		path path
		v    any
		want string
	}{
		{`<r><a k="1">x</a><b/></r>`, path{"r", "a"}, 2, `<r><a k="1">2</a><b/></r>`},
		{`<r><a k="1"><c/></a></r>`, path{"r", "a"}, "x", `<r><a k="1">x</a></r>`},
		{`<r ` + xsi + `><a k="1" xsi:nil="true"/></r>`, path{"r", "a"}, 2, `<r ` + xsi + `><a k="1">2</a></r>`},
		{`<r ` + xsi + `><a xsi:nil="true"/></r>`, path{"r", "a", "b"}, 2, `<r ` + xsi + `><a><b>2</b></a></r>`},
		{
			`<r xmlns="urn:x" xmlns:t="urn:t" ` + xsi + `><v xsi:type="t:Money">1</v></r>`, path{"r", "v"}, 2,
			`<r xmlns="urn:x" xmlns:t="urn:t" ` + xsi + `><v xsi:type="t:Money">2</v></r>`,
		},
		{`<r>1<a/>2<b/>3</r>`, path{"r", "a"}, nil, `<r>12<b/>3</r>`},
		{"<r>\n <a/>\n <b/>\n</r>", path{"r", "a"}, nil, "<r>\n <b/>\n</r>"},
		{"<r>\n <a/>\n</r>", path{"r", "a"}, nil, "<r/>"},
		{`<r/>`, path{"r", "a", "b"}, nil, `<r/>`},
		{`<r a="1" b="2"/>`, path{"r", "@a"}, 3, `<r a="3" b="2"/>`},
		{`<r a="1" b="2"/>`, path{"r", "@a"}, nil, `<r b="2"/>`},
		{`<r xmlns="urn:r"/>`, path{"r", "@a"}, "", `<r xmlns="urn:r" a=""/>`},
		{`<r xmlns:p="urn:p"/>`, path{"r", "@{urn:p}a"}, 1, `<r xmlns:p="urn:p" p:a="1"/>`},
		{`<r>1<a/>2</r>`, path{"r", "#text"}, "x", `<r>x<a/></r>`},
		{`<p:r xmlns:p="urn:p"/>`, path{"r", "a", "b"}, 1, `<p:r xmlns:p="urn:p"><p:a><p:b>1</p:b></p:a></p:r>`},
		{`<p:r xmlns:p="urn:p"><a/></p:r>`, path{"r", "b"}, 1, `<p:r xmlns:p="urn:p"><a/><b>1</b></p:r>`},
		{`<r><a xmlns="urn:a"/></r>`, path{"r", "b"}, 1, `<r><a xmlns="urn:a"/><b xmlns="urn:a">1</b></r>`},
		{`<r/>`, path{"r", "{urn:b}b"}, 1, `<r><b xmlns="urn:b">1</b></r>`},
		{`<r><l>1</l><l>2</l><z/></r>`, path{"r", "l", 1}, 5, `<r><l>1</l><l>5</l><z/></r>`},
		{`<r><l>1</l><z/></r>`, path{"r", "l", 1, "q"}, 5, `<r><l>1</l><l><q>5</q></l><z/></r>`},
		{`<r><l/><z/></r>`, path{"r", "l"}, value.List{value.Int(1), o("@k", 2)}, `<r><l>1</l><l k="2"/><z/></r>`},
		{`<r xmlns="urn:r"><a k="1"/></r>`, path{"r", "a"}, o("b", 1), `<r xmlns="urn:r"><a><b>1</b></a></r>`},
		{`<p:r xmlns:p="urn:p"/>`, path{"r", "a"}, o("b", 1), `<p:r xmlns:p="urn:p"><p:a xmlns="urn:p"><b>1</b></p:a></p:r>`},
		{`<r xmlns="urn:r"/>`, path{"r", "a"}, o("@xmlns", "urn:a", "b", 1), `<r xmlns="urn:r"><a xmlns="urn:a"><b>1</b></a></r>`},
		{`<r xmlns="urn:r"><a/></r>`, path{"r"}, o("b", 1), `<r xmlns="urn:r"><b>1</b></r>`},
	} {
		doc := ft.Parse(t, Format{}, c.doc)
		changed, err := value.Set(doc, ft.Path(c.path...), ft.Value(c.v))
		if err != nil {
			t.Fatalf("%s at %v: %v", c.doc, c.path, err)
		}
		if got := ft.Write(t, Format{}, changed); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
		if after := ft.Write(t, Format{}, doc); after != c.doc {
			t.Errorf("the original %s became %s", c.doc, after)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	items, _ := value.AsList(ft.Get(b, ft.Parse(b, Format{}, string(readings(1200))), "usage", "reading"))
	keys := value.NewKeys("N", "End", "Value", "Quality")
	for i, r := range items {
		items[i] = &value.Object{Keys: keys, Values: []value.Value{ft.Get(b, r, "@seq"), ft.Get(b, r, "ts"), ft.Get(b, r, "qty"), value.Text("Actual")}}
	}
	doc := o("Usage", o("@xmlns", "urn:out", "Interval", items))
	var out []byte
	for b.Loop() {
		var err error
		if out, err = (Format{}).Append(out[:0], doc); err != nil {
			b.Fatal(err)
		}
	}
	b.SetBytes(int64(len(out)))
}
