package sqldb

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func numbered(s *Statement) string {
	return s.rewrite(func(_, name int) string { return fmt.Sprint("$", name) })
}

// inert is SQL that looks as if it held a bind.
var inert = []string{
	`':x'`, `'it''s :x'`, `'\'`, `E'\' :x'`, `e'a''\':x'`, `":x"`, "`:x`", "-- :x '\n1", "/* :x ' */1", "a::text",
	"$$ :x $$", "$f$ $$ :x $f$", "q'[it's :x]'", "Nq'!:x'!'", "a[1:n]", "v := 1", "v$session", "date':x'",
}

func TestBindsAreFoundAmongAnything(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.SampledFrom(append([]string{":a", ":b_2", ":é"}, inert...)), 1, 12).Draw(t, "pieces")
		s, err := Parse(strings.Join(pieces, " ") + " ; -- done")
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for i, piece := range pieces {
			if name, ok := strings.CutPrefix(piece, ":"); ok {
				if !slices.Contains(names, name) {
					names = append(names, name)
				}
				pieces[i] = fmt.Sprint("$", slices.Index(names, name)+1)
			}
		}
		if got := numbered(s); got != strings.Join(pieces, " ") || !slices.Equal(s.Binds(), names) {
			t.Fatalf("got %s with %v", got, s.Binds())
		}
	})
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		" ; -- nothing":     "line 1 of the statement: there is no SQL",
		"select\n'a":        "line 2 of the statement: a quote is not closed",
		"select $a$ b $c$":  "a quote is not closed",
		`select E'\'`:       "a quote is not closed",
		"/* a /* b */ c */": "a comment is not closed",
		"select\n\n$1":      "line 3 of the statement: binds have names",
		"-- go\nBEGIN;":     "line 2 of the statement: weir begins and ends transactions",
		"commit work":       "weir begins and ends transactions",
		"select :1":         "binds have names",

		strings.Repeat(":a,", MaxBinds+1): "more than 32766 binds",
	} {
		if _, err := Parse(text); !errors.As(err, new(*SyntaxError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range inert {
		f.Add("select :a::int, " + text + ", :b")
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		if same := s.rewrite(func(_, name int) string { return ":" + s.names[name-1] }); same != s.text {
			t.Fatalf("%q became %q", s.text, same)
		}
		wrapped, err := Parse(SQLite.Subquery(s, "q"))
		if err == nil && !slices.Equal(wrapped.names, s.names) {
			t.Fatalf("the binds %q became %q in a subquery", s.names, wrapped.names)
		}
	})
}
