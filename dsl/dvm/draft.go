package dvm

import (
	"maps"
	"slices"

	"github.com/weirflow/weir/dsl/value"
)

// Edit replaces the override of one row.
type Edit struct {
	Override
	// Withdrawn removes the override, so that the file has the last word again.
	Withdrawn bool
}

// Draft works out the edits that change a table as it is seen now. Each edit
// carries on what earlier ones did to its row, and holds only what differs from the file.
type Draft struct {
	file      *Table
	overrides map[string]Override // those in effect
	// Edits are those made so far, in order.
	Edits []Edit
}

// Draft starts from the table as it is, after some edits that are not yet in it.
func (l *Live) Draft(pending ...Edit) *Draft {
	now := l.current.Load()
	d := &Draft{file: now.file, overrides: make(map[string]Override, len(now.overrides))}
	for _, o := range now.overrides {
		d.apply(Edit{Override: o})
	}
	for _, edit := range pending {
		d.apply(edit)
	}
	return d
}

func (d *Draft) apply(edit Edit) {
	if edit.Withdrawn || d.file.HasLapsed(edit.Override) {
		delete(d.overrides, edit.Row)
	} else {
		d.overrides[edit.Row] = edit.Override
	}
}

func (d *Draft) make(edit Edit) {
	d.apply(edit)
	d.Edits = append(d.Edits, edit)
}

// ID is the identity of the row with these cells.
func (d *Draft) ID(cells map[string]string) string { return d.file.ID(cells) }

// Row returns a row's cells, or nil if the table has no such row.
func (d *Draft) Row(id string) map[string]string {
	o, overridden := d.overrides[id]
	row, inFile := d.file.Row(id)
	if o.Deleted || !overridden && !inFile {
		return nil
	}
	return Cells(d.file.newRow(row, o.Cells))
}

// IDs lists the rows: those of the file in its order, and then the added ones.
func (d *Draft) IDs() []string {
	var ids []string
	for _, row := range d.file.rows {
		ids = append(ids, d.file.RowID(row.(*value.Object)))
	}
	for _, id := range slices.Sorted(maps.Keys(d.overrides)) {
		if d.file.byID[id] == nil {
			ids = append(ids, id)
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return d.overrides[id].Deleted })
}

// Set gives a row these cells, and keeps its others. In a new row they are empty.
// It reports whether that changed anything.
func (d *Draft) Set(id string, cells map[string]string) (changed bool, err error) {
	before := d.Row(id)
	after := Cells(d.file.newRow(nil, before))
	if maps.Copy(after, cells); maps.Equal(before, after) {
		return false, nil
	}
	if row, inFile := d.file.Row(id); inFile {
		original := Cells(row)
		maps.DeleteFunc(after, func(column, text string) bool {
			was, known := original[column]
			return known && was == text
		})
		if len(after) == 0 {
			d.make(Edit{Override: Override{Row: id}, Withdrawn: true})
			return true, nil
		}
	}
	o, err := d.file.Set(id, after)
	if err == nil {
		d.make(Edit{Override: o})
	}
	return err == nil, err
}

// Delete removes a row, and reports whether there was one.
func (d *Draft) Delete(id string) bool {
	if d.Row(id) == nil {
		return false
	}
	_, inFile := d.file.Row(id)
	d.make(Edit{Override: d.file.Delete(id), Withdrawn: !inFile})
	return true
}
