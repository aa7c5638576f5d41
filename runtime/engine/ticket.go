package engine

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/dsl/value"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/parked"
	"github.com/weirflow/weir/runtime/store"
)

var (
	errDraining  = fmt.Errorf("%w: the flow is stopping", executor.ErrInterrupted)
	errHeld      = fmt.Errorf("%w: an earlier message of its key is parked", executor.ErrInterrupted)
	errStillDown = fmt.Errorf("%w: the connection is still down", executor.ErrInterrupted)
)

// ticket is one delivery's way through a stint. It is its run's executor.Pacer.
type ticket struct {
	stint    *stint
	delivery *broker.Delivery
	message  broker.Message // as the flow sees it
	retryOf  string
	repeat   bool            // an unsettled ticket is a retry of the same error
	alarm    *executor.Alarm // set if it is no message of the flow's
	started  time.Time

	// Set by the handler.
	outcome  executor.Outcome
	gate     sync.Mutex
	pastGate bool
	downAt   *block.Step // the last step that found its connection down

	// Guarded by the window.
	key                                    string
	identified, hasTurn, finished, decided bool
	turn                                   chan struct{} // closed with hasTurn, where the flow is gated
	next                                   *ticket       // in its line
	blocker                                string        // the error that holds its key

	// Set when it is decided.
	parkedAs *store.Error
	evicted  []store.Error // parked ahead of it
}

func newTicket(s *stint, delivery *broker.Delivery) *ticket {
	t := &ticket{stint: s, delivery: delivery, message: delivery.Message, started: time.Now()}
	t.retryOf, t.alarm = parked.RetryOf(&t.message), s.alarmIn(&t.message)
	t.message.Headers = parked.Strip(t.message.Headers)
	if t.message.ID == "" {
		t.message.ID = uuid.NewString()
	}
	if s.isGated() {
		t.turn = make(chan struct{})
	}
	return t
}

// run takes the message through its flow, unless it is the second copy of a
// retry, as a crash can leave. That would go after newer messages of its key.
func (t *ticket) run() executor.Outcome {
	s := t.stint
	if t.retryOf != "" && s.isKeyed() {
		if !t.repeat {
			var err error
			if t.repeat, err = s.wasRetried(t.retryOf); err != nil {
				return executor.Outcome{Status: executor.Interrupted}
			}
		}
		if t.repeat {
			reason := "a repeat of the retry of the error " + t.retryOf
			t.retryOf = ""
			return executor.Outcome{Status: executor.Dropped, Reason: reason}
		}
	}
	return executor.Run(s.ctx, s.edges, t.input(t))
}

func (t *ticket) input(pacer executor.Pacer) executor.Input {
	arrival := executor.Arrival{Unnamed: t.delivery.ID == "", Redelivered: t.delivery.Redelivered}
	return executor.Input{Flow: t.stint.flow, Message: &t.message, Pacer: pacer, Arrival: arrival, Alarm: t.alarm}
}

// Identified implements executor.Pacer.
func (t *ticket) Identified(identity executor.Identity) {
	if t.stint.isKeyed() {
		t.stint.window.identify(t, identity.OrderKey)
	}
}

// Await implements executor.Pacer. The threads of a loop may call it at once.
func (t *ticket) Await() error {
	t.gate.Lock()
	defer t.gate.Unlock()
	if t.pastGate {
		return nil
	}
	s := t.stint
	select {
	case <-t.turn:
	case <-s.open.Done():
		return errDraining
	}
	if t.blocker != "" {
		return errHeld
	}
	select {
	case s.slots <- struct{}{}:
	case <-s.open.Done():
		return errDraining
	}
	if s.open.Err() != nil {
		<-s.slots
		return errDraining
	}
	t.pastGate = true
	return nil
}

func (t *ticket) leaveGate() {
	if t.pastGate {
		<-t.stint.slots
	}
}

// Attempted implements executor.Pacer.
func (t *ticket) Attempted(step *block.Step, failure *value.Error) error {
	s := t.stint
	down, isDown := s.outage.Load(), failure != nil && failure.Down != ""
	switch {
	case isDown && down != nil:
		return errStillDown
	case isDown:
		t.gate.Lock()
		defer t.gate.Unlock()
		t.downAt = step
	case s.wary && down != nil && down.step == step:
		s.outage.Store(nil)
		s.report(s.ctx, nil)
	}
	return nil
}

// Sleep implements executor.Pacer.
func (t *ticket) Sleep(d time.Duration) error { return t.stint.rest(d) }

// errorFor is the store's record of one of the ticket's errors.
func (t *ticket) errorFor(failure *value.Error, status store.Status) store.Error {
	original := t.message
	if t.alarm == nil {
		original.ID = t.delivery.ID
	}
	return t.errorOf(executor.Kept{Message: original, Identity: t.outcome.Identity}, failure, status)
}

func (t *ticket) errorOf(m executor.Kept, failure *value.Error, status store.Status) store.Error {
	record := NewError(t.stint.flow, m.BusinessID, m.Message, failure, status)
	record.Queue, record.ErrorQueue = t.stint.consume.Queue.Name, t.stint.consume.Queue.Errors.Name
	return record
}

// park decides that the message goes to its error queue, if its outcome says so.
func (t *ticket) park() {
	status := store.Parked
	if t.blocker != "" && t.alarm != nil { // it is sent again once the key is free
		t.outcome = executor.Outcome{Status: executor.Dropped}
	} else if t.blocker != "" {
		status = store.Held
		t.outcome = executor.Outcome{Status: executor.Failed, Identity: t.outcome.Identity, Error: value.Errorf(HeldCode,
			"it waits behind an earlier message of its key, which is parked as the error %s", t.blocker).With("behind", value.Text(t.blocker))}
	}
	if t.outcome.Status == executor.Failed {
		record := t.errorFor(t.outcome.Error, status)
		record.OrderKey, record.RetryOf = t.key, t.retryOf
		t.parkedAs = &record
	}
	for _, earlier := range t.outcome.Evicted {
		record := t.errorOf(earlier, t.outcome.Error, status)
		record.OrderKey, record.Before = t.key, t.retryOf
		t.evicted = append(t.evicted, record)
	}
}

// work is what the broker is to do for a decided ticket.
func (t *ticket) work() broker.Work {
	work := broker.Work{Input: t.delivery, Outputs: t.outcome.Outputs}
	effects := store.Effects{State: t.outcome.State, DVM: t.outcome.DVM}
	if t.parkedAs != nil {
		effects.Errors = append(slices.Clip(t.evicted), *t.parkedAs)
		work.Outputs = make([]broker.Outgoing, len(effects.Errors))
		for i := range effects.Errors {
			work.Outputs[i] = parked.Message(&effects.Errors[i])
		}
	} else if t.retryOf != "" {
		effects.Resolved = []string{t.retryOf}
	}
	for _, failure := range t.outcome.Handled {
		effects.Errors = append(effects.Errors, t.errorFor(failure, store.Handled))
	}
	if !effects.IsZero() {
		work.Note = effects.Marshal()
	}
	return work
}
