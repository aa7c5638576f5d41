package console

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/format/csv"
	"github.com/weirflow/weir/runtime/admin"
	"github.com/weirflow/weir/runtime/store"
)

var _ = addPages(
	page{path: "dvms", section: "DVMs", template: "dvms", show: (*Console).dvms},
	page{path: "dvms/{dvm}", section: "DVMs", template: "dvm", show: onTable((*Console).dvm), changes: changes{
		"reset": onTable((*Console).resetRow), "forget": onTable((*Console).forgetMisses),
	}},
	page{path: "dvms/{dvm}/row", section: "DVMs", template: "dvm-row", show: onTable((*Console).dvmRow), changes: changes{
		"save": onTable((*Console).saveRow), "delete": onTable((*Console).deleteRow),
	}},
	page{path: "dvms/{dvm}/file", show: onTable((*Console).dvmFile)},
	page{path: "dvms/{dvm}/sheet", show: onTable((*Console).dvmSheet)},
)

// shownMisses is how many of a table's missed codes its page lists.
const shownMisses = 200

// onTable gives work the DVM that the address names.
func onTable[T any](work func(*Console, *request, *admin.Table) (T, error)) func(*Console, *request) (T, error) {
	return func(c *Console, r *request) (none T, _ error) {
		declared, err := found(c.Plan.DVM(r.PathValue("dvm")))
		if err != nil {
			return none, err
		}
		table, err := admin.OpenTable(r.Context(), c.Engine, declared.Path)
		if err != nil {
			return none, err
		}
		return work(c, r, table)
	}
}

type dvmSummary struct {
	*dsl.DVM
	Rows, Edits, Lapsed, Missed int
}

func (c *Console) dvms(r *request) (any, error) {
	misses, err := c.Store.Misses(r.Context(), "", store.MaxMissedCodes)
	missed := map[string]int{}
	for _, miss := range misses {
		missed[miss.Table]++
	}
	var summaries []dvmSummary
	for _, d := range c.Plan.DVMs {
		live := d.Live()
		summaries = append(summaries, dvmSummary{d, len(live.Table().Rows()), len(live.Overrides()) - len(live.Lapsed()), len(live.Lapsed()), missed[d.Path]})
	}
	slices.SortStableFunc(summaries, func(a, b dvmSummary) int { return cmp.Compare(b.Missed, a.Missed) })
	return summaries, err
}

type dvmView struct {
	*admin.Table
	Tab string // "", "changes", "misses" or "history"
	// Rows is a page of the Matching ones.
	Rows                       []rowView
	RowCount, Edited, Matching int
	Previous, Next             string
	Misses                     []store.Miss
	History                    []store.DVMEdit
}

type rowView struct {
	admin.Row
	InFile map[string]string
}

// Replaced returns the file's text of a cell, if the row has another.
func (r rowView) Replaced(column string) *string {
	if text, inFile := r.InFile[column]; inFile && text != r.Cells[column] {
		return &text
	}
	return nil
}

func isLive(row admin.Row) bool { return row.Origin != admin.Deleted && row.Origin != admin.Lapsed }

func (c *Console) dvm(r *request, table *admin.Table) (_ any, err error) {
	v := &dvmView{Table: table, Tab: r.URL.Query().Get("tab"), RowCount: len(table.Live().Table().Rows()), Edited: len(table.Live().Overrides())}
	if v.Misses, err = c.Store.Misses(r.Context(), table.Path, shownMisses); err != nil {
		return nil, err
	}
	switch v.Tab {
	case "misses":
	case "history":
		v.History, err = c.Store.DVMHistory(r.Context(), table.Path, r.numberIn("before"), pageSize+1)
		v.History, v.Next = firstPage(r, v.History, func(edit store.DVMEdit) int64 { return edit.Version })
	case "changes":
		v.list(r, func(row admin.Row) bool { return row.Origin != admin.FromFile })
	default:
		v.Tab = ""
		wanted := strings.ToLower(strings.TrimSpace(r.URL.Query().Get("q")))
		v.list(r, func(row admin.Row) bool {
			return isLive(row) && slices.ContainsFunc(table.Columns, func(column string) bool { return strings.Contains(strings.ToLower(row.Cells[column]), wanted) })
		})
	}
	return v, err
}

func (v *dvmView) list(r *request, keep func(admin.Row) bool) {
	rows := slices.DeleteFunc(v.Table.Rows(), func(row admin.Row) bool { return !keep(row) })
	from := int(min(r.numberIn("from"), int64(len(rows))))
	v.Matching = len(rows)
	for _, row := range rows[from:min(from+pageSize, len(rows))] {
		shown := rowView{Row: row}
		if inFile, ok := v.Live().File().Row(row.ID); ok {
			shown.InFile = dvm.Cells(inFile)
		}
		v.Rows = append(v.Rows, shown)
	}
	if from > 0 {
		v.Previous = withQuery(r.URL.RequestURI(), "from", strconv.Itoa(max(from-pageSize, 0)))
	}
	if from+pageSize < len(rows) {
		v.Next = withQuery(r.URL.RequestURI(), "from", strconv.Itoa(from+pageSize))
	}
}

