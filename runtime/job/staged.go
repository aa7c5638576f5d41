package job

import (
	"errors"
	"iter"

	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

// How many writes to state, and how many bytes, a frame holds before they move to the store.
const (
	maxInMemory      = 10_000
	maxBytesInMemory = 2 << 20
)

// Keep implements executor.Job.
func (a *attempt) Keep(outer, inner *executor.Staged) error {
	if inner.Layer != "" {
		if outer.Layer == "" && len(outer.State) == 0 {
			outer.Layer = inner.Layer
		} else if err := a.write(func(tx *store.Tx) error {
			if err := a.shelve(tx, outer); err != nil {
				return err
			}
			return tx.MergeLayer(a.ctx, inner.Layer, outer.Layer)
		}); err != nil {
			return err
		}
	}
	if outer.Absorb(inner); len(outer.State) < maxInMemory && outer.Bytes() < maxBytesInMemory {
		return nil
	}
	return a.write(func(tx *store.Tx) error { return a.shelve(tx, outer) })
}

// shelve moves a frame's writes from memory to its layer.
func (a *attempt) shelve(tx *store.Tx, s *executor.Staged) error {
	if s.Layer == "" {
		s.Layer = a.run.ID + "/" + store.NewID()
	}
	return tx.Stage(a.ctx, s.Layer, s.TakeState())
}

// Deliver implements executor.Job.
func (a *attempt) Deliver(callee *executor.Staged) error {
	if err := a.publish(callee.Outputs); err != nil {
		return err
	}
	err := a.write(func(tx *store.Tx) error {
		// What its callers staged earlier must not overwrite this later.
		var older []string
		for s := callee.Outer(); s != nil; s = s.Outer() {
			if len(s.State) > 0 {
				if err := a.shelve(tx, s); err != nil {
					return err
				}
			}
			if s.Layer != "" {
				older = append(older, s.Layer)
			}
		}
		if err := errors.Join(tx.CountRun(a.ctx, a.run, 0, 0, 0), a.shelve(tx, callee)); err != nil {
			return err
		}
		return errors.Join(tx.ApplyLayer(a.ctx, callee.Layer, older...), tx.Apply(a.ctx, store.Effects{DVM: callee.DVM}))
	})
	callee.Layer, callee.Outputs, callee.DVM = "", nil, nil
	return err
}

// Commit implements executor.Job.
func (a *attempt) Commit(own *executor.Staged) error {
	// What the job's own flow staged before its last checkpoint is in the run's layer.
	if outer := own.Outer(); outer.Outer() == nil {
		if err := a.Deliver(&executor.Staged{Layer: outer.Layer}); err != nil {
			return err
		}
	}
	return a.Deliver(own)
}

// GetStaged implements executor.Job.
func (a *attempt) GetStaged(layer, state, key string) (store.StateWrite, bool, error) {
	w, found, err := a.Store.GetStaged(a.ctx, layer, state, key)
	return w, found, lostStore(err)
}

// ScanStaged implements executor.Job.
func (a *attempt) ScanStaged(layer, state, prefix string) iter.Seq2[store.StateWrite, error] {
	return a.Store.ScanStaged(a.ctx, layer, state, prefix)
}
