package admin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weirflow/weir/dsl"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/store"
	"github.com/weirflow/weir/runtime/trigger"
)

// Consumers returns the flows that consume a queue.
func Consumers(plan *dsl.Plan, queue *dsl.Queue) []*dsl.Flow {
	return slices.DeleteFunc(slices.Clone(plan.Flows), func(flow *dsl.Flow) bool {
		consume := trigger.Of(flow)
		return consume == nil || consume.Queue != queue
	})
}

// Browse shows visit the messages that wait in a queue, until it returns false.
// A managed queue that weir has not yet declared is empty.
func Browse(ctx context.Context, e *engine.Engine, queue *dsl.Queue, visit func(*broker.Message) (more bool, err error)) error {
	err := e.Broker.Browse(ctx, queue.Name, func(m *broker.Message) (broker.Verdict, error) {
		if more, err := visit(m); !more || err != nil {
			return broker.Stop, err
		}
		return broker.Keep, nil
	})
	return UnlessUndeclared(queue, err)
}

// UnlessUndeclared returns err, unless it says only that weir has yet to declare the queue.
func UnlessUndeclared(queue *dsl.Queue, err error) error {
	if queue.Managed && errors.Is(err, broker.ErrNoQueue) {
		return nil
	}
	return err
}

// State is how far a message of a queue has come.
type State string

// The states of an Entry.
const (
	Ready     State = "READY"     // it waits in the queue
	Processed State = "PROCESSED" // a flow took it, and it went through, was dropped or was handled
	Failed    State = "FAILED"    // a flow took it, and parked it
)

func stateOf(outcome string) State {
	switch executor.Status(outcome) {
	case executor.Done, executor.Dropped, executor.Handled:
		return Processed
	}
	return Failed
}

// Entry is a message of a queue, past or present.
type Entry struct {
	Queue      string    `json:"queue"`
	Event      string    `json:"event"`
	State      State     `json:"state"`
	BusinessID string    `json:"business_id"`
	MessageID  string    `json:"message_id"`
	Time       time.Time `json:"time,omitzero"`
}

// EachEntry visits a queue's messages: those in the history, and then those that wait.
func EachEntry(ctx context.Context, e *engine.Engine, queue *dsl.Queue, visit func(Entry) error) error {
	for _, flow := range Consumers(e.Plan, queue) {
		err := e.Store.EachTrip(ctx, store.TripFilter{Flow: flow.Path}, func(t store.Trip) error {
			return visit(Entry{queue.Name, t.Event, stateOf(t.Outcome), t.BusinessID, t.MessageID, t.Started})
		})
		if err != nil {
			return err
		}
	}
	return eachReady(ctx, e, queue, visit)
}

func eachReady(ctx context.Context, e *engine.Engine, queue *dsl.Queue, visit func(Entry) error) error {
	if err := e.SyncDVMs(ctx); err != nil {
		return err
	}
	// Only the trigger runs, to read each message as its flow will.
	var reader dsl.Flow
	if flows := slices.Concat(Consumers(e.Plan, queue), Consumers(e.Plan, queue.ErrorsOf)); len(flows) > 0 {
		reader.Trigger = flows[0].Trigger
	}
	edges := &sandbox.New(e.Plan, time.Now()).Edges
	return Browse(ctx, e, queue, func(m *broker.Message) (bool, error) {
		read := executor.Run(ctx, edges, executor.Input{Flow: &reader, Message: m})
		if reader.Trigger == nil {
			read.Event = m.Type
		}
		return true, visit(Entry{queue.Name, read.Event, Ready, read.BusinessID, m.ID, m.Timestamp})
	})
}

// Unread stands in a Report for the event of messages that the broker counts, and will not show.
const Unread = "(not read)"

// EventCount is how many of a queue's messages of one event are in each State.
type EventCount struct {
	Queue     string `json:"queue"`
	Event     string `json:"event"`
	Ready     int    `json:"ready"`
	Processed int    `json:"processed"`
	Failed    int    `json:"failed"`
}

// Report counts a queue's messages by the event that its flow reads from them.
// What has left the queue is counted for as long as the history keeps it.
func Report(ctx context.Context, e *engine.Engine, queue *dsl.Queue) ([]EventCount, error) {
	byEvent := map[string]EventCount{}
	add := func(event string, state State, n int) {
		c := cmp.Or(byEvent[event], EventCount{Queue: queue.Name, Event: event})
		*map[State]*int{Ready: &c.Ready, Processed: &c.Processed, Failed: &c.Failed}[state] += n
		byEvent[event] = c
	}
	for _, flow := range Consumers(e.Plan, queue) {
		counts, err := e.Store.TripCounts(ctx, flow.Path)
		if err != nil {
			return nil, err
		}
		for _, c := range counts {
			add(c.Event, stateOf(c.Outcome), c.Count)
		}
	}
	read := 0
	err := eachReady(ctx, e, queue, func(entry Entry) error {
		add(strings.Clone(entry.Event), Ready, 1) // it may be a view of a large message
		read++
		return nil
	})
	if errors.Is(err, broker.ErrBusy) {
		var depth int
		if depth, err = e.Broker.Depth(ctx, queue.Name); depth > read {
			add(Unread, Ready, depth-read)
		}
	}
	return slices.SortedFunc(maps.Values(byEvent), func(a, b EventCount) int { return cmp.Compare(a.Event, b.Event) }), err
}
