package job

import (
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/format/json"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

const (
	// MaxThreads is the most threads that a loop may have.
	MaxThreads = 64
	// maxListed is how many errors a loop's result lists.
	maxListed = 100
	// MaxCollected is the most results that one thread of a loop may collect.
	MaxCollected = 100_000
)

// Item is what one turn of a loop works on.
type Item struct {
	Value value.Value
	// Number and Line are for the source's own use.
	Number, Line int
	// Err is set, and Value is the raw text, if the item could not be read.
	Err error
}

// Source gives a loop its items. Shares and positions are values, so that a checkpoint can keep them.
type Source interface {
	// Deal divides the items into at most so many shares, and counts them, or gives 0 if it cannot.
	Deal(threads int) (shares value.List, total int, err error)
	// Read yields the items of a share that come after a position. A nil share is all
	// the items, and a nil position the start. An error is the last thing yielded.
	Read(share, after value.Value) iter.Seq2[Item, error]
	// Position is where Read goes on after an item.
	Position(Item) value.Value
	// Place tells an operator which item this is.
	Place(Item) string
}

// Renamer is a Source of files, each of which is committed by itself and then renamed.
type Renamer interface {
	// Rename gives nil for a file that stays where it is.
	Rename(turn *executor.Frame, item Item, failed bool) (*Rename, error)
}

// Loop is one run of a for_each step.
type Loop struct {
	Source Source
	// Format is that of each turn's body.
	Format  format.Format
	Steps   *block.Steps
	Collect *eval.Expr
	// OfFile is set if the items are a file's records.
	OfFile bool
	// CommitEvery is 0 to commit by the clock.
	Threads, CommitEvery, MaxErrors int
	Traits

	failed atomic.Int64
}

// Traits are what a loop's steps do, at any depth.
type Traits struct {
	Effects block.Effects
	// OnlySQL is set if nothing but statements reaches outside.
	OnlySQL bool
	// SeesLoop is set if an expression reads the name loop.
	SeesLoop bool
}

// tally is what has come of the turns of one thread.
type tally struct {
	Done, Dropped, Failed int
	errors, results       value.List
}

func (t *tally) turns() int { return t.Done + t.Dropped + t.Failed }

func (l *Loop) result(tallies ...*tally) *executor.Body {
	all := tally{errors: value.List{}, results: value.List{}}
	for _, t := range tallies {
		all.Done, all.Dropped, all.Failed = all.Done+t.Done, all.Dropped+t.Dropped, all.Failed+t.Failed
		all.errors, all.results = append(all.errors, t.errors...), append(all.results, t.results...)
	}
	return executor.NewBody(&value.Object{Keys: ResultKeys, Values: []value.Value{
		value.Int(all.Done), value.Int(all.Dropped), value.Int(all.Failed), all.errors[:min(len(all.errors), maxListed)], all.results,
	}}, json.Format{})
}

// ResultKeys are the fields of a loop's result.
var ResultKeys = value.NewKeys("done", "dropped", "failed", "errors", "results")

var loopKeys = value.NewKeys("index", "first", "last", "thread")

// turn is one item's way through the steps.
type turn struct {
	Item
	loop *Loop
	// index counts in the thread, and number across all threads.
	index, number int
	last          bool

	frame     *executor.Frame
	collected value.Value
	err       error
}

// Blame implements work.Blamer. An error that names an item keeps it, as that is the innermost.
func (t *turn) Blame(err error) error {
	failure := value.AsError(err)
	if failure.Details.Get("item") != nil || failure.Code == value.Internal {
		return err
	}
	place := t.loop.Source.Place(t.Item)
	record, unwritable := json.Format{}.Append(nil, t.Value)
	if unwritable != nil {
		record, _ = t.loop.Format.Append(nil, t.Value)
	}
	failure = failure.With("item", value.Text(place)).With("record", value.Text(store.Clip(string(record), store.MaxErrorText)))
	failure.Message = place + ": " + failure.Message
	return failure
}

// turns reads a share as turns, one item ahead where a step asks which is the last.
func (l *Loop) turns(share, after value.Value, index, thread, threads int) iter.Seq2[*turn, error] {
	return func(yield func(*turn, error) bool) {
		var held *turn
		for item, err := range l.Source.Read(share, after) {
			if err != nil {
				yield(nil, err)
				return
			}
			next := &turn{Item: item, loop: l, index: index, number: index*threads + thread - 1}
			if index++; l.SeesLoop {
				next, held = held, next
			}
			if next != nil && !yield(next, nil) {
				return
			}
		}
		if held != nil {
			held.last = true
			yield(held, nil)
		}
	}
}

// apart reports whether the loop goes on, or commits, after a turn that failed.
func (l *Loop) apart() bool {
	_, renames := l.Source.(Renamer)
	return l.MaxErrors > 0 || renames
}

// play runs a turn's steps. It leaves f alone.
func (l *Loop) play(f *executor.Frame, t *turn) {
	t.frame = f.Turn(t.number, executor.NewBody(t.Value, l.Format))
	unit := f.Work()
	if l.SeesLoop {
		thread := 1
		if unit != nil {
			thread = unit.Thread
		}
		t.frame.Bind("loop", &value.Object{Keys: loopKeys, Values: []value.Value{value.Int(t.index), value.Bool(t.index == 0), value.Bool(t.last), value.Int(thread)}})
	}
	if t.err = t.Err; t.err != nil {
		return
	}
	if l.Effects&block.Holds == 0 {
		t.err = l.steps(t)
		return
	}
	if unit.Restartable && l.OnlySQL {
		outer := unit.Item
		unit.Item = t
		defer func() { unit.Item = outer }()
	}
	if !l.apart() {
		t.err = l.steps(t)
		return
	}
	if t.err = unit.Begin(f.Context()); t.err != nil {
		return
	}
	if t.err = l.steps(t); t.err == nil || executor.IsDrop(t.err) {
		failure := unit.Keep(f.Context())
		if failure == nil {
			return
		}
		t.err = failure
	}
	if !unit.Undo(f.Context()) {
		t.err = lost(f, t.err)
	}
}

// lost is the error of a part of the work that could not be undone alone. No loop goes on after it.
func lost(f *executor.Frame, err error) error {
	if f.Interrupted(err) {
		return err
	}
	failure := value.Final(err)
	failure.Class = value.Technical
	return failure
}

func (l *Loop) steps(t *turn) (err error) {
	if err = t.frame.Branch(0, l.Steps); err == nil && l.Collect != nil {
		t.collected, err = l.Collect.Eval(t.frame.Scope())
	}
	return err
}

// keep takes over a played turn. It returns the error that ends the loop, and
// whether that is only one bad item too many, which has been undone.
func (l *Loop) keep(f *executor.Frame, t *turn, count *tally) (tooMany bool, err error) {
	switch {
	case t.err == nil && len(count.results) == MaxCollected:
		return false, value.Errorf(value.TooLarge, "a loop can collect at most %d results; write them to an output", MaxCollected)
	case t.err == nil:
		if count.Done++; l.Collect != nil {
			count.results = append(count.results, t.collected)
		}
		return false, f.Take(t.frame)
	case executor.IsDrop(t.err):
		count.Dropped++
		return false, f.Take(t.frame)
	case f.Interrupted(t.err):
		return false, t.err
	}
	failure := value.AsError(t.Blame(t.err))
	if failure.Class != value.Business || !l.apart() {
		return false, failure
	}
	if l.failed.Add(1) > int64(l.MaxErrors) {
		last := *failure
		last.Message += fmt.Sprintf(" (more items have failed than max_errors = %d allows)", l.MaxErrors)
		return true, &last
	}
	if count.Failed++; len(count.errors) < maxListed {
		count.errors = append(count.errors, failure.Object())
	}
	if run, inJob := f.Job().(*attempt); inJob {
		return false, run.report(t.frame.DerivedID(), failure)
	}
	f.Staged().Handled = append(f.Staged().Handled, failure)
	return false, nil
}

// Run runs the loop: with checkpoints if step is one of a job's own steps, and
// else as a part of the work around it. Its result counts the turns.
func (l *Loop) Run(f *executor.Frame, step any) (*executor.Body, error) {
	if Checkpoints(f, step) {
		return f.Job().(*attempt).loop(f, l)
	}
	return l.RunInline(f)
}

// Checkpoints reports whether a running step, given by its struct, is one of a job's own.
func Checkpoints(f *executor.Frame, step any) bool {
	run, inJob := f.Job().(*attempt)
	return inJob && run.isAt(step)
}

// Stopped is the interruption of a run whose context has ended, or nil.
func Stopped(f *executor.Frame) error {
	if err := f.Context().Err(); err != nil {
		return fmt.Errorf("%w: %w", executor.ErrInterrupted, err)
	}
	return nil
}
