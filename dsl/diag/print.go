package diag

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"golang.org/x/text/width"

	"github.com/weirflow/weir/dsl/redact"
)

// How much source a diagnostic quotes.
const (
	mostLines = 4   // of its place
	margin    = 100 // bytes on either side of its place, in a line
)

// Printer writes diagnostics.
type Printer struct {
	// Sources are the files that may be quoted. One that holds secrets is not among them.
	Sources map[string]*hcl.File
	Colour  Colour
	// Dir is the site's folder, as seen from where the output is read.
	Dir string
}

// Path is a file of the site, as seen from where the output is read.
func (p Printer) Path(name string) string {
	if path.IsAbs(name) || strings.Contains(name, ":") { // as in builtin:
		return name
	}
	return path.Join(p.Dir, name)
}

// Text writes diagnostics for people, each with its source underlined.
func (p Printer) Text(w io.Writer, diags hcl.Diagnostics) error {
	var b strings.Builder
	for _, d := range diags {
		heading, style := "Error", Red
		if d.Severity == hcl.DiagWarning {
			heading, style = "Warning", Yellow
		}
		fmt.Fprintf(&b, "%s: %s\n", p.Colour.Paint(style, heading), p.Colour.Paint(Bold, Printable(d.Summary)))
		if d.Subject != nil {
			p.quote(&b, *d.Subject, style)
		}
		if d.Detail != "" {
			fmt.Fprintf(&b, "  %s\n", strings.ReplaceAll(Printable(d.Detail), "\n", "\n  "))
		}
		b.WriteByte('\n')
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (p Printer) quote(b *strings.Builder, at hcl.Range, style Style) {
	fmt.Fprintf(b, "  on %s:%d:%d\n", OneLine(at.Filename), at.Start.Line, at.Start.Column)
	source := p.Sources[at.Filename]
	if source == nil || at.Start.Byte > len(source.Bytes) {
		return
	}
	offset := bytes.LastIndexByte(source.Bytes[:at.Start.Byte], '\n') + 1
	number, last := at.Start.Line, min(at.End.Line, at.Start.Line+mostLines-1)
	digits := max(len(strconv.Itoa(last)), 3)
	for line := range bytes.Lines(source.Bytes[offset:]) {
		text := redact.SourceLine(strings.TrimRight(string(line), "\r\n"))
		from := min(max(at.Start.Byte-offset, len(text)-len(strings.TrimLeft(text, " \t"))), len(text))
		to := min(max(at.End.Byte-offset, from), len(text))
		before, marked, after := shown(tail(text[:from])), shown(head(text[from:to], 2*margin)), shown(head(text[to:], margin))
		fmt.Fprintf(b, "  %s %s\n", p.Colour.Paint(Faint, fmt.Sprintf("%*d |", digits, number)), before+marked+after)
		if marked != "" || number == at.Start.Line {
			fmt.Fprintf(b, "  %s %s%s\n", p.Colour.Paint(Faint, fmt.Sprintf("%*s |", digits, "")),
				strings.Repeat(" ", columns(before)), p.Colour.Paint(style, strings.Repeat("^", max(columns(marked), 1))))
		}
		if offset, number = offset+len(line), number+1; number > last || offset >= at.End.Byte {
			return
		}
	}
}

func shown(text string) string { return Printable(strings.ReplaceAll(text, "\t", "  ")) }

func head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func tail(text string) string {
	if len(text) <= margin {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-margin:], "")
}

// columns is how wide text is on a terminal.
func columns(text string) (count int) {
	for _, r := range text {
		if count++; width.LookupRune(r).Kind() == width.EastAsianWide || width.LookupRune(r).Kind() == width.EastAsianFullwidth {
			count++
		}
	}
	return count
}

// Count returns how many diagnostics are errors, and how many are warnings.
func Count(diags hcl.Diagnostics) (errors, warnings int) {
	errors = len(diags.Errs())
	return errors, len(diags) - errors
}

func severity(d *hcl.Diagnostic) string {
	if d.Severity == hcl.DiagWarning {
		return "warning"
	}
	return "error"
}

// JSON writes diagnostics as one object.
func (p Printer) JSON(w io.Writer, diags hcl.Diagnostics) error {
	type entry struct {
		Severity  string `json:"severity"`
		Summary   string `json:"summary"`
		Detail    string `json:"detail"`
		File      string `json:"file,omitempty"`
		Line      int    `json:"line,omitempty"`
		Column    int    `json:"column,omitempty"`
		EndLine   int    `json:"end_line,omitempty"`
		EndColumn int    `json:"end_column,omitempty"`
	}
	report := struct {
		Valid       bool    `json:"valid"`
		Errors      int     `json:"error_count"`
		Warnings    int     `json:"warning_count"`
		Diagnostics []entry `json:"diagnostics"`
	}{Valid: !diags.HasErrors(), Diagnostics: []entry{}}
	report.Errors, report.Warnings = Count(diags)
	for _, d := range diags {
		e := entry{Severity: severity(d), Summary: d.Summary, Detail: d.Detail}
		if at := d.Subject; at != nil {
			e.File, e.Line, e.Column, e.EndLine, e.EndColumn = at.Filename, at.Start.Line, at.Start.Column, at.End.Line, at.End.Column
		}
		report.Diagnostics = append(report.Diagnostics, e)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

var (
	githubData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub writes diagnostics as the workflow commands that annotate a pull request.
func (p Printer) GitHub(w io.Writer, diags hcl.Diagnostics) error {
	var b strings.Builder
	for _, d := range diags {
		fmt.Fprintf(&b, "::%s ", severity(d))
		if at := d.Subject; at != nil {
			fmt.Fprintf(&b, "file=%s,line=%d,endLine=%d,", githubProperty.Replace(p.Path(at.Filename)), at.Start.Line, at.End.Line)
			if at.Start.Line == at.End.Line { // GitHub takes columns only then
				fmt.Fprintf(&b, "col=%d,endColumn=%d,", at.Start.Column, at.End.Column)
			}
		}
		fmt.Fprintf(&b, "title=%s::%s\n", githubProperty.Replace(d.Summary), Printable(githubData.Replace(d.Detail)))
	}
	_, err := io.WriteString(w, b.String())
	return err
}
