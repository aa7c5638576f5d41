package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

// NewError is the store's record of a failure. It names no queue.
func NewError(flow *dsl.Flow, businessID string, original broker.Message, failure *value.Error, status store.Status) store.Error {
	details := make(map[string]string, failure.Details.Len())
	for name, v := range failure.Details.All() {
		text, err := value.AsText(v)
		if err != nil {
			text = value.Show(v)
		}
		details[name] = text
	}
	if failure.Attempts > 0 {
		details["attempts"] = string(value.Int(failure.Attempts))
	}
	return store.Error{
		ID: store.NewID(), Flow: flow.Path, FlowName: flow.Name, BusinessID: businessID, Time: time.Now(), Status: status,
		Class: failure.Class, Code: failure.Code, Text: failure.Message, At: failure.At, Details: details, Message: original,
	}
}

// Apply makes effects durable, and waits for a store that is away.
func (e *Engine) Apply(ctx context.Context, effects ...store.Effects) error {
	return e.applyAs(ctx, store.Claim{}, effects)
}

func (e *Engine) applyAs(ctx context.Context, claim store.Claim, effects []store.Effects) error {
	if err := e.persist(ctx, func() error { return e.Store.ApplyAs(ctx, claim, effects...) }); err != nil {
		return err
	}
	if slices.ContainsFunc(effects, func(f store.Effects) bool { return len(f.DVM) > 0 }) {
		return e.persist(ctx, func() error { return e.SyncDVMs(ctx) })
	}
	return nil
}

// Publish is the broker's. It declares a queue that is gone again, for the next try.
func (e *Engine) Publish(ctx context.Context, messages ...broker.Outgoing) error {
	err := e.Broker.Publish(ctx, messages...)
	if refusal, refused := errors.AsType[*broker.Refusal](err); refused && refusal.Unroutable {
		return errors.Join(err, e.Broker.Declare(ctx, e.queues))
	}
	return err
}

// Deliver settles a run that no queue started: it publishes what the run staged,
// then applies its effects, and records the trip. An error of the run is recorded
// as handled, since whoever started the run is told of it and still has the message.
func (e *Engine) Deliver(ctx context.Context, in executor.Input, started time.Time, outcome *executor.Outcome, audit bool) error {
	if len(outcome.Outputs) > 0 {
		if err := e.Publish(ctx, outcome.Outputs...); err != nil {
			return err
		}
	}
	effects, failures := store.Effects{State: outcome.State, DVM: outcome.DVM}, outcome.Handled
	if outcome.Status == executor.Failed {
		failures = []*value.Error{outcome.Error}
	}
	for _, failure := range failures {
		effects.Errors = append(effects.Errors, NewError(in.Flow, outcome.BusinessID, *in.Message, failure, store.Handled))
	}
	if !effects.IsZero() {
		if err := e.Apply(ctx, effects); err != nil {
			return err
		}
	}
	e.noteTrip(in.Flow, in.Message, started, outcome, string(outcome.Status), audit)
	return nil
}

// noteTrip tells the history, the log and OnTrip of a settled message.
func (e *Engine) noteTrip(flow *dsl.Flow, in *broker.Message, started time.Time, outcome *executor.Outcome, end string, audit bool) {
	trip := store.Trip{
		Flow: flow.Path, BusinessID: outcome.BusinessID, MessageID: in.ID, Event: outcome.Event,
		Outcome: end, Started: started, Took: time.Since(started),
		Published: outcome.Outputs, Failure: outcome.Error,
	}
	if audit {
		trip.In = append([]byte{}, in.Body...) // not nil, even if empty
		for _, output := range outcome.Outputs {
			trip.Out = append(trip.Out, output.Body)
		}
	}
	switch failure := outcome.Error; {
	case failure != nil:
		trip.Code = failure.Code
		e.Log.Warn("message "+end, "flow", flow.Name, "id", outcome.BusinessID, "message_id", in.ID, failure.Attr())
	case outcome.Status == executor.Dropped:
		e.Log.Info("message dropped", "flow", flow.Name, "id", outcome.BusinessID, "message_id", in.ID, "by", outcome.Reason)
	}
	if flow.History {
		e.history.Record(trip)
	}
	if e.OnTrip != nil {
		e.OnTrip(flow, &trip)
	}
}

// TripsNotKept counts the trips that the history had no room for while the store was away or slow.
func (e *Engine) TripsNotKept() int64 { return e.history.Dropped() }
