package shape

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/value"
)

// Limits on checking one column of a DVM against one target.
const (
	maxRowsChecked   = 100_000
	maxCellsReported = 10
)

// DVM is a code table that can point at its rows.
type DVM interface {
	eval.DVM
	// RowAt is the place of a row, counted from 0, in its file.
	RowAt(row int) hcl.Range
}

// cells is a row of a DVM, or one column of it.
type cells struct {
	table DVM
	where map[string]value.Value // the columns that are matched with a literal
	name  string                 // of the column, or "" for the row
}

func (s scope) lookup(n *eval.Lookup) Shape {
	declared := n.DVM.Live().Table().Shape()
	row, present := &cells{table: n.DVM.(DVM), where: map[string]value.Value{}}, declared.OnMiss == dvm.Fail
	for i, key := range s.all(n.Values) {
		column := declared.Key
		if n.By != nil {
			column = n.By[i]
		}
		if known, ok := s.text(key).known(); ok {
			text, _ := value.AsText(known)
			row.where[column] = value.Text(text)
		}
		present = present && key.present
	}
	row.name = n.ColumnName
	return Shape{form: row, at: &n.Range, present: present}
}

func (c *cells) columns() []string { return c.table.Live().Table().Shape().Columns }

func (c *cells) column(name string, at *hcl.Range) Shape {
	if c.name != "" || !slices.Contains(c.columns(), name) {
		return Unknown
	}
	return Shape{form: &cells{c.table, c.where, name}, at: at, present: true}
}

// forbidden reports the cells that a target's type does not allow. They are
// warnings, since no message need ever lead to their rows. Empty cells are left to coalesce.
func (c *cells) forbidden(to target, at *hcl.Range) (found hcl.Diagnostics) {
	rows := c.table.Live().Table().Rows()
	for i, row := range rows[:min(len(rows), maxRowsChecked)] {
		cell := c.pick(row.(*value.Object))
		if cell == "" {
			continue
		}
		if err := to.of.CheckText(cell); err != nil {
			found = append(found, diag.Warningf(c.table.RowAt(i), "DVM cell that the schema forbids",
				"At %s, the column %s goes into %s of the schema %s: %s", diag.At(*at), c.name, to.title(), to.schema.Address, diag.Sentence(err.Error())))
		}
		if len(found) == maxCellsReported {
			break
		}
	}
	return found
}

// pick returns a row's cell, or "" if the look-up cannot give that row.
func (c *cells) pick(row *value.Object) string {
	for column, wanted := range c.where {
		if row.Get(column) != wanted {
			return ""
		}
	}
	text, _ := value.AsText(row.Get(c.name))
	return text
}
