package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/weirflow/weir/dsl/block"
	"github.com/weirflow/weir/runtime/broker"
	"github.com/weirflow/weir/runtime/executor"
	"github.com/weirflow/weir/runtime/store"
)

// stint is a flow's work on one session with the broker.
type stint struct {
	*consumer
	// ctx ends when the work must stop at once, and open before that, when no more may start.
	ctx, open      context.Context // they live as long as the stint
	abandon, drain context.CancelFunc

	capacity int
	// wary is set after an outage or a refusal, when one message is taken at a time.
	wary    bool
	edges   *executor.Edges
	window  *window
	pending *pendingState
	claim   func() (store.Claim, error) // claimQueue, once
	slots   chan struct{}               // one for each message past the gate

	retries   sync.Map // the ids of errors whose retries are unsettled
	handlers  sync.WaitGroup
	unsettled atomic.Int64
}

func newStint(working context.Context, c *consumer) *stint {
	s := &stint{consumer: c, capacity: maxUnsettled, edges: c.engine.Edges(), slots: make(chan struct{}, c.concurrency())}
	s.ctx, s.abandon = context.WithCancel(working)
	s.open, s.drain = context.WithCancel(s.ctx)
	s.claim = sync.OnceValues(s.claimQueue)
	s.pending = &pendingState{stored: &sharedReads{patientState: patientState{c.engine}, ctx: s.ctx, next: map[string]*sharedRead{}}}
	s.edges.State, s.window = s.pending, newWindow(s)
	if s.wary = c.outage.Load() != nil || c.refused.Load(); s.wary {
		s.capacity = 1
	} else if c.flow.Effects&block.Reaches != 0 {
		s.capacity = max(64, unsettledPerCall*c.concurrency())
	}
	return s
}

// run returns when nothing more can be committed.
func (s *stint) run(session broker.Session) error {
	handled := make(chan struct{})
	var intakeErr error
	go func() {
		defer close(handled)
		intakeErr = s.takeIn(session)
		s.handlers.Wait()
	}()
	err := (&committer{stint: s, session: session}).run(handled)
	s.abandon()
	<-handled
	return cmp.Or(intakeErr, err)
}

// takeIn hands deliveries to the router until the stint drains or its session is lost.
func (s *stint) takeIn(session broker.Session) error {
	deliveries, draining := session.Deliveries(), s.open.Done()
	for first := true; ; first = false {
		select {
		case <-draining:
			session.Stop()
			return nil
		case delivery, ok := <-deliveries:
			if !ok {
				s.abandon()
				return cmp.Or(session.Err(), errors.New("the broker ended the deliveries"))
			}
			// Only now is this replica known to be the one that consumes.
			if first {
				if err := s.takeOver(delivery.Redelivered); err != nil {
					session.Stop()
					return s.unlessDraining(err)
				}
			}
			s.dispatch(newTicket(s, delivery))
		}
	}
}

// unlessDraining is nil for an error that a drain may have caused.
func (s *stint) unlessDraining(err error) error {
	if s.open.Err() != nil {
		return nil
	}
	return err
}

func (s *stint) dispatch(t *ticket) {
	if t.retryOf != "" {
		s.engine.tables.freshen(s.open) // a retry often follows the edit that mends it
		_, t.repeat = s.retries.LoadOrStore(t.retryOf, nil)
	}
	s.window.admit(t)
	s.taken.Add(1)
	s.unsettled.Add(1)
	s.handlers.Add(1)
	routed := &message.Message{UUID: t.message.ID, Payload: t.message.Body}
	routed.SetContext(context.WithValue(s.ctx, ticketKey{}, t))
	s.messages <- routed
}

type ticketKey struct{}

// handle is the handler of every flow. What it decides is settled by the committer.
func handle(routed *message.Message) error {
	t := routed.Context().Value(ticketKey{}).(*ticket)
	s := t.stint
	defer s.handlers.Done()
	growStack(0)
	t.outcome = t.run()
	t.outcome.Body = nil
	t.leaveGate()
	s.window.finish(t)
	return nil
}

// growStack enlarges a new goroutine's stack while it is cheap to copy. Left to
// grow deep inside a mapping, it takes a sixth of a small message's time.
//
//go:noinline
func growStack(i int) byte {
	var room [12 << 10]byte
	return room[i]
}

// apply makes the effects of delivered work durable.
func (s *stint) apply(notes [][]byte) error {
	effects := make([]store.Effects, len(notes))
	for i, note := range notes {
		var err error
		if effects[i], err = store.UnmarshalEffects(note); err != nil {
			return err
		}
	}
	claim, err := s.claim()
	if err != nil {
		return err
	}
	return s.engine.applyAs(s.ctx, claim, effects)
}

// takeOver does what must precede a stint's first message. If that is redelivered,
// the last stint may have parked messages and not recorded them, and they hold keys too.
func (s *stint) takeOver(redelivered bool) error {
	if _, err := s.claim(); err != nil || !s.isKeyed() {
		return err
	}
	if errorQueue := s.consume.Queue.Errors; redelivered && isTended(errorQueue) {
		if _, err := s.engine.Desk.Adopt(s.open, errorQueue.Name); err != nil && !errors.Is(err, broker.ErrNoQueue) {
			return fmt.Errorf("looking for holds in %s: %w", errorQueue.Name, err)
		}
	}
	return s.loadHolds()
}

// claimQueue shuts out the late writes of the replica that consumed before.
func (s *stint) claimQueue() (claim store.Claim, err error) {
	if s.consume.Ordered && s.flow.Effects&block.Remembers != 0 {
		err = s.engine.persist(s.open, func() error {
			claim, err = s.engine.Store.Claim(s.open, s.consume.Queue.Name)
			return err
		})
	}
	return claim, err
}

// rest waits, unless the stint drains first.
func (s *stint) rest(d time.Duration) error {
	if d > 0 && !sleep(s.open, d) {
		return errDraining
	}
	return nil
}
