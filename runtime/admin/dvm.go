package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/diag"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/store"
)

// Table is a DVM with the overrides that the store has for it.
type Table struct {
	*dsl.DVM
	engine *engine.Engine
	edits  map[string]store.DVMEdit // by row
}

// OpenTable reads the overrides of the DVM with a name or an address.
func OpenTable(ctx context.Context, e *engine.Engine, name string) (*Table, error) {
	declared, err := e.Plan.DVM(name)
	if err != nil {
		return nil, err
	}
	t := &Table{DVM: declared, engine: e}
	return t, t.sync(ctx)
}

func (t *Table) sync(ctx context.Context) error {
	if err := t.engine.SyncDVMs(ctx); err != nil {
		return err
	}
	edits, err := t.engine.Store.DVMEdits(ctx, t.Path)
	t.edits = make(map[string]store.DVMEdit, len(edits))
	for _, edit := range edits {
		t.edits[edit.Override.Row] = edit
	}
	return err
}

// Origin says where a row, as it is seen, comes from.
type Origin string

// The origins of a Row. Look-ups find only the first three.
const (
	FromFile Origin = "file"
	Changed  Origin = "changed"
	Added    Origin = "added"
	Deleted  Origin = "deleted"
	Lapsed   Origin = "lapsed" // the file has changed what this override replaced
)

// Row is a row of a table, or an override that gives none.
type Row struct {
	ID     string            `json:"id"`
	Cells  map[string]string `json:"cells"`
	Origin Origin            `json:"origin"`
	Who    string            `json:"edited_by,omitempty"`
	Time   time.Time         `json:"edited_at,omitzero"`
}

// Rows returns the table's rows, and then its deleted rows and lapsed overrides.
func (t *Table) Rows() []Row {
	file, draft := t.Live().File(), t.Live().Draft()
	var rows []Row
	for _, id := range draft.IDs() {
		row := Row{ID: id, Cells: draft.Row(id), Origin: FromFile}
		if edit, edited := t.edits[id]; edited && !file.HasLapsed(edit.Override) {
			if row.Origin, row.Who, row.Time = Changed, edit.Who, edit.Time; len(edit.Override.Replaced) == 0 {
				row.Origin = Added
			}
		}
		rows = append(rows, row)
	}
	for _, id := range slices.Sorted(maps.Keys(t.edits)) {
		edit, cells := t.edits[id], map[string]string{}
		if inFile, ok := file.Row(id); ok {
			cells = dvm.Cells(inFile)
		}
		maps.Copy(cells, edit.Override.Replaced)
		maps.Copy(cells, edit.Override.Cells)
		if file.HasLapsed(edit.Override) {
			rows = append(rows, Row{id, cells, Lapsed, edit.Who, edit.Time})
		} else if edit.Override.Deleted {
			rows = append(rows, Row{id, cells, Deleted, edit.Who, edit.Time})
		}
	}
	return rows
}

// Find returns the identity of the one row, among Rows, that has these cells.
func (t *Table) Find(cells map[string]string) (string, error) {
	if err := t.checkColumns(cells); err != nil {
		return "", err
	}
	exact, found := t.Live().File().ID(cells), map[string]bool{}
	for _, row := range t.Rows() {
		given := maps.Clone(row.Cells)
		if maps.Copy(given, cells); !maps.Equal(given, row.Cells) {
			continue
		}
		if row.ID == exact {
			return exact, nil
		}
		found[row.ID] = true
	}
	if len(found) != 1 {
		return "", fmt.Errorf("%d rows of the DVM %s have those cells, and exactly one must", len(found), t.Name)
	}
	return slices.Collect(maps.Keys(found))[0], nil
}

func (t *Table) checkColumns(cells map[string]string) error {
	for _, column := range slices.Sorted(maps.Keys(cells)) {
		if !slices.Contains(t.Columns, column) {
			return fmt.Errorf("the DVM %s has no column %q.%s", t.Name, column, diag.Suggest(column, t.Columns))
		}
	}
	return nil
}

// Set gives a row these cells and keeps its others, and reports whether that
// changed anything. With an id of "", the cells say which row, or add one.
func (t *Table) Set(ctx context.Context, id string, cells map[string]string, who string) (bool, error) {
	if err := t.checkColumns(cells); err != nil {
		return false, err
	}
	draft := t.Live().Draft()
	if id == "" {
		id = draft.ID(cells)
	}
	changed, err := draft.Set(id, cells)
	if err == nil {
		err = t.save(ctx, draft.Edits, who)
	}
	// These codes miss no more.
	for column, text := range cells {
		if err == nil && text != "" {
			err = t.engine.Store.ClearMisses(ctx, t.Path, column, text)
		}
	}
	return changed, err
}

// ForgetMisses clears the count of the codes that look-ups did not find.
func (t *Table) ForgetMisses(ctx context.Context, who string) error {
	if err := t.engine.Store.ClearMisses(ctx, t.Path, "", ""); err != nil {
		return err
	}
	return t.engine.Store.Audit(ctx, store.Change{Who: who, Action: "dvm misses clear", Subject: t.Path})
}

// Add is Set for a new row: it never changes one that the table has.
func (t *Table) Add(ctx context.Context, cells map[string]string, who string) error {
	if draft := t.Live().Draft(); draft.Row(draft.ID(cells)) != nil {
		if t.Key == "" {
			return fmt.Errorf("the DVM %s already has that row", t.Name)
		}
		return fmt.Errorf("the DVM %s already has a row with %s = %q. Edit that row, or give this one another key", t.Name, t.Key, cells[t.Key])
	}
	_, err := t.Set(ctx, "", cells, who)
	return err
}

// Delete hides a row, and reports whether there was one.
func (t *Table) Delete(ctx context.Context, id, who string) (bool, error) {
	draft := t.Live().Draft()
	deleted := draft.Delete(id)
	return deleted, t.save(ctx, draft.Edits, who)
}

// Reset withdraws the overrides of rows, and counts those that had one.
func (t *Table) Reset(ctx context.Context, ids []string, who string) (int, error) {
	var edits []dvm.Edit
	for _, id := range ids {
		if _, edited := t.edits[id]; edited {
			edits = append(edits, dvm.Edit{Override: dvm.Override{Row: id}, Withdrawn: true})
		}
	}
	return len(edits), t.save(ctx, edits, who)
}

func (t *Table) save(ctx context.Context, edits []dvm.Edit, who string) error {
	if err := t.engine.Store.EditDVM(ctx, store.DVMEditsOf(t.Path, who, time.Now(), edits)...); err != nil {
		return err
	}
	return t.sync(ctx)
}

// Overrides counts the overrides that are in effect.
func (t *Table) Overrides() int { return len(t.Live().Overrides()) - len(t.Live().Lapsed()) }

// Export returns what the table's file would hold with the overrides folded in.
func (t *Table) Export() ([]byte, error) { return t.Live().Table().Export(t.File.Name) }

// Fold writes Export to the table's file. The overrides stay in the store, for
// replicas that still have the old file, and lapse wherever the new one arrives.
func (t *Table) Fold() error {
	if t.File.Disk == "" {
		return fmt.Errorf("the rows of the DVM %s are built into weir, and cannot be written", t.Name)
	}
	data, err := t.Export()
	if err != nil {
		return err
	}
	return replaceFile(t.File.Disk, data)
}

// replaceFile never lets a running site read half a file.
func replaceFile(path string, data []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(path), ".weir-export-*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(data)
	if err := errors.Join(err, next.Chmod(info.Mode().Perm()), next.Sync(), next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), path)
}
