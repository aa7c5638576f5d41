package csv

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sieve tells the rows that a spreadsheet has beside its records from the records.
// It goes by their looks, so by default such a row is refused and never dropped.
type sieve struct {
	headings  []string
	unitsLine int
	records   int
	sums      []float64 // of each column so far; NaN once it has held anything but a number
}

func newSieve(headings []string, below []row) *sieve {
	s := &sieve{headings: headings[:filledWidth(headings)], sums: make([]float64, len(headings))}
	if len(below) > 1 && isUnits(below[0].cells, below[1:]) {
		s.unitsLine = below[0].line
	}
	return s
}

// classify says what the row that rows has just given seems to be, or "" for a record.
func (s *sieve) classify(r *row, rows *splitter) string {
	switch {
	case r.line == s.unitsLine:
		return "a row of units"
	case s.isHeader(r.cells):
		return "the header line again"
	case s.records > 0 && s.isTotals(r.cells) && rows.isLast(r):
		return "a row of totals"
	}
	s.records++
	for i, cell := range r.cells[:min(len(r.cells), len(s.sums))] {
		if !math.IsNaN(s.sums[i]) && cell != "" {
			s.sums[i] += amount(cell)
		}
	}
	return ""
}

// isHeader finds where two files were joined.
func (s *sieve) isHeader(cells []string) bool {
	n := len(s.headings)
	return n > 1 && len(cells) >= n && slices.Equal(cells[1:n], s.headings[1:]) && strings.Trim(cells[0], "\uFEFF\"") == s.headings[0]
}

var totalsLabels = []string{"total", "totals", "grand total", "sum", "totale", "totaal", "summe", "gesamt"}

func isTotalsLabel(cell string) bool {
	cell = strings.Trim(cell, " :")
	return slices.ContainsFunc(totalsLabels, func(label string) bool { return strings.EqualFold(cell, label) })
}

// isTotals reports whether a row holds only figures, after a label such as Total,
// or after an empty cell and with the sum of a column among them.
func (s *sieve) isTotals(cells []string) bool {
	first := slices.IndexFunc(cells, func(cell string) bool { return !isEmpty(cell) })
	if rest := cells[first+1:]; isWords(cells[first]) {
		return isTotalsLabel(cells[first]) && filledWidth(rest) > 0 && !slices.ContainsFunc(rest, isWords)
	}
	if first == 0 || s.records < 2 || slices.ContainsFunc(cells, isWords) {
		return false
	}
	for i, cell := range cells[:min(len(cells), len(s.sums))] {
		if sum := s.sums[i]; sum != 0 && math.Abs(amount(cell)-sum) <= math.Abs(sum)*1e-9 {
			return true
		}
	}
	return false
}

// isUnits reports whether a row has only text in brackets, or starts with an empty
// cell, and has its words above numbers.
func isUnits(cells []string, below []row) bool {
	overNumbers := false
	for i, cell := range cells {
		if isEmpty(cell) {
			continue
		}
		numbers := !slices.ContainsFunc(below, func(r row) bool { return i >= len(r.cells) || !isNumber(r.cells[i]) })
		if !isWords(cell) || !bracketed.MatchString(cell) && (!numbers || !isEmpty(cells[0])) {
			return false
		}
		overNumbers = overNumbers || numbers
	}
	return overNumbers
}

var bracketed = regexp.MustCompile(`^\s*[(\[].*[)\]]\s*$`)

func isEmpty(cell string) bool { return strings.TrimSpace(cell) == "" }

// isWords reports whether a cell is neither empty nor a figure, however that is punctuated.
func isWords(cell string) bool {
	figure := strings.TrimLeft(cell, " +-(.$€£")
	return !isEmpty(cell) && (figure == "" || figure[0] < '0' || figure[0] > '9')
}

func isNumber(cell string) bool { return !math.IsNaN(amount(cell)) }

// amount is roughly a cell's number, or NaN. It serves to recognise rows, and never reaches a record.
func amount(cell string) float64 {
	n, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(cell), ",", ".", 1), 64)
	if err != nil || math.IsInf(n, 0) {
		return math.NaN()
	}
	return n
}

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// numberAmong finds a number among headings, which shows that the file may have no header line.
func numberAmong(headings []string) (string, bool) {
	for i, heading := range headings {
		if isNumber(heading) && (i == 0 || !year.MatchString(heading)) {
			return heading, true
		}
	}
	return "", false
}
