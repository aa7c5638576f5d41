// Package diag builds and prints diagnostics. A summary is short and holds no
// name of the user's; a detail says in sentences what is wrong and what to do.
package diag

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
)

// Errorf makes an error at a place.
func Errorf(at hcl.Range, summary, detail string, args ...any) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at}
}

// Warningf makes a warning at a place.
func Warningf(at hcl.Range, summary, detail string, args ...any) *hcl.Diagnostic {
	d := Errorf(at, summary, detail, args...)
	d.Severity = hcl.DiagWarning
	return d
}

// List collects diagnostics, so that all are reported at once.
type List struct{ hcl.Diagnostics }

// Add records diagnostics.
func (l *List) Add(diags ...*hcl.Diagnostic) { l.Diagnostics = append(l.Diagnostics, diags...) }

// Errorf records an error.
func (l *List) Errorf(at hcl.Range, summary, detail string, args ...any) {
	l.Add(Errorf(at, summary, detail, args...))
}

// Sorted returns the diagnostics in source order. A bundle that is used five
// times reports a mistake once.
func (l *List) Sorted() hcl.Diagnostics {
	place := func(d *hcl.Diagnostic) hcl.Range {
		if d.Subject == nil {
			return hcl.Range{}
		}
		return *d.Subject
	}
	order := func(a, b *hcl.Diagnostic) int {
		x, y := place(a), place(b)
		return cmp.Or(cmp.Compare(x.Filename, y.Filename), cmp.Compare(x.Start.Line, y.Start.Line),
			cmp.Compare(x.Start.Column, y.Start.Column), cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	}
	sorted := slices.SortedStableFunc(slices.Values(l.Diagnostics), order)
	return slices.CompactFunc(sorted, func(a, b *hcl.Diagnostic) bool { return order(a, b) == 0 })
}

// At spells a place as file:line.
func At(r hcl.Range) string { return r.Filename + ":" + strconv.Itoa(r.Start.Line) }

// Nearest returns the candidate of which name may be a misspelling, or "".
func Nearest(name string, candidates []string) string {
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, candidate := range candidates {
		distance := levenshtein.Distance(strings.ToLower(name), strings.ToLower(candidate), nil)
		if distance < bestDistance && distance < max(len(name), len(candidate)) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Suggest returns a sentence, with a space before it, that offers the candidate
// nearest to name. If none is near it lists them, unless they are many.
func Suggest(name string, candidates []string) string {
	const mostListed = 12
	switch best := Nearest(name, candidates); {
	case best != "":
		return fmt.Sprintf(" Did you mean %q?", best)
	case len(candidates) == 0 || len(candidates) > mostListed:
		return ""
	}
	return " Choose from: " + strings.Join(candidates, ", ") + "."
}

// Sentence makes an error's text fit to stand in a detail.
func Sentence(text string) string {
	if text == "" || strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}

// Number groups a count's digits in threes.
func Number[N int | int64](n N) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Plural spells a number of things: "1 error", "2,000 errors".
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Line is the place of a whole line of text, counted from 1.
func Line(fileName string, text []byte, line int) hcl.Range {
	start := hcl.Pos{Line: 1, Column: 1}
	for content := range bytes.Lines(text) {
		if start.Line >= line {
			content = bytes.TrimRight(content, "\r\n")
			end := hcl.Pos{Line: start.Line, Column: 1 + utf8.RuneCount(content), Byte: start.Byte + len(content)}
			return hcl.Range{Filename: fileName, Start: start, End: end}
		}
		start.Line, start.Byte = start.Line+1, start.Byte+len(content)
	}
	return hcl.Range{Filename: fileName, Start: start, End: start}
}