// cellField is a cell in a form.
type cellField struct {
	Column, Text              string
	IsKey, IsQualifier, Fixed bool
}

func fieldsOf(table *admin.Table, cells map[string]string) (fields []cellField) {
	for _, column := range table.Columns {
		isQualifier := slices.Contains(table.Live().File().Shape().Qualifiers, column)
		fields = append(fields, cellField{Column: column, Text: cells[column], IsKey: column == table.Key, IsQualifier: isQualifier})
	}
	return fields
}

func postedCells(r *request, table *admin.Table) map[string]string {
	cells := map[string]string{}
	for _, column := range table.Columns {
		cells[column] = unixLines(r.PostForm.Get("cell." + column))
	}
	return cells
}

func isBlank(cells map[string]string) bool {
	return strings.TrimSpace(strings.Join(slices.Collect(maps.Values(cells)), "")) == ""
}

var errNoRow = notFound{errors.New("the DVM no longer has that row")}

// dvmRow is the form for the row that "id" names, or else for a new one, with "code" in "column".
func (c *Console) dvmRow(r *request, table *admin.Table) (any, error) {
	query := r.URL.Query()
	cells := map[string]string{query.Get("column"): query.Get("code")}
	if query.Has("id") {
		if cells = table.Live().Draft().Row(query.Get("id")); cells == nil {
			return nil, errNoRow
		}
	}
	fields := fieldsOf(table, cells)
	for i := range fields {
		fields[i].Fixed = query.Has("id") && table.Key != "" && (fields[i].IsKey || fields[i].IsQualifier)
	}
	return struct {
		*admin.Table
		Fields []cellField
		IsNew  bool
	}{table, fields, !query.Has("id")}, nil
}

func (c *Console) saveRow(r *request, table *admin.Table) (string, error) {
	query, cells := r.URL.Query(), postedCells(r, table)
	r.next = withQuery(link("dvms", table.Path), "tab", "changes")
	switch {
	case isBlank(cells):
		return "", errors.New("the row is empty")
	case !query.Has("id"):
		return "Added a row to " + table.Name + ".", table.Add(r.Context(), cells, r.user.Name)
	case table.Live().Draft().Row(query.Get("id")) == nil:
		return "", errNoRow
	}
	// Only what was typed is set, so that someone else's edit of another cell stands.
	maps.DeleteFunc(cells, func(column, text string) bool {
		return !r.PostForm.Has("cell."+column) || r.PostForm.Has("was."+column) && text == unixLines(r.PostForm.Get("was."+column))
	})
	if changed, err := table.Set(r.Context(), query.Get("id"), cells, r.user.Name); !changed {
		return "The row is as it was.", err
	} else if err != nil {
		return "", err
	}
	return "Changed a row of " + table.Name + ".", nil
}

func (c *Console) deleteRow(r *request, table *admin.Table) (string, error) {
	r.next = withQuery(link("dvms", table.Path), "tab", "changes")
	deleted, err := table.Delete(r.Context(), r.URL.Query().Get("id"), r.user.Name)
	if err == nil && !deleted {
		err = errNoRow
	}
	return "Deleted a row of " + table.Name + ".", err
}

func (c *Console) resetRow(r *request, table *admin.Table) (string, error) {
	undone, err := table.Reset(r.Context(), r.PostForm["id"], r.user.Name)
	return "Undid " + diag.Plural(undone, "edit") + " of " + table.Name + ".", err
}

func (c *Console) forgetMisses(r *request, table *admin.Table) (string, error) {
	return "Cleared the missed codes of " + table.Name + ".", table.ForgetMisses(r.Context(), r.user.Name)
}

// dvmFile is exact, to take the place of the site's file.
func (c *Console) dvmFile(_ *request, table *admin.Table) (any, error) {
	data, err := table.Export()
	return &download{path.Base(table.File.Name), data}, err
}

func (c *Console) dvmSheet(_ *request, table *admin.Table) (any, error) {
	rows := [][]string{table.Columns}
	for _, row := range slices.DeleteFunc(table.Rows(), func(row admin.Row) bool { return !isLive(row) }) {
		cells := make([]string, len(table.Columns))
		for i, column := range table.Columns {
			cells[i] = row.Cells[column]
		}
		rows = append(rows, cells)
	}
	return &download{table.Name + "-for-reading.csv", csv.ForPeople(rows)}, nil
}
