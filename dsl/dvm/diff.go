package dvm

import (
	"slices"

	"github.com/weirflow/weir/dsl/value"
)

// Change is one row that differs between two tables.
type Change struct {
	Row      string        // its identity
	Old, New *value.Object // nil for a row that was added, or removed
	Columns  []string      // those that differ, where there are both
}

// Diff lists the rows that were changed or added, in the new order, and then those
// that were removed. A row that only moved is no change. In a table with no key, a
// changed row is one removed and one added.
func Diff(old, next *Table) []Change {
	columns := slices.Clone(next.shape.Columns)
	for _, column := range old.shape.Columns {
		if next.keys.Index(column) < 0 {
			columns = append(columns, column)
		}
	}
	var changes []Change
	for _, v := range next.rows {
		change := Change{New: v.(*value.Object)}
		change.Row = next.RowID(change.New)
		if change.Old = old.byID[change.Row]; change.Old != nil {
			for _, column := range columns {
				if change.Old.Get(column) != change.New.Get(column) {
					change.Columns = append(change.Columns, column)
				}
			}
		}
		if change.Old == nil || change.Columns != nil {
			changes = append(changes, change)
		}
	}
	for _, v := range old.rows {
		row := v.(*value.Object)
		if id := old.RowID(row); next.byID[id] == nil {
			changes = append(changes, Change{Row: id, Old: row})
		}
	}
	return changes
}
