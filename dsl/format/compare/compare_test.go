package compare

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/flist"
	ft "github.com/weirflow/weir/dsl/format/internal/formattest"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/format/text"
	"github.com/weirflow/weir/dsl/format/xml"
	"github.com/weirflow/weir/dsl/value"
)

func differences(t *testing.T, f format.Format, want, got string) string {
	var lines []string
	for _, d := range Diff(ft.Parse(t, f, want), ft.Parse(t, f, got)) {
		lines = append(lines, fmt.Sprintf("%s %s: %s → %s", d.Kind, d.Path, d.Old, d.New))
	}
	return strings.Join(lines, "; ")
}

func TestDiff(t *testing.T) {
	const xsi = ` xmlns:i="` + value.SchemaInstance + `"`
	for f, cases := range map[format.Format][]struct{ want, got, differences string }{
		xml.Format{}: {
			{`<a xmlns="u" x="1" y="2"><b>1</b></a>`, "<p:a xmlns:p='u' y='2' x='1'>\n <p:b><![CDATA[1]]></p:b>\n</p:a>", ""},
			{`<a` + xsi + ` xmlns:t="u" i:type="t:M"/>`, `<a` + xsi + ` xmlns:s="u" i:type="s:M"/>`, ""},
			{`<a><b>1</b></a>`, `<a><b>1 </b></a>`, "changed a/b: 1 → 1 "},
			{`<a> </a>`, `<a/>`, "changed a:   → "},
			{`<a><l s="1"/><l s="2"/></a>`, `<a><l s="1"/><l s="3" n="4"/></a>`, "changed a/l[2]/@s: 2 → 3; added a/l[2]/@n:  → 4"},
			{`<a><b/><c/><d/></a>`, `<a><b/><n>1</n><c/><d/></a>`, "added a/n:  → 1"},
			{`<a><b><c/></b><d/></a>`, `<a><d/></a>`, "removed a/b: <b>…</b> → "},
			{`<a><l/></a>`, `<a><l/><l>2</l></a>`, "added a/l[2]:  → 2"},
			{`<a><b/><c/></a>`, `<a><c/><b/></a>`, "changed a: b before c → c before b"},
			{`<a xmlns="u"><b/></a>`, `<a xmlns="v"><b/></a>`, "changed a: {u}a → {v}a"},
			{`<a xmlns="u"><b/></a>`, `<a xmlns="u"><b xmlns=""/></a>`, "changed a/b: {u}b → b"},
			{`<a>x<b/></a>`, `<a><b/>x</a>`, "changed a/#text: x<b/> → <b/>x"},
			{`<a>x</a>`, `<a><b/></a>`, "changed a/#text: x → ; added a/b:  → "},
			{`<a` + xsi + ` i:nil="1"/>`, `<a/>`, `changed a: null → ""`},
			{`<a/>`, `<b/>`, "removed a:  → ; added b:  → "},
		},
		json.Format{}: {
			{`{"a":1,"b":[null]}`, `{"b": [null], "a": 1}`, ""},
			{`{"a":1.0}`, `{"a":1.00}`, "changed a: 1.0 → 1.00"},
			{`{"a":"1"}`, `{"a":1}`, `changed a: "1" → 1`},
			{`{"a":null}`, `{}`, "removed a: null → "},
			{`{"a":[{"b":"x"}]}`, `{"a":[{"b":"y"},{"c":1}]}`, `changed a[1]/b: x → y; added a[2]:  → {"c":1}`},
			{`[1,2]`, `[1]`, "removed [2]: 2 → "},
		},
		flist.Format{}: {
			{"0 T TSTAMP [0] (5) here", "0  T TSTAMP [0] (5) there", ""},
			{"0 A INT [0] 1", "0 A ENUM [1] 1", "changed A/@type: INT → ENUM; changed A/@id: 0 → 1"},
			{`0 A STR [0] ""`, "0 A STR [0] NULL str ptr", `changed A: "" → null`},
		},
		text.Format{}: {{"a", "b", "changed : a → b"}},
	} {
		for _, c := range cases {
			if got := differences(t, f, c.want, c.got); got != c.differences {
				t.Errorf("%s against %s\ngot  %q\nwant %q", c.want, c.got, got, c.differences)
			}
		}
	}
}

func TestPretty(t *testing.T) {
	for _, c := range []struct {
		f          format.Format
		data, want string
	}{
		{xml.Format{}, `<a><b> 1</b><c><d/></c></a>`, "<a>\n  <b> 1</b>\n  <c>\n    <d/>\n  </c>\n</a>\n"},
		{xml.Format{}, `<a><m>x<b><c/></b></m><p xml:space="preserve"><b/></p></a>`, "<a>\n  <m>x<b><c/></b></m>\n  <p xml:space=\"preserve\"><b/></p>\n</a>\n"},
		{json.Format{}, `{"z":1.10,"a":["<"]}`, "{\n  \"z\": 1.10,\n  \"a\": [\n    \"<\"\n  ]\n}\n"},
		{text.Format{}, `{"a":1}`, `{"a":1}`},
	} {
		got := string(Pretty(c.f, []byte(c.data)))
		if got != c.want || differences(t, c.f, c.data, got) != "" || string(Pretty(c.f, []byte(got))) != got {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
	if got := Pretty(xml.Format{}, []byte("<a>")); string(got) != "<a>" {
		t.Errorf("a malformed document became %q", got)
	}
}
