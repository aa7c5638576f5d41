package job

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/work"
)

// commitInterval is how often a thread commits, unless commit_every says.
const commitInterval = time.Second

// threadProgress is the checkpoint of one thread of a loop.
type threadProgress struct {
	holdings
	After           saved
	Tally           tally
	Errors, Results []saved
	Finished        bool
}

// thread works through one share of a loop's items, and commits by itself.
type thread struct {
	*attempt
	loop         *Loop
	frame        *executor.Frame
	unit         *work.Unit
	share, after value.Value
	count, saved tally
	finished     bool
	err          error
}

// loop runs one of the flow's own for_each steps, or goes on with it from its checkpoints.
func (a *attempt) loop(f *executor.Frame, l *Loop) (*executor.Body, error) {
	if !a.position.Dealt {
		// The items are read as the steps before have left them.
		if err := a.checkpoint(f, nil); err != nil {
			return nil, err
		}
		shares, total, err := l.Source.Deal(l.Threads)
		if err != nil {
			return nil, err
		}
		a.position.Dealt, a.position.Shares, a.position.Total = true, saveAll(shares), total
		if err := a.checkpoint(f, nil); err != nil {
			return nil, err
		}
	}
	threads, err := a.threads(f, l)
	if err != nil {
		return nil, err
	}
	var stop atomic.Bool
	var running sync.WaitGroup
	for _, t := range threads {
		running.Go(func() {
			if t.err = guarded(f, func() error { return t.work(len(threads), &stop) }); t.err != nil {
				stop.Store(true)
				t.err = t.fail()
			}
			t.unit.Restartable = false
		})
	}
	running.Wait()
	a.unit(1).Peers = a.units[1:]
	tallies := make([]*tally, len(threads))
	for i, t := range threads {
		if t.err != nil {
			return nil, t.err
		}
		tallies[i] = &t.count
	}
	return l.result(tallies...), nil
}

// threads takes each thread back to its checkpoint.
func (a *attempt) threads(f *executor.Frame, l *Loop) ([]*thread, error) {
	progress, err := a.recover()
	if err != nil {
		return nil, err
	}
	a.progress.Total.Store(int64(a.position.Total))
	a.progress.Turns.Store(0)
	load := loader{plan: a.Plan}
	threads := make([]*thread, len(a.position.Shares))
	for i, share := range a.position.Shares {
		at := progress[i+1]
		at.Tally.errors, at.Tally.results = load.list(at.Errors), load.list(at.Results)
		threads[i] = &thread{
			attempt: a, loop: l, unit: a.unit(i + 1), share: load.value(share), after: load.value(at.After),
			count: at.Tally, saved: at.Tally, finished: at.Finished,
		}
		threads[i].frame = f.Thread(threads[i].unit)
		l.failed.Add(int64(at.Tally.Failed))
		a.progress.Turns.Add(int64(at.Tally.turns()))
	}
	if len(threads) > 1 {
		a.unit(1).Peers = nil
	}
	return threads, load.err
}

func (t *thread) work(threads int, stop *atomic.Bool) error {
	if t.finished {
		return nil
	}
	l := t.loop
	renamer, renames := l.Source.(Renamer)
	t.unit.Restartable = true
	var last *turn
	due := time.Now().Add(commitInterval)
	for next, err := range l.turns(t.share, t.after, t.count.turns(), t.unit.Thread, threads) {
		if err != nil {
			t.unit.Restart = value.AsError(err).Attempts == 0
			return err
		}
		t.unit.Records = 0
		l.play(t.frame, next)
		tooMany, failure := l.keep(t.frame, next, &t.count)
		if failure != nil && !tooMany {
			return failure
		}
		var rename *Rename
		if renames {
			if rename, err = t.dispose(renamer, next); err != nil {
				return err
			}
		}
		t.frame.Release(next.frame)
		switch {
		case !tooMany:
			last = next
		case rename != nil: // it is out of the way, so a resumed run goes on after it
			last = next
			t.count.Failed++
		}
		t.progress.Turns.Add(1)
		stopping := tooMany || stop.Load()
		if stopping || renames || t.count.turns()-t.saved.turns() == l.CommitEvery || l.CommitEvery == 0 && time.Now().After(due) {
			if err := t.checkpoint(last, rename); err != nil {
				return err
			}
			due = time.Now().Add(commitInterval)
		}
		if stopping {
			return failure
		}
		if err := Stopped(t.frame); err != nil {
			return err
		}
	}
	t.finished = true
	return t.checkpoint(last, nil)
}

// dispose gives the rename of a turn's file, and lists the file with the run under its new name.
func (t *thread) dispose(renamer Renamer, played *turn) (*Rename, error) {
	rename, err := renamer.Rename(played.frame, played.Item, played.failed())
	if rename == nil || err != nil {
		return nil, err
	}
	file := work.Delivered{Connection: rename.Connection, Name: rename.To, Size: rename.File.Size}
	if !played.failed() {
		file.Records = t.unit.Records
	}
	t.unit.Delivered = append(t.unit.Delivered, file)
	return rename, nil
}

// fail lets go of a failed thread's locks, for which others may be waiting. A
// failure that lost only the work since a checkpoint lets the loop be tried again.
func (t *thread) fail() error {
	restart := t.unit.Restart
	t.unit.Reset()
	if t.frame.Interrupted(t.err) {
		return t.err
	}
	failure := value.Final(t.err)
	if restart {
		failure.Attempts = 0
	}
	return failure
}

func (t *thread) checkpoint(last *turn, rename *Rename) error {
	if last != nil {
		t.after = t.loop.Source.Position(last.Item)
	}
	err := t.commit(t.frame, &proposal{
		Thread: t.unit.Thread, Rename: rename, Done: t.count.Done - t.saved.Done, Dropped: t.count.Dropped - t.saved.Dropped,
		Progress: encode(threadProgress{
			holdings: t.holdings(t.unit), After: save(t.after), Finished: t.finished,
			Tally: t.count, Errors: saveAll(t.count.errors), Results: saveAll(t.count.results),
		}),
	})
	t.saved = t.count
	t.unit.Restart = t.unit.Restart || err != nil
	return err
}

// guarded turns a bug in a goroutine into an error, as the executor does for its own.
func guarded(f *executor.Frame, work func() error) (err error) {
	defer func() {
		if bug := recover(); bug != nil {
			f.Log().Error("a bug in weir", "panic", bug, "stack", string(debug.Stack()))
			err = value.AsError(fmt.Errorf("%v", bug))
		}
	}()
	return work()
}

// SiteChanged is the code of the error for a run that cannot go on from its checkpoint.
const SiteChanged = "cannot_resume"

func changed(format string, args ...any) error {
	return value.Final(value.Technicalf(SiteChanged, "the run cannot go on from its checkpoint: "+format, args...))
}

// Changed is the error of a source whose items are not those that a checkpoint was made in.
func Changed(what string) error { return changed("%s has changed", what) }

// lostStore makes an error of the store an interruption. Nil stays nil.
func lostStore(err error) error {
	if err == nil || errors.Is(err, executor.ErrInterrupted) {
		return err
	}
	return fmt.Errorf("%w: the store: %w", executor.ErrInterrupted, err)
}
