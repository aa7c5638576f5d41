package xml

import (
	stdxml "encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	ft "github.com/weirflow/weir/dsl/format/internal/formattest"
	"github.com/weirflow/weir/dsl/value"
)

// meaning spells out a tree, without its prefixes.
func meaning(n *value.Node) string {
	if n.Kind == value.Document {
		return meaning(n.First)
	}
	s := fmt.Sprintf("<{%s}%s", n.URI(), n.Local)
	for a := n.Attr; a != nil; a = a.Next {
		if a.Kind == value.Attribute {
			s += fmt.Sprintf(" {%s}%s=%q", a.URI(), a.Local, a.Text)
		}
	}
	s += ">" + n.Text
	for child := n.First; child != nil; child = child.Next {
		s += meaning(child) + child.Tail
	}
	return s + "</>"
}

func ourMeaning(t ft.T, doc string) string { return meaning(ft.Parse(t, Format{}, doc).(*value.Node)) }

// standardMeaning is meaning according to encoding/xml.
func standardMeaning(t ft.T, doc string) (s string) {
	for d, depth := stdxml.NewDecoder(strings.NewReader(doc)), 0; ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return s
		} else if err != nil {
			t.Fatalf("encoding/xml refuses %q: %v", doc, err)
		}
		switch token := token.(type) {
		case stdxml.StartElement:
			s += fmt.Sprintf("<{%s}%s", token.Name.Space, token.Name.Local)
			for _, a := range token.Attr {
				if a.Name.Space != "xmlns" && a.Name.Local != "xmlns" {
					s += fmt.Sprintf(" {%s}%s=%q", a.Name.Space, a.Name.Local, a.Value)
				}
			}
			s, depth = s+">", depth+1
		case stdxml.EndElement:
			s, depth = s+"</>", depth-1
		case stdxml.CharData:
			if depth > 0 {
				s += string(token)
			}
		}
	}
}

func oneOf(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "piece") }

func someOf(t *rapid.T, choices ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(choices), 0, 4).Draw(t, "pieces"), "")
}

var documents = rapid.Custom(func(t *rapid.T) string {
	return oneOf(t, "", `<?xml version="1.0"?>`, `<?xml version='1.0' encoding='UTF-8' standalone="yes"?>`) +
		someOf(t, "\n", "<!-- c -->", "<?p i?>") +
		`<root xmlns:p="urn:p" xmlns:q="urn:q"` + oneOf(t, "", ` xmlns="urn:d"`) + ">" + drawContent(t, 3) + "</root>" +
		someOf(t, "\r\n", "<!---->")
})

func drawContent(t *rapid.T, depth int) string {
	text := func() string {
		return someOf(t, "x", " ", "\t", "\r\n", "\r", "é😀", "&amp;", "&lt;", "&#13;", "&#x10FFFF;", "]", "a>", `"'`,
			"<![CDATA[<&]]]>", "<!-- - -->", "<?p ? >?>")
	}
	s := text()
	for range rapid.IntRange(0, depth).Draw(t, "children") {
		name := oneOf(t, "", "", "p:", "q:") + oneOf(t, "a", "b-1", "_c.d", "é")
		s += "<" + name + oneOf(t, "", "", ` xmlns="urn:e"`, ` xmlns=""`, ` xmlns:p="urn:q2"`, ` xmlns:q='urn:d'`)
		for _, key := range []string{"k", "p:k", "q:l", "xml:lang"} {
			if rapid.Bool().Draw(t, "attribute") {
				s += oneOf(t, " ", "\n") + key + oneOf(t, "=", " = ") + `"` + someOf(t, "v", " ", "'>", "&quot;", "&#9;", "&#10;", "ü") + `"`
			}
		}
		if rapid.Bool().Draw(t, "empty") {
			s += oneOf(t, "/>", " />") + text()
		} else {
			s += ">" + drawContent(t, depth-1) + "</" + name + oneOf(t, ">", " >") + text()
		}
	}
	return s
}

func TestAgreesWithEncodingXML(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := documents.Draw(t, "doc")
		want := standardMeaning(t, doc)
		if got := ourMeaning(t, doc); got != want {
			t.Fatalf("read  %q\nwant %q", got, want)
		}
		if got := standardMeaning(t, ft.Write(t, Format{}, ft.Parse(t, Format{}, doc))); got != want {
			t.Fatalf("wrote %q\nwant  %q", got, want)
		}
	})
}

func TestContentKeepsItsMeaningUnderAnyKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := ft.Get(t, ft.Parse(t, Format{}, documents.Draw(t, "doc")), "root").(*value.Node)
		for source.First != nil && rapid.Bool().Draw(t, "descend") {
			source = source.First
		}
		if source.IsLeaf() {
			return
		}
		key := oneOf(t, "key", "p:key", "{urn:z}key")
		outer := oneOf(t, "", "urn:d", "urn:out")
		written := ft.Write(t, Format{}, ft.Object("out", ft.Object("@xmlns", outer, "@xmlns:p", "urn:mine", key, source)))
		renamed := *source
		renamed.Local = "key"
		renamed.Space = &value.Namespace{URI: map[string]string{"key": outer, "p:key": "urn:mine", "{urn:z}key": "urn:z"}[key]}
		want := "<{" + outer + "}out>" + meaning(&renamed) + "</>"
		if ours, theirs := ourMeaning(t, written), standardMeaning(t, written); ours != want || theirs != want {
			t.Fatalf("wrote %q\nread  %q\nwant  %q", written, theirs, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, c := range wellFormed {
		f.Add(c.doc)
	}
	for _, c := range malformed {
		f.Add(c.doc)
	}
	f.Fuzz(func(t *testing.T, doc string) {
		v, err := Format{}.Parse([]byte(doc))
		_, streamErr := Records{}.Parse([]byte(doc))
		if (err == nil) != (streamErr == nil) {
			t.Fatalf("whole: %v\nas a stream: %v", err, streamErr)
		}
		if err != nil {
			if e := value.AsError(err); e.Class != value.Business {
				t.Fatal(err)
			}
			return
		}
		if got, want := ourMeaning(t, ft.Write(t, Format{}, v)), meaning(v.(*value.Node)); got != want {
			t.Fatalf("wrote %q, want %q", got, want)
		}
	})
}
