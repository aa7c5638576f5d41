package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/runtime/view"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(interface{ Fd() uintptr })
	return ok && isatty.IsTerminal(file.Fd())
}

// colour says whether what is written to w is styled.
func colour(w io.Writer) diag.Colour {
	return diag.Colour(isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// printJSON writes a result as one line.
func (a *app) printJSON(result any) error {
	line, err := view.Line(result)
	if err != nil {
		return err
	}
	return a.printBody(line)
}

// listing writes results as JSON, one a line, or else as a table. It must be flushed.
type listing[T any] struct {
	table
	app      *app
	asJSON   bool
	headings []any
	cells    func(T) []any
	length   int
}

// rowsAligned is how many rows of a listing are lined up together, so that a long one needs little memory.
const rowsAligned = 10_000

func newList[T any](a *app, asJSON bool, headings []any, cells func(T) []any) *listing[T] {
	return &listing[T]{table: a.table(), app: a, asJSON: asJSON, headings: headings, cells: cells}
}

func (l *listing[T]) add(result T) error {
	if l.length++; l.asJSON {
		return l.app.printJSON(result)
	}
	if l.length == 1 {
		l.row(l.headings...)
	}
	if l.row(l.cells(result)...); l.length%rowsAligned == 0 {
		return l.Flush()
	}
	return nil
}

// printList writes a whole listing.
func printList[T any](a *app, asJSON bool, results []T, headings []any, cells func(T) []any) error {
	list := newList(a, asJSON, headings, cells)
	for _, result := range results {
		if err := list.add(result); err != nil {
			return err
		}
	}
	return list.Flush()
}

// notef tells the operator something that is not a result.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, diag.Printable(fmt.Sprintf(format, args...)))
}

// table lines results up in columns. It prints nothing until it is flushed.
type table struct {
	*tabwriter.Writer
	out *bufio.Writer // or each cell would be a write
}

func (a *app) table() table {
	out := bufio.NewWriter(a.stdout)
	return table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0), out}
}

func (t table) Flush() error { return cmp.Or(t.Writer.Flush(), t.out.Flush()) }

func (t table) row(cells ...any) {
	texts := collect(cells, func(cell any) string {
		if when, ok := cell.(time.Time); ok && when.IsZero() {
			return ""
		} else if ok {
			return when.UTC().Format(time.RFC3339)
		}
		return diag.OneLine(fmt.Sprint(cell))
	})
	fmt.Fprintln(t, strings.Join(texts, "\t"))
}
