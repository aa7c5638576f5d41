package executor

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/eval"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/funcs"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/store"
)

// Edges are all that a run touches outside itself.
type Edges struct {
	World funcs.World
	Log   *slog.Logger
	State StateReader

	// The rest may be nil.

	Tracer Tracer
	// StandIn runs in place of every step that reaches outside.
	StandIn func(f *Frame, step *block.Step) (*Body, error)
	// RetryQueue moves back what is parked in a queue's error queue, in the name of who.
	RetryQueue func(ctx context.Context, queue, who string) (retried int, err error)
	// OnMiss counts a DVM look-up that found no row.
	OnMiss func(d eval.DVM, columns, values []string)
	// OnOutgoing tells the format of a message that is about to be staged.
	OnOutgoing func(id string, written format.Format)
	// OnSteps, OnStep, OnPath and OnTable tell a test what it has covered. OnSteps gets a
	// pointer to each list of steps that starts, such as a branch.
	OnSteps func(steps *block.Steps)
	OnStep  func(step *block.Step)
	OnPath  func(path *eval.Path, matched bool)
	OnTable func(d eval.DVM)
}

// StateReader reads what earlier runs wrote. Its errors interrupt the run.
type StateReader interface {
	// GetState returns nil for a key that has no value.
	GetState(ctx context.Context, state, key string) ([]byte, error)
	// ScanState visits the keys that start with prefix, in order.
	ScanState(ctx context.Context, state, prefix string, visit func(store.StateWrite) (more bool, err error)) error
}

// Pacer holds a run in order with the others of its flow. An error from it wraps
// ErrInterrupted.
type Pacer interface {
	// Identified is called once, before any step.
	Identified(Identity)
	// Await returns when the run may call outside or remember.
	Await() error
	// Attempted is told how each attempt at a step that reaches outside ended; nil is success.
	Attempted(step *block.Step, failure *value.Error) error
	// Sleep waits, as between attempts.
	Sleep(d time.Duration) error
}

// Alone is the Pacer of a run that waits for no other.
type Alone struct{ Context context.Context } // it lives as long as one run

// Identified implements Pacer.
func (Alone) Identified(Identity) {}

// Await implements Pacer.
func (Alone) Await() error { return nil }

// Attempted implements Pacer.
func (Alone) Attempted(*block.Step, *value.Error) error { return nil }

// Sleep implements Pacer.
func (a Alone) Sleep(d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-a.Context.Done():
		return fmt.Errorf("%w: %w", ErrInterrupted, context.Cause(a.Context))
	}
}
