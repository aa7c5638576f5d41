package engine

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/runtime/store"
)

// tables keeps the site's DVMs current with their files and the store, and counts their misses.
type tables struct {
	engine *Engine

	syncing sync.Mutex
	version int64
	synced  time.Time

	files map[*dsl.DVM]*watchedFile

	counting sync.Mutex
	misses   map[missKey]int64
	totals   map[string]int64 // by table, since the start

	// reviewed is each table as it was when its stored misses were last checked against it.
	reviewed map[*dsl.DVM]*dvm.Table
}

type missKey struct{ table, column, code string }

// watchedFile tells a file that has changed from one that is still being written.
type watchedFile struct{ loaded, seen fileStamp }

type fileStamp struct {
	size     int64
	modified int64
}

func stampOf(d *dsl.DVM) fileStamp {
	info, err := os.Stat(d.File.Disk)
	if err != nil {
		return fileStamp{size: -1}
	}
	return fileStamp{info.Size(), info.ModTime().UnixNano()}
}

func newTables(e *Engine) *tables {
	t := &tables{engine: e, version: -1, files: map[*dsl.DVM]*watchedFile{}, misses: map[missKey]int64{}, totals: map[string]int64{}}
	t.reviewed = map[*dsl.DVM]*dvm.Table{}
	for _, d := range e.Plan.DVMs {
		if d.File.Disk != "" {
			stamp := stampOf(d)
			t.files[d] = &watchedFile{stamp, stamp}
		}
	}
	return t
}

// SyncDVMs applies the edits in the store to the site's tables, if any are new.
func (e *Engine) SyncDVMs(ctx context.Context) error {
	t := e.tables
	t.syncing.Lock()
	defer t.syncing.Unlock()
	began := time.Now()
	version, err := e.Store.DVMVersion(ctx)
	if err != nil {
		return err
	}
	for _, d := range e.Plan.DVMs {
		if version == t.version {
			break
		}
		overrides, err := e.Store.DVMOverrides(ctx, d.Path)
		if err != nil {
			return err
		}
		if len(overrides) > 0 || len(d.Live().Overrides()) > 0 {
			d.Live().SetOverrides(overrides)
		}
	}
	t.version, t.synced = version, began
	return nil
}

// freshen syncs now, unless that has only just been done.
func (t *tables) freshen(ctx context.Context) {
	const justNow = 10 * time.Millisecond
	t.syncing.Lock()
	stale := time.Since(t.synced) > justNow
	t.syncing.Unlock()
	if stale && len(t.engine.Plan.DVMs) > 0 {
		_ = t.engine.SyncDVMs(ctx) // the housekeeper reports on the store
	}
}

// reloadFiles reads each file that has changed and then stayed the same for one round.
func (t *tables) reloadFiles() {
	for d, file := range t.files {
		stamp := stampOf(d)
		settled := stamp == file.seen
		if file.seen = stamp; settled && stamp != file.loaded {
			file.loaded = stamp
			t.reload(d)
		}
	}
}

func (t *tables) reload(d *dsl.DVM) {
	log := t.engine.Log.With("dvm", d.Name, "file", d.File.Name)
	const refused = "a changed DVM file is refused, and its old rows stay"
	data, err := d.File.Read()
	if err != nil {
		log.Error(refused, "cause", err)
		return
	}
	table, problems := dvm.Read(d.File.Name, data, d.Shape())
	if len(problems) > 0 {
		log.Error(refused, "line", problems[0].Line, "cause", problems[0].Summary+". "+problems[0].Detail)
		return
	}
	d.Live().SetFile(table)
	log.Info("DVM reloaded", "rows", len(table.Rows()), "lapsed_edits", len(d.Live().Lapsed()))
}

func (t *tables) missed(d eval.DVM, columns, values []string) {
	const longestCode = 200
	key := missKey{d.Address(), strings.Join(columns, ","), store.Clip(strings.Join(values, ","), longestCode)}
	t.counting.Lock()
	defer t.counting.Unlock()
	t.totals[key.table]++
	if _, counted := t.misses[key]; counted || len(t.misses) < store.MaxMissedCodes {
		key.code = strings.Clone(key.code) // it may be a view of a large message
		t.misses[key]++
	}
}

// Misses counts the look-ups of a table that have found no row in this process.
func (e *Engine) Misses(d *dsl.DVM) int64 {
	e.tables.counting.Lock()
	defer e.tables.counting.Unlock()
	return e.tables.totals[d.Path]
}

// isMended reports whether a look-up that missed would now find a row.
func isMended(table *dvm.Table, miss store.Miss) bool {
	columns := strings.Split(miss.Column, ",")
	values := strings.SplitN(miss.Code, ",", len(columns))
	if len(values) < len(columns) { // it was clipped
		return false
	}
	_, found, _ := table.Match(columns, values, columns[0])
	return found
}

// forgetMended drops the stored misses that have since got a row, by a new file or an edit.
func (t *tables) forgetMended(ctx context.Context) error {
	for _, d := range t.engine.Plan.DVMs {
		table := d.Live().Table()
		if t.reviewed[d] == table {
			continue
		}
		misses, err := t.engine.Store.Misses(ctx, d.Path, store.MaxMissedCodes)
		for _, miss := range misses {
			if err == nil && isMended(table, miss) {
				err = t.engine.Store.ClearMisses(ctx, d.Path, miss.Column, miss.Code)
			}
		}
		if err != nil {
			return err
		}
		t.reviewed[d] = table
	}
	return nil
}

func (t *tables) flushMisses(ctx context.Context) error {
	t.counting.Lock()
	var misses []store.Miss
	for key, count := range t.misses {
		miss := store.Miss{Table: key.table, Column: key.column, Code: key.code, Count: count}
		if d, err := t.engine.Plan.DVM(key.table); err != nil || !isMended(d.Live().Table(), miss) {
			misses = append(misses, miss)
		}
	}
	clear(t.misses)
	t.counting.Unlock()
	if len(misses) == 0 {
		return nil
	}
	err := t.engine.Store.AddMisses(ctx, misses)
	if err != nil {
		t.counting.Lock()
		defer t.counting.Unlock()
		for _, miss := range misses {
			t.misses[missKey{miss.Table, miss.Column, miss.Code}] += miss.Count
		}
	}
	return err
}
