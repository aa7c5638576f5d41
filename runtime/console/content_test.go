package console

import (
	"bytes"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnUntouchedEditIsTheSameBytes(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "é", " ", "\n", "\r\n", "\r", "\x00", "\xff"})
	rapid.Check(t, func(t *rapid.T) {
		body := strings.Join(rapid.SliceOf(pieces).Draw(t, "body"), "")
		posted := strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n", "\x00", "\uFFFD").Replace(strings.ToValidUTF8(body, "\uFFFD"))
		if edited, err := editedBody([]byte(body), posted); err == nil && !bytes.Equal(edited, []byte(body)) {
			t.Fatalf("%q became %q", body, edited)
		}
	})
}

func TestExcerpts(t *testing.T) {
	for _, c := range []struct{ body, mark, want string }{
		{"<a><b>MX</b><c>MXN</c><d/></a>", "MX", "<a>\n  <b>|</b>\n  <c>MXN</c>\n  <d/>\n</a>"},
		{"<a><b></b><c>1</c></a>", "", "<a>\n  <b></b>\n  <c>1</c>\n</a>"},
		{`{"a":1.10}`, "", "{\n  \"a\": 1.10\n}"},
		{"a\xffb", "", `a\xffb`},
	} {
		if got := strings.Join(excerptOf([]byte(c.body), c.mark).Parts, "|"); got != c.want {
			t.Errorf("%q is shown as %q, want %q", c.body, got, c.want)
		}
	}
}

func FuzzIndentChangesOnlySpace(f *testing.F) {
	f.Add("<a><b>1</b></a></a><")
	f.Add(`{"a":[1,{}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		bare := strings.NewReplacer(" ", "", "\n", "", "\r", "", "\t", "").Replace
		if got := indent(text); bare(got) != bare(text) {
			t.Fatalf("%q became %q", text, got)
		}
	})
}
