package demo

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/diag"
)

const (
	margin = "   "
	width  = 96 // of narration
	// mostAlike is how many trips of one flow and outcome are shown after an action.
	mostAlike = 4
)

// screen writes what the audience sees.
type screen struct {
	out       io.Writer
	colour    diag.Colour
	flowWidth int
	atBlank   bool
}

func (s *screen) line(parts ...string) {
	fmt.Fprintln(s.out, strings.TrimRight(strings.Join(parts, ""), " "))
	s.atBlank = false
}

// blank ends a paragraph.
func (s *screen) blank() {
	if !s.atBlank {
		s.line()
	}
	s.atBlank = true
}

func (s *screen) heading(text string) {
	s.line(s.colour.Paint(diag.Bold, text))
}

func (s *screen) narrate(indent, text string) {
	for _, line := range wrap(text) {
		s.line(indent, line)
	}
	s.blank()
}

func wrap(text string) (lines []string) {
	for word := range strings.FieldsSeq(diag.Printable(text)) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+word) < width-2*len(margin) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// command shows an action as the command that an operator would type.
func (s *screen) command(words ...string) { s.shell(append([]string{"weir"}, words...)...) }

func (s *screen) shell(words ...string) {
	s.line(margin, s.colour.Paint(diag.Faint, "$ "+diag.OneLine(strings.Join(words, " "))))
}

// quote shows the first lines of a message or a file.
func (s *screen) quote(place string, texts []string, most int) {
	if most == 0 {
		return
	}
	if place != "" {
		s.line(margin, s.colour.Paint(diag.Faint, "┌ "+diag.OneLine(place)))
	}
	bar := s.colour.Paint(diag.Faint, "│ ")
	lines := strings.Split(strings.TrimRight(diag.Printable(strings.Join(texts, "\n")), "\r\n"), "\n")
	for _, line := range lines[:min(len(lines), most)] {
		s.line(margin, bar, strings.TrimSuffix(line, "\r"))
	}
	if len(lines) > most {
		s.line(margin, bar, s.colour.Paint(diag.Faint, fmt.Sprintf("… and %d more", len(lines)-most)))
	}
}

// tell shows a line for each trip, and sums up the rest where many are alike.
func (s *screen) tell(trips []trip) {
	idWidth, total, told := 0, map[string]int{}, map[string]int{}
	kind := func(t trip) string { return t.flow.Path + " " + t.outcome }
	for _, t := range trips {
		idWidth = max(idWidth, utf8.RuneCountInString(t.id))
		total[kind(t)]++
	}
	for _, t := range trips {
		told[kind(t)]++
		switch nth, all := told[kind(t)], total[kind(t)]; {
		case nth < mostAlike || all == mostAlike:
			s.trip(t, idWidth)
		case nth == mostAlike:
			s.line(margin, s.colour.Paint(diag.Faint, fmt.Sprintf("… %-*s  %d more like that", s.flowWidth, t.flow.Name, all-nth+1)))
		}
	}
}

func (s *screen) trip(t trip, idWidth int) {
	sign, style, end := "✗", diag.Red, t.outcome+" "
	switch t.outcome {
	case "done":
		sign, style, end = "✓", diag.Green, ""
	case "dropped":
		sign, style = "-", diag.Faint
	case "handled", "held":
		sign, style = "!", diag.Yellow
	}
	var route string
	if len(t.queues) > 0 {
		route = "→ " + strings.Join(t.queues, ", ")
	}
	s.line(margin, s.colour.Paint(style, sign), fmt.Sprintf(" %-*s  %-*s  ", s.flowWidth, t.flow.Name, idWidth, diag.OneLine(cmp.Or(t.id, "-"))),
		s.colour.Paint(style, end), route)
	if t.failure != nil {
		for _, line := range wrap(t.failure.Code + ": " + t.failure.Message) {
			s.line(margin, "  ", s.colour.Paint(style, line))
		}
	}
}
