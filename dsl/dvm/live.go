package dvm

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Live is a DVM while weir runs: its file's rows with the overrides applied. It
// is safe for concurrent use. A message should take Table once, and keep it.
type Live struct {
	changing sync.Mutex
	current  atomic.Pointer[version]
}

type version struct {
	file, table       *Table
	overrides, lapsed []Override
}

// NewLive starts with a file's rows and no overrides.
func NewLive(file *Table) *Live {
	l := &Live{}
	l.swap(file, nil)
	return l
}

// Table is the table that messages see now.
func (l *Live) Table() *Table { return l.current.Load().table }

// File is the table without its overrides.
func (l *Live) File() *Table { return l.current.Load().file }

// Overrides returns what SetOverrides was last given. The caller must not change it.
func (l *Live) Overrides() []Override { return slices.Clip(l.current.Load().overrides) }

// Lapsed returns the overrides that no longer apply, because the file changed what they replaced.
func (l *Live) Lapsed() []Override { return l.current.Load().lapsed }

// SetFile replaces the file's rows, and applies the overrides to them.
func (l *Live) SetFile(file *Table) {
	l.changing.Lock()
	defer l.changing.Unlock()
	l.swap(file, l.Overrides())
}

// SetOverrides replaces all overrides. Of two for one row, the last counts.
func (l *Live) SetOverrides(overrides []Override) {
	l.changing.Lock()
	defer l.changing.Unlock()
	l.swap(l.File(), slices.Clone(overrides))
}

// Edit makes the override that gives a row of Table these cells, as Table.Set
// does. It keeps the cells that the row's present override set, and replaces it.
func (l *Live) Edit(id string, cells map[string]string) (Override, error) {
	v := l.current.Load()
	if id == "" {
		named, err := v.file.Set("", cells)
		if err != nil {
			return named, err
		}
		id = named.Row
	}
	present, merged := v.overrideOf(id), map[string]string{}
	maps.Copy(merged, present.Cells)
	maps.Copy(merged, cells)
	return v.file.Set(present.Row, merged)
}

// Remove makes the override that deletes a row of Table.
func (l *Live) Remove(id string) Override {
	v := l.current.Load()
	return v.file.Delete(v.overrideOf(id).Row)
}

// overrideOf finds the override that made a row as it is now, or else an empty one.
// With no key, that row's identity is not the override's, which names the file's row.
func (v *version) overrideOf(id string) Override {
	superseded := map[string]bool{}
	for _, o := range slices.Backward(v.overrides) {
		inForce := !superseded[o.Row] && !o.Deleted && !v.file.HasLapsed(o)
		if inForce && (o.Row == id || v.file.key < 0 && v.file.RowID(v.file.newRow(v.file.byID[o.Row], o.Cells)) == id) {
			return o
		}
		superseded[o.Row] = true
	}
	return Override{Row: id}
}

func (l *Live) swap(file *Table, overrides []Override) {
	table, lapsed := file.Apply(overrides)
	l.current.Store(&version{file, table, overrides, lapsed})
}
