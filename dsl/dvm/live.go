package dvm

import (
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
func (l *Live) Overrides() []Override { return l.current.Load().overrides }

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

func (l *Live) swap(file *Table, overrides []Override) {
	table, lapsed := file.Apply(overrides)
	l.current.Store(&version{file, table, overrides, lapsed})
}
