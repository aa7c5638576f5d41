package job

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
)

const (
	// turnsPerWave, for each thread, is how many turns run before their work is kept.
	turnsPerWave = 16
	// turnsPerSavepoint is how many turns are first tried as one.
	turnsPerSavepoint = 250
)

// RunInline runs the loop as a part of the work around it.
func (l *Loop) RunInline(f *executor.Frame) (*executor.Body, error) {
	var count tally
	started, err := l.inline(f, &count)
	if err == nil && l.Effects&block.Holds != 0 {
		err = f.Work().Flush(f.Context())
	}
	if err == nil {
		if unit := f.Work(); unit != nil && l.OfFile {
			unit.Records += count.Done
		}
		return l.result(&count), nil
	}
	if !started || f.Interrupted(err) {
		return nil, err
	}
	return nil, value.Final(err)
}

// inline takes the turns in waves, each of which is kept before the next begins.
func (l *Loop) inline(f *executor.Frame, count *tally) (started bool, err error) {
	size, run := 1, l.oneByOne
	switch {
	case l.Effects&block.Holds != 0 && l.MaxErrors > 0 && l.OnlySQL && f.Work().Restartable:
		size, run = turnsPerSavepoint, l.together
	case l.Effects&(block.Holds|block.Remembers) == 0 && l.Threads > 1 && !f.Mocked():
		size, run = l.Threads*turnsPerWave, l.atOnce
		defer f.Share()()
	}
	job, inJob := f.Job().(*attempt)
	var wave []*turn
	for t, err := range l.turns(nil, nil, 0, 1, 1) {
		if err != nil {
			return started, err
		}
		if inJob && l.OfFile {
			job.progress.Records.Add(1)
		}
		if started, wave = true, append(wave, t); len(wave) < size {
			continue
		}
		if err := cmp.Or(run(f, wave, count), Stopped(f)); err != nil {
			return true, err
		}
		wave = wave[:0]
	}
	return started, run(f, wave, count)
}

func (l *Loop) oneByOne(f *executor.Frame, wave []*turn, count *tally) error {
	for _, t := range wave {
		l.play(f, t)
		if err := l.finish(f, t, count); err != nil {
			return err
		}
		f.Release(t.frame)
	}
	return nil
}

func (l *Loop) finish(f *executor.Frame, t *turn, count *tally) error {
	_, err := l.keep(f, t, count)
	if renamer, ok := l.Source.(Renamer); ok && err == nil {
		_, err = renamer.Rename(t.frame, t.Item, t.failed()) // only mocks let such a loop rename
	}
	return err
}

// together saves a round trip for each turn, by trying the wave as if none could
// fail. If one does, all are undone and run again one by one.
func (l *Loop) together(f *executor.Frame, wave []*turn, count *tally) error {
	unit, ctx := f.Work(), f.Context()
	if err := unit.Begin(ctx); err != nil {
		return err
	}
	strict := &Loop{Source: l.Source, Format: l.Format, Steps: l.Steps, Collect: l.Collect, Traits: l.Traits}
	trial, hoped := f.Thread(unit), *count
	err := strict.oneByOne(trial, wave, &hoped)
	if err == nil {
		err = unit.Keep(ctx)
	}
	switch {
	case err == nil:
		*count = hoped
		return f.Take(trial)
	case !unit.Undo(ctx):
		return lost(f, err)
	case f.Interrupted(err) || value.AsError(err).Class != value.Business:
		return err
	}
	return l.oneByOne(f, wave, count)
}

func (l *Loop) atOnce(f *executor.Frame, wave []*turn, count *tally) error {
	l.playAll(f, wave)
	for _, t := range wave {
		if err := l.finish(f, t, count); err != nil {
			return err
		}
	}
	return nil
}

func (t *turn) failed() bool { return t.err != nil && !executor.IsDrop(t.err) }

func (l *Loop) playAll(f *executor.Frame, wave []*turn) {
	var next atomic.Int64
	var stop atomic.Bool
	var threads sync.WaitGroup
	for range min(l.Threads, len(wave)) {
		threads.Go(func() {
			// Turns start in order, so keep stops at a failed one before it comes to any that never ran.
			for !stop.Load() {
				i := int(next.Add(1)) - 1
				if i >= len(wave) {
					return
				}
				t := wave[i]
				thread := f.Thread(nil)
				if bug := guarded(f, func() error { l.play(thread, t); return nil }); bug != nil {
					t.err = bug
				}
				if t.failed() && (!l.apart() || value.AsError(t.err).Class != value.Business) {
					stop.Store(true)
				}
			}
		})
	}
	threads.Wait()
}
