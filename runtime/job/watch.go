package job

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/connection/files"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

// takenFiles is the state that holds, by flow and name, the version of each file that a watch has taken.
const takenFiles = "weir watches"

// watcher finds the files of one watch trigger.
type watcher struct {
	*Runner
	flow   *dsl.Flow
	looked time.Time
	// seen says since when each file has been as it is.
	seen  map[string]sighting
	ready []files.Info
}

type sighting struct {
	version string
	since   time.Time
}

func versionOf(file files.Info) string { return fmt.Sprint(file.Size, " ", file.Modified.UnixNano()) }

// next makes the run of one complete file, if there is any.
func (w *watcher) next(ctx context.Context) (*store.Run, error) {
	if paused, err := w.Paused(ctx, w.flow); paused || err != nil {
		return nil, err
	}
	if now := w.Edges.World.Now(); len(w.ready) == 0 && now.Sub(w.looked) >= trigger.WatchOf(w.flow).Every {
		w.looked = now
		if err := w.look(ctx); err != nil {
			return nil, err
		}
	}
	for len(w.ready) > 0 {
		file := w.ready[0]
		w.ready = w.ready[1:]
		if run, err := w.take(ctx, file); run != nil || err != nil {
			return run, err
		}
	}
	return nil, nil
}

func (w *watcher) look(ctx context.Context) error {
	watch := trigger.WatchOf(w.flow)
	found, err := watch.Connection.List(ctx, watch.Glob)
	if err != nil {
		return err
	}
	var markers []files.Info
	if watch.Marker != "" {
		if markers, err = watch.Connection.List(ctx, watch.Glob+globEscaper.Replace(watch.Marker)); err != nil {
			return err
		}
	}
	seen := make(map[string]sighting, len(found))
	for _, file := range found {
		before := w.seen[file.Name]
		if before.version != versionOf(file) {
			before = sighting{versionOf(file), w.looked}
		}
		seen[file.Name] = before
		i, marked := slices.BinarySearchFunc(markers, file.Name+watch.Marker, func(m files.Info, name string) int { return strings.Compare(m.Name, name) })
		marked = marked && !markers[i].Modified.Before(file.Modified) // an older one was left by an earlier file of this name
		if w.looked.Sub(before.since) >= watch.Settle && (marked || watch.Marker == "") {
			w.ready = append(w.ready, file)
		}
	}
	w.seen = seen
	return nil
}

func (w *watcher) take(ctx context.Context, file files.Info) (*store.Run, error) {
	claim := store.StateWrite{State: takenFiles, Key: w.flow.Path + "\x00" + file.Name, Value: []byte(versionOf(file))}
	isNew := func(ctx context.Context) (bool, error) {
		taken, err := w.Store.GetState(ctx, claim.State, claim.Key)
		return err == nil && string(taken) != string(claim.Value), err
	}
	if fresh, err := isNew(ctx); !fresh {
		return nil, err
	}
	return w.alone(ctx, w.flow, func(ctx context.Context) (*store.Run, error) {
		if fresh, err := isNew(ctx); !fresh {
			return nil, err
		}
		// While earlier files were worked on, this one may have changed or gone.
		same := &Rename{Connection: trigger.WatchOf(w.flow).Connection.Address(), File: file}
		if still, err := same.ifUndone(ctx, w.Plan); still == nil {
			return nil, err
		}
		return w.start(ctx, Request{Flow: w.flow, By: byWatch, file: FileValue(file), claim: &claim})
	})
}

// doneWith gives the rename of the file that started a run, or nil.
func (a *attempt) doneWith(f *executor.Frame) (*Rename, error) {
	watch := trigger.WatchOf(a.flow)
	if watch == nil {
		return nil, nil
	}
	to, err := watch.Done.OptionalText(f.Scope())
	if err != nil {
		return nil, err
	}
	file, _ := f.Lookup("file")
	rename, err := NewRename(watch.Connection, file, to)
	if err != nil {
		return nil, err
	}
	return rename.ifUndone(a.ctx, a.Plan)
}
