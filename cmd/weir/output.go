package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/mattn/go-isatty"

	"github.com/weirflow/weir/dsl/diag"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd())
}

// colour says whether what is written to w is styled.
func colour(w io.Writer) diag.Colour {
	return diag.Colour(isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb")
}

// printJSON writes a result as one line.
func (a *app) printJSON(result any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// notef tells the operator something that is not a result.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, diag.Printable(fmt.Sprintf(format, args...)))
}

// table lines results up in columns. It prints nothing until it is flushed.
type table struct{ *tabwriter.Writer }

func (a *app) table(headings ...any) table {
	t := table{tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)}
	if len(headings) > 0 {
		t.row(headings...)
	}
	return t
}

func (t table) row(cells ...any) {
	texts := collect(cells, func(cell any) string {
		if when, ok := cell.(time.Time); ok {
			return when.UTC().Format(time.RFC3339)
		}
		return diag.OneLine(fmt.Sprint(cell))
	})
	fmt.Fprintln(t, strings.TrimRight(strings.Join(texts, "\t"), "\t"))
}

// count spells a number of things: "1 error", "2 errors".
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
