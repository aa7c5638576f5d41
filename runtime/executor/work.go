package executor

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/work"
)

// Job is what a job adds to the running of a flow. It may stage more than memory
// holds, so it moves writes to state into layers in the store.
type Job interface {
	// Start runs the flow's steps, in the job's own way.
	Start(f *Frame) error
	// Keep adds what inner staged to outer.
	Keep(outer, inner *Staged) error
	// Deliver makes what a called flow staged take effect now.
	Deliver(callee *Staged) error
	// Commit is Deliver for a flow that has not ended, which may be the job's own.
	Commit(own *Staged) error
	// GetStaged and ScanStaged read a layer, where a nil Value is a key that was forgotten.
	GetStaged(layer, state, key string) (w store.StateWrite, found bool, err error)
	ScanStaged(layer, state, prefix string) iter.Seq2[store.StateWrite, error]
}

// RunJob is Run for a job. What earlier attempts staged is in layer.
func RunJob(ctx context.Context, edges *Edges, in Input, job Job, unit *work.Unit, layer string) Outcome {
	return run(ctx, edges, in, func(f *Frame) error {
		f.job, f.work, f.staged.outer = job, unit, &Staged{Layer: layer}
		return job.Start(f)
	})
}

// Job is nil unless the run is a job's.
func (f *Frame) Job() Job { return f.job }

// Work is the frame's transaction and files. It is nil for a message whose flow holds none.
func (f *Frame) Work() *work.Unit { return f.work }

// Mocked reports whether the run has mocks in place of the outside.
func (f *Frame) Mocked() bool { return f.edges.StandIn != nil }

// Take is Keep for a frame that may have staged much.
func (f *Frame) Take(inner *Frame) error {
	if f.job != nil {
		return f.job.Keep(f.staged, inner.staged)
	}
	f.Keep(inner)
	return nil
}

// Thread returns the frame for one thread of a job's loop. It stages apart from f.
func (f *Frame) Thread(unit *work.Unit) *Frame {
	apart := *f
	apart.spare = nil // threads start at once, and must leave f alone
	thread := apart.nested()
	thread.work, thread.staged = unit, &Staged{outer: f.staged}
	return thread
}

// Results are those of the labelled steps so far.
func (f *Frame) Results() *value.Object { return value.ObjectOf(f.results...) }

// Restore puts back the body and results that a checkpoint kept.
func (f *Frame) Restore(body *Body, results *value.Object) {
	f.body, f.results = body, nil
	for label, v := range results.All() {
		f.results = put(f.results, label, v)
	}
}

// Result is what was computed, as it is, or what arrived, parsed.
func (b *Body) Result() (value.Value, error) { return b.result() }

// IsBytes reports whether the body reads as its bytes do, and not as the value that it was made from.
func (b *Body) IsBytes() bool { return b.arrived || b.isBuiltDocument() }

// settle ends the work of a run: it commits unless err is a failure, which it returns.
func (f *Frame) settle(err error) error {
	if f.work == nil {
		return err
	}
	if err == nil || IsDrop(err) {
		failure := f.work.Finish(f.ctx, f.entry.Path)
		if failure == nil {
			return err
		}
		err = locate(failure, f.entry.Range)
	}
	f.work.Reset()
	return err
}

// runCalled runs the steps of a called flow as a part of its caller's work. It
// reports false if a failure took the caller's work with it.
func (f *Frame) runCalled(flow *dsl.Flow) (sound bool, _ error) {
	unit := f.work
	if unit == nil {
		return true, f.Run(flow.Steps)
	}
	// Only a policy lets the caller go on after a failure.
	apart := flow.Policy != nil
	if apart {
		if err := unit.Begin(f.ctx); err != nil {
			return false, err
		}
	}
	statements := unit.Statements
	err := f.Run(flow.Steps)
	delivered, failure := unit.Leave(flow.Path)
	if err != nil && !IsDrop(err) {
		return !apart || unit.Undo(f.ctx), err
	}
	if failure == nil && apart {
		failure = unit.Keep(f.ctx)
	}
	if failure != nil {
		return !apart || unit.Undo(f.ctx), locate(failure, flow.Range)
	}
	// Its statements commit with its caller's, and a cursor must not get ahead of them.
	if delivered && f.job != nil && statements == unit.Statements {
		if failure := f.job.Deliver(f.staged); failure != nil {
			return false, failure
		}
	}
	return true, err
}

// Share lets turns that run at once use the run's Pacer, until the function that it returns is called.
func (f *Frame) Share() (end func()) {
	own := f.pacer
	switch own.(type) {
	case Alone, *sharedPacer:
		return func() {}
	}
	f.pacer = &sharedPacer{Pacer: own}
	return func() { f.pacer = own }
}

type sharedPacer struct {
	Pacer
	mu sync.Mutex
}

func (p *sharedPacer) Await() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.Pacer.Await()
}

func (p *sharedPacer) Attempted(step *block.Step, failure *value.Error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.Pacer.Attempted(step, failure)
}

func (p *sharedPacer) Sleep(d time.Duration) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.Pacer.Sleep(d)
}

// overLayer is a scan with a layer's writes laid over what it finds.
func overLayer(layer iter.Seq2[store.StateWrite, error], below stateScan) stateScan {
	return func(visit func(store.StateWrite) (bool, error)) error {
		next, stop := iter.Pull2(layer)
		defer stop()
		newer, err, pending := next()
		more := true
		offer := func(w store.StateWrite) {
			if more && err == nil && w.Value != nil {
				more, err = visit(w)
			}
		}
		advance := func() {
			if offer(newer); err == nil {
				newer, err, pending = next()
			}
		}
		scanErr := below(func(older store.StateWrite) (bool, error) {
			replaced := false
			for more && err == nil && pending && slices.Compare(store.IndexKey(newer.Key), store.IndexKey(older.Key)) <= 0 {
				replaced = newer.Key == older.Key
				advance()
			}
			if !replaced {
				offer(older)
			}
			return more, err
		})
		if scanErr != nil {
			return scanErr
		}
		for more && err == nil && pending {
			advance()
		}
		return err
	}
}

// Await returns when the run may call outside or remember, for a step that does so in only some of its forms.
func (f *Frame) Await() error { return f.pacer.Await() }

// Labelled reports whether the running step's result is kept.
func (f *Frame) Labelled() bool { return f.step.Label != "" }
