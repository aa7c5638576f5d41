package diag

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"pgregory.net/rapid"
)

// marking is a diagnostic about the first occurrence of some text.
func marking(source, text string) (Printer, hcl.Diagnostics) {
	at := func(offset int) hcl.Pos {
		before := source[:offset]
		return hcl.Pos{Byte: offset, Line: 1 + strings.Count(before, "\n"), Column: 1 + utf8.RuneCountInString(before[strings.LastIndex(before, "\n")+1:])}
	}
	start := strings.Index(source, text)
	return Printer{Sources: map[string]*hcl.File{"a.hcl": {Bytes: []byte(source)}}},
		hcl.Diagnostics{Errorf(hcl.Range{Filename: "a.hcl", Start: at(start), End: at(start + len(text))}, "Summary", "Detail.")}
}

func TestTextUnderlinesThePlace(t *testing.T) {
	long := strings.Repeat("x", 500)
	for name, c := range map[string]struct{ source, place, want string }{
		"after wide text and a tab": {"\ta = [\"名前\", bad]\n", "bad", "    1 |   a = [\"名前\", bad]\n      |                ^^^\n"},
		"over two lines":            {"a = f(1,\n  2)\nb = 3\n", "f(1,\n  2)", "    1 | a = f(1,\n      |     ^^^^\n    2 |   2)\n      |   ^^\n"},
		"in a long line": {long + " bad " + long, "bad", "    1 | …" + long[:margin-1] + " bad " + long[:margin-1] + "…\n      | " +
			strings.Repeat(" ", margin+1) + "^^^\n"},
	} {
		printer, diags := marking(c.source, c.place)
		var got strings.Builder
		printer.Text(&got, diags)
		if !strings.HasSuffix(got.String(), c.want+"  Detail.\n\n") {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got.String(), c.want)
		}
	}
}

func TestTextIsColouredOnlyWhenAsked(t *testing.T) {
	printer, diags := marking("a = bad", "bad")
	for _, printer.Colour = range []Colour{false, true} {
		var got strings.Builder
		printer.Text(&got, diags)
		if strings.Contains(got.String(), "\x1b[") != bool(printer.Colour) {
			t.Errorf("with colour %v: %q", printer.Colour, got.String())
		}
	}
}

func TestNoSourceCommandsATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := string(rapid.SliceOf(rapid.SampledFrom([]byte("a \t\n\r\x1b\x00\x7f\xc2\x9b\xe2\x80\xae"))).Draw(t, "source"))
		from := rapid.IntRange(0, len(source)).Draw(t, "from")
		printer, diags := marking(source, source[from:rapid.IntRange(from, len(source)).Draw(t, "to")])
		diags[0].Detail = source
		var got strings.Builder
		printer.Text(&got, diags)
		shown := strings.NewReplacer("\r\n", "", "\n", "", "\t", "").Replace(got.String())
		if !utf8.ValidString(shown) || strings.ContainsFunc(shown, func(r rune) bool { return unicode.IsControl(r) || r == '\u202e' }) {
			t.Fatalf("%q", got.String())
		}
	})
}

func TestPrintableJSONMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.SampledFrom([]rune("a\\\x1b\x7f\u009b\u202e\ufffd"))).Draw(t, "text")
		data, _ := json.Marshal(text)
		var back string
		if err := json.Unmarshal([]byte(Printable(string(data))), &back); err != nil || back != text {
			t.Fatalf("got %q, %v", back, err)
		}
	})
}

func TestGitHubKeepsADetailOnItsLine(t *testing.T) {
	printer, diags := marking("a = bad", "bad")
	diags[0].Summary, diags[0].Detail = "A, b: c", "100%\n::warning::second"
	var got strings.Builder
	printer.GitHub(&got, diags)
	if want := "::error file=a.hcl,line=1,endLine=1,col=5,endColumn=8,title=A%2C b%3A c::100%25%0A::warning::second\n"; got.String() != want {
		t.Errorf("got %q", got.String())
	}
}
