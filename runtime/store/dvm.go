package store

import (
	"context"
	"crypto/sha256"
	"maps"
	"time"

	"github.com/weirflow/weir/dsl/dvm"
)

const (
	dvmVersion = "dvms.version"
	// keptDVMEdits is how far back the history of edits goes, for all tables
	// together. Edits in effect are always kept.
	keptDVMEdits = 100_000
)

// DVMEdit replaces the override of one row of a table.
type DVMEdit struct {
	Table    string // address
	Override dvm.Override
	// Withdrawn removes the override of Override.Row, so that the file's row shows again.
	Withdrawn bool
	Who       string // an operator, or a flow
	// Time tells a repeat of this edit from a later one like it. Set it in Effects.
	Time    time.Time
	Version int64 // set by the store
	// Over, if set, is the Version that must be in effect for this edit to be made.
	Over int64
}

// DVMEditsOf attributes edits of a table.
func DVMEditsOf(table, who string, when time.Time, edits []dvm.Edit) []DVMEdit {
	attributed := make([]DVMEdit, len(edits))
	for i, edit := range edits {
		attributed[i] = DVMEdit{Table: table, Override: edit.Override, Withdrawn: edit.Withdrawn, Who: who, Time: when}
	}
	return attributed
}

func (e *encoder) dvmEdit(edit *DVMEdit) {
	e.text(edit.Table, edit.Override.Row, edit.Who)
	e.texts(edit.Override.Cells)
	e.texts(edit.Override.Replaced)
	e.bool(edit.Override.Deleted)
	e.bool(edit.Withdrawn)
	e.time(edit.Time)
}

func (d *decoder) dvmEdit() (edit DVMEdit) {
	d.text(&edit.Table, &edit.Override.Row, &edit.Who)
	edit.Override.Cells = d.texts()
	edit.Override.Replaced = d.texts()
	edit.Override.Deleted = d.bool()
	edit.Withdrawn = d.bool()
	edit.Time = d.time()
	return edit
}

// EditDVM makes an operator's edits, all or none, and logs each that changed anything.
func (s *Store) EditDVM(ctx context.Context, edits ...DVMEdit) error {
	return s.Write(ctx, func(tx *Tx) error {
		made, err := tx.editDVMs(ctx, edits)
		if err != nil {
			return err
		}
		for _, edit := range made {
			change := Change{Time: edit.Time, Who: edit.Who, Action: "dvm set", Subject: edit.Table, Detail: edit.Override.Row}
			switch {
			case edit.Withdrawn:
				change.Action = "dvm withdraw"
			case edit.Override.Deleted:
				change.Action = "dvm delete"
			}
			if err := tx.Audit(ctx, change); err != nil {
				return err
			}
		}
		return nil
	})
}

// editDVMs returns the edits that changed anything.
func (tx *Tx) editDVMs(ctx context.Context, edits []DVMEdit) (made []DVMEdit, err error) {
	if len(edits) == 0 {
		return nil, nil
	}
	version, err := tx.Add(ctx, dvmVersion, 0)
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		edit.Time, edit.Version = orNow(edit.Time), version+1
		changed, err := tx.editDVM(ctx, &edit)
		if err != nil {
			return nil, err
		}
		if changed {
			version++
			made = append(made, edit)
		}
	}
	if _, err := tx.Add(ctx, dvmVersion, len(made)); err != nil {
		return nil, err
	}
	_, err = tx.Exec(ctx, `DELETE FROM weir_dvm_edits WHERE version <= ? AND in_effect = 0`, version-keptDVMEdits)
	return made, err
}

func (tx *Tx) editDVM(ctx context.Context, edit *DVMEdit) (changed bool, err error) {
	var encoded encoder
	encoded.dvmEdit(edit)
	identity, row := sha256.Sum256(encoded), IndexKey(edit.Override.Row)
	repeated, err := tx.Get(ctx, `SELECT version FROM weir_dvm_edits WHERE identity = ?`, []any{identity[:]}, new(int64))
	if repeated || err != nil {
		return false, err
	}
	present, err := tx.dvmEdits(ctx, ` WHERE in_effect = 1 AND dvm = ? AND row_key = ?`, edit.Table, row)
	switch {
	case err != nil:
		return false, err
	case len(present) == 0:
		if edit.Withdrawn || edit.Over != 0 {
			return false, nil
		}
	case edit.Over != 0 && edit.Over != present[0].Version:
		return false, nil
	case !edit.Withdrawn && sameOverride(present[0].Override, edit.Override):
		return false, nil
	default:
		if _, err := tx.Exec(ctx, `UPDATE weir_dvm_edits SET in_effect = 0 WHERE version = ?`, present[0].Version); err != nil {
			return false, err
		}
	}
	_, err = tx.Exec(ctx, `INSERT INTO weir_dvm_edits (version, identity, dvm, row_key, in_effect, edit) VALUES (?, ?, ?, ?, ?, ?)`,
		edit.Version, identity[:], edit.Table, row, !edit.Withdrawn, []byte(encoded))
	return true, err
}

func sameOverride(a, b dvm.Override) bool {
	return a.Deleted == b.Deleted && maps.Equal(a.Cells, b.Cells) && maps.Equal(a.Replaced, b.Replaced)
}

func (c conn) dvmEdits(ctx context.Context, clauses string, args ...any) (edits []DVMEdit, err error) {
	err = c.Query(ctx, `SELECT version, edit FROM weir_dvm_edits`+clauses, args, func(r Row) error {
		var version int64
		var d decoder
		if err := r.Scan(&version, &d.Rest); err != nil {
			return err
		}
		edit := d.dvmEdit()
		edit.Version = version
		edits = append(edits, edit)
		return d.Err
	})
	return edits, err
}

// DVMVersion grows with each edit of any table. A replica polls it, and reads
// the overrides after it has changed.
func (s *Store) DVMVersion(ctx context.Context) (int64, error) { return s.Counter(ctx, dvmVersion) }

// DVMEdits returns the edits in effect on a table, one for a row, oldest first.
func (s *Store) DVMEdits(ctx context.Context, table string) ([]DVMEdit, error) {
	return s.dvmEdits(ctx, ` WHERE in_effect = 1 AND dvm = ? ORDER BY version`, table)
}

// DVMOverrides returns the overrides of DVMEdits.
func (s *Store) DVMOverrides(ctx context.Context, table string) ([]dvm.Override, error) {
	edits, err := s.DVMEdits(ctx, table)
	overrides := make([]dvm.Override, len(edits))
	for i, edit := range edits {
		overrides[i] = edit.Override
	}
	return overrides, err
}

// DVMHistory returns a page of a table's edits, newest first. before is the last
// Version of the previous page, or 0.
func (s *Store) DVMHistory(ctx context.Context, table string, before int64, limit int) ([]DVMEdit, error) {
	var c conditions
	c.add("dvm = ?", table)
	given(&c, "version < ?", before)
	return s.dvmEdits(ctx, c.where()+` ORDER BY version DESC LIMIT ?`, append(c.args, orDefault(limit))...)
}
