package executor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/dvm"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/store"
)

// Staged is what a run publishes and writes. None of it happens unless all does.
type Staged struct {
	Outputs []broker.Outgoing
	// State holds the last write to each key.
	State []store.StateWrite
	DVM   []store.DVMEdit
	// Handled are the errors that a policy dealt with.
	Handled []*value.Error
	// Layer, if set, is where in the store a job has put the writes before those of State.
	Layer string

	outer   *Staged
	written map[stateKey]int // positions in State
	bytes   int              // of the values written to State
}

type stateKey struct{ state, key string }

// Write stages a write to a state.
func (s *Staged) Write(w store.StateWrite) {
	key := stateKey{w.State, w.Key}
	s.bytes += len(w.Value)
	if i, ok := s.written[key]; ok {
		s.State[i] = w
		return
	}
	if s.written == nil {
		s.written = map[stateKey]int{}
	}
	s.written[key], s.State = len(s.State), append(s.State, w)
}

// Outer is what the frame around this one has staged, or nil.
func (s *Staged) Outer() *Staged { return s.outer }

// Bytes is at least the size of the values in State.
func (s *Staged) Bytes() int { return s.bytes }

// TakeState returns State, and leaves it empty.
func (s *Staged) TakeState() []store.StateWrite {
	writes := s.State
	s.State, s.written, s.bytes = nil, nil, 0
	return writes
}

// Absorb adds what an inner frame staged, its Layer aside.
func (s *Staged) Absorb(inner *Staged) {
	s.Outputs = append(s.Outputs, inner.Outputs...)
	s.DVM = append(s.DVM, inner.DVM...)
	s.Handled = append(s.Handled, inner.Handled...)
	for _, w := range inner.State {
		s.Write(w)
	}
}

// DraftOf starts edits of a DVM, as this run has left it so far.
func (f *Frame) DraftOf(table *dsl.DVM) *dvm.Draft {
	var pending []dvm.Edit
	for s := f.staged; s != nil; s = s.outer {
		for _, edit := range slices.Backward(s.DVM) {
			if edit.Table == table.Path {
				pending = append(pending, dvm.Edit{Override: edit.Override, Withdrawn: edit.Withdrawn})
			}
		}
	}
	slices.Reverse(pending)
	return table.Live().Draft(pending...)
}

// GetState reads a key, as this run has left it so far. It gives nil if it has no value.
func (f *Frame) GetState(state, key string) ([]byte, error) {
	for s := f.staged; s != nil; s = s.outer {
		if i, ok := s.written[stateKey{state, key}]; ok {
			return s.State[i].Value, nil
		}
		if s.Layer != "" {
			if w, found, err := f.job.GetStaged(s.Layer, state, key); found || err != nil {
				return w.Value, err
			}
		}
	}
	data, err := f.edges.State.GetState(f.ctx, state, key)
	if err != nil {
		return nil, fmt.Errorf("%w: reading the store: %w", ErrInterrupted, err)
	}
	return data, nil
}

// ScanState visits the keys that start with prefix, in order, as this run has left them so far.
func (f *Frame) ScanState(state, prefix string, visit func(store.StateWrite) (more bool, err error)) error {
	var visitErr error
	err := f.scan(f.staged, state, prefix)(func(w store.StateWrite) (more bool, _ error) {
		more, visitErr = visit(w)
		return more && visitErr == nil, nil
	})
	if err != nil {
		return fmt.Errorf("%w: reading the store: %w", ErrInterrupted, err)
	}
	return visitErr
}

type stateScan = func(visit func(store.StateWrite) (more bool, err error)) error

// scan reads the store through what s, and the frames around it, have staged.
func (f *Frame) scan(s *Staged, state, prefix string) stateScan {
	if s == nil {
		return func(visit func(store.StateWrite) (bool, error)) error {
			return f.edges.State.ScanState(f.ctx, state, prefix, visit)
		}
	}
	below := f.scan(s.outer, state, prefix)
	if s.Layer != "" {
		below = overLayer(f.job.ScanStaged(s.Layer, state, prefix), below)
	}
	newer := map[string]store.StateWrite{}
	for _, w := range s.State {
		if w.State == state && strings.HasPrefix(w.Key, prefix) {
			newer[w.Key] = w
		}
	}
	return func(visit func(store.StateWrite) (bool, error)) error { return ScanOver(newer, below, visit) }
}

// ScanOver runs a scan with newer writes, by key, laid over what it finds.
func ScanOver(newer map[string]store.StateWrite, scan func(func(store.StateWrite) (bool, error)) error, visit func(store.StateWrite) (bool, error)) error {
	keys, more := slices.Sorted(maps.Keys(newer)), true
	var err error
	offer := func(w store.StateWrite) {
		if more && err == nil && w.Value != nil {
			more, err = visit(w)
		}
	}
	scanErr := scan(func(stored store.StateWrite) (bool, error) {
		for ; len(keys) > 0 && keys[0] <= stored.Key; keys = keys[1:] {
			offer(newer[keys[0]])
		}
		if _, replaced := newer[stored.Key]; !replaced {
			offer(stored)
		}
		return more, err
	})
	if scanErr != nil {
		return scanErr
	}
	for _, key := range keys {
		offer(newer[key])
	}
	return err
}
