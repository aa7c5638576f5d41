package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl/format/flat"
	"github.com/weirflow/weir/dsl/value"
)

// What is looked at to find a file's delimiter and header line.
const (
	surveyBytes = 64 << 10
	surveyRows  = 20
	maxTitles   = 5 // rows above a header line whose names are not known
)

var usualDelimiters = []string{",", ";", "\t", "|"}

// reading is one way to read the start of a file.
type reading struct {
	dialect
	rows   []row
	titles int // rows above the header line
	score  int // how well it fits; 0 for not at all
}

// survey finds the delimiter and the header line from the start of a file.
func (f *Format) survey(head []byte, delimiters []string, linesAbove int) (reading, error) {
	var best, rival reading
	for i, delimiter := range delimiters {
		r := reading{dialect: dialect{delimiter: delimiter, unquoted: f.Quoting == "never"}}
		if i > 0 && !bytes.Contains(head, []byte(delimiter)) {
			continue
		}
		r.spaced = isSpaced(head, delimiter)
		for s := newSplitter(bytes.NewReader(head), r.dialect, linesAbove); len(r.rows) < surveyRows; {
			next, err := s.next()
			if err != nil {
				break // the reader will meet it again, and report it
			}
			next.cells = slices.Clone(next.cells)
			r.rows = append(r.rows, next)
		}
		r.titles, r.score = f.judge(r.rows)
		switch {
		case i == 0 || r.score > best.score:
			best, rival = r, reading{}
		case r.score == best.score:
			rival = r
		}
	}
	if rival.score > 0 && !f.namesColumns() {
		return best, flat.Unparsable(linesAbove+1, "the cells could be separated by %q or by %q; set delimiter", best.delimiter, rival.delimiter)
	}
	return best, nil
}

func (f *Format) namesColumns() bool { return f.hasHeader() && len(f.Columns) > 0 }

// isSpaced reports whether the file was typed as "a, b": at least two lines have
// delimiters, and on every line a space or an opening quote follows each one.
func isSpaced(head []byte, delimiter string) bool {
	if strings.TrimSpace(delimiter) == "" {
		return false
	}
	lines := 0
	for line := range bytes.Lines(head) {
		quoted, found := false, false
		for part := range bytes.SplitSeq(bytes.TrimRight(line, "\r\n"), []byte(`"`)) {
			if part = bytes.TrimRight(part, delimiter); !quoted && bytes.Contains(part, []byte(delimiter)) {
				if found = true; bytes.Count(part, []byte(delimiter)) != bytes.Count(part, []byte(delimiter+" ")) {
					return false
				}
			}
			quoted = !quoted
		}
		if found {
			lines++
		}
	}
	return lines > 1
}

// judge finds the header line among rows, and scores how like a table they are.
func (f *Format) judge(rows []row) (titles, score int) {
	if len(rows) == 0 {
		return 0, 0
	}
	if f.namesColumns() {
		for i, r := range rows {
			if found := len(f.Columns) - len(missing(f.Columns, r.cells)); found > score {
				titles, score = i, found
			}
		}
		return titles, score
	}
	width := len(f.Columns)
	if f.hasHeader() {
		titles = countTitles(rows)
	}
	if width == 0 {
		width = len(rows[titles].cells)
	}
	for _, r := range rows[titles:] {
		if len(r.cells) > 1 && (len(r.cells) == width || f.types != nil) {
			score++
		}
	}
	return titles, score
}

// countTitles counts the rows of one cell that stand above a wider table, and
// the line DVM,<name> of Oracle Integration's exports.
func countTitles(rows []row) int {
	if len(rows) > 1 && namesDVM(rows[0]) {
		return 1
	}
	titles := slices.IndexFunc(rows, func(r row) bool { return r.err != nil || filledWidth(r.cells) > 1 })
	if titles <= 0 || titles > maxTitles {
		return 0
	}
	// A file of one column with a stray delimiter must not pass for a title and a table.
	below, agreeing := rows[titles+1:], 0
	for _, r := range below {
		if len(r.cells) >= filledWidth(rows[titles].cells) {
			agreeing++
		}
	}
	if agreeing*2 <= len(below) {
		return 0
	}
	return titles
}

func namesDVM(r row) bool { return filledWidth(r.cells) == 2 && r.cells[0] == "DVM" }

// strayRecord finds a title that is more likely a record, as when a file was sorted
// along with its header line: it fills width cells, with no empty line below it.
func (r reading) strayRecord(width int) (line int, found bool) {
	for i := r.titles - 1; i >= 0 && r.rows[i].line+1 == r.rows[i+1].line; i-- {
		if title := r.rows[i]; filledWidth(title.cells) >= max(width, 2) && !namesDVM(title) {
			return title.line, true
		}
	}
	return 0, false
}

// commonWidth is the most cells that all the surveyed records have, from the row at first on.
func (r reading) commonWidth(first int) int {
	width := 0
	for _, record := range r.rows[min(first, len(r.rows)):] {
		if n := len(record.cells); record.err == nil && (width == 0 || n < width) {
			width = n
		}
	}
	return width
}

// find returns the positions of the headings that name a column: those spelt
// exactly like it, or else those that differ only in case, spaces, _ and -.
func find(column string, headings []string) []int {
	var exact, loose []int
	folded := value.Fold(column)
	for i, heading := range headings {
		switch {
		case strings.TrimSpace(heading) == column:
			exact = append(exact, i)
		case value.Fold(heading) == folded:
			loose = append(loose, i)
		}
	}
	if exact != nil {
		return exact
	}
	return loose
}

func missing(columns, headings []string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return find(column, headings) != nil })
}
