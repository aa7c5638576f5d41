package preview

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/diff"
	"github.com/weirflow/weir/runtime/preview/replay"
)

// Report is all that `weir plan` found. It is also the JSON form.
type Report struct {
	Site
	// Against names what Changes are from. It is "" if the site was compared with nothing.
	Against string         `json:"against,omitempty"`
	Changes []diff.Change  `json:"changes"`
	Replay  *replay.Result `json:"replay,omitempty"`
	Live    *Live          `json:"live,omitempty"`
}

// HasChanges reports whether deploying the site would change anything, or meet a hazard.
func (r *Report) HasChanges() bool {
	return len(r.Changes) > 0 || r.Replay != nil && r.Replay.Different > 0 || r.Live != nil && len(r.Live.NewQueues)+len(r.Live.Hazards) > 0
}

// section is a part of a report, as people read it. Its title holds no text of the user's.
type section struct {
	title string
	lines []line
}

type line struct {
	mark  mark
	depth int
	text  string
}

// mark starts a line. Markdown's viewers colour these as they do a patch.
type mark string

const (
	plain   mark = " "
	aside   mark = "#"
	added   mark = "+"
	removed mark = "-"
	changed mark = "!"
)

var styles = map[mark]diag.Style{aside: diag.Faint, added: diag.Green, removed: diag.Red, changed: diag.Yellow}

func (s *section) addf(m mark, depth int, format string, args ...any) {
	s.lines = append(s.lines, line{m, depth, diag.OneLine(fmt.Sprintf(format, args...))})
}

func (l line) String() string {
	return strings.TrimRight(string(l.mark)+" "+strings.Repeat("    ", l.depth)+l.text, " ")
}

func (r *Report) sections() (all []section) {
	switch {
	case r.Against != "":
		all = append(all, changesSection(r.Against, r.Changes))
	case r.Live == nil:
		all = siteSections(r.Site)
	}
	if r.Replay != nil {
		all = append(all, replaySection(r.Replay))
	}
	if r.Live != nil {
		all = append(all, liveSection(r.Live))
	}
	return all
}

// Text writes the report for a terminal.
func (r *Report) Text(w io.Writer, colour diag.Colour) error {
	var parts []string
	for _, s := range r.sections() {
		var b strings.Builder
		b.WriteString(colour.Paint(diag.Bold, s.title) + "\n")
		for _, l := range s.lines {
			if style, styled := styles[l.mark]; styled {
				b.WriteString(colour.Paint(style, l.String()) + "\n")
			} else {
				b.WriteString(l.String() + "\n")
			}
		}
		parts = append(parts, b.String())
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

var backticks = regexp.MustCompile("```+")

// Markdown writes the report for a pull request. Whatever comes from the site or
// from a message stands inside a fence that it cannot close.
func (r *Report) Markdown(w io.Writer) error {
	var b strings.Builder
	b.WriteString("## weir plan\n")
	for _, s := range r.sections() {
		var body strings.Builder
		for _, l := range s.lines {
			body.WriteString(l.String() + "\n")
		}
		fence := "```"
		for _, run := range backticks.FindAllString(body.String(), -1) {
			fence = max(fence, run+"`")
		}
		b.WriteString("\n### " + s.title + "\n")
		if len(s.lines) > 0 {
			b.WriteString("\n" + fence + "diff\n" + body.String() + fence + "\n")
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}
