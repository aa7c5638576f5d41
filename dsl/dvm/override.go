package dvm

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weirflow/weir/dsl/value"
)

// Override is an edit of one row, made while running.
type Override struct {
	Row     string            // the row's identity, as Table.ID gives it
	Cells   map[string]string // the cells that it sets; all of them for a new row
	Deleted bool
	// Replaced is the file's cells that it replaced, and nil for a new row.
	Replaced map[string]string
}

// Set makes the override that gives a row these cells, adding the row if this
// table, the file's, has none. The row is the one that the cells identify, or
// else id, which a table with no key needs to change a row.
func (t *Table) Set(id string, cells map[string]string) (Override, error) {
	if err := t.checkColumns(slices.Values(slices.Sorted(maps.Keys(cells)))); err != nil {
		return Override{}, err
	}
	for column, text := range cells {
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return Override{}, value.Errorf(value.BadArgument, "the cell for %s is not UTF-8 text, so no file could hold it", column)
		}
	}
	old := t.byID[id]
	if old == nil && t.key >= 0 && len(t.qualifiers) == 0 {
		old = t.newRow(nil, map[string]string{t.shape.Key: id})
	}
	if id == "" {
		id = t.ID(cells)
		old = t.byID[id]
	}
	row := t.newRow(old, cells)
	switch {
	case t.key >= 0 && !t.hasKey(row):
		return Override{}, value.Errorf(value.MissingValue, "a row needs a value for its key, %s", t.shape.Key)
	case t.key >= 0 && t.RowID(row) != id:
		return Override{}, value.Errorf(value.BadArgument, "a row's key and qualifiers cannot be changed; delete the row and add another")
	case t.byID[id] == nil:
		return Override{Row: id, Cells: Cells(row)}, nil
	}
	o := Override{Row: id, Cells: maps.Clone(cells), Replaced: map[string]string{}}
	for column := range cells {
		o.Replaced[column] = cell(old, t.keys.Index(column))
	}
	return o, nil
}

// Delete makes the override that removes a row of this table, the file's.
func (t *Table) Delete(id string) Override {
	o := Override{Row: id, Deleted: true}
	if old := t.byID[id]; old != nil {
		o.Replaced = Cells(old)
	}
	return o
}

// HasLapsed reports whether this table, the file's, no longer has what an override replaced.
func (t *Table) HasLapsed(o Override) bool {
	row := t.byID[o.Row]
	if t.checkColumns(maps.Keys(o.Cells)) != nil || (row == nil) != (len(o.Replaced) == 0) {
		return true
	}
	for column, text := range o.Replaced {
		if row.Get(column) != value.Text(text) {
			return true
		}
	}
	// The table's key or qualifiers may have been declared anew.
	return row == nil && !o.Deleted && t.key >= 0 && t.ID(o.Cells) != o.Row
}

// Apply returns the table with the overrides, and those that have lapsed. Changed
// rows keep their places, and new ones follow.
func (t *Table) Apply(overrides []Override) (applied *Table, lapsed []Override) {
	last := make(map[string]int, len(overrides))
	for i, o := range overrides {
		last[o.Row] = i
	}
	changed := map[*value.Object]*value.Object{} // to nil for a deleted row
	var added []*value.Object
	for i, o := range overrides {
		switch old := t.byID[o.Row]; {
		case last[o.Row] != i:
		case t.HasLapsed(o):
			lapsed = append(lapsed, o)
		case old != nil && o.Deleted:
			changed[old] = nil
		case old != nil:
			changed[old] = t.newRow(old, o.Cells)
		case !o.Deleted:
			added = append(added, t.newRow(nil, o.Cells))
		}
	}
	if len(changed)+len(added) == 0 {
		return t, lapsed
	}
	applied = Empty(t.shape)
	applied.reserve(len(t.rows) + len(added))
	applied.origin = t.origin.after(changed)
	for _, v := range t.rows {
		row := v.(*value.Object)
		if replacement, ok := changed[row]; ok {
			row = replacement
		}
		if row != nil {
			applied.add(row)
		}
	}
	for _, row := range added {
		applied.add(row)
	}
	return applied, lapsed
}
