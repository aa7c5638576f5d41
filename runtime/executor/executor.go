// Package executor runs one message, or one job, through a flow's steps and its
// error policy. It publishes and stores nothing: it returns what the flow staged.
// `run`, `try`, `test` and replays all use it, each with its own Edges.
package executor

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/format"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/work"
)

// Input is what starts a flow.
type Input struct {
	Flow *dsl.Flow
	// Message must have an ID, since the ids of what is published derive from it.
	Message *broker.Message
	// Format is what the body is, unless the flow's trigger says. By default, text.
	Format format.Format
	Params *value.Object
	// Names are further names in scope, such as run and file.
	Names map[string]value.Value
	// Pacer, if set, holds this run in order with others.
	Pacer Pacer
	Arrival
	// Alarm, if set, goes to the flow's Keeper in place of any step. If that evicts
	// messages, Message is overwritten with the last of them.
	Alarm *Alarm
}

// Status is how a run ended.
type Status string

// The ends of a run.
const (
	Done    Status = "done"
	Dropped Status = "dropped" // a step such as filter ended it early
	Handled Status = "handled" // it failed, and the policy's steps dealt with that
	Failed  Status = "failed"  // nothing is published, and the message is to be parked
	// Interrupted is no fault of the message, which must be run again.
	Interrupted Status = "interrupted"
)

// Outcome is the result of a run.
type Outcome struct {
	Status Status
	// Error is set if the run was Handled or Failed.
	Error *value.Error
	// Reason says why it was Dropped or Interrupted.
	Reason string
	// Evicted are earlier messages, to be parked ahead of one that Failed and with its
	// Error. Only with them does a failed run write State.
	Evicted []Kept
	Staged
	Identity
	// Body is what the last step left, for a trigger that answers its caller. It
	// keeps the parsed message alive, so whoever holds on to an Outcome clears it.
	Body *Body
	// Replaced is set if Body is not the one that arrived.
	Replaced bool
}

// Identity is what a trigger reads from a message, to find and order it by.
type Identity struct {
	BusinessID string
	Event      string
	OrderKey   string
}

// Opener is a trigger that reads its message before the first step.
type Opener interface {
	// Open calls f.Receive, and may fill f.Identity.
	Open(f *Frame) error
}

// Run runs a flow, and then its policy if it fails.
func Run(ctx context.Context, edges *Edges, in Input) Outcome {
	if in.Alarm != nil {
		return run(ctx, edges, in, func(f *Frame) error { return f.answer(*in.Alarm) })
	}
	return run(ctx, edges, in, func(f *Frame) error { return f.Run(in.Flow.Steps) })
}

// Fail runs a flow's policy for an error that arose after its steps had ended,
// as when the broker refuses what they published.
func Fail(ctx context.Context, edges *Edges, in Input, failure *value.Error) Outcome {
	return run(ctx, edges, in, func(*Frame) error { return failure })
}

func run(ctx context.Context, edges *Edges, in Input, steps func(*Frame) error) (outcome Outcome) {
	f := newFrame(ctx, edges, in)
	if edges.Tracer != nil {
		f.trace = edges.Tracer.Begin(ctx, in)
		defer func() { f.trace.End(outcome) }()
	}
	if in.Flow.Effects&block.Holds != 0 {
		f.work = &work.Unit{Thread: 1}
		defer f.work.Close()
	}
	defer func() {
		if bug := recover(); bug != nil {
			edges.Log.Error("a bug in weir", "flow", in.Flow.Name, "panic", bug, "stack", string(debug.Stack()))
			outcome = Outcome{Status: Failed, Error: value.AsError(fmt.Errorf("%v", bug)), Identity: f.Identity}
		}
	}()
	err := f.open(in)
	f.pacer.Identified(f.Identity)
	if err == nil {
		err = steps(f)
	}
	outcome = f.conclude(f.settle(err))
	outcome.Identity, outcome.Replaced = f.Identity, outcome.Body != nil && outcome.Body != f.received
	return outcome
}

func (f *Frame) open(in Input) error {
	if in.Alarm != nil {
		f.OrderKey = in.Alarm.OrderKey
		return nil
	}
	if in.Flow.Trigger != nil {
		if opener, ok := in.Flow.Trigger.Impl.(Opener); ok {
			if err := opener.Open(f); err != nil {
				return locate(err, in.Flow.Trigger.Range)
			}
		}
	}
	return f.BindParams()
}

// BindParams brings the input's params into scope, once. An Opener calls it if
// its own expressions may read them.
func (f *Frame) BindParams() error {
	if f.paramsBound {
		return nil
	}
	f.paramsBound = true
	return f.bindParams(f.params)
}

// conclude turns the end of a flow's steps into an Outcome, by way of its policy.
func (f *Frame) conclude(err error) Outcome {
	drop, dropped := errors.AsType[*Drop](err)
	switch {
	case err == nil:
		return Outcome{Status: Done, Staged: *f.staged, Body: f.body}
	case dropped && drop.handled:
		return Outcome{Status: Handled, Staged: *f.staged, Error: f.staged.Handled[len(f.staged.Handled)-1]}
	case dropped:
		return Outcome{Status: Dropped, Staged: *f.staged, Reason: drop.Reason}
	case f.Interrupted(err):
		return Outcome{Status: Interrupted, Reason: err.Error()}
	case f.eviction != nil:
		f.eviction.Error = value.AsError(err)
		return *f.eviction
	}
	failure := value.AsError(err)
	handler, err := f.handle(failure)
	if err == nil {
		err = f.settle(nil)
	}
	switch {
	case err == nil:
		return Outcome{Status: Handled, Error: failure, Staged: *handler.staged, Body: handler.body}
	case f.Interrupted(err):
		return Outcome{Status: Interrupted, Reason: err.Error()}
	}
	return Outcome{Status: Failed, Error: value.AsError(err)}
}

// handle runs the policy's steps for a failure. Where there are none, or they
// fail too, it returns the failure.
func (f *Frame) handle(failure *value.Error) (*Frame, error) {
	steps := f.flow.Policy.StepsFor(failure.Class)
	if len(steps) == 0 || failure.Code == value.Internal {
		return nil, failure
	}
	handler := f.isolated()
	handler.body, handler.staged = f.source, &Staged{outer: f.staged.outer}
	handler.trail = append(handler.trail, policyMark)
	handler.Bind("error", failure.Object())
	err := handler.Run(steps)
	switch {
	case err == nil || IsDrop(err):
		handler.staged.Handled = append(handler.staged.Handled, failure)
		return handler, nil
	case f.Interrupted(err):
		return nil, err
	}
	second := value.AsError(err)
	unhandled := *failure.With("policy_error", value.Text(second.Error()))
	if second.Down != "" {
		unhandled.Down = second.Down
	}
	return nil, &unhandled
}

// Drop is returned by a step that ends its message early, without error. What
// was staged before it stands.
type Drop struct {
	Reason string
	// handled is set where a called flow's policy dealt with the message.
	handled bool
	// local is set while the drop has ended only a called flow.
	local bool
}

func (d *Drop) Error() string { return d.Reason }

// IsDrop reports whether err is a *Drop.
func IsDrop(err error) bool {
	_, ok := errors.AsType[*Drop](err)
	return ok
}

// ErrInterrupted is wrapped by whatever stops a run through no fault of its
// message: a shutdown, or the loss of the broker or the store.
var ErrInterrupted = errors.New("interrupted")

// Interrupted reports whether err is no fault of the message.
func (f *Frame) Interrupted(err error) bool {
	return errors.Is(err, ErrInterrupted) || f.ctx.Err() != nil
}
